"""Simulated text responses to reading items, on paper and on a computer."""

from dataclasses import dataclass, field
from random import Random
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import expit

from jupyter_rr.data.table import check_choice, check_number
from jupyter_rr.datasets.response_items import (
    CONJUNCTIONS,
    ITEMS,
    NON_ANSWERS,
    OFF_TOPIC_CLAUSES,
    ReadingItem,
)

Language = Literal["de", "en"]

_MODES = ("paper", "computer")
_GENDERS = ("boy", "girl")
_SCHOOL_SIZE = 20
_ITEMS_PER_STUDENT = 4
#: The shares of incorrect responses that are empty, and that are a phrase such as "no idea".
_EMPTY_SHARE = 0.06
_NON_ANSWER_SHARE = 0.06
_TYPO_RATES = {"paper": 0.01, "computer": 0.025}
_LOWERCASE_SHARE_ON_COMPUTER = 0.3
#: By item: its effect on the log of the number of further clauses.
_ITEM_LENGTH_EFFECTS = np.array([0.1, -0.3, 0.0, 0.3, -0.2, 0.2, -0.4, 0.3])
#: By item: how much longer a computer answer runs (log), and how much more on topic (logit).
_MODE_LENGTH_EFFECTS = np.array([0.55, 0.15, 0.4, 0.7, 0.25, 0.5, 0.05, 0.6])
_MODE_TOPIC_EFFECTS = np.array([0.9, -0.7, 0.2, -0.4, 1.1, 0.0, -0.9, 0.5])


@dataclass(frozen=True)
class TextResponses:
    """Simulated responses, put together from invented phrases. No person wrote them.

    Attributes
    ----------
    data : pandas.DataFrame
        A row for each response: ``student``, ``school``, ``mode``, ``gender``, ``item``, ``text``
        and ``correct``. Each school has one mode.
    references, questions : dict
        By item: its reference answers, and its question.
    language : {"en", "de"}
        The language of the text.
    truth : pandas.DataFrame
        By item, what the computer adds to the log of the number of further clauses (``longer``),
        and to the log odds that such a clause is on topic (``on_topic``).
    """

    data: pd.DataFrame = field(repr=False)
    references: dict[str, list[str]] = field(repr=False)
    questions: dict[str, str] = field(repr=False)
    language: str
    truth: pd.DataFrame = field(repr=False)


def text_responses(language: Language = "en", n: int = 800, seed: int = 0) -> TextResponses:
    """Simulate students who each answer four of eight reading items.

    Correct answers, girls' answers and answers on the computer are longer, and the computer's
    effect differs by item. There are typos, empty answers and off-topic remarks.

    Parameters
    ----------
    language : {"en", "de"}, default="en"
        The language of the items and the responses.
    n : int, default=800
        The number of students.
    seed : int, default=0
        The seed of the random numbers.

    Returns
    -------
    TextResponses
        A row for each response, with the reference answers and the true effects of the mode.

    Examples
    --------
    >>> responses = rr.datasets.text_responses(n=50)
    >>> len(responses.data), len(responses.references)
    (200, 8)
    """
    check_choice("language", language, get_args(Language))
    check_number("n", n, 1, 250_000, whole=True)
    rng, items = np.random.default_rng(seed), ITEMS[language]
    student = np.repeat(np.arange(n), _ITEMS_PER_STUDENT)
    item = np.sort(rng.random((n, len(items))).argsort(axis=1)[:, :_ITEMS_PER_STUDENT]).ravel()
    school = student // _SCHOOL_SIZE
    mode, is_girl = school % 2, rng.integers(2, size=n)[student]
    ability = rng.normal(size=n)[student] + 0.5 * rng.normal(size=school.max() + 1)[school]
    fluency = 0.5 * rng.normal(size=n)[student] + 0.2 * rng.normal(size=school.max() + 1)[school]
    correct_mask = rng.random(len(item)) < expit(ability + np.linspace(1, -0.3, len(items))[item])
    clause_counts = rng.poisson(
        np.exp(
            -0.6
            + _ITEM_LENGTH_EFFECTS[item]
            + fluency
            + 0.4 * correct_mask
            + 0.25 * is_girl
            + _MODE_LENGTH_EFFECTS[item] * mode
        )
    )
    on_topic_rates = expit(-0.6 + 1.6 * correct_mask + _MODE_TOPIC_EFFECTS[item] * mode)

    writer = _ResponseWriter(language, Random(int(rng.integers(2**32))))
    texts = [
        writer.write_response(
            items[item[row]],
            correct_mask[row],
            clause_counts[row],
            on_topic_rates[row],
            _MODES[mode[row]],
        )
        for row in range(len(item))
    ]
    item_names = [spec.name for spec in items]
    data = pd.DataFrame(
        {
            "student": student + 1,
            "school": school + 1,
            "mode": pd.Categorical.from_codes(mode, pd.Index(_MODES)),
            "gender": pd.Categorical.from_codes(is_girl, pd.Index(_GENDERS)),
            "item": np.array(item_names)[item],
            "text": texts,
            "correct": correct_mask.astype(int),
        }
    )
    return TextResponses(
        data=data,
        references={spec.name: spec.references.split("|") for spec in items},
        questions={spec.name: spec.question for spec in items},
        language=language,
        truth=pd.DataFrame(
            {"longer": _MODE_LENGTH_EFFECTS, "on_topic": _MODE_TOPIC_EFFECTS},
            pd.Index(item_names, name="item"),
        ),
    )


@dataclass(frozen=True)
class _ResponseWriter:
    """Composes responses from an item's phrases."""

    language: Language
    random: Random

    def write_response(
        self,
        item: ReadingItem,
        is_correct: bool,
        clause_count: int,
        on_topic_rate: float,
        mode: str,
    ) -> str:
        """Return a main clause and up to `clause_count` further clauses, with typos."""
        if not is_correct:
            draw = self.random.random()
            if draw < _EMPTY_SHARE:
                return ""
            if draw < _EMPTY_SHARE + _NON_ANSWER_SHARE:
                return self._choose_phrase(NON_ANSWERS[self.language])
        subject = self._choose_phrase(item.subjects)
        text = f"{subject} {self._choose_phrase(item.right if is_correct else item.wrong)}"
        for _ in range(clause_count):
            is_on_topic = self.random.random() < on_topic_rate
            clause = self._choose_phrase(
                item.details if is_on_topic else OFF_TOPIC_CLAUSES[self.language]
            )
            if clause not in text:
                text += self._choose_phrase(CONJUNCTIONS[self.language]) + clause
        text = " ".join(self._add_typo(word, _TYPO_RATES[mode]) for word in text.split())
        if mode == "computer" and self.random.random() < _LOWERCASE_SHARE_ON_COMPUTER:
            return text.lower()
        return f"{text[0].upper()}{text[1:]}."

    def _choose_phrase(self, phrases: str) -> str:
        return self.random.choice(phrases.split("|"))

    def _add_typo(self, word: str, probability: float) -> str:
        """With `probability`, delete, transpose or double a letter of a long word."""
        if len(word) < 5 or not word.isalpha() or self.random.random() > probability:
            return word
        index = self.random.randrange(1, len(word) - 1)
        letter, next_letter = word[index], word[index + 1]
        replacements = (next_letter, next_letter + letter, letter + letter + next_letter)
        return word[:index] + self.random.choice(replacements) + word[index + 2 :]
