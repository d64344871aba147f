"""Protocols as people write them."""

import pytest

from hapticd import InputError
from tests.experiments.designs import CONSTANT, STAIRCASE, protocol


def varying(variable, stimulus):
    condition = CONSTANT | {"variable": variable, "levels": [0.001, 0.002]}
    return protocol(condition, stimulus={"standard": stimulus})


def test_a_number_in_a_list_can_be_varied():
    waves = {"frequency_x": [50, 90], "frequency_y": [0, 0], "amplitude": [1e-4, 2e-4]}
    design = varying("texture.spectrum.amplitude.2", {"texture": {"spectrum": waves}})
    varied = design.stimulus(design.conditions[0], "standard", 0.001)
    assert varied.texture.spectrum.amplitude == (1e-4, 0.001)


@pytest.mark.parametrize(
    ("variable", "stimulus", "cause"),
    [
        ("damping", {"soil": "clay"}, "`damping` does nothing"),
        ("force_scale", {"texture": {}}, "`force_scale` does nothing"),
        ("stiffness", {"real": "felt", "stiffness": 300}, "`stiffness` does nothing"),
        ("probe_stiffness", {}, "only through friction"),
        ("texture.friction_mean", {"texture": {"friction": False}}, "friction = false"),
        ("texture.height_std", {"texture": {"height": False}}, "height = false"),
        ("texture.friction_mean", {"texture": {}, "towards": {}, "blend": 0.5}, "is blended"),
    ],
)
def test_a_level_that_would_be_logged_but_not_rendered_is_refused(variable, stimulus, cause):
    with pytest.raises(InputError, match=cause):
        varying(variable, stimulus)


def test_a_negative_decrement_is_not_taken_as_an_increment():
    with pytest.raises(InputError, match="no minus sign"):
        protocol(CONSTANT | {"levels_are": "decrement", "levels": [-0.1, -0.2]})


@pytest.mark.parametrize(
    ("keys", "question"),
    [
        ({"trial": "yes-no"}, "Did you feel it?"),
        ({"levels_are": "decrement"}, "Which was smoother?"),
        ({"levels_are": "decrement", "question": "Softer?"}, "Softer?"),
    ],
)
def test_the_default_question_suits_the_task(keys, question):
    assert protocol(CONSTANT | keys | {"levels": [0.1]}).conditions[0].question == question


def test_an_observers_threshold_is_not_a_logarithm():
    with pytest.raises(InputError, match="not its logarithm"):
        protocol(CONSTANT | {"scale": "log", "observer": {"threshold": -1.3}})


def test_one_step_needs_no_list_and_one_mistake_gets_one_message():
    assert protocol(STAIRCASE | {"steps": 2}) == protocol(STAIRCASE)
    with pytest.raises(InputError, match=r"Did you mean `reversals`\?$"):
        protocol(STAIRCASE | {"reversls": 2})
    with pytest.raises(InputError, match="needs a"):
        protocol()
