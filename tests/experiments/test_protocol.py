"""Protocols as people write them."""

from tests.experiments.designs import CONSTANT, protocol


def varying(variable, stimulus):
    condition = CONSTANT | {"variable": variable, "levels": [0.001, 0.002]}
    return protocol(condition, stimulus={"standard": stimulus})


def test_a_number_in_a_list_can_be_varied():
    waves = {"frequency_x": [50, 90], "frequency_y": [0, 0], "amplitude": [1e-4, 2e-4]}
    design = varying("texture.spectrum.amplitude.2", {"texture": {"spectrum": waves}})
    varied = design.stimulus(design.conditions[0], "standard", 0.001)
    assert varied.texture.spectrum.amplitude == (1e-4, 0.001)
