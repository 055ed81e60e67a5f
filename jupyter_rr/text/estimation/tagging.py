"""Part-of-speech tagging with HanTa's models (Wartena, 2019) and a few lexical rules.

German tags are STTS. English tags are CLAWS5, with STTS's ``PDS`` for a determiner that stands
for a noun ("this is", "which is") and ``PTKANT`` for "yes" and "no".
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from jupyter_rr.stats.arrays import Bools, Floats, Ints
from jupyter_rr.text.estimation.language import ENGLISH, Language
from jupyter_rr.text.estimation.tokens import TokenKind, classify_token
from jupyter_rr.text.estimation.viterbi import BoundaryTags, Emissions, decode_tags

#: The tag of markup, emoji, addresses, noise and other scripts, which the model never sees.
_SYMBOL_TAG = "SYM"
_MAX_SENTENCE_LENGTH = 150
_SENTENCES_PER_BATCH = 5_000
#: HanTa's own threshold: a candidate tag this many log units below a word's best is dropped.
_PRUNING_THRESHOLD = 5
_MAX_CANDIDATE_TAGS = 6
#: An unknown word up to this long may be a function word, and gets HanTa's slow morphological
#: analysis. A longer one is a content word, whose suffix predicts its tag.
_MAX_ANALYZED_LENGTH = {"de": 7, "en": 0}
_MAX_SUFFIX_LENGTH = 4
#: The pseudo-count of the next shorter suffix's distribution in a suffix's tag probabilities.
_SUFFIX_SMOOTHING = 2
_MIN_LOG_PROBABILITY = -50.0
_GERMAN_TAG_ALIASES = {"NNA": "NN", "NNI": "NN"}
_OPEN_CLASS_PREFIXES = ("NN", "NE", "NP0", "ADJ", "AJ", "AV0", "VV")
#: The form that is looked up for every token of these kinds.
_PLACEHOLDER_FORMS = {
    TokenKind.NUMBER: "20",
    TokenKind.SENTENCE_END: ".",
    TokenKind.OTHER_SCRIPT: ".",
    TokenKind.OTHER: ".",
}
_INFORMAL_SPELLINGS = {
    "de": {"hab": "habe", "ne": "eine", "nen": "einen", "nich": "nicht", "is": "ist"},
    "en": {"s": "'s", "nt": "n't", "ve": "'ve", "u": "you", "ur": "your", "cuz": "because"},
}
_NOUN_PHRASE_PREFIXES = ("NN", "NP0", "AJ", "ORD", "CRD", "DT0", "AT0", "DPS", "PNI")
_QUANTIFIERS = (
    *("many", "few", "fewer", "several", "same", "own", "such", "much", "more", "most", "less"),
    *("least", "little", "former", "latter", "enough", "half", "other"),
)
_COMPARISON_WORDS = ("more", "most", "least", "best", "same", "other", "few")

#: A weight for each of HanTa's tag IDs.
TagWeights = dict[int, float]


class Tagger:
    """A part-of-speech tagger of case-folded words.

    Attributes
    ----------
    tag_names : tuple of str
        The tags that `tag_tokens` returns indices of.
    """

    def __init__(self, language: Language) -> None:
        from HanTa import HanoverTagger as hanta

        # Given a bare name, HanTa would unpickle a file of that name in the working directory.
        self._model = hanta.HanoverTagger(str(files("HanTa") / language.model_file))
        self._language = language

        boundary_ids = (hanta.EMPTY, hanta.START, hanta.END)
        tag_ids = sorted({*boundary_ids, *(tag_id for _, tag_id in self._model.LP_trans_word)})
        self._states_by_id = {tag_id: state for state, tag_id in enumerate(tag_ids)}
        self._boundary_tags = BoundaryTags(*(self._states_by_id[tag_id] for tag_id in boundary_ids))
        self._transitions = self._build_transitions()

        names_by_id = {tag_id: self._get_tag_name(tag_id) for tag_id in tag_ids}
        self.tag_names = tuple(dict.fromkeys([_SYMBOL_TAG, "PDS", "PTKANT", *names_by_id.values()]))
        self._tags_by_state = np.array(
            [self.tag_names.index(name) for name in names_by_id.values()]
        )

        self._lexicon = self._build_lexicon()
        self._suffix_counts = self._count_suffix_tags(
            {tag_id for tag_id in tag_ids if names_by_id[tag_id].startswith(_OPEN_CLASS_PREFIXES)}
        )

    def tag_tokens(self, forms: Sequence[str], form_indices: Ints, text_indices: Ints) -> Ints:
        """Return the index in `tag_names` of each token's tag.

        Parameters
        ----------
        forms : sequence of str
            The distinct case-folded tokens.
        form_indices, text_indices : ndarray of shape (n_tokens,)
            For each token in reading order, its index in `forms` and the index of its text.
        """
        form_kinds = [classify_token(form) for form in forms]
        kinds = np.array(form_kinds, dtype=np.int64)[form_indices]
        tags = np.zeros(len(form_indices), dtype=np.int64)
        taggable = np.flatnonzero(kinds < TokenKind.OTHER_SCRIPT)
        if not len(taggable):
            return tags
        form_indices, text_indices = form_indices[taggable], text_indices[taggable]
        kinds = kinds[taggable]

        start_mask = np.r_[
            True, (text_indices[1:] != text_indices[:-1]) | (kinds[:-1] == TokenKind.SENTENCE_END)
        ]
        states = self._decode_states(
            form_indices, start_mask, self._build_emissions(forms, form_kinds)
        )
        tokens = _TaggedTokens(
            forms, form_indices, self.tag_names, self._tags_by_state[states], kinds, start_mask
        )
        apply_rules = _apply_english_rules if self._language is ENGLISH else _apply_german_rules
        tags[taggable] = apply_rules(tokens)
        return tags

    def _get_tag_name(self, tag_id: int) -> str:
        """Return the STTS or CLAWS5 name of one of HanTa's tags."""
        name: str = self._model.int2tag.get(tag_id, _SYMBOL_TAG)
        if name in ("EMPTY", "END"):
            return _SYMBOL_TAG
        if self._language is ENGLISH:
            return "NN1" if name == "NN" else name
        if name.startswith("$"):
            return name
        return _GERMAN_TAG_ALIASES.get(name, name.replace("(", "").rstrip(")"))

    def _build_transitions(self) -> Floats:
        """Return the model's trigram log probabilities as a dense array over states."""
        states = self._states_by_id
        transitions = np.full((len(states),) * 3, _MIN_LOG_PROBABILITY)
        for (first, second), successors in self._model.LP_trans_word.items():
            next_states = [states[tag_id] for tag_id in successors]
            transitions[states[first], states[second], next_states] = list(successors.values())
        np.maximum(transitions, _MIN_LOG_PROBABILITY, out=transitions)
        return transitions

    def _build_lexicon(self) -> dict[str, TagWeights]:
        """Return the log weights of the model's words, merging spellings like "daß" and "dass"."""
        lexicon: dict[str, TagWeights] = {}
        for word, candidates in self._model.cache.items():
            weights = lexicon.setdefault(word.casefold(), {})
            for tag_id, weight in candidates:
                if tag_id in self._states_by_id:
                    weights[tag_id] = max(weight, weights.get(tag_id, weight))
        return lexicon

    def _count_suffix_tags(self, open_class_ids: set[int]) -> dict[str, TagWeights]:
        """Count the lexicon's content words by suffix and most probable tag."""
        counts: dict[str, TagWeights] = defaultdict(lambda: defaultdict(float))
        for word, weights in self._lexicon.items():
            if len(word) <= _MAX_SUFFIX_LENGTH or not weights:
                continue
            tag_id = max(weights, key=weights.__getitem__)
            if tag_id in open_class_ids:
                for length in range(_MAX_SUFFIX_LENGTH + 1):
                    counts[word[len(word) - length :]][tag_id] += 1
        return dict(counts)

    def _predict_from_suffix(self, word: str) -> TagWeights:
        """Return an unknown word's log tag probabilities, smoothed from short to long suffixes."""
        shares: TagWeights = {}
        for length in range(min(_MAX_SUFFIX_LENGTH, len(word)) + 1):
            if counts := self._suffix_counts.get(word[len(word) - length :]):
                total = sum(counts.values()) + _SUFFIX_SMOOTHING
                shares = {
                    tag_id: (counts.get(tag_id, 0) + _SUFFIX_SMOOTHING * shares.get(tag_id, 0))
                    / total
                    for tag_id in shares or counts
                }
        return {tag_id: float(np.log(share)) for tag_id, share in shares.items()}

    def _find_candidates(self, word: str) -> dict[int, float]:
        """Return the log emission weight of each candidate state of `word`, largest first."""
        word = _INFORMAL_SPELLINGS[self._language.code].get(word, word)
        tag_weights = self._lexicon.get(word)
        if not tag_weights and len(word) <= _MAX_ANALYZED_LENGTH[self._language.code]:
            analyses = self._model.analyze_forward(word)
            tag_weights = {tag: weight for tag, weight in analyses if tag in self._states_by_id}
        weights = {
            self._states_by_id[tag_id]: weight - self._model.LP_wtag[tag_id]
            for tag_id, weight in (tag_weights or self._predict_from_suffix(word)).items()
        }
        states = sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_CANDIDATE_TAGS]
        min_weight = -np.inf if word in self._lexicon else weights[states[0]] - _PRUNING_THRESHOLD
        return {state: weights[state] for state in states if weights[state] >= min_weight}

    def _build_emissions(self, forms: Sequence[str], kinds: Sequence[TokenKind]) -> Emissions:
        """Return the candidate states of all `forms`."""
        counts: list[int] = []
        states: list[int] = []
        log_weights: list[float] = []
        for form, kind in zip(forms, kinds, strict=True):
            candidates = self._find_candidates(_PLACEHOLDER_FORMS.get(kind, form))
            counts.append(len(candidates))
            states.extend(candidates)
            log_weights.extend(candidates.values())
        return Emissions(np.array(counts), np.array(states), np.array(log_weights))

    def _decode_states(self, form_indices: Ints, start_mask: Bools, emissions: Emissions) -> Ints:
        """Return each token's state, decoding in batches and splitting overlong sentences."""
        positions = np.arange(len(form_indices))
        positions -= np.maximum.accumulate(np.where(start_mask, positions, 0))
        bounds = np.r_[np.flatnonzero(positions % _MAX_SENTENCE_LENGTH == 0), len(form_indices)]
        paths = []
        for first in range(0, len(bounds) - 1, _SENTENCES_PER_BATCH):
            batch_bounds = bounds[first : first + _SENTENCES_PER_BATCH + 1]
            batch = form_indices[batch_bounds[0] : batch_bounds[-1]]
            lengths = np.diff(batch_bounds)
            paths.append(
                decode_tags(batch, lengths, emissions, self._transitions, self._boundary_tags)
            )
        return np.concatenate(paths)


