"""Detection of the student questionnaire's scales, in the order of presentation."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from jupyter_rr.data.codebook import Codebook

# BSBM16A is item A of question 16 in the section M (mathematics). BSBM16 is its stem.
_ITEM_PATTERN = re.compile(r"(?P<stem>[AB]SB(?P<section>[GMSBECPR])(?P<number>\d\d))[A-Z]")
_SUBJECT_BY_SECTION = {
    "G": "",
    "M": "mathematics",
    "S": "science",
    "B": "biology",
    "E": "earth science",
    "C": "chemistry",
    "P": "physics",
    "R": "reading",
}
# Each construct's title, and a pattern for one item's label: its number shifts between cycles.
_CONSTRUCTS = {
    "belonging": ("Belonging", "BEING IN SCHOOL"),
    "bullying": ("Bullying", "MADE FUN|MEAN THINGS"),
    "like": ("Like", "ENJOY (LEARNING|READING)"),
    "engaged": ("Engaged in", "LIKE WHAT I READ"),
    "teaching": ("Teaching of", "TEACHER EXPECTS|TEACHER MAKES IT CLEAR"),
    "disorder": ("Disorder in", "NOT LISTEN|DON.T LISTEN"),
    "confident": ("Confident in", "USUALLY DO WELL|DO WELL IN READING"),
    "value": ("Value", "WILL HELP ME"),
    "digital": ("Digital self-efficacy", "WRITE TEXT|CREATE STORIES"),
    "nature": ("Environmental attitudes", "PROTECTION OF PLANTS"),
    "conservation": ("Environmental behavior", "REUSE THINGS"),
}
_NEGATIVE_LABEL_PATTERN = re.compile(
    "WISH|BORING|MORE DIFFICULT|HARDER|NOT (ONE OF )?MY STRENGTH|NOT GOOD|NERVOUS|CONFUSED|TROUBLE"
)


def _build_section_preset(section: str, **question_numbers: int) -> dict[str, str]:
    """Return the construct of each stem, from the question number of each construct."""
    return {f"BSB{section}{number}": construct for construct, number in question_numbers.items()}


def _build_science_preset(**first_numbers: int) -> dict[str, str]:
    """Return the three consecutive scales of each science section, from the first one's number."""
    preset: dict[str, str] = {}
    for section, number in first_numbers.items():
        preset |= _build_section_preset(
            section, like=number, teaching=number + 1, confident=number + 2
        )
    return preset


_GRADE_8_PRESETS = {
    2015: _build_section_preset("G", belonging=15, bullying=16)
    | _build_section_preset("M", like=17, teaching=18, confident=19, value=20)
    | _build_science_preset(S=21, B=22, E=26, C=30, P=34)
    | {"BSBS24": "value", "BSBS37": "value"},
    2019: _build_section_preset("G", belonging=13, bullying=14)
    | _build_section_preset("M", like=16, teaching=17, disorder=18, confident=19, value=20)
    | _build_science_preset(S=22, B=23, E=28, C=33, P=38)
    | {"BSBS25": "value", "BSBS41": "value"},
}


@dataclass(frozen=True)
class Scale:
    """A scale's items. `alternate_items` are those of the separate-sciences version, if any."""

    items: list[str]
    negative_items: list[str]
    alternate_items: list[str]


class _Question(NamedTuple):
    stem: str
    section: str
    number: int


def find_scales(columns: list[str], codebook: Codebook, cycle: int, grade: int) -> dict[str, Scale]:
    """Return the scales among `columns` by name, in the order of presentation."""
    preset = _GRADE_8_PRESETS.get(cycle) if grade == 8 else None
    scales: dict[str, Scale] = {}
    for question, items in _group_by_question(columns, grade).items():
        labels = [codebook.variable_labels.get(item, "").upper() for item in items]
        if preset is None:
            construct = _infer_construct(labels)
            if not _is_rating_scale(question, items, codebook, construct):
                continue
        elif (construct := preset.get(question.stem)) is None:
            continue
        name = _format_scale_name(question, construct)
        alternate_items = []
        if construct == "value" and name in scales and len(scales[name].items) == len(items):
            # Both versions ask it last, so it moves to the later position.
            alternate_items, items = items, scales.pop(name).items
        elif name in scales:
            name = f"{name} ({question.stem})"
        if construct not in ("like", "confident"):
            negative_items = []
        elif preset is None:
            pairs = zip(items, labels, strict=True)
            negative_items = [item for item, text in pairs if _NEGATIVE_LABEL_PATTERN.search(text)]
        else:
            letters = _get_negative_letters(construct, question.section)
            negative_items = [item for item in items if item.endswith(letters)]
        scales[name] = Scale(items, negative_items, alternate_items)
    return scales


def _group_by_question(columns: list[str], grade: int) -> dict[_Question, list[str]]:
    """Return each question's sorted items, with the questions in the order of presentation."""
    items_by_question: dict[_Question, list[str]] = {}
    for column in columns:
        if match := _ITEM_PATTERN.fullmatch(column):
            question = _Question(match["stem"], match["section"], int(match["number"]))
            items_by_question.setdefault(question, []).append(column)
    # Questions are numbered consecutively, but grade 4 restarts after the general section.
    questions = sorted(
        items_by_question,
        key=lambda question: (grade == 4 and question.section != "G", question.number),
    )
    return {question: sorted(items_by_question[question]) for question in questions}


def _infer_construct(labels: list[str]) -> str | None:
    """Return the first construct whose pattern matches one of the items' `labels`."""
    for construct, (_, pattern) in _CONSTRUCTS.items():
        if any(re.search(pattern, label) for label in labels):
            return construct
    return None


def _is_rating_scale(
    question: _Question, items: list[str], codebook: Codebook, construct: str | None
) -> bool:
    """Test for three items of a known construct, or else four that share four options."""
    # Section E with a low number is the questionnaire on the digital test, which is separate.
    if question.section == "E" and question.number < 10:
        return False
    if construct:
        return len(items) >= 3
    option_sets = {tuple(codebook.value_labels.get(item, {}).values()) for item in items}
    return len(items) >= 4 and len(option_sets) == 1 and len(option_sets.pop()) == 4


def _format_scale_name(question: _Question, construct: str | None) -> str:
    if construct is None:
        return question.stem
    title, _ = _CONSTRUCTS[construct]
    return f"{title} {_SUBJECT_BY_SECTION[question.section]}".strip()


def _get_negative_letters(construct: str, section: str) -> tuple[str, ...]:
    """Return the last letters of the negatively worded items of a preset's scale."""
    if construct == "like":
        return tuple("BC")
    return tuple("BCEHI" if section == "M" else "BCGH")
