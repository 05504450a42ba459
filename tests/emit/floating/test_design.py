import re
from dataclasses import replace

import numpy as np
import pytest

from kan2hls.errors import InputError, RunError
from kan2hls.model import splines
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Column
from kan2hls.model.terms import Formula, Spline
from kan2hls.tools.simulate import simulate
from tests.support.float_networks import random_network, symbolic_network
from tests.support.projects import as_model, compile_and_run, edit, export, kan, mlp, sensor_model

ONE = np.arange(1)
UNIT_INTERVAL = Clamp(np.zeros(1), np.ones(1))


def regression(network, columns=None):
    outputs = tuple(f"output {index}" for index in range(network.shape[-1]))
    return as_model(network, columns=columns, outputs=outputs)


@pytest.mark.parametrize("seed", range(16))
def test_random_networks_match(tmp_path, seed):
    network = random_network(seed, inputs=1 + seed % 11)
    model = regression(network) if seed % 2 else as_model(network)
    options = {"parallel": [None, 1, 2, 5][seed % 4], "clock_mhz": [100, 100, 300][seed % 3]}
    export(tmp_path, model, "float", **options)
    assert simulate(tmp_path).vectors > 100


def test_every_function_matches(tmp_path):
    slope, offset, gain = np.array([[-1.8], [0.9], [1.0]])
    terms = tuple(
        Formula(ONE, ONE + index, name, slope, offset + (function.domain[0] == 0), gain)
        for index, (name, function) in enumerate(FUNCTIONS.items())
    )
    network = Network(1, (Layer(terms, np.zeros(len(terms))),), UNIT_INTERVAL)
    export(tmp_path, regression(network), "float")
    assert simulate(tmp_path).vectors > 250


def test_rounding_does_not_carry_an_argument_out_of_its_domain(tmp_path):
    slope, top = np.array([-0.1]), np.array([9.0])
    offset = -slope * top
    assert np.float32(slope) * np.float32(top) + np.float32(offset) < 0
    layer = Layer((Formula(ONE, ONE, "sqrt", slope, offset, np.ones(1)),), np.zeros(1))
    network = Network(1, (layer,), Clamp(top - 5, top))
    export(tmp_path, regression(network, (Column("x", 8.0, 3.0),)), "float")
    assert simulate(tmp_path).vectors == 296


def test_finely_graded_knots_match(tmp_path):
    knots = splines.extend(np.linspace(0, 1, 33) ** 5, 7)
    coefficients = np.random.default_rng(0).normal(size=(1, 1, 39))
    layer = Layer((Spline(ONE, ONE, knots[None], coefficients),), np.zeros(1))
    manifest = export(tmp_path, regression(Network(1, (layer,), UNIT_INTERVAL)), "float")
    assert simulate(tmp_path).vectors > 300
    assert manifest["tolerance"][0] < 1e-3


def test_a_spline_that_jumps_to_zero_at_the_clamp_matches(tmp_path):
    knots = np.array([[0, 0, 0, 0.4, 1, 1, 1]])
    layer = Layer((Spline(ONE, ONE, knots, np.array([[[1.0, 3, 2, 5]]])),), np.zeros(1))
    export(tmp_path, regression(Network(1, (layer,), UNIT_INTERVAL)), "float")
    assert simulate(tmp_path).vectors > 250


def test_a_layer_with_every_edge_pruned_builds(tmp_path):
    first = kan((2, 2)).layers[0]
    export(tmp_path, as_model(Network(2, (first, Layer((), np.array([0.5, 1.0]))))), "float")
    assert simulate(tmp_path).vectors > 250


@pytest.mark.parametrize(
    "columns",
    [
        (Column("tiny", 3e-9, 1e-9), Column("huge", 4e9, 1e9)),
        (Column("tail", 1.0, 0.1, heavy_tailed=True),) * 2,
        (Column("colour", categories=("red", "blue")),),
        (Column("colour", categories=("red",), missing=True),),
    ],
)
def test_every_kind_of_column_matches(tmp_path, columns):
    manifest = export(tmp_path, regression(mlp((2, 3, 1)), columns), "float")
    assert simulate(tmp_path).vectors > 250
    assert manifest["tolerance"][0] < 1e-4


