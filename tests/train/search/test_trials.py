from dataclasses import replace

import numpy as np
import pytest

from kan2hls.circuit.inference import predict
from kan2hls.circuit.lowering import lower
from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import Dense
from kan2hls.train.search.distillation import distil
from kan2hls.train.search.structures import Logic, Shape
from kan2hls.train.search.sums.assembly import assemble
from kan2hls.train.search.sums.hard import harden
from kan2hls.train.search.sums.polish import polish
from kan2hls.train.search.sums.soft import SoftNet
from kan2hls.train.search.sums.truth import fit_truth
from kan2hls.train.search.trials import Trial, run_trial

SHAPES = [
    Shape(),
    Shape(wire_error=0.7),
    Shape((4, 4, 4)),
    Shape((3, 3), truth_table=True),
    Shape((3, 3, 3, 3), truth_table=True, states=(3, 3)),
]


@pytest.fixture(scope="module")
def course(dataset, untrained):
    return distil(dataset, untrained.network, 20_000, seed=0)


@pytest.mark.parametrize(
    "structure", [Logic(), Logic(0), *SHAPES, Shape((4,) * 6, linear=True)], ids=str
)
def test_every_structure_learns_near_the_size_asked_for(structure, course, dataset, fresh):
    (candidate,) = run_trial(Trial(structure, (40,), 400, seed=1), *course)
    accuracy = np.mean(predict(dataset.schema, candidate.form, fresh.values) == fresh.targets)
    assert accuracy > 0.9
    assert candidate.score == pytest.approx(accuracy, abs=0.06)
    assert candidate.lut < 100
    circuit = lower(candidate.form)
    assert all(circuit.users[port] for port in range(len(candidate.form.codes)))


@pytest.mark.parametrize("lead", [0, 6])
def test_an_mlp_of_numbers_has_only_weights(lead, untrained):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1500, 2))
    rows = Rows(x, (abs(x.sum(axis=1)) > 1).astype(int))
    schema = Schema((Column("a"), Column("b")), ("y",), ("in", "out"))
    dataset = Dataset(schema, rows.take(slice(1200)), rows.take(slice(1200, None)))
    blank = replace(untrained.network.layers[0], bias=np.zeros(1))
    course = distil(dataset, replace(untrained.network, inputs=2, layers=(blank,)), 20_000, 0)
    (candidate,) = run_trial(
        Trial(Shape((4,) * 4, lead=lead, linear=True), (150,), 400, 0), *course
    )
    terms = [term for layer in candidate.form.network.layers for term in layer.terms]
    assert all(isinstance(term, Dense) for term in terms)
    assert candidate.score > 0.92


@pytest.mark.parametrize("shape", SHAPES[::2], ids=str)
def test_polishing_gains_on_what_is_built(shape, course, dataset):
    lessons, exam = course
    net = SoftNet(shape, lessons, seed=0)
    net.train(lessons, 60)
    net.bend()
    net.train(lessons, 200, target=25)
    hard, codes = harden(net, {}, lessons)
    polish(hard, codes, lessons.rewards)
    for edge in hard.first.edges:
        edge.entries[1:-1:2] = edge.entries[:-2:2].clip(min=edge.entries.max() // 2)

    def score():
        form = assemble(hard, classes=3)
        return exam.score(form.codes, lower(form))

    damaged = score()
    polish(hard, codes, lessons.rewards)
    assert score() > damaged


def test_a_candidate_scores_what_its_circuit_does_in_the_exam(course):
    lessons, exam = course
    found = run_trial(Trial(Shape((3, 3), truth_table=True), (20,), 40, 0), lessons, exam)[0]
    assert found.score == pytest.approx(exam.score(found.form.codes, lower(found.form)))


def test_a_wide_truth_table_splits_into_states():
    levels = list(np.random.default_rng(0).integers(8, size=(4, 40_000)))
    labels = (levels[0] > levels[1]) + 2 * (levels[2] + levels[3] > 7)
    truth = fit_truth(levels, [3] * 4, (2, 2), np.eye(4, dtype=np.float32)[labels], None)
    assert truth.top.shape == (4, 4)
    assert np.mean(truth.classes[np.ravel_multi_index(levels, (8,) * 4)] == labels) > 0.99
