"""Time an iteration of the method of Jacob et al. at their sizes, and train their Helmholtz model.

OMP_NUM_THREADS=1 python scripts/benchmark_spikan.py [--seconds S] [--no-train]
"""

import time
from dataclasses import dataclass

import click
import torch

from kan2hls.files import bundled
from kan2hls.pde.adam import Trainer
from kan2hls.pde.problem import Problem, load
from kan2hls.pde.solve import SolveOptions, solve


@dataclass(frozen=True)
class Case:
    """The paper's best SPIKAN for a problem, and its PIKAN."""

    order: int
    spikan: tuple[int, ...]
    spikan_points: tuple[int, ...]
    pikan: tuple[int, ...]
    pikan_points: tuple[int, ...]
    authors_ms: float  # their SPIKAN code with JAX 0.4.35, on one AMD EPYC core


CASES = {
    "helmholtz": Case(3, (1, 3, 3, 5), (100, 100), (2, 6, 6, 1), (100, 100), 4.3),
    "cavity": Case(5, (1, 5, 5, 15), (100, 100), (2, 9, 9, 3), (50, 50), 81),
    "allen-cahn": Case(5, (1, 5, 5, 10), (320, 160), (2, 9, 9, 1), (320, 160), 108),
    "klein-gordon": Case(3, (1, 5, 5, 10), (150, 150, 150), (3, 5, 5, 1), (50, 50, 50), 243),
}


def bundled_problem(name: str) -> Problem:
    return load(bundled("datasets") / f"{name}.yaml")


def milliseconds(trainer: Trainer, seconds: float) -> float:
    """Return the mean CPU time of an iteration, after one to warm up."""
    trainer.step()
    start, count = time.process_time(), 0
    while not count or time.process_time() - start < seconds:
        trainer.step()
        count += 1
    return 1000 * (time.process_time() - start) / count


@click.command(help=__doc__)
@click.option("--seconds", default=2.0, help="CPU time to spend on each timing.")
@click.option(
    "--train/--no-train", default=True, help="Also train Helmholtz for 20,000 iterations."
)
@click.option("--seed", default=0)
def main(seconds: float, train: bool, seed: int) -> None:
    torch.set_num_threads(1)
    print("| Problem | SPIKAN ms | Authors' SPIKAN ms | PIKAN ms | PIKAN / SPIKAN |")
    print("|" + " --- |" * 5)
    for name, case in CASES.items():
        problem, times = bundled_problem(name), []
        for kind, shape, points in (
            ("spikan", case.spikan, case.spikan_points),
            ("pikan", case.pikan, case.pikan_points),
        ):
            options = SolveOptions(kind, order=case.order, shape=shape)
            times.append(milliseconds(Trainer(problem, options, points), seconds))
        spikan, pikan = times
        print(f"| {name} | {spikan:.1f} | {case.authors_ms} | {pikan:.0f} | {pikan / spikan:.0f} |")
    if train:
        start = time.process_time()
        model = solve(bundled_problem("helmholtz"), SolveOptions(method="adam", seed=seed))
        form = model.forms["float"]
        print(
            f"\nHelmholtz by Adam: error {form.metrics.scores['error']:.2%} (the paper has 1.29%) "
            f"with {form.network.parameters} parameters, in {time.process_time() - start:.0f} s."
        )


if __name__ == "__main__":
    main()
