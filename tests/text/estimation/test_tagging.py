from importlib.resources import files

import numpy as np
import pytest
from HanTa import HanoverTagger

import jupyter_rr as rr
from jupyter_rr.text.estimation.language import ENGLISH, GERMAN
from jupyter_rr.text.estimation.tagging import Tagger, load_tagger
from jupyter_rr.text.estimation.tokens import tokenize
from jupyter_rr.text.inputs.token_table import analyze_texts


@pytest.mark.parametrize(
    ("language", "text", "entities"),
    [
        (ENGLISH, "To show how far bullying can go.", "show bullying go"),
        (ENGLISH, "She has a dog and does not have to be sad.", "She dog sad"),
        (ENGLISH, "This is my reason, and this reason is good.", "This my reason reason good"),
        (ENGLISH, "No, there is no water.", "No water"),
        (ENGLISH, "yes", "yes"),
        (ENGLISH, "no", "no"),
        (GERMAN, "Der Junge hat seinen kleinen Hund gesucht.", "Junge seinen kleinen Hund gesucht"),
        (GERMAN, "Nein, weil sie es nicht kann.", "Nein sie es"),
        (GERMAN, "ja", "ja"),
        (GERMAN, "nein", "nein"),
        (GERMAN, "Er ist ja müde", "Er müde"),
    ],
)
def test_content_words_and_answers_are_entities(language, text, entities):
    tokens = analyze_texts([text], language, language.entity_tags)
    assert list(tokens.surface_forms[tokens.entity_mask]) == entities.split()


def test_entities_agree_with_hanta():
    texts = rr.datasets.text_responses("de", n=40).data["text"].tolist()
    tokens = analyze_texts(texts, GERMAN, GERMAN.entity_tags)
    hanta = HanoverTagger.HanoverTagger(str(files("HanTa") / GERMAN.model_file))
    hanta_tags = [
        tag.replace("(", "").replace(")", "")
        for text in texts
        for tag in hanta.tag_sent(tokenize(text, GERMAN), taglevel=0, casesensitive=False)
    ]
    expected_mask = np.isin(hanta_tags, [*GERMAN.entity_tags, "NNA", "NNI"])
    assert (tokens.entity_mask == expected_mask).mean() > 0.99


def test_model_file_in_working_directory_is_not_loaded(tmp_path, monkeypatch):
    (tmp_path / ENGLISH.model_file).write_text("not a model")
    monkeypatch.chdir(tmp_path)
    assert Tagger(ENGLISH).tag_names == load_tagger(ENGLISH).tag_names
