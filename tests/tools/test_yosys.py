import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from kan2hls.circuit.lowering import lower
from kan2hls.circuit.pipelining import pipeline
from kan2hls.emit.verilog import module
from kan2hls.errors import RunError
from kan2hls.tools.yosys import measure
from tests.support.fixed_networks import random_form


def test_counts_equal_the_yardstick(tmp_path, outside_data):
    yardstick = outside_data("../tools/yardstick.py")
    circuit = pipeline(lower(random_form(4, continuous=True)), 400)
    inputs = [(f"x{index}", "") for index in range(len(circuit.inputs))]
    outputs = [(f"y{index}", "") for index in range(len(circuit.outputs))]
    source = tmp_path / "a folder" / "top.v"
    source.parent.mkdir()
    source.write_text(module(circuit, "top", [], inputs, outputs))
    printed = subprocess.check_output([sys.executable, yardstick, "top", source])
    size = measure("top", [source])
    assert asdict(size) == json.loads(printed)
    assert size.lut > 20 and size.depth > size.stage


def test_an_error_shows_the_log(tmp_path):
    source = tmp_path / "top.v"
    source.write_text("module top(; endmodule")
    with pytest.raises(RunError, match=r"(?s)Yosys failed.*syntax error"):
        measure("top", [source])
