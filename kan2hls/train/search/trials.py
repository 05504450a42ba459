"""One unit of the search's work: train one structure down a ladder of sizes."""

from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from kan2hls.circuit.cost import estimate
from kan2hls.circuit.lowering import lower
from kan2hls.circuit.pipelining import pipeline
from kan2hls.model.model import Form
from kan2hls.train.search.forms import without_unread_codes
from kan2hls.train.search.lessons import Exam, Lessons
from kan2hls.train.search.logic.ladder import ladder as logic_ladder
from kan2hls.train.search.measuring import CLOCK_MHZ
from kan2hls.train.search.structures import Logic, Structure
from kan2hls.train.search.sums.ladder import ladder as sum_ladder


@dataclass(frozen=True)
class Trial:
    structure: Structure
    sizes: tuple[float, ...]  # LUTs to aim for, largest first
    steps: int  # of training, for each size
    seed: int
    overhead: float = 1.0  # a guess at the circuit's LUTs for each LUT that training counts


@dataclass(frozen=True, eq=False)
class Candidate:
    trial: Trial
    form: Form
    lut: int  # by the cost model
    latency: int
    score: float
    overhead: float


def run_trial(trial: Trial, lessons: Lessons, exam: Exam) -> list[Candidate]:
    """Return a candidate for each size that the structure has a use for."""

    def judge(form: Form, counted: float) -> Candidate:
        circuit = lower(form)
        lut, score = estimate(circuit).lut, exam.score(form.codes, circuit)
        form = replace(without_unread_codes(form, circuit), structure=str(trial.structure))
        overhead = min(max(lut / max(counted, 1), 0.5), 2.5)
        latency = pipeline(circuit, CLOCK_MHZ).latency
        return Candidate(trial, form, lut, latency, score, overhead)

    course = [size / trial.overhead for size in trial.sizes], trial.steps, trial.seed, lessons
    if isinstance(trial.structure, Logic):
        rungs = logic_ladder(trial.structure, *course)
    else:
        rungs = sum_ladder(trial.structure, *course)
    # One thread, so that sums are taken in the same order whatever the number of jobs.
    with threadpool_limits(1):
        return [judge(*rung) for rung in rungs]
