"""Conversion of texts to a table with a row per token: corrected, tagged and stemmed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from jupyter_rr.stats.arrays import Bools, Ints
from jupyter_rr.text.estimation.hashing import compute_fingerprints
from jupyter_rr.text.estimation.language import Language, stem_words, validate_language
from jupyter_rr.text.estimation.spelling import load_corrector
from jupyter_rr.text.estimation.tagging import load_tagger
from jupyter_rr.text.estimation.tokens import TokenKind, classify_token, tokenize

#: A text of at least this many words is in another language if under half of them are known.
MIN_WORDS_FOR_LANGUAGE_CHECK = 4
_CHUNK_SIZE = 2_000

#: Called at intervals during long work, so that the caller can show progress or cancel.
ProgressCallback = Callable[[], None]


@dataclass(frozen=True)
class TokenTable:
    """The tokens of some texts, in reading order.

    Attributes
    ----------
    text_indices : ndarray of shape (n_tokens,)
        The text of each token.
    surface_forms, normalized_forms : pandas.Categorical
        Each token as it was typed, and as it was tagged: corrected and in lower case.
    corrections : pandas.Categorical
        The normalized form of a corrected token, and NaN for any other.
    tags, stems : pandas.Categorical
        Each token's part of speech and stem.
    entity_mask : ndarray of shape (n_tokens,)
        The tokens that PEC counts.
    word_counts, foreign_mask : ndarray of shape (n_texts,)
        Each text's number of words, and whether it is in another language.
    """

    text_indices: Ints
    surface_forms: pd.Categorical
    normalized_forms: pd.Categorical
    corrections: pd.Categorical
    tags: pd.Categorical
    stems: pd.Categorical
    entity_mask: Bools
    word_counts: Ints
    foreign_mask: Bools

    def select_entities(self, item_indices: Ints, text_mask: Bools | None = None) -> pd.DataFrame:
        """Return the ``item``, ``text``, ``stem`` and ``word`` of the entities in `text_mask`."""
        mask = self.entity_mask
        if text_mask is not None:
            mask = mask & text_mask[self.text_indices]
        text_indices = self.text_indices[mask]
        return pd.DataFrame(
            {
                "item": item_indices[text_indices],
                "text": text_indices,
                "stem": self.stems[mask],
                "word": self.normalized_forms[mask],
            }
        )


@dataclass(frozen=True)
class Analyzer:
    """The rules that convert texts to tokens. It is saved, so it holds no word of a response.

    Attributes
    ----------
    language : str
        The language's code.
    entity_tags : list of str
        The tags that PEC counts.
    spelling : bool
        Whether spelling is corrected.
    item_words : list of list of str
        By item, the words of its question and coding guide, which the corrector prefers.
    keep_fingerprints : ndarray
        The fingerprints of the words that are never corrected.
    """

    language: str
    entity_tags: list[str]
    spelling: bool
    item_words: list[list[str]]
    keep_fingerprints: Ints

    def analyze_responses(
        self, texts: Sequence[str], item_indices: Ints, progress_callback: ProgressCallback
    ) -> TokenTable:
        """Return the tokens of `texts`, which answer the items `item_indices`."""
        language = validate_language(self.language)

        def correct_forms(forms: pd.Categorical, text_indices: Ints) -> pd.Categorical:
            token_items = item_indices[text_indices]
            return self._correct_spelling(forms, token_items, language, progress_callback)

        return analyze_texts(
            texts,
            language,
            self.entity_tags,
            progress_callback,
            correct_forms if self.spelling else None,
        )

    def _correct_spelling(
        self,
        forms: pd.Categorical,
        token_items: Ints,
        language: Language,
        progress_callback: ProgressCallback,
    ) -> pd.Categorical:
        """Return `forms` with typos corrected, once for each distinct pair of item and form."""
        corrector = load_corrector(language)
        vocabulary = forms.categories.tolist()
        typo_mask = np.array(
            [
                corrector.is_possible_typo(form) and classify_token(form) == TokenKind.WORD
                for form in vocabulary
            ],
            dtype=bool,
        )
        typo_indices = np.flatnonzero(typo_mask)
        fingerprints = compute_fingerprints([vocabulary[index] for index in typo_indices])
        typo_mask[typo_indices] = ~np.isin(fingerprints, self.keep_fingerprints)

        typo_tokens = np.flatnonzero(typo_mask[forms.codes])
        pair_keys, pair_indices = np.unique(
            token_items[typo_tokens] * len(vocabulary) + forms.codes[typo_tokens],
            return_inverse=True,
        )
        words_by_item = [frozenset(words) for words in self.item_words]
        corrections = []
        for index, pair_key in enumerate(pair_keys.tolist()):
            if index % _CHUNK_SIZE == 0:
                progress_callback()
            item, form_index = divmod(pair_key, len(vocabulary))
            corrections.append(corrector.correct_word(vocabulary[form_index], words_by_item[item]))
        codes = forms.codes.astype(np.int64)
        codes[typo_tokens] = len(vocabulary) + pair_indices
        return _make_categorical(codes, vocabulary + corrections)


def analyze_texts(
    texts: Sequence[str],
    language: Language,
    entity_tags: Sequence[str],
    progress_callback: ProgressCallback = lambda: None,
    correct_forms: Callable[[pd.Categorical, Ints], pd.Categorical] | None = None,
) -> TokenTable:
    """Tokenize, tag and stem `texts`.

    `correct_forms` maps the case-folded tokens and their text indices to the corrected tokens.
    """
    text_indices, surface_forms = tokenize_texts(texts, language, progress_callback)
    forms = _map_categories(surface_forms, [form.casefold() for form in surface_forms.categories])
    word_counts, foreign_mask = _detect_foreign_texts(forms, text_indices, len(texts), language)

    corrected = forms if correct_forms is None else correct_forms(forms, text_indices)
    vocabulary = corrected.categories.tolist()
    restore_sharp_s = load_corrector(language).restore_sharp_s
    normalized = _map_categories(corrected, [restore_sharp_s(form) for form in vocabulary])
    changed_mask = (
        forms.categories.get_indexer(corrected.categories)[corrected.codes] != forms.codes
    )
    corrections = pd.Categorical.from_codes(
        np.where(changed_mask, normalized.codes, -1), dtype=normalized.dtype
    )

    tagger = load_tagger(language)
    tags = tagger.tag_tokens(vocabulary, corrected.codes.astype(np.int64), text_indices)
    return TokenTable(
        text_indices=text_indices,
        surface_forms=surface_forms,
        normalized_forms=normalized,
        corrections=corrections.remove_unused_categories(),
        tags=pd.Categorical.from_codes(tags, pd.Index(tagger.tag_names, dtype="str")),
        stems=_map_categories(corrected, stem_words(vocabulary, language)),
        entity_mask=np.isin(tagger.tag_names, entity_tags)[tags],
        word_counts=word_counts,
        foreign_mask=foreign_mask,
    )


def tokenize_texts(
    texts: Sequence[str], language: Language, progress_callback: ProgressCallback = lambda: None
) -> tuple[Ints, pd.Categorical]:
    """Return the text index of each token, and the tokens."""
    codes_by_token: dict[str, int] = {}
    token_counts: list[int] = []
    code_chunks = [np.zeros(0, dtype=np.int64)]
    for start in range(0, len(texts), _CHUNK_SIZE):
        progress_callback()
        token_lists = [tokenize(text, language) for text in texts[start : start + _CHUNK_SIZE]]
        token_counts.extend(map(len, token_lists))
        codes = [
            codes_by_token.setdefault(token, len(codes_by_token))
            for token in chain.from_iterable(token_lists)
        ]
        code_chunks.append(np.array(codes, dtype=np.int64))
    text_indices = np.repeat(np.arange(len(texts)), np.array(token_counts, dtype=np.int64))
    return text_indices, _make_categorical(np.concatenate(code_chunks), list(codes_by_token))


def list_distinct_tokens(texts: Sequence[str], language: Language) -> list[str]:
    """Return the distinct tokens of `texts`, as they were typed."""
    _, tokens = tokenize_texts(texts, language)
    return list(tokens.categories)


def _detect_foreign_texts(
    forms: pd.Categorical, text_indices: Ints, n_texts: int, language: Language
) -> tuple[Ints, Bools]:
    """Return each text's word count, and whether most of its words are not in `language`."""

    def count_tokens(form_mask: Bools) -> Ints:
        return np.bincount(text_indices[form_mask[forms.codes]], minlength=n_texts)

    vocabulary = forms.categories.tolist()
    kinds = np.array([classify_token(form) for form in vocabulary], dtype=np.int64)
    latin_mask = kinds == TokenKind.WORD
    is_known = load_corrector(language).is_known
    known_mask = latin_mask.copy()
    known_mask[latin_mask] = [is_known(vocabulary[index]) for index in np.flatnonzero(latin_mask)]

    word_counts = count_tokens(latin_mask | (kinds == TokenKind.OTHER_SCRIPT))
    foreign_mask = word_counts >= MIN_WORDS_FOR_LANGUAGE_CHECK
    foreign_mask &= 2 * count_tokens(known_mask) < word_counts
    foreign_mask |= 2 * count_tokens(latin_mask) < word_counts
    return word_counts, foreign_mask


def _make_categorical(codes: Ints, values: list[str]) -> pd.Categorical:
    """Return ``values[codes]``, with sorted categories so that the row order has no effect."""
    value_codes, categories = pd.factorize(pd.Index(values, dtype="str"), sort=True)
    return pd.Categorical.from_codes(value_codes[codes], categories)


def _map_categories(column: pd.Categorical, values: list[str]) -> pd.Categorical:
    """Replace the categories of `column` with `values`, which may repeat."""
    return _make_categorical(column.codes.astype(np.int64), values)
