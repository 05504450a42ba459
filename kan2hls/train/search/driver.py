"""The search: survey every structure, refine the best near the size wanted, then measure.

Work is counted in steps and never in seconds, and results are gathered in the order that they
were asked for. So one seed gives one circuit, whatever the machine's load or the number of jobs.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib
import numpy as np

from kan2hls.data.dataset import Dataset
from kan2hls.errors import InputError
from kan2hls.model.model import Form
from kan2hls.progress import track
from kan2hls.train.search.choosing import Chooser
from kan2hls.train.search.lessons import P
from kan2hls.train.search.structures import structures
from kan2hls.train.search.trials import Candidate, Trial, run_trial

SURVEY_SIZES = (2000, 1000, 500, 270, 150, 85, 48, 27, 15, 8, 4)
# Sizes of a refining run, as shares of the size wanted.
REFINE_SIZES = (1.04, 0.97, 0.9, 0.83)
# For each refining run in turn, its structure's place in the ranking so far.
REFINE_ROUNDS = ((0, 1, 2, 3, 0, 1), (0, 1, 0, 1, 0, 2))
# A circuit may take one cycle, and one more for each so many LUTs.
LUTS_PER_CYCLE = 64
MAX_EFFORT = 100


@dataclass(frozen=True)
class SearchOptions:
    lut_budget: int | None = None
    effort: float = 1.0  # scales the time spent
    jobs: int | None = None  # by default, one per core
    seed: int = 0
    scheduler: str | None = None  # the address of a Dask cluster

    def __post_init__(self) -> None:
        if not 0 < self.effort <= MAX_EFFORT:
            raise InputError(f"--effort is {self.effort}. Give a number above 0, up to {MAX_EFFORT}.")
        if self.lut_budget is not None and self.lut_budget < 0:
            raise InputError(f"--lut-budget is {self.lut_budget}. Give a number of LUTs, such as 200.")


def search(
    dataset: Dataset, kind: str, trained: Form, options: SearchOptions
) -> tuple[Form, tuple[Form, ...]]:
    """Return a classifier's fixed form, and the measured front of accuracy against size."""
    from kan2hls.train.search.distillation import distil

    random = np.random.default_rng(options.seed)
    # A small table has little to tell, and its users expect a quick answer.
    pace = float(np.clip(np.sqrt(len(dataset.train) / 4000), 0.5, 1.5))
    copies = int(np.clip(130_000 * pace * np.sqrt(options.effort), 30_000, 400_000))
    lessons, exam = distil(dataset, trained.network, copies, options.seed)
    steps = max(round(P("SS",400) * pace * np.sqrt(options.effort)), 60)

    with _workers(options) as spread:

        def attempt(trials: list[Trial], description: str) -> list[Candidate]:
            results = spread(partial(run_trial, lessons=lessons, exam=exam), trials, description)
            found = (candidate for result in results for candidate in result)
            return [c for c in found if c.latency <= 1 + c.lut // LUTS_PER_CYCLE]

        chooser = Chooser(exam, options.lut_budget, spread)
        survey = structures(kind, len(dataset.schema.classes))
        seeds = iter(random.integers(2**31, size=1000).tolist())
        trials = [Trial(structure, SURVEY_SIZES, steps, next(seeds)) for structure in survey]
        chooser.candidates += attempt(trials, "Trying structures")
        for places in REFINE_ROUNDS:
            goal, leaders = chooser.leaders()
            sizes = tuple(share * goal for share in REFINE_SIZES)
            runs = np.resize(places, max(round(len(places) * np.sqrt(options.effort)), 2))
            picks = [leaders[place % len(leaders)] for place in runs]
            trials = [Trial(p.structure, sizes, 3 * steps, next(seeds), p.overhead) for p in picks]
            chooser.candidates += attempt(trials, "Refining the best")
        global LAST; LAST=chooser
        return chooser.choose(front_size=int(np.clip(4 * pace * options.effort, 1, 8)))


@contextmanager
def _workers(options: SearchOptions) -> Iterator[Callable[..., list[Any]]]:
    """Yield a function that maps work over items, on local processes or a Dask cluster."""

    def spread(work: Callable[[Any], Any], items: Sequence[Any], description: str) -> list[Any]:
        results = joblib.Parallel(options.jobs or -1, batch_size=1, max_nbytes=None, return_as=form)(
            map(joblib.delayed(work), items)
        )
        return list(track(results, description, len(items)))

    if not options.scheduler:
        form = "generator"
        yield spread
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install kan2hls with its [dask] extra.") from error
    try:
        client = Client(options.scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {options.scheduler}. Start one, or leave out --scheduler."
        ) from error
    form = "list"
    with client, joblib.parallel_config("dask"):
        yield spread
