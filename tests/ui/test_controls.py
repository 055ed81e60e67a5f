import pytest
from traitlets import TraitError

from jupyter_rr.ui.controls import Checklist, Choice, make_slider


def test_a_slider_keeps_a_value_outside_its_range_and_rounds_the_browsers_steps():
    assert make_slider("Classes", 12, 1, 8).value == 12
    slider = make_slider("Cut", 0.4, 0, 1, 0.05)
    slider.value = 0.7000000000000001
    assert slider.value == 0.7


def test_a_choice_keeps_its_value_while_it_is_offered():
    choice = Choice("Group", [0, 1, 2], 1)
    choice.set_options({2: "two", 1: "one"})
    assert (choice.value, choice.label) == (1, "one")
    choice.set_options([5, 0], default=0)
    assert choice.value == 0
    choice.set_options([])
    assert choice.value is None


def test_checklist_checks_new_options_and_keeps_unchecked_ones():
    checklist = Checklist("Groups", ["b", "c"])
    checklist.value = ["c"]
    checklist.set_options(["a", "b", "c"])
    assert checklist.value == ("a", "c")
    with pytest.raises(TraitError, match="'z'"):
        checklist.value = ["z"]
