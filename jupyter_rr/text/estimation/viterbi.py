"""Viterbi decoding of many sentences at once, under a second-order hidden Markov model."""

from typing import NamedTuple

import numpy as np

from jupyter_rr.stats.arrays import Floats, Ints


class Emissions(NamedTuple):
    """The candidate tags of all words, as a ragged array.

    `counts` has each word's number of candidates. `tags` and `log_weights` list the candidates,
    word after word.
    """

    counts: Ints
    tags: Ints
    log_weights: Floats


class BoundaryTags(NamedTuple):
    """The two tags that precede every sentence, and the tag that follows it."""

    before_start: int
    start: int
    end: int


class _TrellisColumn(NamedTuple):
    """Each state's last tag and predecessor, and each sentence's best state if it ends here."""

    tags: Ints
    backpointers: Ints
    final_states: Ints


def decode_tags(
    word_indices: Ints,
    sentence_lengths: Ints,
    emissions: Emissions,
    transitions: Floats,
    boundary_tags: BoundaryTags,
) -> Ints:
    """Return each token's tag on the most probable path.

    All sentences advance together, one position per step, over only their words' candidate tags.

    Parameters
    ----------
    word_indices : ndarray of shape (n_tokens,)
        Each token's word in `emissions`, sentence after sentence.
    sentence_lengths : ndarray of shape (n_sentences,)
        The positive number of tokens in each sentence.
    emissions : Emissions
        The candidate tags of each word.
    transitions : ndarray of shape (n_tags, n_tags, n_tags)
        The finite log probability of the third tag after the first two.
    boundary_tags : BoundaryTags
        The tags around a sentence.
    """
    emission_starts = np.cumsum(emissions.counts) - emissions.counts
    # With the longest sentences first, the unfinished ones are always a prefix.
    order = np.argsort(-sentence_lengths, kind="stable")
    sentence_starts = (np.cumsum(sentence_lengths) - sentence_lengths)[order]
    lengths = sentence_lengths[order]

    # A state is a sentence's last two tags. A sentence has previous_counts x last_counts states,
    # in row-major order from its entry in state_starts.
    scores = np.zeros(len(lengths))
    previous_tags = np.full(len(lengths), boundary_tags.before_start)
    last_tags = np.full(len(lengths), boundary_tags.start)
    previous_counts = last_counts = np.ones(len(lengths), dtype=np.int64)
    state_starts = np.arange(len(lengths))
    trellis = []
    for position in range(int(lengths.max(initial=0))):
        n_active = int((lengths > position).sum())
        words = word_indices[sentence_starts[:n_active] + position]
        tag_counts = emissions.counts[words]

        # The new states: each last tag, followed by each candidate tag of this word.
        sentences, state_offsets, new_starts = _expand_segments(last_counts[:n_active] * tag_counts)
        last_offsets, tag_offsets = np.divmod(state_offsets, tag_counts[sentences])
        entries = emission_starts[words][sentences] + tag_offsets
        tags = emissions.tags[entries]

        # The edges into each new state: one for each previous tag.
        targets, previous_offsets, edge_starts = _expand_segments(previous_counts[sentences])
        sources = (state_starts[sentences] + last_offsets)[targets]
        sources += previous_offsets * last_counts[sentences][targets]
        edge_scores = (
            scores[sources] + transitions[previous_tags[sources], last_tags[sources], tags[targets]]
        )
        best_scores, best_edges = _find_segment_maxima(edge_scores, targets, edge_starts)
        backpointers = sources[best_edges]

        scores = best_scores + emissions.log_weights[entries]
        previous_tags, last_tags = last_tags[backpointers], tags
        previous_counts, last_counts, state_starts = last_counts[:n_active], tag_counts, new_starts
        final_scores = scores + transitions[previous_tags, last_tags, boundary_tags.end]
        _, final_states = _find_segment_maxima(final_scores, sentences, state_starts)
        trellis.append(_TrellisColumn(tags, backpointers, final_states))
    return _backtrack_paths(trellis, sentence_starts, len(word_indices))


def _backtrack_paths(trellis: list[_TrellisColumn], sentence_starts: Ints, n_tokens: int) -> Ints:
    """Follow the backpointers from each sentence's final state, and return the tokens' tags."""
    path = np.zeros(n_tokens, dtype=np.int64)
    states = np.zeros(0, dtype=np.int64)
    for position, column in reversed(list(enumerate(trellis))):
        states = np.concatenate([states, column.final_states[len(states) :]])
        path[sentence_starts[: len(states)] + position] = column.tags[states]
        states = column.backpointers[states]
    return path


def _expand_segments(lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """Return each element's segment, its offset in the segment, and each segment's start."""
    starts = np.cumsum(lengths) - lengths
    segments = np.repeat(np.arange(len(lengths)), lengths)
    return segments, np.arange(len(segments)) - starts[segments], starts


def _find_segment_maxima(values: Floats, segments: Ints, starts: Ints) -> tuple[Floats, Ints]:
    """Return each segment's maximum, and the index of its first occurrence."""
    maxima = np.maximum.reduceat(values, starts)
    indices = np.where(values == maxima[segments], np.arange(len(values)), len(values))
    return maxima, np.minimum.reduceat(indices, starts)
