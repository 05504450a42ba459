"""Yosys has the last word on a candidate's size."""

import tempfile
from pathlib import Path

from kan2hls.emit.fixed.design import core_verilog
from kan2hls.emit.options import ExportOptions
from kan2hls.model.model import Form
from kan2hls.model.schema import Schema
from kan2hls.tools.yosys import Size, measure

CLOCK_MHZ = ExportOptions.clock_mhz


def measure_form(schema: Schema, form: Form) -> Size:
    """Map what `export` writes by default. Even the length of its header can change the count."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "top.v")
        source.write_text(core_verilog("top", schema, form), encoding="utf-8")
        return measure("top", [source])
