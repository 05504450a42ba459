"""Errors against a problem's known solution, and what plots need of it."""

import numpy as np

from kan2hls.circuit.inference import predict
from kan2hls.model.arrays import Floats
from kan2hls.model.model import Form
from kan2hls.model.schema import Schema
from kan2hls.pde.problem import Problem
from kan2hls.pde.references import Reference

# The most points per axis, by the number of axes, that a model file keeps for plots.
PLOT_POINTS = {1: 513, 2: 129, 3: 26, 4: 10}


def score(problem: Problem, schema: Schema, form: Form) -> dict[str, float]:
    """Return relative L2 errors, and the largest distance from each field's published lines."""
    scores = {}
    if problem.reference:
        weights = _weights(problem.reference)
        predicted = _on_grid(schema, form, problem.reference)
        for index, known in _levelled(problem, problem.reference, predicted).items():
            given = problem.reference.fields[index]
            defined = np.isfinite(given)
            squares = weights * (given - _level(problem, index, given, weights)) ** 2
            size = squares.sum(where=defined)
            misfit = np.sum(weights * (predicted[index] - known) ** 2, where=defined)
            # Against a field that is zero, the error is absolute.
            scores[f"error {problem.fields[index]}"] = float(np.sqrt(misfit / (size or 1)))
        scores = {"error": max(scores.values()), **scores}
    for line in problem.lines:
        gaps = np.abs(predict(schema, form, line.points)[:, line.field] - line.values)
        key = f"line {problem.fields[line.field]}"
        scores[key] = max(scores.get(key, 0.0), float(gaps.max()))
    return scores


def plot_data(problem: Problem, schema: Schema, form: Form) -> dict[str, Floats]:
    """Return Model.reference: `axis NAME`, `field NAME` and `line FIELD SOURCE`."""
    most = PLOT_POINTS[len(problem.axes)]
    even = tuple(np.linspace(axis.low, axis.high, most) for axis in problem.axes)
    reference = problem.reference or Reference(even, {})
    kept = [
        np.linspace(0, len(x) - 1, min(most, len(x))).round().astype(int) for x in reference.points
    ]
    data = {
        f"axis {axis.name}": x[index]
        for axis, x, index in zip(problem.axes, reference.points, kept, strict=True)
    }
    for index, known in _levelled(problem, reference, _on_grid(schema, form, reference)).items():
        data[f"field {problem.fields[index]}"] = known[np.ix_(*kept)]
    for line in problem.lines:
        key = f"line {problem.fields[line.field]} {line.source}"
        data[key] = np.column_stack([line.points, line.values])
    return data


def _on_grid(schema: Schema, form: Form, reference: Reference) -> Floats:
    """Return (fields, points of axis 0, ...)."""
    grid = np.stack(np.meshgrid(*reference.points, indexing="ij"), axis=-1)
    outputs = predict(schema, form, grid.reshape(-1, grid.shape[-1]))
    return outputs.T.reshape(-1, *grid.shape[:-1])


def _weights(reference: Reference) -> Floats:
    """Give each point the room around it, so that an unevenly thinned grid counts as a full one."""
    weights = np.ones(())
    for x in reference.points:
        room = np.gradient(x)
        weights = np.multiply.outer(weights, room / room.sum())
    return weights


def _level(problem: Problem, index: int, values: Floats, weights: Floats) -> Floats | float:
    """Return the mean that a field such as a pressure leaves open, or else zero."""
    if index not in problem.floating:
        return 0.0
    axes = problem.floating[index]
    total = np.sum(weights * values, axes, keepdims=True, where=np.isfinite(values))
    return total / weights.sum(axes, keepdims=True)


def _levelled(problem: Problem, reference: Reference, predicted: Floats) -> dict[int, Floats]:
    """Return the known fields, each moved to the prediction's mean where that is open."""
    weights = _weights(reference)
    return {
        index: known + _level(problem, index, predicted[index] - known, weights)
        for index, known in reference.fields.items()
    }
