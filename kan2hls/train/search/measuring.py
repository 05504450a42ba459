"""Yosys has the last word on a candidate's size."""

import tempfile
from pathlib import Path

from kan2hls.circuit.lowering import lower
from kan2hls.circuit.pipelining import pipeline
from kan2hls.emit.verilog import module
from kan2hls.model.model import Form
from kan2hls.tools.yosys import Size, measure

CLOCK_MHZ = 100.0


def measure_form(form: Form) -> Size:
    """Map the Verilog that `export` writes for this form by default."""
    circuit = pipeline(lower(form), CLOCK_MHZ)
    inputs = [(f"x{index}", "") for index in range(len(form.codes))]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "top.v")
        source.write_text(module(circuit, "top", [], inputs, [("y", "")]))
        return measure("top", [source])
