import re

import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr
from jupyter_rr.stats.graded import simulate_graded_answers
from jupyter_rr.stats.irt import fit_graded
from jupyter_rr.stats.patterns import reverse_codes
from jupyter_rr.stats.selection import detect_adaptive_selection
from jupyter_rr.stats.structure import compute_item_signs, find_opposed_items, find_second_dimension
from tests.stats.adaptive import simulate_adaptive_test


def correlate_abilities(codes, trait):
    fit = fit_graded(codes)
    assert fit.converged
    return np.corrcoef(fit.model.estimate_abilities(codes, "eap")[0], trait)[0, 1]


@pytest.mark.parametrize(("seed", "row_count"), [(0, 2000), (1, 2000), (1, 300)])
def test_adaptive_test_recovers_abilities(seed, row_count):
    assert correlate_abilities(*simulate_adaptive_test(seed, row_count)) > 0.92


def test_adaptive_test_with_mixed_wording_keeps_negative_slopes():
    codes, trait = simulate_adaptive_test(1, 1000, 15, 6, category_count=4)
    reversed_mask = np.arange(15) % 3 == 0
    codes = reverse_codes(codes, np.full(15, 4), reversed_mask)
    assert correlate_abilities(codes, trait) > 0.85
    assert (compute_item_signs(codes) < 0).tolist() == reversed_mask.tolist()
    opposed_mask = find_opposed_items(codes, np.ones(1000))
    assert not opposed_mask[~reversed_mask].any()
    # The slope of item 9 is negative, but not by 3 standard errors.
    assert np.flatnonzero(opposed_mask).tolist() == [0, 3, 6, 12]


def test_adaptive_selection_is_no_evidence_of_reversal_or_second_dimension():
    codes, weights = simulate_adaptive_test(1)[0], np.ones(2000)
    assert not find_opposed_items(codes, weights).any()
    assert find_second_dimension(codes, weights, 2000) is None


@pytest.mark.parametrize("miskeyed", [(), (3, 7)])
def test_key_advice_names_only_miskeyed_items(miskeyed):
    codes = simulate_adaptive_test(0, miskeyed=miskeyed)[0]
    scores = pd.DataFrame(np.where(codes < 0, np.nan, codes)).add_prefix("q")
    seconds = np.random.default_rng(0).lognormal(3, 0.5, codes.shape)
    times = pd.DataFrame(np.where(codes < 0, np.nan, seconds)).add_prefix("t")
    result = rr.fit_response_likelihood(scores.join(times), list(scores), list(times), threshold=5)
    key_notes = [note for note in result.notes if "scoring key" in note]
    expected = [["q3", "q7"]] if miskeyed else []
    assert [re.findall(r"q\d+", note) for note in key_notes] == expected


def test_booklets_and_random_missingness_are_not_adaptive():
    rng = np.random.default_rng(0)
    codes = simulate_graded_answers(
        np.full(30, 1.5), rng.normal(size=(30, 1)), rng.normal(size=3000), rng
    )
    booklet_mask = np.arange(3000)[:, None] % 3 == np.arange(30) // 10
    for missing_mask in (False, booklet_mask, rng.random(codes.shape) < 0.6):
        assert not detect_adaptive_selection(np.where(missing_mask, -1, codes))
