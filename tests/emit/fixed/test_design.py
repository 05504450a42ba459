import re

import numpy as np
import pytest

from kan2hls.circuit.builder import Builder
from kan2hls.circuit.inference import predict
from kan2hls.circuit.lowering import lower
from kan2hls.circuit.netlist import Constant
from kan2hls.circuit.pipelining import pipeline
from kan2hls.emit.fixed import blocks
from kan2hls.errors import InputError, RunError
from kan2hls.model.codes import Code, OutputScale, encode
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Dense
from kan2hls.tools.simulate import simulate
from tests.support.fixed_networks import evaluate, random_form
from tests.support.projects import (
    as_model,
    compile_and_run,
    edit,
    export,
    sensor_model,
    table_form,
    vendor_headers,
)


def random_circuit(seed, size=80):
    """Return a Circuit of every operation on values of up to 60 bits, with all nodes as outputs."""
    rng, builder = np.random.default_rng(seed), Builder()
    for bits in (1, 3, 8, 24):
        builder.input(0, 2**bits - 1)

    def pick(bits=60):
        fitting = [node for node, span in enumerate(builder.ranges) if span.bits <= bits]
        return int(rng.choice(fitting))

    def number(node):
        return int(rng.integers(builder.ranges[node].low, builder.ranges[node].high + 1))

    def bit():
        return builder.greater(a := pick(), rng.choice([pick(), builder.constant(number(a))]))

    def low_bits():
        return builder.low_bits(pick(), rng.integers(1, 40))

    makers = [
        lambda: builder.tabulate(pick(6), lambda x: rng.integers(-99, 99, len(x)) << number(1) * 4),
        lambda: builder.add(pick(59), pick(59)),
        lambda: builder.subtract(pick(59), pick(59)),
        lambda: builder.offset(pick(58), -number(pick(58))),
        lambda: builder.multiply(pick(33), pick(27)),
        lambda: builder.shift(pick(40), rng.integers(-35, 20)),
        low_bits,
        lambda: builder.concatenate(pick(20), low := low_bits(), builder.ranges[low].bits),
        lambda: builder.clip(a := pick(), *sorted((number(a), number(a)))),
        lambda: builder.select(bit(), pick(), pick()),
        lambda: builder.tabulate(pick(6), lambda x: x >> 2 & 5 | x << 3 & 8),
    ]
    while len(builder.nodes) < size:
        rng.choice(makers)()
    nodes = enumerate(builder.nodes)
    return builder.finish([index for index, node in nodes if not isinstance(node, Constant)])


def summing_form(weights, scale=1.0, bits=4):
    """Return a continuous form with one output: a weighted sum of the codes."""
    dense = Dense(np.arange(len(weights)), np.arange(1), np.array(weights, float)[:, None])
    codes = tuple(Code(index, bits) for index in range(len(weights)))
    network = Network(len(weights), (Layer((dense,), np.zeros(1)),))
    return Form(network, codes, (OutputScale(scale, -2.0),))


@pytest.mark.parametrize("seed", range(2))
def test_random_circuits_agree_in_plain_cpp_ap_int_and_verilog(tmp_path, monkeypatch, seed):
    circuit = random_circuit(seed)
    monkeypatch.setattr(blocks, "lower", lambda form, scores: circuit)
    codes = [Code(index, node.range.bits) for index, node in enumerate(circuit.inputs)]
    classes = tuple(map(str, range(len(circuit.outputs) - 1)))
    export(tmp_path, as_model(fixed=table_form(codes), classes=classes), "fixed", scores=True)
    assert simulate(tmp_path).vectors == simulate(tmp_path, rtl=True).vectors > 1000
    sources = ["-Ihls", "-Ihost", "hls/demo_kan.cpp", "tb/testbench.cpp"]
    assert compile_and_run(tmp_path, [*vendor_headers(), *sources]).startswith("PASS")


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_agree_with_plain_arithmetic(tmp_path, seed):
    form = random_form(seed, continuous=bool(seed % 2))
    export(tmp_path, as_model(fixed=form), "fixed", scores=True, clock_mhz=100 + 200 * (seed % 3))
    rows = np.loadtxt(tmp_path / "tb/vectors.txt", dtype=int)
    codes, scores = rows[:, : len(form.codes)], rows[:, -form.network.shape[-1] :]
    assert (scores == evaluate(form.network, codes)).all()
    tops = [2**code.bits - 1 for code in form.codes]
    assert tops in codes.tolist()
    assert [0] * len(tops) in codes.tolist()
    assert simulate(tmp_path).vectors == len(rows)
    assert seed > 2 or simulate(tmp_path, rtl=True).vectors == len(rows)


