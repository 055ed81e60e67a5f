"""The table of words, and the flags of unusual responses."""

from itertools import chain

import numpy as np
import pandas as pd

from jupyter_rr.stats.arrays import Ints
from jupyter_rr.text.inputs.token_table import TokenTable
from jupyter_rr.text.tables.lexicon import TokenMatches

#: A response of more words is flagged as long.
LONG_RESPONSE_WORDS = 300
_FLAGS = ("", "empty", "no entities", "other language", "long")


def build_word_table(
    tokens: TokenTable, item_indices: Ints, matches: TokenMatches, reference_words: list[list[str]]
) -> pd.DataFrame:
    """Return the table with a row per token. `reference_words` are each item's, if available."""
    all_references = pd.Index(list(chain.from_iterable(reference_words)), dtype="str")
    reference_codes, categories = pd.factorize(all_references)
    nearest_codes = np.full(len(matches.nearest_indices), -1)
    if len(reference_codes):
        item_starts = np.cumsum([0, *map(len, reference_words)])
        matched_mask = matches.nearest_indices >= 0
        starts = item_starts[item_indices[tokens.text_indices[matched_mask]]]
        nearest_codes[matched_mask] = reference_codes[
            starts + matches.nearest_indices[matched_mask]
        ]
    return pd.DataFrame(
        {
            "row": tokens.text_indices.astype(np.int32),
            "word": tokens.surface_forms,
            "correction": tokens.corrections,
            "tag": tokens.tags,
            "entity": tokens.entity_mask,
            "stem": tokens.stems,
            "in_space": matches.in_space_mask,
            "similarity": matches.similarities,
            "nearest": pd.Categorical.from_codes(nearest_codes, categories),
        }
    )


def build_flag_table(tokens: TokenTable, index: pd.Index) -> pd.DataFrame:
    """Return each response's ``n_words``, and the first ``flag`` that applies to it."""
    n_texts = len(tokens.word_counts)
    masks_by_flag = {
        "empty": np.bincount(tokens.text_indices, minlength=n_texts) == 0,
        "long": tokens.word_counts > LONG_RESPONSE_WORDS,
        "other language": tokens.foreign_mask,
        "no entities": np.bincount(tokens.text_indices[tokens.entity_mask], minlength=n_texts) == 0,
    }
    codes = np.select(list(masks_by_flag.values()), list(map(_FLAGS.index, masks_by_flag)), 0)
    flags = pd.Categorical.from_codes(codes, pd.Index(_FLAGS, dtype="str"))
    return pd.DataFrame({"n_words": tokens.word_counts, "flag": flags}, index)


def count_corrections(words: pd.DataFrame) -> pd.DataFrame:
    """Return each corrected ``word``, its ``correction`` and count ``n``, most frequent first."""
    pairs = words.dropna(subset="correction")[["word", "correction"]].astype("str")
    counts = pairs.assign(word=pairs["word"].str.lower()).groupby(["word", "correction"]).size()
    return counts.sort_values(ascending=False, kind="stable").reset_index(name="n")
