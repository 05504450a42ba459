"""Panels of a solved PDE: each field, its reference and its errors, and published lines."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kan2hls.circuit.inference import predict
from kan2hls.model.arrays import Floats
from kan2hls.model.model import Model
from kan2hls.report.canvas import BLUE, INK, ORANGE, Panel, label

LINE_POINTS = 257
# Colours span all but this part of the area at each end, so that a singular corner hides nothing.
OUTLIERS = 0.004
MAP_INCHES = (3.3, 2.7)


def field_panels(model: Model) -> list[list[Panel]]:
    """Return each field's panels, over the first two axes and at the middle of any others."""
    names = [column.name for column in model.schema.columns]
    if f"axis {names[0]}" not in model.reference:
        return []
    axes = [model.reference[f"axis {name}"] for name in names]
    middles = [len(axis) // 2 for axis in axes[2:]]
    plane: tuple[Any, ...] = (..., *middles)
    grid = np.stack(np.meshgrid(*axes, indexing="ij"))[plane]
    values = {
        name: predict(model.schema, form, grid.reshape(len(axes), -1).T).reshape(
            *grid.shape[1:], -1
        )
        for name, form in model.forms.items()
    }
    held = [f"{name} = {x[i]:.3g}" for name, x, i in zip(names[2:], axes[2:], middles, strict=True)]
    where = f" at {', '.join(held)}" if held else ""
    draw = partial(_map, axes[:2], names[:2])

    def panels(index: int, field: str) -> Iterator[Panel]:
        solution, known = values["float"][..., index], model.reference.get(f"field {field}")
        yield partial(draw, f"{field}{where}", solution, solution)
        base, against = solution, "float"
        if known is not None:
            base, against = known[plane], "reference"
            yield partial(draw, f"{field}, reference", base, solution)
        for name in ("float", "fixed"):
            if name in values and name != against:
                error = values[name][..., index] - base
                yield partial(draw, f"{field}, {name} \N{MINUS SIGN} {against}", error, None)

    return [list(panels(*output)) for output in enumerate(model.schema.outputs)]


def line_panels(model: Model) -> list[Panel]:
    """Return the solution along each line that has published points, as the cavity's centres do."""
    keys = (key for key in model.reference if key.startswith("line "))
    return [partial(_line, model, key) for key in keys]


def _map(
    points: list[Floats],
    names: list[str],
    title: str,
    values: Floats,
    like: Floats | None,
    axes: Axes,
) -> None:
    """Draw a field in the colours of `like`, or an error in colours that centre on zero."""
    axes.set(title=title, xlabel=names[0])
    if len(points) == 1:
        axes.plot(points[0], values, color=ORANGE if like is None else BLUE)
        axes.grid()
        return
    low, high = np.nanquantile(
        abs(values) if like is None else like,
        [OUTLIERS, 1 - OUTLIERS],
        method="inverted_cdf",
        weights=np.outer(*map(np.gradient, points)),
    )
    if like is None:
        low = -high
    colours = "RdBu_r" if like is None else "viridis"
    mesh = axes.pcolormesh(*points, values.T, cmap=colours, vmin=low, vmax=high, rasterized=True)
    axes.set(ylabel=names[1], xlim=points[0][[0, -1]], ylim=points[1][[0, -1]])
    axes.figure.colorbar(mesh, extend="both")


def _line(model: Model, key: str, axes: Axes) -> None:
    (_, field, source), published = key.split(" ", 2), model.reference[key]
    names, points = [column.name for column in model.schema.columns], published[:, :-1]
    along = int(np.ptp(points, axis=0).argmax())
    line = np.linspace(points.min(axis=0), points.max(axis=0), LINE_POINTS)
    solution = predict(model.schema, model.forms["float"], line)
    handles = [
        *axes.plot(line[:, along], solution[:, model.schema.outputs.index(field)], color=BLUE),
        *axes.plot(points[:, along], published[:, -1], "o", color=INK, fillstyle="none", ms=5),
    ]
    held = [f"{name} = {points[0, i]:.3g}" for i, name in enumerate(names) if i != along]
    axes.set(title=" along ".join([field, ", ".join(held)][: 1 + bool(held)]), xlabel=names[along])
    axes.legend(handles, ["solution", label(source)])
    axes.grid()
