import numpy as np
import pytest

from jupyter_rr.screening.estimation.cutoffs import NullDistribution, compute_kappas


def test_cuts_reach_but_do_not_exceed_false_alarm_rate():
    rng = np.random.default_rng(0)
    values = {
        "a": rng.normal(size=1000),
        "b": rng.normal(size=1000),
        "c": rng.integers(0, 3, 1000) * 1.0,
    }
    values["b"][:100] = np.nan
    for at_least in (1, 2):
        for rate in (0, 0.01, 0.1):
            distribution = NullDistribution(values)
            cuts = distribution.find_cuts(["a", "b"], rate, at_least)
            flagged = sum(values[name] > cut for name, cut in cuts.items()) >= at_least
            share = flagged.sum() / (1000 if at_least == 1 else 900)  # of those assessed
            assert rate - 0.003 <= share <= rate
            # A third of clean people have the highest c, so it can flag nobody.
            assert distribution.find_cuts([*values], rate, 1)["c"] == 2


def test_kappa_matches_manual_calculation():
    flags = np.array([[1, 1, 0, 0, 1], [1, 0, 0, 0, 0], [0, 0, 0, 0, 0]], dtype=bool)
    defined = np.array([[1] * 5, [1, 1, 1, 1, 0], [1] * 5], dtype=bool)
    kappas = compute_kappas(flags, defined, np.ones(5))
    assert kappas[0, 1] == pytest.approx(0.5)
    assert np.isnan(kappas[0, 2])
