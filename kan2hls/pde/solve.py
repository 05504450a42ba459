"""From a problem to a Model with a float form."""

import time
from dataclasses import replace

import numpy as np

from kan2hls.errors import RunError
from kan2hls.model.model import Form, Metrics, Model
from kan2hls.model.schema import Column, Schema
from kan2hls.pde import sampling, scoring
from kan2hls.pde.collocation import fresh_residuals
from kan2hls.pde.compression import Limits, compress
from kan2hls.pde.convergence import least_order, resolved
from kan2hls.pde.options import SolveOptions
from kan2hls.pde.problem import Problem
from kan2hls.pde.refinement import ACCEPTED, distance, fresh_points

__all__ = ["SolveOptions", "solve"]

VECTORS = 1000
# What a solve aims at once the user has set the rank or the grid.
FINEST = 1e-8
# Adam's result is judged by a solve to this tolerance.
COARSEST = 1e-4


def solve(problem: Problem, options: SolveOptions | None = None) -> Model:
    """Solve from the equations alone. A solve that does not converge raises RunError."""
    options, start = options or SolveOptions(), time.perf_counter()
    # Steps may try fields for which a term is undefined; each solver checks what it keeps.
    with np.errstate(all="ignore"):
        form = (_adam if options.uses_adam else _gauss_newton)(problem, options)
    seconds = time.perf_counter() - start
    schema = Schema(tuple(Column(a.name, a.low, a.length) for a in problem.axes), problem.fields)
    scores = scoring.score(problem, schema, form) | form.metrics.scores
    form = replace(form, metrics=replace(form.metrics, scores=scores, seconds=seconds))
    return Model(
        options.kind,
        problem.name,
        schema,
        {"float": form},
        sampling.points(schema, form.network, VECTORS, np.random.default_rng(options.seed)),
        reference=scoring.plot_data(problem, schema, form),
        notes=tuple(
            f"Only the gradient of {problem.fields[index]} is determined, so it is set to zero in "
            "the middle of the domain."
            for index in problem.floating
        ),
    )


def _gauss_newton(problem: Problem, options: SolveOptions) -> Form:
    tuning, chosen = problem.tuning, bool(options.rank or options.grid)
    tolerance = tuning.tolerance or (1e-5 if len(problem.axes) <= 2 else 1e-4)
    if chosen:
        tolerance = min(tolerance, FINEST)
    order = options.order or least_order(problem)
    points = fresh_points(len(problem.axes), options.seed)
    solution, offsets = resolved(problem, max(order, least_order(problem)), tolerance, points)

    varying = offsets.removed(solution.fields)
    aim = max(tolerance, solution.error / offsets.shares.min() / 10)
    size = np.inf if chosen else tuning.size
    limits = Limits(aim, order, options.rank, options.grid, size, tuning.margin)
    separated = compress(varying, limits)
    lost = distance(varying, separated.fields()(points), points)
    if lost > (tuning.accept if chosen or options.order or size < np.inf else 2 * ACCEPTED):
        raise RunError(
            f"{problem.name} did not converge at this size: the model is {lost:.1e} from the "
            "solution. Raise --rank, --grid or --order, or `size` in the file."
        )
    saved = replace(offsets.restored(separated.fields()), floors=solution.fields.floors)
    residual = float(fresh_residuals(problem, saved, points).max())
    note = (
        f"Converged: the last refinement changed the solution by {solution.change:.1e}, leaving a "
        f"residual of {solution.residual:.1e} on fresh points. The saved model is "
        f"{lost:.1e} from that solution, with a residual of {residual:.1e}."
    )
    ranks = ", ".join(str(products.rank) for products in separated.sums)
    cells = " x ".join(str(basis.cells) for basis in separated.bases)
    return Form(
        separated.network(offsets.means),
        structure=f"rank {ranks}; {cells} cells of degree {order}",
        metrics=Metrics(
            {"residual": residual, "change": solution.change, "compression": lost},
            curves={"residual": np.sqrt(solution.losses)},
            notes=(note,),
        ),
    )


def _adam(problem: Problem, options: SolveOptions) -> Form:
    """Train by the paper's method, and judge the result by a solve that training never sees.

    Adam's own loss cannot tell: it also falls for a problem with many solutions, or a wrong one.
    """
    from kan2hls.pde import adam

    trainer = adam.Trainer(problem, options)
    points = fresh_points(len(problem.axes), options.seed)
    solution, offsets = resolved(problem, least_order(problem), COARSEST, points)
    form = adam.train(trainer, options.iterations or adam.ITERATIONS[options.kind])
    grid = np.stack(np.meshgrid(*points, indexing="ij"), axis=-1)
    values = form.network(grid.reshape(-1, len(points))).T.reshape(-1, *grid.shape[:-1])
    lost = distance(offsets.removed(solution.fields), (values.T - offsets.means).T, points)
    if not lost <= problem.tuning.accept:
        raise RunError(
            f"{problem.name} did not converge: Adam's model is {lost:.1%} from the solution, and "
            f"{problem.tuning.accept:.1%} is accepted. Raise --iterations, or solve by Newton's "
            "method: leave out --method, --iterations, --shape and --model. To keep such a model, "
            "put `solver: {accept: 10}` in the file."
        )
    notes = (*form.metrics.notes, f"The model is {lost:.1e} from a Gauss-Newton solution.")
    scores = form.metrics.scores | {"distance": lost}
    return replace(form, metrics=replace(form.metrics, scores=scores, notes=notes))
