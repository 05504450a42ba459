"""The real Vitis HLS and Vivado, where they are installed: `pytest -m vitis`."""

import pytest

from kan2hls.emit.options import INTERFACES
from kan2hls.tools.synthesis import SynthOptions, synthesise
from tests.support.projects import export, sensor_model

pytestmark = pytest.mark.vitis


def build(folder, **options):
    (outcome,) = synthesise([folder], SynthOptions(**options))
    assert outcome.error is None, outcome.error
    assert outcome.figures.lut > 0
    assert outcome.figures.fits
    return outcome.figures


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("form", ["float", "fixed"])
def test_vitis_synthesises_cosimulates_and_packages(tmp_path, form, interface):
    export(tmp_path, sensor_model(), form, interface=interface)
    assert build(tmp_path, tool="vitis", cosim=True, package=True).source == "csynth"
    assert (tmp_path / "vitis_project/solution1/impl/export.zip").is_file()


@pytest.mark.parametrize("options", [{"tool": "vitis", "impl": True}, {"tool": "vivado"}], ids=str)
def test_the_fixed_form_routes_and_meets_timing(tmp_path, options):
    export(tmp_path, sensor_model(), "fixed")
    routed = build(tmp_path, **options)
    assert (routed.source, routed.timing_met) == ("routed", True)
    assert routed.power_w > routed.dynamic_power_w >= 0