@cache
def load_tagger(language: Language) -> Tagger:
    """Return the tagger of `language`, loading it on first use."""
    return Tagger(language)


@dataclass(frozen=True)
class _TaggedTokens:
    """Decoded tokens, with the masks from which the rules are built."""

    forms: Sequence[str]
    form_indices: Ints
    tag_names: tuple[str, ...]
    tags: Ints
    kinds: Ints
    start_mask: Bools

    @property
    def phrase_end_mask(self) -> Bools:
        """The tokens that no word or number directly follows."""
        return ~self.match_next(self.kinds <= TokenKind.NUMBER)

    def match_forms(self, *forms: str) -> Bools:
        """Mark the tokens that are one of `forms`."""
        return np.array([form in forms for form in self.forms], dtype=bool)[self.form_indices]

    def match_tags(self, *prefixes: str) -> Bools:
        """Mark the tokens whose tag starts with one of `prefixes`."""
        return np.array([tag.startswith(prefixes) for tag in self.tag_names], dtype=bool)[self.tags]

    def match_next(self, mask: Bools) -> Bools:
        """Mark the tokens whose successor in the sentence is in `mask`."""
        return np.append(mask[1:] & ~self.start_mask[1:], False)

    def match_next_tags(self, *prefixes: str) -> Bools:
        """Mark the tokens whose successor's tag starts with one of `prefixes`."""
        return self.match_next(self.match_tags(*prefixes))

    def match_previous_tags(self, *prefixes: str) -> Bools:
        """Mark the tokens whose predecessor's tag starts with one of `prefixes`."""
        return np.append(False, self.match_tags(*prefixes)[:-1] & ~self.start_mask[1:])

    def override_tags(self, **masks_by_tag: Bools) -> Ints:
        """Return the tags with each mask's tokens retagged. A later mask takes precedence."""
        tags = self.tags.copy()
        for name, mask in masks_by_tag.items():
            tags[mask] = self.tag_names.index(name)
        return tags


