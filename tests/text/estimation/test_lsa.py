import numpy as np
import pandas as pd
import pytest

from jupyter_rr.text.estimation import lsa


@pytest.mark.parametrize("max_dense_stems", [3_000, 0])
def test_lsa_is_the_truncated_svd_of_log_entropy_weights(monkeypatch, max_dense_stems):
    monkeypatch.setattr(lsa, "_MAX_DENSE_STEMS", max_dense_stems)
    rng = np.random.default_rng(1)
    stems, documents = rng.integers(40, size=900), np.arange(900) // 6
    counts = pd.crosstab(stems, documents).to_numpy()
    share = counts / counts.sum(axis=1, keepdims=True)
    weight = 1 + (share * np.log(np.where(share, share, 1))).sum(axis=1) / np.log(151)
    u, s, _ = np.linalg.svd(np.log(1 + counts) * weight[:, None])
    expected = u[:, :8] * s[:8]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    actual = lsa.compute_lsa_vectors(stems, documents, 40, 8)
    np.testing.assert_allclose(actual @ actual.T, expected @ expected.T, atol=1e-7)
