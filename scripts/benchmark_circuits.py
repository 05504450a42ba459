"""Measure the search's circuits on the four data sets, beside the rivals' figures.

Every run trains from the rows alone, with no shape from a recipe. Its Verilog is exported,
simulated against the model and mapped by Yosys. CASES are DATA:BUDGET, such as wine:50.
"""

import json
import tempfile
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import click
import numpy as np
from pages import Table, publish, write_option

import kan2hls
from kan2hls.circuit.cost import estimate
from kan2hls.circuit.lowering import lower
from kan2hls.data.loading import load
from kan2hls.data.options import DataOptions
from kan2hls.files import write_atomically
from kan2hls.pipeline.options import TrainOptions
from kan2hls.pipeline.training import complete
from kan2hls.report.published import published_rows
from kan2hls.tools.yosys import measure
from kan2hls.train.floating import FloatOptions, train_float

CASES = ("moons:6", "wine:50", "dry-bean:125", "mushroom:280")
# The best rival's point nearest our accuracy, on the same rows and by the same count.
RIVALS = {
    "moons": "96.83 at 13 (HGQ-LUT)",
    "wine": "97.69 at 78 (HGQ2)",
    "dry-bean": "91.99 at 203 (HGQ-LUT)",
    "mushroom": "98.45 at 874 (five trees)",
}
# One test row of Wine is worth 1.85 points, so each of its runs takes another split.
WINE_SPLITS = 20


@dataclass(frozen=True)
class Run:
    accuracy: float
    lut: int
    promised: int  # the size that the search measured
    stage: int
    latency: int
    seconds: float
    structure: str
    front: list[list[int]]  # [estimated, measured] LUT of each point


def run(source: str, budget: int, kind: str, seed: int) -> Run:
    start = time.perf_counter()
    data = load(source, DataOptions(seed=seed if source == "wine" else None))
    options = TrainOptions(form=("fixed",), lut_budget=budget, seed=seed)
    trained = train_float(data.dataset, kind, FloatOptions(seed=seed))
    model = complete(kind, source, trained, replace(data, notes=()), options)
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        kan2hls.save(model, "run", folder)
        kan2hls.export("run", "fixed", workspace=folder)
        kan2hls.simulate("run", "fixed", workspace=folder, rtl=True)
        project = Path(folder, "hls_projects", "run-fixed")
        manifest = json.loads((project / "manifest.json").read_bytes())
        size = measure(manifest["top"], [project / file for file in manifest["rtl"]])
    form = model.form("fixed")
    return Run(
        100 * form.metrics.scores["accuracy"],
        size.lut,
        form.metrics.lut,
        size.stage,
        manifest["latency"],
        seconds,
        form.structure,
        [[estimate(lower(point)).lut, point.metrics.lut] for point in model.front],
    )


def spread(values: list[float], digits: int) -> str:
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1):.{digits}f}"


def sizes(results: dict[str, list[Run]]) -> Table:
    yield "Data set", "Budget", "Accuracy %", "LUT", "Cycles", "Seconds", "Best rival", "KANELÉ"
    for case, runs in results.items():
        source, budget = case.split(":")
        theirs = [row for row in published_rows([source]) if row.name.startswith("KANELÉ")]
        smallest = min(theirs, key=lambda row: row.lut, default=None)
        yield (
            source,
            budget,
            spread([run.accuracy for run in runs], 2),
            spread([run.lut for run in runs], 0),
            str(max(run.latency for run in runs)),
            f"{np.median([run.seconds for run in runs]):.0f}",
            RIVALS[source],
            f"{100 * smallest.accuracy:.1f} at {smallest.lut}" if smallest else "none",
        )


def winners(results: dict[str, list[Run]]) -> Table:
    yield "Case", "Structure that won most often", "Runs won"
    for case, runs in results.items():
        structures = [run.structure for run in runs]
        best = max(structures, key=structures.count)
        yield case, best, f"{structures.count(best)} of {len(runs)}"


def checks(results: dict[str, list[Run]]) -> Table:
    runs = [run for runs in results.values() for run in runs]
    estimated, measured = np.array([point for run in runs for point in run.front]).T
    errors = (abs(estimated - measured) / np.maximum(measured, 1))[measured >= 20]
    kept = sum(run.lut == run.promised for run in runs)
    yield "Check", "Result"
    yield "Exports whose size equals the search's measurement", f"{kept} of {len(runs)}"
    yield "Most LUT levels in a stage", str(max(run.stage for run in runs))
    yield "Mean error of the cost model, on designs of 20 LUT and more", f"{errors.mean():.1%}"
    yield "Those within 15%", f"{np.sum(errors <= 0.15)} of {len(errors)}"


@click.command(help=__doc__)
@click.argument("cases", nargs=-1)
@click.option("--model", "kind", type=click.Choice(["kan", "mlp"]), default="kan")
@click.option("--seeds", type=click.IntRange(2), default=3, help="Runs of each case but Wine's.")
@click.option(
    "--keep", type=click.Path(path_type=Path), help="A folder for finished runs to reuse."
)
@write_option
def main(cases: list[str], kind: str, seeds: int, keep: Path | None, page: Path | None) -> None:
    results: dict[str, list[Run]] = {case: [] for case in cases or CASES}
    for case, runs in results.items():
        source, budget = case.split(":")
        for seed in range(WINE_SPLITS if source == "wine" else seeds):
            record = keep and keep / f"{source}-{kind}-{budget}-{seed}.json"
            if record and record.exists():
                runs.append(Run(**json.loads(record.read_bytes())))
                continue
            runs.append(result := run(source, int(budget), kind, seed))
            click.echo(f"{case} seed {seed}: {result.accuracy:.2f}% at {result.lut} LUT", err=True)
            if record:
                write_atomically(record, json.dumps(asdict(result)))
    publish("sizes", sizes(results), page)
    publish("winners", winners(results), page, labels=2)
    publish("checks", checks(results), page)


if __name__ == "__main__":
    main()