def test_a_column_too_far_out_for_float32_gets_an_origin(tmp_path):
    columns = (Column("time", 1_700_000_123.0, 30.0),)
    manifest = export(tmp_path, regression(mlp((1, 3, 1)), columns), "float")
    assert manifest["inputs"] == [{"column": "time", "origin": 1_700_000_000}]
    assert "time, minus 1700000000 " in (tmp_path / "hls/demo_kan.h").read_text()
    assert simulate(tmp_path).vectors > 250
    assert manifest["tolerance"][0] < 1e-4


def test_an_output_too_far_out_for_float32_gets_an_origin(tmp_path):
    hidden, last = mlp((1, 3, 2)).layers
    network = Network(1, (hidden, replace(last, bias=np.array([0.5, 5e6 + 0.25]))))
    manifest = export(tmp_path, as_model(network, outputs=("drift", "hertz")), "float")
    assert manifest["output_origins"] == [0, 5e6]
    header = (tmp_path / "hls/demo_kan.h").read_text()
    assert "drift\n//   y[1]   hertz, minus 5000000 (add it back in double)\n" in header
    assert simulate(tmp_path).vectors > 250
    assert max(manifest["tolerance"]) < 1e-4


def test_a_constant_beyond_float32_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs the constant 1e\+50, which float32 cannot hold"):
        export(tmp_path, regression(mlp((1, 1)), (Column("mass", 0.0, 1e-50),)), "float")


def test_a_model_that_overflows_float32_everywhere_is_refused(tmp_path):
    network = Network(1, (Layer((), np.array([1e35])),))
    with pytest.raises(InputError, match="float form: no test vector gives values that float32"):
        export(tmp_path, regression(network), "float")


def test_the_function_takes_raw_values_and_gives_scores_and_class(tmp_path):
    model = sensor_model()
    export(tmp_path, model, "float")
    (tmp_path / "main.cpp").write_text("""
        #include <math.h>
        #include <stdio.h>
        #include "hls/demo_kan.h"
        int main() {
            const float x[] = {NAN, 3, 25000, 0.5f};
            float y[3];
            int label;
            demo_kan(x, y, label);
            printf("%.9g %.9g %.9g %d", double(y[0]), double(y[1]), double(y[2]), label);
        }""")
    *scores, label = map(float, compile_and_run(tmp_path, ["main.cpp", "hls/demo_kan.cpp"]).split())
    features = model.schema.encode(np.array([[np.nan, 3, 25000, 0.5]]))
    expected = model.forms["float"].network(features)[0]
    assert scores == pytest.approx(expected, abs=1e-5)
    assert label == expected.argmax()


@pytest.mark.parametrize(
    "network", [kan((3, 2, 2)), symbolic_network((3, 2, 2), ("sin",)), mlp((3, 4, 2))]
)
def test_a_constant_that_is_off_by_a_hundredth_fails(tmp_path, network):
    export(tmp_path, as_model(network), "float")
    path = tmp_path / "hls/demo_kan_constants.h"
    original = path.read_text()
    constants = re.compile(r"-?\d\.\d{4,}(?=f)").finditer(original, original.index("layer1"))
    for constant in list(constants)[2:12:4]:
        wrong = str(float(constant[0]) * 1.01)
        path.write_text(original[: constant.start()] + wrong + original[constant.end() :])
        with pytest.raises(RunError, match=r"disagrees with the model:\n  line \d+: y\[\d\] is"):
            simulate(tmp_path)


def test_a_changed_constant_that_no_vector_reaches_fails(tmp_path):
    far = Clamp(np.array([-1234.5]), np.array([np.inf]))
    export(tmp_path, as_model(Network(1, mlp((1, 2)).layers, far)), "float")
    edit(tmp_path / "hls/demo_kan_constants.h", "-1234.5f", "-1234.6f")
    with pytest.raises(RunError, match="h0_low has changed"):
        simulate(tmp_path)
