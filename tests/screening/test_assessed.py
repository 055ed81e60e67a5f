"""A share flagged is of the people who were assessed. All data are simulated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import jupyter_rr as rr
from tests.screening.conftest import FAST


@pytest.fixture(scope="module")
def df(scale):
    """1,000 people, of whom 200 have the flag `manual`, which is 1 for 50."""
    rows = np.arange(1000)
    return scale.data.assign(
        manual=np.where(rows < 200, rows < 50, np.nan), booklet=rows // 100 % 5, outcome=rows
    )


def test_share_is_of_the_people_that_the_rule_assessed(df, scale):
    result = rr.screen(df, scale.items, flags="manual", clean_rows=0)
    assert (result.n, result.n_flagged, result.share) == (200, 50, 0.25)
    assert result.summary()[0] == "50 of 200 people are flagged (25.0%)."
    assert "We screened 200 people." in result.paper().methods
    assert result.persons["flagged"][200:].isna().all()


def test_each_indicator_has_its_own_denominator(df, scale):
    result = rr.screen(df, scale.items, flags="manual", **FAST)
    sentence = "manual flags 50 of the 200 people that it assessed (25.0%)."
    assert result.n == 1000
    assert result.table.set_index("indicator")["share"]["manual"] == 0.25
    assert sentence in result.summary()
    assert sentence in result.paper().methods
    assert result.paper().table["Flagged (%)"].iloc[-1] == "25.0"
    only_longstring = dict.fromkeys(result.indicators) | {"longstring": 5, "manual": 0.5}
    assert result.with_rule(at_least=2, cuts=only_longstring).n == 200


def test_comparison_removes_a_share_of_the_assessed(df, scale):
    screening = rr.screen(df, scale.items, flags="manual", clean_rows=0)
    result = rr.compare_results(df, screening, group="booklet", outcomes="outcome")
    assert result.removed["n"].tolist() == [200, 100, 100, 0, 0, 0]
    assert_allclose(result.removed["share"], [0.25, 0.5, 0, np.nan, np.nan, np.nan])
    assert result.curve["removed"].max() == 0.25
    assert result.profile["others"].iloc[-1] == pytest.approx(np.arange(50, 200).mean())
    assert result.row("mean", "outcome")["screened"] == pytest.approx(np.arange(50, 1000).mean())
    assert result.plot_removed().to_dict()


def test_clean_data_are_assessed_where_the_real_data_are(df, scale):
    fit = rr.fit_random_responders(df[:400], scale.items)
    screening = rr.screen(df, scale.items, flags=fit, indices=[], **FAST)
    assert screening.share == pytest.approx(fit.persons["flagged"].mean())
    assert screening.clean["random"].notna().mean() == 0.4
    removed = rr.compare_results(df, screening, method="weight").removed.iloc[0]
    assert (removed["n"], removed["share"]) == (400, pytest.approx(fit.posterior.mean()))
