"""Solve the four problems of Jacob et al. by Gauss-Newton, and print errors, size, time and memory.

    OMP_NUM_THREADS=1 python scripts/benchmark_pde.py [NAME...] [--rank R] [--grid G]

Scores use the bundled, thinned references, or the full ones in the folder given by --references.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from kan2hls.files import bundled
from kan2hls.pde import references
from kan2hls.pde.problem import load
from kan2hls.pde.scoring import score
from kan2hls.pde.solve import SolveOptions, solve

# The best errors in the paper, the parameters that they took, and our full reference.
PAPER = {
    "helmholtz": ("1.3e-02", 454, None),
    "klein-gordon": ("7.6e-03", 1320, None),
    "allen-cahn": ("1.7e-01", 1640, "allen_cahn_converged.npz"),
    "cavity": ("5.8e-02 / 7.2e-02 / 3.0e-01", 2150, "cavity_re100_converged.npz"),
}


def measure(name: str, options: SolveOptions, folder: Path | None) -> list[str]:
    problem = load(bundled("datasets") / f"{name}.yaml")
    start = time.process_time()
    model = solve(problem, options)
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    error, parameters, file = PAPER[name]
    if folder and file:
        full = references.read(folder / file, problem.axes, problem.fields)
        problem = replace(problem, reference=full)
    form = model.forms["float"]
    scores = score(problem, model.schema, form)
    errors = " / ".join(f"{scores[f'error {field}']:.1e}" for field in problem.fields)
    lines = np.array([value for key, value in scores.items() if key.startswith("line")])
    return [
        name,
        f"{errors} ({error})",
        f"{form.network.parameters} ({parameters})",
        form.structure,
        f"{seconds:.1f}",
        str(megabytes),
        " / ".join(f"{gap:.4f}" for gap in lines),
    ]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(PAPER)))
@click.option("--rank", type=int)
@click.option("--grid", type=int)
@click.option("--references", "folder", type=click.Path(exists=True, path_type=Path))
def main(names: tuple[str, ...], rank: int | None, grid: int | None, folder: Path | None) -> None:
    header = ["Problem", "Error (paper)", "Parameters (paper)", "Model", "CPU s", "MB", "Lines"]
    print("|", " | ".join(header), "|\n|" + " --- |" * len(header))
    # A process for each problem, so that each has its own peak of memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in names or PAPER:
            row = pool.submit(measure, name, SolveOptions(rank=rank, grid=grid), folder).result()
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
