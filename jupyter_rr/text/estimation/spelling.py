"""A conservative spelling corrector for errors of one edit.

A correction depends on the word and its item only, never on the other responses.
"""

import re
from collections.abc import Set
from functools import cache

from jupyter_rr.text.estimation.language import GERMAN, Language

_MIN_WORD_LENGTH = 4
_MIN_COMPOUND_PART_LENGTH = 4
#: A word at least this frequent is taken as correct, even if the dictionary lacks it.
_MIN_VALID_FREQUENCY = 1e-6
#: How many times as frequent a dictionary word must be to replace a word.
_MIN_FREQUENCY_RATIO = 20
#: The frequency assumed for an unseen word, which is the lowest that wordfreq holds.
_UNSEEN_FREQUENCY = 1e-8
_UMLAUTS = {"ae": "ä", "oe": "ö", "ue": "ü"}
_UMLAUT_DIGRAPH = re.compile(r"(?<![aeq])(?:ae|oe|ue)")


class SpellingCorrector:
    """A corrector of case-folded words, so that capitals and ß or ss make no difference."""

    def __init__(self, language: Language) -> None:
        from spellchecker import SpellChecker
        from wordfreq import get_frequency_dict

        words = SpellChecker(language=language.code).word_frequency.dictionary
        self._dictionary = frozenset(word.casefold() for word in words)
        self._sharp_s_spellings = {word.casefold(): word for word in words if "ß" in word}
        self._frequencies = get_frequency_dict(language.code)
        self._language = language

    def is_known(self, word: str) -> bool:
        """Return whether `word` is in the dictionary, or a German compound of words in it."""
        return word in self._dictionary or self._is_compound(word)

    def is_possible_typo(self, word: str) -> bool:
        """Return whether `word` is long and rare enough to be considered for correction."""
        return (
            len(word) >= _MIN_WORD_LENGTH
            and word.isalpha()
            and word not in self._dictionary
            and self._frequencies.get(word, 0) < _MIN_VALID_FREQUENCY
        )

    def correct_word(self, word: str, item_words: Set[str] = frozenset()) -> str:
        """Return `word` or its correction, preferring `item_words` from the question and guide."""
        if word in item_words or not self.is_possible_typo(word):
            return word
        if self._language is GERMAN:
            with_umlauts = _UMLAUT_DIGRAPH.sub(lambda match: _UMLAUTS[match[0]], word)
            if with_umlauts in self._dictionary or with_umlauts in item_words:
                return with_umlauts

        edits = self._generate_edits(word)
        if candidates := {edit for edit in edits & item_words if len(edit) >= _MIN_WORD_LENGTH}:
            best = self._select_most_frequent(candidates)
            # A difference in the suffix alone is inflection, which the stemmer handles.
            is_inflection = word.startswith(best) or best.startswith(word)
            return word if is_inflection and self._is_compound(word) else best

        if self._is_compound(word) or not (candidates := edits & self._dictionary):
            return word
        # The first letter is rarely mistyped.
        same_initial = {candidate for candidate in candidates if candidate[0] == word[0]}
        best = self._select_most_frequent(same_initial or candidates)
        min_frequency = _MIN_FREQUENCY_RATIO * self._frequencies.get(word, _UNSEEN_FREQUENCY)
        return best if self._frequencies.get(best, 0) >= min_frequency else word

    def restore_sharp_s(self, word: str) -> str:
        """Return a case-folded `word` with the ß that case folding replaced."""
        return self._sharp_s_spellings.get(word, word)

    def _select_most_frequent(self, words: Set[str]) -> str:
        return max(words, key=lambda word: (self._frequencies.get(word, 0), word))

    def _generate_edits(self, word: str) -> set[str]:
        """Return the strings one deletion, transposition, insertion or substitution away."""
        alphabet = self._language.alphabet
        splits = [(word[:index], word[index:]) for index in range(len(word) + 1)]
        edits = {head + tail[1:] for head, tail in splits}
        edits.update(head + tail[1] + tail[0] + tail[2:] for head, tail in splits[:-2])
        for head, tail in splits:
            for suffix in (tail, tail[1:]):
                edits.update([head + letter + suffix for letter in alphabet])
        return edits - {word}

    def _is_compound(self, word: str) -> bool:
        """Return whether `word` joins two frequent German words, with or without a linking s."""
        if self._language is not GERMAN:
            return False
        for index in range(_MIN_COMPOUND_PART_LENGTH, len(word) - _MIN_COMPOUND_PART_LENGTH + 1):
            modifier, head = word[:index], word[index:]
            if self._is_frequent(head) and (
                self._is_frequent(modifier) or self._is_frequent(modifier.removesuffix("s"))
            ):
                return True
        return False

    def _is_frequent(self, word: str) -> bool:
        return word in self._dictionary and self._frequencies.get(word, 0) >= _MIN_VALID_FREQUENCY


@cache
def load_corrector(language: Language) -> SpellingCorrector:
    """Return the spelling corrector of `language`, loading it on first use."""
    return SpellingCorrector(language)
