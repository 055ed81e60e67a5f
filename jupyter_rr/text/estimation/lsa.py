"""Word vectors by latent semantic analysis (Deerwester et al., 1990)."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import aslinearoperator, eigsh

from jupyter_rr.stats.arrays import Floats, Ints

_MAX_DENSE_STEMS = 3_000


def compute_lsa_vectors(
    stem_indices: Ints, document_indices: Ints, n_stems: int, dimensions: int
) -> Floats:
    """Return a unit vector of up to `dimensions` for each stem, from tokens' stems and documents.

    A stem's vector is its row of U S in the truncated SVD of the log-entropy weighted counts.
    """
    weights = _compute_log_entropy_weights(stem_indices, document_indices, n_stems)
    rank = min(dimensions, n_stems)
    if n_stems <= max(_MAX_DENSE_STEMS, 2 * rank):
        gram = (weights @ weights.T).toarray()
        eigenvalues, eigenvectors = linalg.eigh(gram, subset_by_index=(n_stems - rank, n_stems - 1))
    else:
        operator = aslinearoperator(weights) @ aslinearoperator(weights.T.tocsr())
        eigenvalues, eigenvectors = eigsh(operator, rank, v0=np.ones(n_stems), tol=1e-9)
    return normalize_rows(eigenvectors * np.sqrt(eigenvalues.clip(0)))


def _compute_log_entropy_weights(
    stem_indices: Ints, document_indices: Ints, n_stems: int
) -> sparse.csr_array:
    """Return the stem-by-document matrix of log counts, each row weighted by 1 - its entropy."""
    _, columns = np.unique(document_indices, return_inverse=True)
    n_documents = int(columns.max()) + 1
    matrix = sparse.csr_array(
        (np.ones(len(stem_indices)), (stem_indices, columns)), shape=(n_stems, n_documents)
    )
    matrix.sum_duplicates()
    rows = np.repeat(np.arange(n_stems), np.diff(matrix.indptr))
    shares = matrix.data / np.bincount(rows, matrix.data, n_stems)[rows]
    entropies = -np.bincount(rows, shares * np.log(shares), n_stems) / np.log(n_documents + 1)
    matrix.data = np.log1p(matrix.data) * (1 - entropies)[rows]
    return matrix


def normalize_rows(vectors: Floats) -> Floats:
    """Scale rows to unit length. A row of mere rounding error has no direction, and becomes 0."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    normalized: Floats = vectors / np.where(norms > 1e-6 * norms.max(), norms, np.inf)
    return normalized
