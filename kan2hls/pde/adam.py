"""The method of Jacob et al.: deep KANs trained by Adam on even grids, in float32."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from kan2hls.errors import InputError, RunError
from kan2hls.model.arrays import Floats
from kan2hls.model.model import Form, Metrics
from kan2hls.pde.expressions import ZERO, Expression, Partial, Value
from kan2hls.pde.kans import Joint, Kan, Separable
from kan2hls.pde.options import SolveOptions
from kan2hls.pde.problem import Problem
from kan2hls.pde.residuals import Residual, on_grid
from kan2hls.progress import track

RATE = 1e-3
GRID, ORDER, RANK = 3, 3, 5
HIDDEN = {"spikan": (3, 3), "pikan": (6, 6)}
ITERATIONS = {"spikan": 20_000, "pikan": 5_000}
# Points per axis, by the number of axes.
POINTS = {"spikan": {1: 256, 2: 100, 3: 50, 4: 20}, "pikan": {1: 256, 2: 50, 3: 14, 4: 8}}
MAX_WIDTH, MAX_LAYERS, MAX_GRID = 512, 16, 128
CURVE_POINTS = 500


class Trainer:
    """A network, the residuals that it is to lower, and Adam's state."""

    def __init__(self, problem: Problem, options: SolveOptions, counts: Sequence[int] = ()) -> None:
        """`counts` gives the points along each axis, if not the usual ones."""
        self.problem, self.shape = problem, _shape(problem, options)
        self.counts = counts or [POINTS[options.kind][len(problem.axes)]] * len(problem.axes)
        generator = torch.Generator().manual_seed(options.seed)
        highest = max(constraint.order for constraint in problem.constraints)
        grid, order = options.grid or GRID, options.order or max(ORDER, highest + 1)
        kans = [Kan(self.shape, grid, order, generator) for _ in problem.axes]
        self.model = (
            Joint(kans[0]) if options.kind == "pikan" else Separable(kans, len(problem.fields))
        )
        self.optimiser = torch.optim.NAdam(self.model.parameters(), RATE, foreach=True)
        self.visit([np.linspace(0, 1, count) for count in self.counts])

    def visit(self, points: Sequence[Floats]) -> None:
        axes = self.problem.axes
        self.rows = [on_grid(c, axes, points, np.float32) for c in self.problem.constraints]
        self.model.visit(self.rows + self._seams(points))

    def step(self) -> float:
        """Take one step, and return the loss before it."""
        grids = self.model()
        outputs, slopes, loss = [], [], 0.0
        equations = sum(not constraint.at for constraint in self.problem.constraints)
        for constraint, row, grid in zip(self.problem.constraints, self.rows, grids, strict=False):
            partials = _in_units(row, grid)
            misfit = row.value(partials)
            # Each condition is a mean square of its own, and the equations are averaged.
            pull = misfit * (row.weight * (2 / misfit.size / (1 if constraint.at else equations)))
            loss += float(np.vdot(pull, misfit)) / 2
            for partial, slope in row.slopes.items():
                outputs.append(grid[partial])
                slopes.append(pull * np.float32(slope(partials) * row.stretch[partial]))
        seams = grids[len(self.rows) :]
        for low, high in zip(seams[::2], seams[1::2], strict=True):
            for partial in low:
                outputs.append((low[partial] - high[partial]).square().mean())
                slopes.append(np.ones((), np.float32))
                loss += outputs[-1].item()
        self.optimiser.zero_grad()
        torch.autograd.backward(outputs, [torch.from_numpy(slope) for slope in slopes])
        self.optimiser.step()
        return loss

    @torch.no_grad()
    def residual(self) -> float:
        """Return the worst equation's mean absolute residual, over the size of its terms."""
        residuals = []
        for constraint, row, grid in zip(
            self.problem.constraints, self.rows, self.model(), strict=False
        ):
            if not constraint.at:
                partials = _in_units(row, grid)
                terms = sum(np.abs(row.slopes[p](partials) * partials[p]).mean() for p in partials)
                residuals.append(np.abs(row.value(partials)).mean() / (terms or 1))
        return float(np.max(residuals))

    def _seams(self, points: Sequence[Floats]) -> list[Residual]:
        """Return both ends of each periodic axis, with the partials that must agree there."""
        problem, seams = self.problem, []
        for axis, order in enumerate(problem.orders):
            if not (order and problem.axes[axis].periodic):
                continue
            lower = {
                Partial(partial.field, tuple(n * (i == axis) for i in range(len(points))))
                for constraint in problem.constraints
                for partial in constraint.slopes
                for n in range(partial.orders[axis])
            }
            every = sum((Expression("partial", leaf=partial) for partial in lower), ZERO)
            ends = [replace(problem.constraints[0], residual=every, at={axis: x}) for x in (0, 1)]
            seams += [on_grid(end, problem.axes, points) for end in ends]
        return seams


def train(trainer: Trainer, iterations: int) -> Form:
    """Run a set number of iterations, as the paper does, and report how far they came."""
    losses = []
    for _ in track(range(iterations), "Training"):
        losses.append(trainer.step())
        if not np.isfinite(losses[-1]):
            raise RunError(
                f"{trainer.problem.name} did not converge: Adam's loss is not finite at iteration "
                f"{len(losses)}. Look for a term that is undefined on the boundary, or use "
                "--method newton."
            )
    trainer.visit([(np.arange(count) + 0.5) / count for count in trainer.counts])
    residual = trainer.residual()
    note = f"After {iterations} iterations of Adam, the residual on fresh points is {residual:.1e}."
    widths = ",".join(map(str, trainer.shape))
    return Form(
        trainer.model.network(),
        structure=widths if isinstance(trainer.model, Joint) else f"{widths} per axis",
        metrics=Metrics(
            {"residual": residual},
            curves={"train": np.array(losses[:: 1 + iterations // CURVE_POINTS])},
            notes=(note,),
        ),
    )


def _in_units(row: Residual, grid: dict[Partial, torch.Tensor]) -> dict[Partial, Value]:
    values = {partial: tensor.detach().numpy() for partial, tensor in grid.items()}
    return {p: v if row.stretch[p] == 1 else v * row.stretch[p] for p, v in values.items()}


def _shape(problem: Problem, options: SolveOptions) -> tuple[int, ...]:
    fields, joint = len(problem.fields), options.kind == "pikan"
    if joint and options.rank:
        raise InputError("A pikan has no rank. Leave out --rank, or use --model spikan.")
    rank = options.rank or (max(1, options.shape[-1] // fields) if options.shape else RANK)
    first, last = (len(problem.axes), fields) if joint else (1, rank * fields)
    shape = options.shape or (first, *HIDDEN[options.kind], last)
    if len(shape) < 2 or (shape[0], shape[-1]) != (first, last):
        rule = "of the whole network, from the axes to the fields"
        if not joint:
            rule = "of each axis's network, from one input to the rank times the fields"
        fitting = ",".join(map(str, (first, *shape[1:-1], last)))
        raise InputError(f"--shape gives the widths {rule}. Use {fitting}.")
    small = len(shape) <= MAX_LAYERS and (options.grid or GRID) <= MAX_GRID
    if not (small and min(shape) >= 1 and max(shape) <= MAX_WIDTH):
        raise InputError(
            f"Adam takes up to {MAX_LAYERS} widths of 1 to {MAX_WIDTH}, and a grid of up to "
            f"{MAX_GRID}. Choose a smaller network."
        )
    return shape
