import numpy as np
import pandas as pd
import pytest

from jupyter_rr import Codebook, InputError
from jupyter_rr.data.codebook import make_tagged_nan
from jupyter_rr.data.times import classify_missing_cells, validate_times

NAMES = list("abcdef")


@pytest.fixture
def df():
    seconds = np.random.default_rng(0).lognormal(3.6, 0.7, (400, 6)).round() + 1
    return pd.DataFrame(seconds, columns=NAMES)


def test_units_and_dtypes_give_the_same_seconds(df):
    variants = [
        (df * 1000, "ms"),
        (df / 60, "min"),
        (df.astype("Int64"), "s"),
        (df.astype(str), "s"),
        (df.apply(pd.to_timedelta, unit="s"), "ms"),
    ]
    for table, unit in variants:
        times = validate_times(table, NAMES, unit=unit)
        np.testing.assert_allclose(times.seconds, df)
        assert not times.notes


def test_implausible_unit_is_refused(df):
    with pytest.raises(InputError, match="milliseconds"):
        validate_times(df * 1000, NAMES)
    with pytest.raises(InputError, match="too short"):
        validate_times(df, NAMES, unit="ms")
    assert validate_times(df * 50, NAMES, unit="seconds").seconds.max() == df.max().max() * 50


@pytest.mark.parametrize("code", [-1, -99, 999, 9999, 9999999999, 9999999996, np.inf, "n/a"])
def test_missing_codes_are_refused_until_declared(df, code):
    df["c"] = df["c"].astype(object)
    df.loc[:2, "c"] = code
    with pytest.raises(InputError, match=f"'c'.*{code}.*missing="):
        validate_times(df, NAMES)
    times = validate_times(df, NAMES, missing=[code])
    assert np.isnan(times.seconds).sum() == 3
    assert "3 cells" in times.notes[0]
    assert times.notes[0].values == {"missing_code": code, "cell_count": 3}


def test_score_missing_codes_do_not_apply_to_times(df):
    df.loc[0, ["a", "b"]] = 9, 99
    assert not np.isnan(validate_times(df, NAMES, missing=[9, 99], with_scores=True).seconds).any()


def test_overrepresented_99_is_refused(df):
    df.loc[:199, "c"] = 99
    with pytest.raises(InputError, match="missing code"):
        validate_times(df, NAMES)


def test_copied_columns_are_refused(df):
    with pytest.raises(InputError, match="one total"):
        validate_times(df.assign(**dict.fromkeys(NAMES, df.sum(axis=1))), NAMES)
    with pytest.raises(InputError, match=r"'a', 'b'.*screen's time"):
        validate_times(df.assign(b=df.a), NAMES)


def test_constant_rows_become_missing(df):
    df.iloc[0], df.iloc[1] = 300, 0
    times = validate_times(df, NAMES)
    assert np.isnan(times.seconds[:2]).all()
    assert [note.code for note in times.notes] == ["constant_time_rows", "zero_time_rows"]


def test_only_interior_zeros_are_reported(df):
    df.loc[:99, ["e", "f"]] = 0
    assert not validate_times(df, NAMES).notes
    df.loc[:1, "b"] = 0
    assert "2 times of 0" in validate_times(df, NAMES).notes[0]


def test_frequent_interior_zeros_need_the_zeros_argument(df):
    df.loc[:99, ["b", "e", "f"]] = 0
    with pytest.raises(InputError, match=r"'b'.*logging fault"):
        validate_times(df, NAMES)
    assert np.isnan(validate_times(df, NAMES, zeros="missing").seconds).sum() == 300
    assert (validate_times(df, NAMES, zeros="keep").seconds == 0).sum() == 300


def test_reasons_come_from_tagged_blanks_and_from_codes(df):
    codebook = Codebook(missing_labels={"f": {9999999996: "Not reached", 9999999999: "Omitted"}})
    df["f"] = [make_tagged_nan("Not reached"), 9999999996, 9999999999, np.nan, *df.f[4:]]
    times = validate_times(df, NAMES, codebook=codebook)
    assert np.isnan(times.seconds[:4, 5]).all()
    assert np.argwhere(times.not_reached).tolist() == [[0, 5], [1, 5]]
    assert np.argwhere(classify_missing_cells(df, NAMES, codebook)[0]).tolist() == [[2, 5]]


def test_column_with_another_role_is_refused(df):
    with pytest.raises(InputError, match="weight="):
        validate_times(df, NAMES, roles={"a": "weight"})


def test_rows_outside_the_mask_are_not_validated(df):
    df.loc[0, "a"] = -1
    assert np.isnan(validate_times(df, NAMES, rows=np.arange(400) > 0).seconds[0]).all()


def test_row_numbers_are_refused(df):
    with pytest.raises(InputError, match=r"'a'.*like an ID"):
        validate_times(df.assign(a=np.arange(400) + 1), NAMES)


@pytest.mark.parametrize(("unit", "factor"), [("s", 1), ("ms", 1000)])
def test_duration_over_a_day_is_kept(df, unit, factor):
    df.loc[0, "c"] = 8 * 86_400 + 17
    times = validate_times(df * factor, NAMES, unit=unit)
    np.testing.assert_allclose(times.seconds, df)
    assert "1 time of more than a day" in times.notes[0]


@pytest.mark.parametrize("code", [9999, 99999999, 9999999999, 888888888, 2**31 - 1])
def test_sentinel_is_refused_beside_a_duration_over_a_day(df, code):
    df *= 10 if code == 9999 else 1000
    df.loc[0, "a"], df.loc[1, "c"] = 7 * 86_400_000 + 17, code
    with pytest.raises(InputError, match=rf"'c'.*missing=\[{code}\]"):
        validate_times(df, NAMES, unit="ms")


def test_timestamps_are_refused(df):
    with pytest.raises(InputError, match=r"'c'.*timestamps"):
        validate_times(df.assign(c=1_700_000_000 + df["c"].cumsum()), NAMES)


def test_time_over_a_year_is_refused(df):
    df.loc[0, "c"] = 1_700_000_123
    with pytest.raises(InputError, match=r"'c'.*more than a year"):
        validate_times(df, NAMES)
