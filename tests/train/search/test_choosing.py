"""The choice among candidates, with sizes given by the test in place of Yosys."""

import numpy as np
import pytest

from kan2hls.errors import InputError
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.tools.yosys import Size
from kan2hls.train.search.choosing import Chooser
from kan2hls.train.search.lessons import Exam
from kan2hls.train.search.structures import Shape
from kan2hls.train.search.trials import Candidate, Trial

# (estimated LUT, score, measured LUT, measured levels in a stage)
POINTS = [
    (1, 0.55, 1, 1),
    (8, 0.85, 9, 2),
    (40, 0.930, 42, 6),
    (48, 0.935, 53, 6),
    (49, 0.940, 49, 14),
    (90, 0.949, 95, 8),
    (400, 0.950, 410, 9),
]


def choose(budget):
    exam = Exam(np.zeros((2, 1)), np.eye(2) / 2, rows=2000, copies_only=False)
    network, sizes, candidates = Network(1, (Layer((), np.zeros(1)),)), {}, []
    for index, (lut, score, measured, stage) in enumerate(POINTS):
        form = Form(network, structure=str(score))
        sizes[form] = Size(measured, 0, 0, 0, stage, stage)
        candidates.append(Candidate(Trial(Shape((index,)), (), 0, 0), form, lut, 1, score, 1.0))
    chooser = Chooser(exam, budget, lambda forms: [sizes[f] for f in forms], candidates)
    return chooser.choose(front_size=3)


def test_the_budget_and_the_depth_hold_by_measurement():
    form, front = choose(50)
    assert (form.structure, form.metrics.lut) == ("0.93", 42)
    sizes = [point.metrics.lut for point in front]
    assert sizes == sorted(sizes) and 42 in sizes and 49 not in sizes and len(sizes) > 2


def test_without_a_budget_the_smallest_within_noise_wins():
    assert choose(None)[0].metrics.lut == 95


def test_a_budget_too_small_names_the_size_that_would_do():
    with pytest.raises(InputError, match=r"No useful circuit fits in 3 LUT\. .* takes 9 LUT"):
        choose(3)


def test_a_larger_circuit_that_gains_next_to_nothing_is_left_off_the_front():
    assert [point.metrics.lut for point in choose(None)[1]][-1] == 95


def test_a_structure_leads_by_its_try_at_the_goal_and_laggards_drop_out():
    def candidate(structure, lut, score):
        return Candidate(Trial(Shape((structure,)), (), 0, 0), None, lut, 1, score, 1.0)

    tries = [(0, 30, 0.90), (0, 100, 0.91), (1, 100, 0.92), (2, 100, 0.8), (3, 900, 0.93)]
    exam = Exam(np.zeros((2, 1)), np.eye(2) / 2, rows=2000, copies_only=False)
    chooser = Chooser(exam, 100, None, [candidate(*each) for each in tries])
    goal, leaders = chooser.leaders(lambda trial: trial.structure, lag=2)
    assert (goal, [leader.score for leader in leaders]) == (100, [0.92, 0.91])
