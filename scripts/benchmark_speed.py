"""Time kan2hls beside pykan and inkan on one thread, then every command and its library call.

PARTS are fit, pass, symbolic, predict and commands; the default is all of them.
"""

import contextlib
import io
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import kan
import numpy as np
import torch
from command_times import commands
from pages import Table, cpu_seconds, publish, write_option
from threadpoolctl import threadpool_limits
from torch.nn.functional import cross_entropy

import kan2hls
from kan2hls.circuit.inference import predict
from kan2hls.data.dataset import Rows
from kan2hls.data.loading import load
from kan2hls.data.options import DataOptions
from kan2hls.model.model import Model
from kan2hls.model.network import Clamp
from kan2hls.report.sections import number, percent
from kan2hls.symbolic.fit import symbolic_form
from kan2hls.train.grids import Grid
from kan2hls.train.networks import Kan
from kan2hls.workspace import Workspace

PYKAN_BATCH = 8192


@dataclass(frozen=True)
class Scale:
    """How much work each part does."""

    data: str = "dry-bean"
    symbolic_data: str = "wine"
    symbolic_rows: int | None = None  # on which pykan fits its formulas
    steps: int = 20  # of pykan's L-BFGS, after which accuracies are compared
    most_steps: int = 50
    predicted_rows: int = 1_000_000
    compiled: bool = True
    seconds: float = 1.5  # for each timing that is repeated
    tables: tuple[tuple[int, int], ...] = ((500, 6), (30_000, 30))  # rows and columns


QUICK = Scale("wine", "moons", 20, 2, 3, 20_000, compiled=False, seconds=0.05, tables=((200, 3),))


@dataclass(frozen=True)
class Problem:
    """A recipe's rows as both sides get them. pykan's are standardised, as it expects."""

    train: Rows
    test: Rows
    shape: list[int]
    grid: int
    order: int

    @classmethod
    def of(cls, name: str) -> "Problem":
        data = load(name, DataOptions())
        size, rows = data.models["kan"], data.dataset.train.join(data.dataset.validation)
        shape = [*size["shape"][:-1], len(data.dataset.schema.classes)]
        return cls(rows, data.test.take(slice(5000)), shape, size["grid"], size["order"])

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        known = self.train.values
        return torch.tensor((values - known.mean(axis=0)) / known.std(axis=0), dtype=torch.float32)

    def pykan(self) -> kan.KAN:
        return kan.KAN(list(self.shape), self.grid, self.order, seed=0, auto_save=False)

    def accuracy(self, peer: kan.KAN) -> float:
        with torch.no_grad():
            answers = peer(self.tensor(self.test.values)).argmax(dim=1).numpy()
        return float(np.mean(answers == self.test.targets))

    def fit(self, peer: kan.KAN, steps: int) -> list[tuple[float, float]]:
        """Train by L-BFGS. Return the CPU time so far, less scoring, and accuracy at each step."""
        x, y = self.tensor(self.train.values), torch.tensor(self.train.targets)
        data = {"train_input": x, "train_label": y, "test_input": x[:8], "test_label": y[:8]}
        history, start = [], time.process_time()

        def watch() -> torch.Tensor:
            nonlocal start
            paused = time.process_time()
            history.append((paused - start, self.accuracy(peer)))
            start += time.process_time() - paused
            return torch.zeros(())

        with contextlib.redirect_stderr(io.StringIO()):
            peer.fit(data, steps=steps, loss_fn=cross_entropy, metrics=[watch])
        return history


def times(ours: float, theirs: float) -> str:
    return f"{number(theirs / ours)}x"


def fit(scale: Scale, space: Workspace) -> Table:
    problem = Problem.of(scale.data)
    hidden = tuple(problem.shape[1:-1])
    model = kan2hls.KANClassifier(hidden, problem.grid, problem.order, random_state=0)
    work = partial(model.fit, problem.train.values, problem.train.targets)
    first, seconds = cpu_seconds(work), cpu_seconds(work, scale.seconds)
    accuracy = model.score(problem.test.values, problem.test.targets)
    history = problem.fit(problem.pykan().speed(), scale.most_steps)

    yield f"Fitting {scale.data}", "CPU s", "Accuracy", "Against kan2hls"
    yield "kan2hls", number(seconds), f"{accuracy:.2%}", ""
    yield "kan2hls, the first fit of a process", number(first), f"{accuracy:.2%}", ""
    level = [step for step, (_, reached) in enumerate(history, 1) if reached >= accuracy]
    label = f"level with kan2hls at step {level[0]}" if level else "still behind at its last step"
    for name, step in ((f"after {scale.steps} steps", scale.steps), (label, [*level, 0][0])):
        spent, reached = history[step - 1]
        yield f"pykan, {name}", number(spent), f"{reached:.2%}", times(seconds, spent)


