"""Reproduce the tables of Tran et al. and of Jacob et al., with our figures beside theirs.

Models that the workspace already holds are used as they are, and the others are trained there.
PARTS are software, hardware, crossover, pde and speedups; the default is all of them.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
from pages import Table, cpu_seconds, publish, write_option
from threadpoolctl import threadpool_limits

import kan2hls
from kan2hls.circuit.inference import predict
from kan2hls.data.loading import RECIPES
from kan2hls.model.model import Model
from kan2hls.report.published import published_rows
from kan2hls.report.rows import Point, Row, rows
from kan2hls.report.sections import UNKNOWN, form_name, number, percent, score
from kan2hls.workspace import Workspace

KINDS = ("kan", "mlp")
# Jacob et al.'s milliseconds per iteration on a T4 GPU, for the sizes in benchmark_spikan.py.
PAPER_MS = {
    "helmholtz": {"spikan": 2.65, "pikan": 20.75},
    "cavity": {"spikan": 6.14, "pikan": 301.2},
    "allen-cahn": {"spikan": 4.36, "pikan": 454.54},
    "klein-gordon": {"spikan": 5.98, "pikan": 847.45},
}
# Tran et al. use the squared error for these, and cross-entropy for the others.
SQUARED_ERROR = ("moons", "wine")
# KAN and MLP are compared this many points below the best validation accuracy of either.
CONCESSIONS = (0.5, 1, 2, 5)
TIMED_ROWS = 100_000
NO_ROW = Row("", "", "", "")


@dataclass(frozen=True)
class Study:
    space: Workspace
    data_sets: list[str]
    problems: list[str]
    effort: float
    epochs: int | None

    def model(self, source: str, kind: str, suffix: str = "", **options: Any) -> Model:
        name = f"{source}-{kind}{suffix}"
        if not self.space.model_file(name).exists():
            click.echo(f"Training {name}", err=True)
            model = kan2hls.train_model(source, model=kind, effort=self.effort, **options)
            kan2hls.save(model, name, self.space.root)
        return self.space.load(name)

    def designs(self, source: str, kind: str) -> list[Row]:
        """Return a model's rows, once its projects are exported and Yosys has measured them."""
        name, model, root = f"{source}-{kind}", self.model(source, kind), self.space.root
        if stale := [form for form in model.forms if not self.space.is_current(name, model, form)]:
            kan2hls.export(name, stale, workspace=root)
        if "fixed" in model.forms:
            kan2hls.synthesise(name, "fixed", root, tool="yosys")
        return rows(name, model, {form: self.space.project(name, form) for form in model.forms})


def find(table: list[Row], **wanted: str) -> Row:
    matches = (row for row in table if all(getattr(row, k) == v for k, v in wanted.items()))
    return next(matches, NO_ROW)


def beside(ours: str, theirs: str) -> str:
    return ours if theirs == UNKNOWN else f"{ours} ({theirs})"


def microseconds(model: Model, form: str) -> float | None:
    """Return the CPU time to predict one row of a large batch."""
    if form not in model.forms:
        return None
    values = np.resize(model.vectors, (TIMED_ROWS, model.vectors.shape[1]))
    work = partial(predict, model.schema, model.forms[form], values)
    work()
    with threadpool_limits(1):
        return 1e6 * cpu_seconds(work, at_least=0.3) / TIMED_ROWS


def software(study: Study, as_tran: bool = False) -> Table:
    yield (
        *("Data set", "Model", "Parameters", "Accuracy", "After the symbolic pass"),
        *("Training s", "Symbolic pass s", "Inference µs", "Symbolic µs"),
    )
    for data, kind in product(study.data_sets, KINDS):
        if as_tran:
            method = "tran-mse" if data in SQUARED_ERROR else "tran"
            form = "symbolic" if kind == "kan" else "float"
            model = study.model(data, kind, "-tran", method=method, form=form, epochs=study.epochs)
        else:
            model = study.model(data, kind)
        ours, paper = rows(data, model, {}), published_rows([data])
        trained, symbolic = (find(ours, form=form) for form in ("float", "symbolic"))
        before, after = (
            find(paper, name="Tran et al.", kind=kind, form=form) for form in ("float", "symbolic")
        )
        yield (
            data,
            trained.structure,
            beside(number(trained.parameters), number(before.parameters)),
            beside(score(trained), score(before)),
            beside(score(symbolic), score(after)),
            beside(number(trained.training_s), number(before.training_s)),
            number(symbolic.training_s),
            *(number(microseconds(model, form)) for form in ("float", "symbolic")),
        )


