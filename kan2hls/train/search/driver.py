"""The search: survey every structure, refine the best near the size wanted, then measure.

Work is counted in steps and never in seconds, and results are gathered in the order that they
were asked for. So one seed gives one circuit, whatever the machine's load or the number of jobs.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count, cycle, islice

import numpy as np
from threadpoolctl import threadpool_limits

from kan2hls.data.dataset import Dataset
from kan2hls.model.model import Form
from kan2hls.tools.yosys import Size
from kan2hls.train.search.choosing import Chooser
from kan2hls.train.search.measuring import measure_form
from kan2hls.train.search.structures import structures
from kan2hls.train.search.trials import Candidate, Trial, run_trial
from kan2hls.train.search.workers import workers

# Copies of the training rows, and steps of training for each size, at an effort of 1.
COPIES = 130_000
STEPS = 400
MIN_STEPS = 100
SURVEY_SIZES = (4000, 2000, 1000, 500, 270, 150, 85, 48, 27, 15, 8, 4)
# Given a budget, the survey begins at so many times that, or at this size if it is larger.
BEYOND_BUDGET, LEAST_START = 4, 270
# Rounds of fresh starts at the size wanted: the most structures that take part, how many times the
# leader's loss they may have, and the number of starts.
HEATS = ((6, 2.0, 8), (3, 1.3, 12))
# The best starts run again, to sizes that are these shares of the size wanted.
FINALISTS = 4
FINAL_SIZES = (1.05, 1.0, 0.95, 0.9, 0.84)
# A circuit may take one cycle, and one more for each so many LUTs.
LUTS_PER_CYCLE = 64


@dataclass(frozen=True)
class SearchOptions:
    lut_budget: int | None = None
    effort: float = 1.0  # scales the time spent
    jobs: int | None = None  # by default, one per core
    seed: int = 0
    scheduler: str | None = None  # the address of a Dask cluster


def search(
    dataset: Dataset, kind: str, trained: Form, options: SearchOptions
) -> tuple[Form, tuple[Form, ...]]:
    """Return a classifier's fixed form, and the measured front of accuracy against size."""
    from kan2hls.train.search.distillation import distil

    # A small table has little to tell, and its users expect a quick answer.
    pace = float(np.clip(np.sqrt(len(dataset.train) / 4000), 0.5, 1.5))
    breadth = pace * np.sqrt(options.effort)
    copies = int(np.clip(COPIES * breadth, COPIES / 4, COPIES * 3))
    # The libraries' pools of threads only hinder each other on matrices this small.
    with threadpool_limits(1):
        lessons, exam = distil(dataset, trained.network, copies, options.seed)
    steps = max(round(STEPS * breadth), MIN_STEPS)

    with workers(options.jobs, options.scheduler) as spread:

        def attempt(trials: list[Trial], description: str) -> list[Candidate]:
            results = spread(partial(run_trial, lessons=lessons, exam=exam), trials, description)
            found = (candidate for result in results for candidate in result)
            return [c for c in found if c.latency <= 1 + c.lut // LUTS_PER_CYCLE]

        def measure(forms: list[Form]) -> list[Size]:
            return spread(partial(measure_form, dataset.schema), forms, "Measuring with Yosys")

        chooser = Chooser(exam, options.lut_budget, measure)
        survey = structures(kind, len(dataset.schema.classes))
        seeds = count(options.seed * 10_000)
        start = np.inf if options.lut_budget is None else BEYOND_BUDGET * options.lut_budget
        sizes: tuple[float, ...] = tuple(s for s in SURVEY_SIZES if s <= max(start, LEAST_START))
        trials = [Trial(structure, sizes, steps, next(seeds)) for structure in survey]
        chooser.candidates += attempt(trials, "Trying structures")
        # Runs of one structure differ more by their start than by their length.
        for field, lag, starts in HEATS:
            goal, leaders = chooser.leaders(lambda trial: trial.structure, lag)
            picks = islice(cycle(leaders[:field]), max(round(starts * breadth), 2))
            trials = [
                Trial(pick.trial.structure, (0.97 * goal,), 3 * steps, next(seeds), pick.overhead)
                for pick in picks
            ]
            chooser.candidates += attempt(trials, "Trying more starts")
        goal, leaders = chooser.leaders(lambda trial: trial.seed, np.inf)
        sizes = tuple(share * goal for share in FINAL_SIZES)
        finalists = leaders[: max(round(FINALISTS * breadth), 2)]
        trials = [
            replace(c.trial, sizes=sizes, steps=3 * steps, overhead=c.overhead) for c in finalists
        ]
        chooser.candidates += attempt(trials, "Refining the best")
        return chooser.choose(front_size=int(np.clip(4 * pace * options.effort, 1, 8)))
