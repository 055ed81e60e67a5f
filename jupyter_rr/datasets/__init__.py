"""Simulated example data, with the truth attached. None of it comes from real people."""

from jupyter_rr.datasets.classroom_survey import Classrooms, classrooms, simulate_classrooms
from jupyter_rr.datasets.international_survey import (
    Questionnaire,
    questionnaire,
    simulate_questionnaire,
)
from jupyter_rr.datasets.responses import TextResponses, text_responses
from jupyter_rr.datasets.single_scale import Scale, simulate_scale
from jupyter_rr.datasets.timed import TimedTest, simulate_timed_test, timed_test
from jupyter_rr.datasets.timed_booklet import Booklet, booklet, simulate_booklet

__all__ = [
    "Booklet",
    "Classrooms",
    "Questionnaire",
    "Scale",
    "TextResponses",
    "TimedTest",
    "booklet",
    "classrooms",
    "questionnaire",
    "simulate_booklet",
    "simulate_classrooms",
    "simulate_questionnaire",
    "simulate_scale",
    "simulate_timed_test",
    "text_responses",
    "timed_test",
]
