"""Tokenization, and the classification of tokens by their characters."""

import html
import re
import unicodedata
from enum import IntEnum

from jupyter_rr.text.estimation.language import ENGLISH, Language

#: A longer run of letters is keyboard noise. The tagger's time is quadratic in a word's length.
MAX_WORD_LENGTH = 45

# Only HTML's element names count as markup, so that "a<b and c>d" and "<water>" keep their words.
_HTML_ELEMENTS = (
    "a|b|i|u|p|s|br|hr|em|strong|span|div|font|sub|sup|ul|ol|li|h[1-6]|img|table|tbody|tr|td|th"
    "|pre|code|blockquote|html|head|body|meta|script|style|o:p"
)
_HTML_TAG = (
    rf"</?(?i:{_HTML_ELEMENTS})"
    r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
)
_URL_OR_EMAIL = r"(?i:https?://|www\.)[^\s<>]+|[\w.+-]{1,64}@[\w-]+\.[\w.-]+"
_TOKEN = re.compile(
    rf"[^\W\d_]+(?=\s|$)|{_HTML_TAG}|{_URL_OR_EMAIL}|(?i:n't|'(?:s|re|ve|ll|d|m))\b"
    r"|\d+(?:[.,:]\d+)+|[^\W_]+(?:-[^\W_]+)*|[.!?]+|\S"
)
_CHARACTER_REFERENCE = re.compile(r"&#?\w{1,8};")
_INVISIBLE_CHARACTERS = "\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f"
_APOSTROPHES = "\u2019\u2018\u00b4`"
_TRANSLATION_TABLE = str.maketrans(_APOSTROPHES, "'" * len(_APOSTROPHES), _INVISIBLE_CHARACTERS)
# Students often omit the apostrophe.
_NEGATION = re.compile(
    r"\b(do|does|did|is|are|was|were|has|have|had|ca|wo|could|would|should|must|need|ai)"
    r"(n)'?(t)\b",
    re.IGNORECASE,
)
_CONTRACTION = re.compile(
    r"\b(?:(can)(not)|(i)(m|ve)|(that|there|what|he|she)(s)|(they)(re))\b", re.IGNORECASE
)


class TokenKind(IntEnum):
    """The class of a token. The tagger relies on the order: words first, untagged kinds last."""

    WORD = 0
    CLITIC = 1
    NUMBER = 2
    SENTENCE_END = 3
    PUNCTUATION = 4
    OTHER_SCRIPT = 5
    OTHER = 6


_PATTERNS_BY_KIND = {
    TokenKind.WORD: re.compile(
        r"[a-z\u00e0-\u024f][a-z\u00e0-\u024f\d-]*|\d+-[a-z\u00e0-\u024f-]+"
    ),
    TokenKind.CLITIC: re.compile(r"n't|'(s|re|ve|ll|d|m)"),
    TokenKind.NUMBER: re.compile(r"\d[\w.,:-]*"),
}


def tokenize(text: str, language: Language) -> list[str]:
    """Split `text` into words, numbers, punctuation, markup and symbols, preserving case."""
    if "&" in text:
        text = _CHARACTER_REFERENCE.sub(lambda match: html.unescape(match[0]), text)
    if not text.isascii() or "`" in text:
        # A truncated export can leave a lone surrogate, which cannot be encoded.
        text = text.encode(errors="replace").decode()
        text = unicodedata.normalize("NFKC", text.translate(_TRANSLATION_TABLE))
    if language is ENGLISH:
        text = _CONTRACTION.sub(_split_contraction, _NEGATION.sub(r"\1 \2'\3", text))
    return _TOKEN.findall(text)


def _split_contraction(match: re.Match[str]) -> str:
    """Return the two parts of a contraction, with a clitic's apostrophe restored."""
    host, clitic = filter(None, match.groups())
    return f"{host} {clitic}" if clitic.lower() == "not" else f"{host} '{clitic}"


def classify_token(form: str) -> TokenKind:
    """Classify a case-folded token. Markup, addresses, emoji and noise are all ``OTHER``."""
    if len(form) > MAX_WORD_LENGTH:
        return TokenKind.OTHER
    for kind, pattern in _PATTERNS_BY_KIND.items():
        if pattern.fullmatch(form):
            return kind
    if form[0] in ".!?" and not form.strip(".!?"):
        return TokenKind.SENTENCE_END
    if form in ',;:()"-':
        return TokenKind.PUNCTUATION
    return TokenKind.OTHER_SCRIPT if form.isalpha() else TokenKind.OTHER
