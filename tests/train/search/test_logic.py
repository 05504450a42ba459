"""Meshes: what training simulates is what is built, and the moves find what they should."""

import numpy as np
import pytest

from kan2hls.circuit import netlist as op
from kan2hls.circuit.cost import estimate
from kan2hls.circuit.interpreter import run
from kan2hls.circuit.lowering import lower
from kan2hls.model.codes import encode
from kan2hls.train.search.axes import Axis, places
from kan2hls.train.search.lessons import Lessons
from kan2hls.train.search.logic.assembly import assemble
from kan2hls.train.search.logic.ladder import ladder
from kan2hls.train.search.logic.mesh import Mesh
from kan2hls.train.search.logic.rewiring import Climate, Visit
from kan2hls.train.search.logic.rules import most_nodes, start_from_rules
from kan2hls.train.search.structures import Logic

ROWS = 4096
AXES = [
    Axis(0),
    Axis(1, center=5, spread=2),
    Axis(2, order=(2, 0, 1), levels=3),
    Axis(3, order=tuple(range(70)), levels=70),
    Axis(4, steps=np.arange(4.0)),
]


def course(label, classes):
    rng = np.random.default_rng(0)
    whole = [rng.integers(count, size=ROWS) for count in (3, 70, 4)]
    values = np.column_stack([rng.uniform(-1, 1, ROWS), rng.normal(5, 2, ROWS), *whole])
    labels = label(values).astype(int)
    rewards = np.eye(classes, dtype=np.float32)[labels]
    return values, labels, Lessons(AXES, places(AXES, values).astype(np.float32), rewards, ROWS)


def stripes(classes):
    return course(lambda x: ((x[:, 0] + 1) / 2 * classes + (x[:, 2] == 1)) % classes, classes)


def answers(form, values):
    return run(lower(form), encode(form.codes, values))[:, 0]


@pytest.mark.parametrize("classes", [2, 5, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_random_mesh_is_built_as_it_is_simulated_even_after_moves(classes, seed):
    values, _, lessons = stripes(classes)
    mesh, rng = Mesh(lessons, 20), np.random.default_rng(seed)
    wiring = mesh.wiring
    for node in range(20):
        signals = np.r_[node + 1 : 20, wiring.zero : mesh.planes.shape[1]]
        wiring.define(node, rng.choice(signals, rng.integers(1, 7)), rng.random(64) < 0.5)
    mesh.update(np.ones(wiring.zero, bool))
    for moves in (0, 60):
        mesh.fit_answers()
        for _ in range(moves):
            climate = Climate(price=3, aim=15, depth=8, temperature=2, discount=0.5)
            Visit(mesh, rng.choice(wiring.order()), climate, rng).improve()
        built = answers(assemble(wiring, AXES, classes), values)
        # Training cuts codes in single precision, so a row may lie on the other side of an edge.
        assert np.count_nonzero(built != wiring.answers[mesh.addresses]) <= 2


@pytest.mark.parametrize("classes", [2, 7, 12])
def test_rules_serve_every_class_whatever_its_rank(classes):
    _, labels, lessons = stripes(classes)
    mesh = Mesh(lessons, most_nodes(80, classes))
    start_from_rules(mesh, ROWS, 1, 80, 2e8, np.random.default_rng(0))
    mesh.update(np.ones(mesh.wiring.zero, bool))
    mesh.fit_answers()
    right = mesh.wiring.answers[mesh.addresses] == labels
    assert (np.bincount(labels, right) / np.bincount(labels)).min() > 0.8


def test_one_lut_is_enough_where_thresholds_are_the_top_bits_of_codes():
    values, labels, lessons = course(lambda x: (x[:, 0] > 0.2) ^ (x[:, 4] > 1) & (x[:, 1] > 4), 2)
    ((form, luts),) = ladder(Logic(), [1], 2000, 0, lessons)
    circuit = lower(form)
    assert luts == estimate(circuit).lut == 1
    assert not any(isinstance(node, op.Add) for node in circuit.nodes)
    assert np.mean(answers(form, values) == labels) > 0.95


def test_a_ladder_keeps_to_each_size():
    lessons = course(lambda x: np.sin(4 * x[:, 0]) + x[:, 4] / 2 > np.cos(x[:, 1]), 2)[2]
    sizes = [luts for _, luts in ladder(Logic(0), [20, 18, 6], 200, 0, lessons)]
    assert 10 < sizes[0] <= 20 and sizes[1] <= 18 and sizes[2] <= 6


def test_a_lone_threshold_moves_into_its_code():
    values, _, lessons = stripes(2)
    mesh = Mesh(lessons, 4)
    wiring = mesh.wiring
    wiring.define(1, wiring.bits_of(1), np.arange(64) < 20)
    wiring.define(0, [1, wiring.bits_of(0)[-1]], np.arange(64) % 4 == 1)
    mesh.update(np.ones(wiring.zero, bool))
    mesh.fit_answers()
    before = answers(assemble(wiring, AXES, 2), values)
    mesh.free_threshold(1)
    form = assemble(wiring, AXES, 2)
    assert wiring.luts() == 1 and [code.bits for code in form.codes] == [1, 1]
    np.testing.assert_array_equal(answers(form, values), before)
    assert 0 < before.mean() < 1
