from itertools import product

import numpy as np

from jupyter_rr.text.estimation.viterbi import BoundaryTags, Emissions, decode_tags

BOUNDARY_TAGS = BoundaryTags(before_start=0, start=1, end=2)


def decode_exhaustively(sentence, weights_by_word, transitions):
    def compute_score(path):
        tags = [BOUNDARY_TAGS.before_start, BOUNDARY_TAGS.start, *path, BOUNDARY_TAGS.end]
        emission = sum(weights_by_word[word][tag] for word, tag in zip(sentence, path, strict=True))
        return emission + transitions[tags[:-2], tags[1:-1], tags[2:]].sum()

    return max(product(*(weights_by_word[word] for word in sentence)), key=compute_score)


def test_decoder_matches_exhaustive_search():
    rng = np.random.default_rng(0)
    transitions, counts = rng.normal(size=(7, 7, 7)), np.array([1, 2, 3, 4, 2])
    tags = [rng.choice(np.arange(3, 7), count, replace=False) for count in counts]
    weights = [rng.normal(size=count) for count in counts]
    sentences = [rng.integers(5, size=rng.integers(1, 6)) for _ in range(40)]
    weights_by_word = [dict(zip(*pair, strict=True)) for pair in zip(tags, weights, strict=True)]
    expected = [decode_exhaustively(words, weights_by_word, transitions) for words in sentences]

    lengths = np.array([len(sentence) for sentence in sentences])
    emissions = Emissions(counts, np.concatenate(tags), np.concatenate(weights))
    actual = decode_tags(np.concatenate(sentences), lengths, emissions, transitions, BOUNDARY_TAGS)
    np.testing.assert_array_equal(actual, np.concatenate(expected))
