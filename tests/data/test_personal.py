import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr
from jupyter_rr.data.codebook import Codebook, attach_codebook
from jupyter_rr.data.personal import drop_personal_columns, find_personal_columns

ROW_COUNT = 60
UNIQUE_TEXT = [f"value {row}" for row in range(ROW_COUNT)]
RATINGS = np.arange(ROW_COUNT) % 5 + 1
TEXT_OPTIONS = ["Never", "Sometimes", "Often"] * (ROW_COUNT // 3)

IDENTIFIER_HEADINGS = [
    *("Surname", "Name", "Full Name", "Student name", "Vorname", "Nachname", "Zugangscode"),
    *("studentname", "STUDENT_NAME", "RecipientFirstName", "Name (2)", "Q5_name", "Coach name"),
    *("Mother's maiden name", "First and last name", "Name, Vorname", "Vor- und Nachname"),
    *("Schülername", "Name des Kindes", "Name der Lehrkraft", "Benutzername", "Zugangsschlüssel"),
    *("E-Mail", "E-Mail-Adresse", "eMail", "Phone", "Telefonnummer", "Straße", "PLZ", "token"),
    *("Date of birth", "Geburtsdatum", "Matrikelnummer", "IPAddress", "ipaddr. IP address"),
    *("LocationLatitude", "ExternalReference", "What is your name?", "Wie heißt du?"),
    *("Please enter your e-mail address to take part in the draw", "Contact details - Name"),
]
HARMLESS_HEADINGS = [
    *("Scale name", "Item name", "variable_name", "filename", "Country name", "Name of school"),
    *("Name der Skala", "Skalenname", "Teilnahme", "Tournament", "ResponseId", "Description"),
    *("Name two causes of rain", "Why do you use e-mail?", "How would you address this?"),
    *("student", "Comment", "Zip file opinion", "Subject", "Text"),
]
ITEM_HEADINGS = [
    *("Email", "phone_3", "IP1", "token_2", "I often forget my password", "Mobile"),
    *("My teacher knows my first name", "How sensitive is this? - Date of birth"),
    "Ich gebe meine Telefonnummer ungern weiter",
]


def test_identifier_headings_are_personal():
    df = pd.DataFrame(dict.fromkeys(IDENTIFIER_HEADINGS, UNIQUE_TEXT))
    assert find_personal_columns(df) == IDENTIFIER_HEADINGS


@pytest.mark.parametrize("values", [UNIQUE_TEXT, TEXT_OPTIONS, RATINGS])
def test_harmless_headings_are_not_personal(values):
    assert find_personal_columns(pd.DataFrame(dict.fromkeys(HARMLESS_HEADINGS, values))) == []


@pytest.mark.parametrize("values", [RATINGS, RATINGS * 20.0, TEXT_OPTIONS])
def test_items_that_mention_an_identifier_are_not_personal(values):
    assert find_personal_columns(pd.DataFrame(dict.fromkeys(ITEM_HEADINGS, values))) == []


def test_values_decide_for_ambiguous_headings():
    df = pd.DataFrame(
        {
            "name_1": RATINGS % 2,
            "name_2": UNIQUE_TEXT,
            "Teacher name": ["Roth", "Kaya"] * (ROW_COUNT // 2),
            "Minutes on the phone": RATINGS * 90,
            "Phone for the draw": 15_100_000_000 + np.arange(ROW_COUNT),
            "Q9": ["a@example.org"] + [""] * (ROW_COUNT - 1),
        }
    )
    assert find_personal_columns(df) == ["name_2", "Teacher name", "Phone for the draw", "Q9"]


def test_variable_labels_are_searched():
    df = pd.DataFrame({"v1": UNIQUE_TEXT, "v2": RATINGS, "v3": UNIQUE_TEXT})
    labels = {"v1": "Bitte geben Sie Ihren Namen ein", "v2": "I like my name", "v3": "Scale name"}
    assert find_personal_columns(attach_codebook(df, Codebook(variable_labels=labels))) == ["v1"]


def test_explicit_list_replaces_detection():
    df = pd.DataFrame({"Name": UNIQUE_TEXT, "token": UNIQUE_TEXT, "remark": UNIQUE_TEXT})
    assert list(drop_personal_columns(df)) == ["remark"]
    assert list(drop_personal_columns(df, keep=["token"])) == ["token", "remark"]
    assert list(drop_personal_columns(df, ["remark"])) == ["Name", "token"]
    assert list(drop_personal_columns(df, [])) == list(df)
    with pytest.raises(rr.InputError, match="remrak"):
        drop_personal_columns(df, ["remrak"])


def test_personal_index_levels_are_dropped():
    df = pd.DataFrame({"Name": UNIQUE_TEXT, "case": UNIQUE_TEXT, "q1": RATINGS})
    assert drop_personal_columns(df.set_index(["Name", "case"])).index.names == ["case"]
    assert drop_personal_columns(df.set_index("Name")).index.equals(pd.RangeIndex(ROW_COUNT))


def test_save_data_omits_personal_columns(tmp_path):
    scale = rr.datasets.simulate_scale(ROW_COUNT, 5)
    text_columns = dict.fromkeys(["Surname", "Vorname", "Zugangscode", "Scale name"], UNIQUE_TEXT)
    df = scale.data[scale.items].assign(**text_columns)
    screening = rr.screen(df, scale.items, id="Zugangscode", progress=False)
    saved = pd.read_csv(screening.save_data(df, tmp_path / "default.csv"))
    assert set(df) - set(saved) == {"Surname", "Vorname"}
    saved = pd.read_csv(screening.save_data(df, tmp_path / "custom.csv", personal=["Scale name"]))
    assert set(df) - set(saved) == {"Scale name"}
