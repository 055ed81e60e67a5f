"""Simulated data files, on which a learner practices reading a file."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat

from jupyter_rr import datasets
from jupyter_rr.errors import InputError
from jupyter_rr.io.read import expand_user_path
from jupyter_rr.results.files import write_atomically

_SURVEY_MISSING_CODE = 99
_SURVEY_SCALES = ("Belonging", "Like maths")
_TIMSS_MISSING_CODE = 9
_TIMSS_VALUE_LABELS: dict[float, str] = {
    1: "Agree a lot",
    2: "Agree a little",
    3: "Disagree a little",
    4: "Disagree a lot",
    _TIMSS_MISSING_CODE: "Omitted or invalid",
}
_TIMSS_ITEM_PREFIXES = {
    "Belonging": "BSBG13",
    "Like maths": "BSBM16",
    "Teaching in maths": "BSBM17",
    "Confident in maths": "BSBM19",
    "Value maths": "BSBM20",
}


def write_practice_files(folder: str | os.PathLike[str] = "practice") -> Path:
    """Write simulated data as files. No file is overwritten.

    ``survey.csv`` is a survey with 99 for no answer. ``timss/`` holds the student questionnaires of
    two fictional countries, named and laid out like the grade 8 files of TIMSS 2019.

    Parameters
    ----------
    folder : str or path-like, default="practice"
        The output directory, which is created if it does not exist.

    Returns
    -------
    pathlib.Path
        The output directory.

    Examples
    --------
    >>> folder = rr.write_practice_files()
    >>> sorted(path.name for path in folder.iterdir())
    ['survey.csv', 'timss']
    """
    output_directory = expand_user_path(folder)
    timss_directory = output_directory / "timss"
    example = datasets.simulate_questionnaire({"arv": "short", "bor": "short"}, 1000, seed=1)
    countries = dict(list(example.data.groupby("country")))
    contents = {
        output_directory / "survey.csv": _serialize_survey(countries["arv"], example.scales)
    }
    for number, (country, df) in enumerate(countries.items(), 1):
        path = timss_directory / f"bsg{country!s}m7.sav"
        contents[path] = _serialize_timss(df, example.scales, country_id=9000 + number)
    try:
        timss_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Could not create {output_directory}: {error.strerror}. Choose another folder.",
            code="directory_not_created",
            argument="folder",
        ) from error
    for path, content in contents.items():
        if not path.exists():
            write_atomically(path, content)
    return output_directory


def _serialize_survey(df: pd.DataFrame, scales: dict[str, list[str]]) -> bytes:
    """Return the design columns and two scales of `df` as a CSV file."""
    items = [item for name in _SURVEY_SCALES for item in scales[name]]
    survey = df[["student", "school", "weight", "gender", *items]]
    survey = survey.fillna(_SURVEY_MISSING_CODE).astype(dict.fromkeys(items, int))
    return survey.to_csv(index=False).encode()


def _serialize_timss(df: pd.DataFrame, scales: dict[str, list[str]], country_id: int) -> bytes:
    """Return one country's `df` as an SPSS file with the variable names of TIMSS."""
    timss_names = {
        item: prefix + item[-1].upper()
        for name, prefix in _TIMSS_ITEM_PREFIXES.items()
        for item in scales[name]
    }
    design = {
        "IDCNTRY": np.full(len(df), country_id),
        "IDSCHOOL": df["school"],
        "IDSTUD": df["student"],
        "ITSEX": np.where(df["gender"] == "girl", 1, 2),
        "TOTWGT": df["weight"],
        "JKZONE": df["stratum"],
        "JKREP": df["school"] % 2,
    }
    responses = df[list(timss_names)].rename(columns=timss_names).fillna(_TIMSS_MISSING_CODE)
    value_labels = dict.fromkeys(timss_names.values(), _TIMSS_VALUE_LABELS)
    with TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "students.sav")
        pyreadstat.write_sav(
            pd.DataFrame(design).join(responses).astype(float),
            path,
            file_label="Simulated data",
            variable_value_labels={**value_labels, "ITSEX": {1: "Girl", 2: "Boy"}},
            missing_ranges={name: [_TIMSS_MISSING_CODE] for name in value_labels},
        )
        return path.read_bytes()
