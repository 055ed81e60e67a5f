"""The similarity of every stem in the semantic space to each item's reference words."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jupyter_rr.errors import InputError
from jupyter_rr.stats.arrays import Bools, Ints
from jupyter_rr.text.estimation.hashing import compute_fingerprints
from jupyter_rr.text.estimation.relevance import Similarities, find_nearest_references
from jupyter_rr.text.inputs.references import ReferenceWords
from jupyter_rr.text.inputs.token_table import ProgressCallback, TokenTable
from jupyter_rr.text.tables.spaces import SemanticSpace

_MAX_SIMILARITIES = 30_000_000


class TokenMatches(NamedTuple):
    """Each token's similarity, its nearest reference or -1, and whether the space has its stem.

    The similarity is NaN for a token that is not an entity, or whose item has no references.
    """

    similarities: Similarities
    nearest_indices: Ints
    in_space_mask: Bools


@dataclass(frozen=True)
class Lexicon:
    """The part of the semantic space that scoring needs. It is saved, so it holds no words.

    Attributes
    ----------
    stem_fingerprints : ndarray of shape (n_stems,)
        The sorted fingerprints of the stems that have a vector or are references.
    similarities, nearest_indices : ndarray of shape (n_items, n_stems)
        The largest cosine with the item's reference words, and which of them has it.
    reference_counts : ndarray of shape (n_items,)
        The number of reference words of each item.
    """

    stem_fingerprints: Ints
    similarities: Similarities
    nearest_indices: NDArray[np.int32]
    reference_counts: Ints

    def match_tokens(self, tokens: TokenTable, item_indices: Ints) -> TokenMatches:
        """Look up the entities of texts that answer the items `item_indices`."""
        fingerprints = pd.Index(compute_fingerprints(tokens.stems.categories.tolist()))
        stems = pd.Index(self.stem_fingerprints).get_indexer(fingerprints)[tokens.stems.codes]
        items = item_indices[tokens.text_indices]
        scored_mask = tokens.entity_mask & (self.reference_counts[items] > 0)
        in_space_mask = scored_mask & (stems >= 0)
        cells = items[in_space_mask], stems[in_space_mask]

        similarities = np.where(scored_mask, 0, np.nan).astype(np.float32)
        similarities[in_space_mask] = self.similarities[cells]
        nearest_indices = np.full(len(stems), -1)
        nearest_indices[in_space_mask] = self.nearest_indices[cells]
        return TokenMatches(similarities, nearest_indices, in_space_mask)

    def select_items(self, item_indices: Ints) -> "Lexicon":
        """Return the lexicon of `item_indices`, where -1 is an item without references."""
        return Lexicon(
            stem_fingerprints=self.stem_fingerprints,
            similarities=self.similarities[item_indices],
            nearest_indices=self.nearest_indices[item_indices],
            reference_counts=np.where(item_indices >= 0, self.reference_counts[item_indices], 0),
        )


class ReferenceIndex:
    """A semantic space, extended with zero vectors for the reference stems that it lacks."""

    def __init__(self, space: SemanticSpace, references: ReferenceWords) -> None:
        missing_stems = sorted(set(chain.from_iterable(references.stems)) - set(space.stems))
        self._stems = pd.Index(space.stems + missing_stems, dtype="str")
        self._vectors = np.pad(space.vectors, ((0, len(missing_stems)), (0, 0)))
        self._references_by_item = [self._locate_stems(stems) for stems in references.stems]
        self._marginal_stems = references.marginal_stems
        n_items, n_stems = len(references.stems), len(self._stems)
        if n_items * n_stems > _MAX_SIMILARITIES:
            raise InputError(
                f"{n_items:,} items in a space of {n_stems:,} stems make over "
                f"{_MAX_SIMILARITIES:,} similarities. Score some of the items at a time.",
                code="too_many_similarities",
                item_count=n_items,
                stem_count=n_stems,
                limit=_MAX_SIMILARITIES,
            )

    def build_lexicon(self, progress_callback: ProgressCallback) -> Lexicon:
        """Compute every stem's similarity to each item's references."""
        fingerprints = compute_fingerprints(self._stems.tolist())
        order = np.argsort(fingerprints)
        similarities = np.zeros((len(self._references_by_item), len(order)), dtype=np.float32)
        nearest_indices = np.zeros(similarities.shape, dtype=np.int32)
        for item, references in enumerate(self._references_by_item):
            progress_callback()
            cosines, nearest = find_nearest_references(self._vectors, None, references)
            similarities[item], nearest_indices[item] = cosines[order], nearest[order]
        reference_counts = np.array([len(references) for references in self._references_by_item])
        return Lexicon(fingerprints[order], similarities, nearest_indices, reference_counts)

    def apply_leave_one_out(
        self, matches: TokenMatches, tokens: TokenTable, item_indices: Ints, correct_mask: Bools
    ) -> None:
        """Update `matches` in place, so that no correct response counts towards its references.

        Only a response that uses a marginal stem changes: without it, that is not a reference.
        """
        n_stems, text_indices = len(self._stems), tokens.text_indices
        token_stems = self._stems.get_indexer(tokens.stems.categories)[tokens.stems.codes]
        marginal_keys: list[int] = []
        for item, stems in enumerate(self._marginal_stems):
            marginal_keys += (item * n_stems + self._locate_stems(stems)).tolist()
        marginal_mask = matches.in_space_mask & correct_mask[text_indices]
        marginal_mask &= np.isin(item_indices[text_indices] * n_stems + token_stems, marginal_keys)

        for text in np.unique(text_indices[marginal_mask]):
            span = np.arange(*np.searchsorted(text_indices, [text, text + 1]))
            references = self._references_by_item[item_indices[text]]
            remaining = np.flatnonzero(~np.isin(references, token_stems[span[marginal_mask[span]]]))
            entities = span[matches.in_space_mask[span]]
            matches.similarities[entities], nearest = find_nearest_references(
                self._vectors, token_stems[entities], references[remaining]
            )
            matches.nearest_indices[entities] = np.append(remaining, -1)[nearest]

    def _locate_stems(self, stems: Iterable[str]) -> Ints:
        return self._stems.get_indexer(pd.Index(list(stems), dtype="str"))
