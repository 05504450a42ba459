import re

import pytest

from kan2hls.emit.boards import BOARDS
from kan2hls.emit.floating.operators import OPERATORS
from kan2hls.model.functions import FUNCTIONS
from tests.support.float_networks import symbolic_network
from tests.support.projects import as_model, export, kan, mlp

BOARD = BOARDS["zcu104"]
# The shapes of Tran et al., with the LUTs and cycles of their MLPs and the cycles to beat for KANs.
MLPS = {
    (2, 8, 4, 1): 3809 * 149,
    (13, 32, 8, 3): 6974 * 699,
    (16, 20, 15, 10, 7): 8894 * 835,
    (8, 64, 64, 2): 10932 * 3128,
}
KANS = {(2, 2, 1): 128, (13, 4, 3): 688 // 2, (16, 2, 7): 1896 // 2, (8, 24, 2): 3434 // 2}


def estimate(folder, network, **options):
    return export(folder, as_model(network), "float", **options)["estimate"]


def test_a_small_design_counted_by_hand(tmp_path):
    size = estimate(tmp_path, mlp((4, 3)), parallel=2)
    # Each loop takes its depth, one cycle for every further trip, and 2.
    inputs = (1 + 4 + 3 + 1) + 3 + 2  # read, subtract, multiply, write
    sums = (1 + 3 + 4 + 4 + 4 + 1) + 5 + 2  # read, multiply, two lanes and bias, two steps, write
    classify = (1 + 2) + 2 * 2 + 2
    assert (size["latency"], size["interval"]) == (inputs + sums + classify, size["latency"] + 1)
    assert size["dsp"] == 2 * 3 + 3 * 2
    assert size["lut"] > 2 * 135 + 3 * 214 + 70 + 3 * 100
    limits = re.findall(r"instances=(\w+) limit=(\d+)", (tmp_path / "hls/demo_kan.cpp").read_text())
    assert dict(limits) == {"fadd": "3", "fmul": "2", "fcmp": "1"}


def test_the_cores_counted_are_those_in_the_printed_loop(tmp_path):
    estimate(tmp_path, symbolic_network((12, 1), ("gaussian",)), parallel=1)
    source = (tmp_path / "hls/demo_kan.cpp").read_text()
    loop = source[source.index("layer1_steps:") :].split("{", 1)[1]
    limits = dict(re.findall(r"instances=(\w+) limit=(\d+)", source))
    assert int(limits["fmul"]) == loop.count(" * ")
    assert int(limits["fadd"]) == loop.count(" +")
    assert int(limits["fexp"]) == loop.count("expf(")


def test_more_lanes_are_larger_and_sooner_and_a_faster_clock_takes_more_cycles(tmp_path):
    network = mlp((16, 16, 4))
    narrow, wide = (estimate(tmp_path, network, parallel=lanes) for lanes in (1, 8))
    assert wide["dsp"] > 2 * narrow["dsp"]
    assert wide["latency"] < narrow["latency"] / 2
    assert estimate(tmp_path, network, parallel=8, clock_mhz=300)["latency"] > wide["latency"]


def test_every_function_has_a_cost():
    assert {name for f in FUNCTIONS.values() for name in f.operators} <= set(OPERATORS)


@pytest.mark.parametrize("shape", MLPS)
def test_mlps_take_half_the_papers_lut_times_cycles(tmp_path, shape):
    size = estimate(tmp_path, mlp(shape))
    assert size["lut"] * size["latency"] <= MLPS[shape] / 2


@pytest.mark.parametrize("shape", KANS)
def test_costly_symbolic_kans_are_small_and_quick(tmp_path, shape):
    size = estimate(tmp_path, symbolic_network(shape, ("sin", "tanh")))
    assert size["lut"] <= 0.15 * BOARD.lut
    assert size["latency"] <= KANS[shape]


def test_a_large_spline_kan_fits(tmp_path):
    size = estimate(tmp_path, kan((30, 24, 10), grid=10))
    assert all(size[name] <= getattr(BOARD, name) for name in ("lut", "ff", "dsp", "bram_18k"))
    assert size["bram_18k"] >= 30 * 24 * 10 * 4 / 512