def training_pass(scale: Scale, space: Workspace) -> Table:
    import inkan

    def milliseconds(module: torch.nn.Module, scores: Callable[[], torch.Tensor]) -> float:
        """Time a pass over scores (classes, n), the layout in which torch's loss is quickest."""

        def work() -> None:
            module.zero_grad()
            cross_entropy(scores()[None], labels[None]).backward()

        work()
        return 1000 * cpu_seconds(work, scale.seconds)

    peer_name = "inkan, compiled" if scale.compiled else "inkan"
    yield (
        "Shape",
        "Rows",
        "kan2hls ms",
        "With its first basis",
        peer_name,
        "pykan",
        "inkan / kan2hls",
    )
    for shape, count in ((s, n) for s in ((16, 2, 7), (8, 24, 2)) for n in (256, 8192)):
        torch.manual_seed(0)
        x, labels = torch.rand(count, shape[0]) * 2 - 1, torch.randint(shape[-1], (count,))
        bounds = np.ones(shape[0])
        ours = Kan(shape, Grid(6, 3, 1.0), x.double().numpy(), Clamp(-bounds, bounds))
        weights = ours.random_weights(np.random.default_rng(0))
        torch.nn.utils.vector_to_parameters(weights, ours.parameters())
        design = ours.design(x)
        fast = inkan.KANNetwork(list(shape), 6, 3, compile_basis=scale.compiled)
        slow = kan.KAN(list(shape), 6, 3, auto_save=False).speed()
        results = [
            milliseconds(ours, lambda ours=ours, design=design: ours(design)),
            milliseconds(ours, lambda ours=ours, x=x: ours(ours.design(x))),
            *(milliseconds(peer, lambda peer=peer, x=x: peer(x).T) for peer in (fast, slow)),
        ]
        name = ",".join(map(str, shape))
        yield name, str(count), *map(number, results), times(results[0], results[2])


def symbolic(scale: Scale, space: Workspace) -> Table:
    name = scale.symbolic_data
    problem, dataset = Problem.of(name), load(name, DataOptions()).dataset
    model = kan2hls.train_model(name, form="symbolic")
    work = partial(symbolic_form, dataset, model.forms["float"], 0)
    seconds = cpu_seconds(work, scale.seconds)
    scores = (model.forms[form].metrics.scores["accuracy"] for form in ("float", "symbolic"))

    peer = problem.pykan()
    before = problem.fit(peer, scale.steps)[-1][1]
    peer(problem.tensor(problem.train.values[: scale.symbolic_rows]))
    spent = cpu_seconds(partial(peer.auto_symbolic, verbose=0))
    yield f"Symbolic pass on {name}", "CPU s", "Accuracy before", "After", "Against kan2hls"
    yield "kan2hls, with tuning", number(seconds), *map(percent, scores), ""
    after = percent(problem.accuracy(peer))
    yield "pykan's auto_symbolic", number(spent), percent(before), after, times(seconds, spent)


def prediction(scale: Scale, space: Workspace) -> Table:
    problem, model = Problem.of(scale.data), _trained(scale.data, space)
    rng, known = np.random.default_rng(0), problem.train.values
    values = known[rng.integers(len(known), size=scale.predicted_rows)]
    values += rng.normal(0, 0.05, values.shape) * known.std(axis=0)
    peer, x = problem.pykan().speed(), problem.tensor(values)
    with torch.no_grad():
        spent = cpu_seconds(lambda: [peer(part).argmax(dim=1) for part in x.split(PYKAN_BATCH)])

    yield f"{len(values):,} rows of {scale.data}", "CPU s", "Peak MB", "pykan / kan2hls"
    for name, form in model.forms.items():
        work = partial(predict, model.schema, form, values)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        seconds = cpu_seconds(work, scale.seconds)
        yield f"kan2hls, {name}", number(seconds), number(peak / 2**20), times(seconds, spent)
    yield f"pykan, in batches of {PYKAN_BATCH}", number(spent), "", ""


def _trained(data: str, space: Workspace) -> Model:
    if space.model_file(f"{data}-kan").exists():
        return space.load(f"{data}-kan")
    return kan2hls.train_model(data, effort=0.05)


PEER_PARTS = {"fit": fit, "pass": training_pass, "symbolic": symbolic, "predict": prediction}


@click.command(help=__doc__)
@click.argument(
    "parts", nargs=-1, type=click.Choice([*PEER_PARTS, "commands"]), metavar="[PARTS]..."
)
@click.option(
    "--workspace",
    default=".",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where a trained dry-bean-kan may be found. Nothing is written there.",
)
@click.option(
    "--report",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="A Vitis or Vivado report, on which to time inspect.",
)
@click.option("--quick", is_flag=True, help="Use tiny inputs, only to see that the script works.")
@write_option
def main(
    parts: tuple[str, ...], workspace: Path, report: Path | None, quick: bool, page: Path | None
) -> None:
    scale = QUICK if quick else Scale()
    torch.set_num_threads(1)
    for part in parts or (*PEER_PARTS, "commands"):
        if part == "commands":
            publish(part, commands(scale.tables, report), page)
        else:
            with threadpool_limits(1):
                publish(part, PEER_PARTS[part](scale, Workspace(workspace)), page)


if __name__ == "__main__":
    main()
