"""The spelling corrector against pyspellchecker's own, on treebank words.

python -m benchmarks.text_spelling TREEBANKS
"""

import re
import sys
from functools import cache
from itertools import chain
from random import Random

from spellchecker import SpellChecker

from benchmarks.text_data import TREEBANK_FILES, read_treebank
from jupyter_rr.text.estimation.spelling import load_corrector


def simulate_typo(word, alphabet, random):
    """Return `word` with one deletion, insertion, substitution or transposition."""
    index, letter = random.randrange(len(word) - 1), random.choice(alphabet)
    first, second = word[index : index + 2]
    edits = (second, letter + first + second, letter + second, second + first)
    return word[:index] + random.choice(edits) + word[index + 2 :]


def build_test_sets(tokens, alphabet):
    """Return the pairs of typed and intended word: correct words by label, and typos by label."""
    random = Random(0)
    correct_tokens = [token for token in tokens if "Typo=Yes" not in token.annotations]
    simulated_typos, real_typos = [], []
    for token in correct_tokens:
        if len(token.form) >= 5 and token.upos != "PROPN":
            word = token.form.lower()
            if (typo := simulate_typo(word, alphabet, random)) != word:
                simulated_typos.append((typo, word))
    for token in tokens:
        match = re.search(r"CorrectForm=(\w+)(\||$)", token.annotations)
        if match and match[1].lower() != token.form.lower():
            real_typos.append((token.form, match[1]))
    names = [token for token in correct_tokens if token.upos == "PROPN"]
    correct_sets = {
        "correct words changed": [(token.form, token.form) for token in correct_tokens],
        "names changed": [(token.form, token.form) for token in names],
    }
    return correct_sets, {"simulated typos fixed": simulated_typos, "real typos fixed": real_typos}


def make_correctors(language):
    """Return the functions to compare, from a lower-case word to its correction."""
    corrector, checker = load_corrector(language), SpellChecker(language=language.code, distance=1)
    return {
        "ours": lambda word: corrector.correct_word(word.casefold()),
        "pyspellchecker": cache(lambda word: checker.correction(word) or word),
    }


def compute_accuracy(correct_word, pairs):
    """Return the share of `pairs` whose typed word becomes the intended one."""
    matches = [correct_word(typed.lower()).casefold() == word.casefold() for typed, word in pairs]
    return sum(matches) / max(len(pairs), 1)


def main(treebank_directory):
    for language in TREEBANK_FILES:
        tokens = chain.from_iterable(read_treebank(treebank_directory, language))
        words = [token for token in tokens if token.form.isalpha()]
        correct_sets, typo_sets = build_test_sets(words, language.alphabet)
        correctors = make_correctors(language)
        print(language.name)
        for label, pairs in (correct_sets | typo_sets).items():
            cells = []
            for name, correct_word in correctors.items():
                accuracy = compute_accuracy(correct_word, pairs)
                cells.append(f"{name} {accuracy if label in typo_sets else 1 - accuracy:.1%}")
            print(f"  {label} (of {len(pairs):,}): {', '.join(cells)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
