import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr


@pytest.fixture(scope="module")
def interrupted(booklet):
    """The booklet with 0.5% of its positive times lasting hours, and the mask of those cells."""
    rng, times = np.random.default_rng(0), booklet.data[booklet.times]
    long_mask = (rng.random(times.shape) < 0.005) & (times > 0)
    hours = rng.uniform(1, 30, times.shape)
    return booklet.data.assign(**times.mask(long_mask, 3600 * hours)), long_mask


@pytest.mark.parametrize("variances", ["equal", "free"])
def test_times_of_hours_change_neither_classes_nor_kinds(
    booklet, interrupted, fit_booklet, variances
):
    df, long_mask = interrupted
    expected = fit_booklet(booklet.data, n_classes=4, variances=variances)
    actual = fit_booklet(df, n_classes=4, variances=variances)
    assert actual.classes["kind"].equals(expected.classes["kind"])
    assert (actual.persons["class"] == expected.persons["class"]).mean() > 0.98
    np.testing.assert_allclose(actual.classes["share"], expected.classes["share"], atol=0.01)
    assert f"Left out {long_mask.to_numpy().sum()} times of over 30" in " ".join(actual.notes)
    predicted = actual.predict(df).filter(like="posterior_")
    np.testing.assert_allclose(predicted, actual.posterior, atol=1e-9)


def test_long_final_time_is_not_treated_as_not_reached(df, booklet, fit_booklet):
    last_screen = booklet.times[-1]
    df[last_screen] = np.r_[7200.0, np.linspace(20, 60, len(df) - 1)]
    result = fit_booklet(df, n_classes=1, not_reached="trailing")
    mean_log_time = result.trajectories["mean"].iloc[-1]
    assert mean_log_time == pytest.approx(np.log1p(df[last_screen].iloc[1:]).mean())


@pytest.mark.parametrize(("factor", "long_times"), [(1, "keep"), (30, "missing")])
def test_long_times_are_kept_on_request_or_on_a_long_screen(factor, long_times):
    seconds = np.random.default_rng(0).lognormal(4, 0.3, (50, 3)) * [factor, 1, 1]
    seconds[0, 0] = 7200
    df = pd.DataFrame(seconds, columns=["a", "b", "c"])
    result = rr.fit_pacing(df, list(df), n_classes=1, long_times=long_times, progress=False)
    np.testing.assert_allclose(result.trajectories["mean"], np.log1p(seconds).mean(axis=0))