def _apply_german_rules(tokens: _TaggedTokens) -> Ints:
    """Return the tags with the answer particles, which the model misses in short responses."""
    start_mask, end_mask = tokens.start_mask, tokens.phrase_end_mask
    answer_mask = tokens.match_forms("ja", "nein", "nee", "nö", "jein", "jawohl")
    answer_mask &= start_mask | end_mask
    # "doch" is an answer only if nothing follows that it could modify.
    answer_mask |= tokens.match_forms("doch") & start_mask & end_mask
    return tokens.override_tags(PTKANT=answer_mask)


def _apply_english_rules(tokens: _TaggedTokens) -> Ints:
    """Return the tags with the answers, pronouns and adjectives that CLAWS5 does not separate."""
    # "no" is an answer only if nothing follows that it could modify.
    before_clause_mask = tokens.match_next_tags("PNP", "CJ", "AT0", "DT0", "EX0", "XX0")
    answer_mask = tokens.match_forms("no")
    answer_mask &= tokens.phrase_end_mask | (tokens.start_mask & before_clause_mask)
    answer_mask |= tokens.match_forms("yes", "yeah", "yep", "nope")

    determiner_mask, adverb_mask = tokens.match_tags("DT0", "DTQ"), tokens.match_tags("AV0")
    pronoun_mask = determiner_mask & ~tokens.match_next_tags(*_NOUN_PHRASE_PREFIXES)
    pronoun_mask |= tokens.match_tags("DTQ") & tokens.match_next_tags("AT0", "DPS", "DT0")
    pronoun_mask |= tokens.match_tags("CJT") & tokens.match_next_tags("V")

    adjective_mask = tokens.match_forms(*_QUANTIFIERS)
    adjective_mask &= determiner_mask | (adverb_mask & tokens.match_next_tags("NN", "PRF"))
    modifier_mask = tokens.match_next_tags("AJ", "AV0", "VVN", "VVG", "CRD")
    nominal_mask = tokens.match_previous_tags("AT0", "DPS") | tokens.match_forms(*_COMPARISON_WORDS)
    adjective_mask |= adverb_mask & ~modifier_mask & nominal_mask
    return tokens.override_tags(PDS=pronoun_mask, AJ0=adjective_mask, PTKANT=answer_mask)