def hardware(study: Study) -> Table:
    columns = {"LUT": "lut", "FF": "ff", "DSP": "dsp", "BRAM": "bram_18k", "Cycles": "latency"}
    columns |= {"MHz": "clock_mhz", "ns": "latency_ns", "W": "power_w", "nJ": "energy_nj"}
    yield "Data set", "Design", "Source", "Accuracy", *columns
    for data, kind in product(study.data_sets, KINDS):
        theirs = [row for row in published_rows([data]) if row.kind == kind and row.lut]
        for row in study.designs(data, kind) + theirs:
            source = row.name if row.source == "published" else row.source or UNKNOWN
            figures = (number(getattr(row, key)) for key in columns.values())
            yield data, f"{kind.upper()}, {form_name(row)}", source, score(row), *figures


def crossover(study: Study) -> Table:
    yield "Data set", "Validation accuracy at least", "KAN", "MLP", "MLP LUT / KAN LUT"
    for data in study.data_sets:
        fronts = [
            find(rows(data, study.model(data, kind), {}), form="fixed").front for kind in KINDS
        ]
        best = max(
            (point.validation_accuracy or 0 for front in fronts for point in front), default=0
        )
        for concession in CONCESSIONS:
            level = best - concession / 100
            kan, mlp = (_smallest(front, level) for front in fronts)
            ratio = mlp.lut / kan.lut if kan and mlp and kan.lut and mlp.lut else None
            yield data, percent(level), _point(kan), _point(mlp), number(ratio)


def _smallest(front: tuple[Point, ...], level: float) -> Point | None:
    return next((point for point in front if (point.validation_accuracy or 0) >= level), None)


def _point(point: Point | None) -> str:
    return f"{percent(point.accuracy)} at {point.lut} LUT" if point else "not reached"


def pde(study: Study) -> Table:
    yield (
        *("Problem", "Their PIKAN", "Their SPIKAN", "Float", "Symbolic", "Fixed"),
        *("Parameters", "Solving s", "LUT", "FF", "DSP", "BRAM", "Cycles"),
    )
    for problem in study.problems:
        ours = study.designs(problem, "spikan")
        forms = [find(ours, form=form) for form in ("float", "symbolic", "fixed")]
        papers = [find(published_rows([problem]), kind=kind) for kind in ("pikan", "spikan")]
        yield (
            problem,
            *map(score, papers + forms),
            beside(number(forms[0].parameters), number(papers[1].parameters)),
            beside(number(forms[0].training_s), number(papers[1].training_s)),
            *(
                number(getattr(forms[2], key))
                for key in ("lut", "ff", "dsp", "bram_18k", "latency")
            ),
        )


def speedups(study: Study) -> Table:
    import torch
    from benchmark_spikan import CASES, SolveOptions, Trainer, bundled_problem, milliseconds

    torch.set_num_threads(1)
    yield "Problem", "SPIKAN ms", "PIKAN ms", "Speed-up"
    for name in study.problems:
        case, ours, theirs = CASES[name], {}, dict(PAPER_MS[name])
        for kind in theirs:
            options = SolveOptions(kind, order=case.order, shape=getattr(case, kind))
            trainer = Trainer(bundled_problem(name), options, getattr(case, f"{kind}_points"))
            ours[kind] = milliseconds(trainer, seconds=1.0)
        for times in (ours, theirs):
            times["speed-up"] = times["pikan"] / times["spikan"]
        yield name, *(beside(number(ours[key]), number(theirs[key])) for key in ours)


PARTS = {part.__name__: part for part in (software, hardware, crossover, pde, speedups)}
LABEL_COLUMNS = {"software": 2, "hardware": 3}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[PARTS]...")
@click.option("--workspace", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--only",
    multiple=True,
    type=click.Choice([*RECIPES, *PAPER_MS]),
    help="Take this data set or problem, and not all of them.",
)
@click.option("--as-tran", is_flag=True, help="Also train as Tran et al. did, as NAME-tran.")
@click.option("--epochs", type=int, help="For --as-tran, in place of their 200.")
@click.option("--effort", default=1.0, help="Of the search, for models that are trained here.")
@write_option
def main(
    parts: tuple[str, ...],
    workspace: Path,
    only: tuple[str, ...],
    as_tran: bool,
    epochs: int | None,
    effort: float,
    page: Path | None,
) -> None:
    data_sets, problems = ([s for s in all_ if s in (only or all_)] for all_ in (RECIPES, PAPER_MS))
    study = Study(Workspace(workspace), data_sets, problems, effort, epochs)
    try:
        for part in parts or PARTS:
            publish(part, PARTS[part](study), page, LABEL_COLUMNS.get(part, 1))
        if as_tran:
            publish("as-tran", software(study, as_tran=True), page, LABEL_COLUMNS["software"])
    except (kan2hls.InputError, kan2hls.RunError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
