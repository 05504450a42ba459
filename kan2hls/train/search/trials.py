"""One unit of the search's work: train one structure down a ladder of sizes."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from kan2hls.circuit.cost import estimate
from kan2hls.circuit.lowering import lower
from kan2hls.circuit.pipelining import pipeline
from kan2hls.model.model import Form
from kan2hls.train.search.assembly import assemble, without_unread_codes
from kan2hls.train.search.hard import harden
from kan2hls.train.search.lessons import Exam, Lessons
from kan2hls.train.search.measuring import CLOCK_MHZ
from kan2hls.train.search.polish import polish
from kan2hls.train.search.rules import RuleSet
from kan2hls.train.search.soft import SoftNet
from kan2hls.train.search.structures import Rules, Shape, Structure
from kan2hls.train.search.wires import make_wires

# Work of the rule search that is given for each gradient step of the other structures.
WORK_PER_STEP = 3_000_000
# Copies of few rows miss the outliers of real ones, on which a single layer holds up better. So
# where only copies judge, any other structure has to be ahead by this much.
DOUBT = 0.004


@dataclass(frozen=True)
class Trial:
    structure: Structure
    sizes: tuple[float, ...]  # LUTs to aim for, largest first
    steps: int  # of training, for each size
    seed: int
    overhead: float = 1.0  # a guess at the circuit's LUTs for each LUT that training counts

    @property
    def counted_sizes(self) -> list[float]:
        return [size / self.overhead for size in self.sizes]


@dataclass(frozen=True, eq=False)
class Candidate:
    trial: Trial
    form: Form
    lut: int  # by the cost model
    latency: int
    score: float
    overhead: float
    doubt: float = 0.0  # what was taken off the exam's score


def run_trial(trial: Trial, lessons: Lessons, exam: Exam) -> list[Candidate]:
    """Return a candidate for each size that the structure has a use for."""
    single_layer = isinstance(trial.structure, Shape) and not trial.structure.hidden
    doubt = DOUBT if exam.copies_only and not single_layer else 0.0

    def judge(form: Form, counted: float) -> Candidate:
        circuit = lower(form)
        lut, score = estimate(circuit).lut, exam.score(form.codes, circuit)
        form = replace(without_unread_codes(form, circuit), structure=str(trial.structure))
        overhead = min(max(lut / max(counted, 1), 0.5), 2.5)
        latency = pipeline(circuit, CLOCK_MHZ).latency
        return Candidate(trial, form, lut, latency, score - doubt, overhead, doubt)

    # One thread, so that sums are taken in the same order whatever the number of jobs.
    with threadpool_limits(1):
        if isinstance(trial.structure, Rules):
            return [judge(*rung) for rung in _rule_ladder(trial, trial.structure, lessons)]
        return [judge(*rung) for rung in _sum_ladder(trial, trial.structure, lessons)]


def _rule_ladder(trial: Trial, structure: Rules, lessons: Lessons) -> Iterator[tuple[Form, float]]:
    most = structure.most_luts(lessons.rows)
    sizes = [size for size in trial.counted_sizes if size < most] or [most]
    rules = None
    for size in sizes:
        work = trial.steps * WORK_PER_STEP * min(size / 100, 2) ** 0.5
        # Rules can be trimmed a little. For a much smaller size, fresh ones are far better.
        trim = rules is not None and size > 0.8 * rules.luts > 0
        if rules is None or not trim:
            rules = RuleSet(lessons, structure.default, size, trial.seed)
        rules.train(work, size, start=0.8 * trim)
        if rules.luts:
            yield rules.form(), rules.luts


def _sum_ladder(trial: Trial, shape: Shape, lessons: Lessons) -> Iterator[tuple[Form, float]]:
    net, steps = SoftNet(shape, lessons, trial.seed), trial.steps
    net.train(lessons, steps // 2)
    if not shape.linear:
        net.bend()
    # A deeper net is slower to find its features.
    net.train(lessons, steps * 6 if shape.lead else steps // 2)
    for size in [size for size in trial.counted_sizes if size < net.luts] or [net.luts]:
        # A long way down takes longer.
        net.train(lessons, steps * (1 + (net.luts > 1.6 * size)), size)
        if not net.luts:
            return
        final = deepcopy(net)
        wires = make_wires(final, lessons, steps // 2) if shape.linear or shape.wire_error else {}
        final.train(lessons, steps // 2, None if wires else size, rates=(0.5, 0.02), late=True)
        hard, codes = harden(final, wires, lessons)
        polish(hard, codes, lessons.rewards)
        yield assemble(hard, lessons.rewards.shape[1]), size
