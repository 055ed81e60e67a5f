import pytest

from jupyter_rr.text.estimation.language import ENGLISH
from jupyter_rr.text.estimation.tokens import tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don\u2019t, he cant; it's", "I do n't , he ca n't ; it 's"),
        ("3.5 kg...or well-known", "3.5 kg ... or well-known"),
        ("a<b and c>d", "a < b and c > d"),
        ("<p>caf&eacute;&nbsp;noir</p>", "<p> café noir </p>"),
        ("see www.example.org/a now", "see www.example.org/a now"),
        ("wa\u00adter cafe\u0301", "water café"),
    ],
)
def test_tokenize_splits_clitics_markup_and_punctuation(text, expected):
    assert tokenize(text, ENGLISH) == expected.split()
