"""Small simulated files in the layout of TIMSS. No value or text in them is IEA's."""

import numpy as np
import pandas as pd
import pyreadstat

AGREEMENT_LABELS = {
    1: "Agree a lot",
    2: "Agree a little",
    3: "Disagree a little",
    4: "Disagree a lot",
}
OMITTED, NOT_REACHED = "Omitted or invalid", "Not reached"
CHOICE_LABELS = {6: NOT_REACHED, 9: OMITTED}
CONSTRUCTED_LABELS = {10: "Correct", 79: "Incorrect", 96: NOT_REACHED, 99: OMITTED}
TIME_LABELS = {9999999996: NOT_REACHED, 9999999999: OMITTED}
CYCLE_SUFFIXES = {2015: "m6", 2019: "m7", 2023: "m8"}


def write_sav(path, columns, value_labels=None, variable_labels=None):
    """Write a .sav file in which the codes for no answer are user-missing."""
    value_labels = {name: codes for name, codes in (value_labels or {}).items() if name in columns}
    missing_codes = {
        name: [code for code, text in codes.items() if text in (OMITTED, NOT_REACHED)]
        for name, codes in value_labels.items()
    }
    pyreadstat.write_sav(
        pd.DataFrame(columns).astype(float),
        path,
        variable_value_labels=value_labels,
        missing_ranges={name: codes for name, codes in missing_codes.items() if codes},
        column_labels=[(variable_labels or {}).get(name) for name in columns],
    )
    return path


def make_student_columns(n, country=1):
    """Return the ID and design columns of `n` students."""
    index = np.arange(n)
    return {
        "IDCNTRY": np.full(n, country),
        "IDBOOK": np.array([1, 14, 6, 9])[index % 4],
        "IDSCHOOL": index // 10 + 1,
        "IDCLASS": index // 10 + 101,
        "IDSTUD": index + 1001,
        "ITSEX": index // 4 % 2 + 1,
        "TOTWGT": 10.0 + index % 7,
        "JKZONE": index // 20 + 1,
        "JKREP": index // 10 % 2,
    }


def write_questionnaire(
    directory, country, stems, *, empty_stems=(), n=200, cycle=2019, variable_labels=None, seed=0
):
    """Write a grade 8 file with five items per stem, of which the first student omits one."""
    rng = np.random.default_rng(seed)
    columns, value_labels = make_student_columns(n, sum(country.encode())), {}
    for stem in (*stems, *empty_stems):
        trait = rng.normal(size=n)
        for letter in "ABCDE":
            answers = np.digitize(2 * trait + rng.logistic(size=n), [-2, 0, 2]) + 1.0
            answers[0] = 9 if letter == "A" else answers[0]
            columns[stem + letter] = np.full(n, np.nan) if stem in empty_stems else answers
            value_labels[stem + letter] = AGREEMENT_LABELS | {9: OMITTED}
    ability = rng.normal(500, 90, n)
    columns |= {f"BSMMAT0{k}": ability + rng.normal(0, 30, n) for k in range(1, 6)}
    return write_sav(
        directory / f"bsg{country}{CYCLE_SUFFIXES[cycle]}.sav",
        columns,
        value_labels,
        variable_labels,
    )


def write_achievement(directory, country, *, n=8):
    """Write three blocks: booklet 1 has the first two, and booklet 14 the last and the first.

    Students 0 and 4 have booklet 1.
    """
    student_columns = make_student_columns(n, sum(country.encode()))

    def make_column(first, second, *booklets):
        """Return `first` for students 0 to 3 and `second` for the rest, within `booklets`."""
        values = np.where(np.arange(n) < 4, first, second).astype(float)
        return np.where(np.isin(student_columns["IDBOOK"], booklets), values, np.nan)

    items = {
        "MP10001": make_column(1, 1),
        "ME10001": make_column(2, 9, 1, 14),
        "ME10002A": make_column(10, 79, 1, 14),
        "ME10002B": make_column(96, 10, 1, 14),
        "ME20001A": make_column(1, 2, 1),
        "ME20001B": make_column(1, 1, 1),
        "ME20001": make_column(20, 10, 1),
        "ME20002": make_column(6, 5, 1),
        "ME30001": make_column(1, 6, 14),
        "SE10001A": make_column(1, 1, 1),
        "SE10001Z": make_column(10, 79, 1),
    }
    value_labels = dict.fromkeys(
        ("MP10001", "ME10001", "ME30001"), {1: "A", 2: "B*", 3: "C"} | CHOICE_LABELS
    )
    value_labels |= dict.fromkeys(
        ("ME20001A", "ME20001B", "SE10001A"), {1: "A*", 2: "B"} | CHOICE_LABELS
    )
    value_labels |= dict.fromkeys(("ME10002A", "ME10002B", "SE10001Z"), CONSTRUCTED_LABELS)
    value_labels["ME20001"] = CONSTRUCTED_LABELS | {20: "Correct", 10: "Partly"}
    value_labels["ME20002"] = {1: "A", 5: "E", 6: "F*", 96: NOT_REACHED, 99: OMITTED}
    value_labels["IDBOOK"] = {number: f"Booklet {number}" for number in range(1, 15)} | {
        99: OMITTED
    }
    times = {
        "ME10001_S": make_column(12.5, 40, 1, 14),
        "ME10002_S": make_column(9999999996, 31, 1, 14),
        "ME20001_S": make_column(20, 21, 1),
        "ME20002_S": make_column(22, 23, 1),
        "ME30001_S": make_column(24, 25, 14),
        "ME10001_F": make_column(1, 2, 1, 14),
    }
    value_labels |= dict.fromkeys(times, TIME_LABELS)
    return write_sav(
        directory / f"bsa{country}m7.sav",
        student_columns | items | times,
        value_labels,
    )
