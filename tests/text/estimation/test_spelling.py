import pytest

from jupyter_rr.text.estimation.language import ENGLISH, GERMAN
from jupyter_rr.text.estimation.spelling import load_corrector


@pytest.mark.parametrize(
    ("language", "word", "item_words", "expected"),
    [
        (ENGLISH, "becuase", [], "because"),
        (ENGLISH, "wter", [], "water"),
        (ENGLISH, "teh", [], "teh"),
        (ENGLISH, "form", ["from"], "form"),
        (ENGLISH, "zorblat", ["zorblax"], "zorblax"),
        (ENGLISH, "becuase", ["becuase"], "becuase"),
        (ENGLISH, "qwxzvk", [], "qwxzvk"),
        (GERMAN, "freundlch", [], "freundlich"),
        (GERMAN, "muesste", [], "müsste"),
        (GERMAN, "bienenwärter", [], "bienenwärter"),
    ],
)
def test_only_unambiguous_typos_are_corrected(language, word, item_words, expected):
    assert load_corrector(language).correct_word(word, set(item_words)) == expected