def test_the_manifest_and_ports_of_a_classifier(tmp_path):
    model = sensor_model()
    manifest = export(tmp_path, model, "fixed")
    assert manifest["top"] == "demo_kan"
    assert manifest["classes"] == ["low", "fine", "high"]
    assert manifest["inputs"] == [
        {"column": "flow", "bits": 5, "scale": 0.0371, "offset": -2.6, "missing": 31},
        {"column": "valve", "bits": 3, "categories": ["high", "low", "fine"], "missing": 4}
        | {"other": 3, "rare": ["stuck", "gone"]},
        {"column": "drift", "bits": 6, "scale": 0.0113, "offset": 30.2},
    ]
    assert [path.name for path in (tmp_path / "rtl").iterdir()] == ["demo_kan.v"]
    verilog = (tmp_path / "rtl/demo_kan.v").read_text()
    ports = re.findall(r"put +wire (.*?),? +//", verilog)
    assert ports == ["clk", "[4:0] x0", "[2:0] x1", "[5:0] x2", "[1:0] y"]

    form = model.forms["fixed"]
    assert manifest["latency"] == pipeline(lower(form), 100).latency
    rows = np.loadtxt(tmp_path / "tb/vectors.txt", dtype=int).tolist()
    answers = predict(model.schema, form, model.vectors)
    assert all(row in rows for row in np.c_[encode(form.codes, model.vectors), answers].tolist())


def test_a_continuous_output_is_signed_although_never_negative(tmp_path):
    manifest = export(tmp_path, as_model(fixed=summing_form([1, 1], 0.25)), "fixed")
    assert manifest["outputs"] == [{"name": "output 0", "bits": 6, "scale": 0.25, "offset": -2.0}]
    assert "classes" not in manifest
    assert "output wire signed [5:0] y0" in (tmp_path / "rtl/demo_kan.v").read_text()


def test_a_faster_clock_gives_more_stages(tmp_path):
    slow, fast = (export(tmp_path, sensor_model(), "fixed", clock_mhz=mhz) for mhz in (100, 600))
    assert fast["latency"] == fast["estimate"]["latency"] > slow["latency"]


def test_ports_beyond_the_limits_are_refused(tmp_path):
    with pytest.raises(InputError, match="An output of demo_kan needs more than 32 bits"):
        export(tmp_path, as_model(fixed=summing_form([2**20], bits=16)), "fixed")
    wide = as_model(fixed=summing_form([1] + [0] * 128, bits=24))
    with pytest.raises(InputError, match="a stream word of 4128 bits, and the limit is 4096"):
        export(tmp_path, wide, "fixed", interface="axi-stream")


@pytest.mark.parametrize(
    ("path", "old", "new", "report"),
    [
        ("hls/demo_kan.cpp", "13, 10, 8, 4, 4,", "13, 10, 9, 4, 4,", "vectors.txt, line .*: y is"),
        ("rtl/demo_kan.v", "'d13;", "'d12;", "vectors.hex, line .*: y is"),
        ("host/demo_kan_host.h", "0.0371", "0.0372", "host encoder, line .*: a code is"),
    ],
)
def test_the_least_change_to_one_constant_fails(tmp_path, path, old, new, report):
    export(tmp_path, sensor_model(), "fixed")
    edit(tmp_path / path, old, new)
    with pytest.raises(RunError, match=f"disagrees with the model:\n  {report}"):
        simulate(tmp_path, rtl=path.startswith("rtl"))
