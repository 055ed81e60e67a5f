import numpy as np

from jupyter_rr.likelihood.estimation.mantel_haenszel import MantelHaenszel


def test_ets_class_follows_size_and_significance_of_delta():
    procedure = MantelHaenszel(np.zeros((1, 5)), np.zeros(1), np.ones(5, dtype=bool), None)
    classes = procedure.classify_items(
        p=np.array([0, 0.1, 0, 0, 0]),
        delta=np.array([0.9, -2, 1.4, -1.6, -1.6]),
        delta_se=np.array([0.1, 1.2, 0.1, 0.4, 0.35]),
        effect_size=np.zeros(5),
    )
    assert classes == [*"AABBC"]
