"""Charts of training and of size, and a model's plots as PNG files."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from kan2hls.files import write_atomically
from kan2hls.model.model import Model
from kan2hls.report.canvas import GREY, PALETTE, Panel, figure, image, label
from kan2hls.report.diagram import edge_figures, network_figure
from kan2hls.report.fields import MAP_INCHES, field_panels, line_panels
from kan2hls.report.rows import Row

MARKERS = {"fixed": "o", "symbolic": "^", "float": "s"}
# The accuracy axis reaches this far below the best design. Worse ones sit on it, with their value.
ACCURACY_RANGE = 0.08


def save_plots(model: Model, folder: Path) -> list[Path]:
    """Write the diagram, edge functions, loss curves and a PDE's fields into `folder`."""
    figures = {"network": network_figure(model)}
    figures |= {f"edges-{number}": grid for number, grid in enumerate(edge_figures(model), 1)}
    rows = {"loss": loss_panels(model), "lines": line_panels(model)}
    figures |= {name: figure(row, len(row)) for name, row in rows.items() if row}
    for number, row in enumerate(field_panels(model), 1):
        figures[f"field-{number}"] = figure(row, len(row), MAP_INCHES)
    images = {folder / f"{name}.png": image(plot, "png") for name, plot in figures.items()}
    for path, content in images.items():
        write_atomically(path, content)
    return list(images)


def loss_panels(model: Model) -> list[Panel]:
    """Return the loss curves of each form that kept any."""
    curves = {name: form.metrics.curves for name, form in model.forms.items()}
    return [
        partial(_losses, name, losses)
        for name, losses in curves.items()
        if any((curve > 0).any() for curve in losses.values())
    ]


def size_panels(rows: Sequence[Row]) -> dict[str, Panel]:
    """Return each data set's chart of accuracy, or of error, against LUT."""
    placed = [row for row in rows if row.lut is not None and _quality(row) is not None]
    data_sets = dict.fromkeys(row.data for row in placed if row.source != "published")
    return {
        data: partial(_sizes, data, [row for row in placed if row.data == data])
        for data in data_sets
    }


def _losses(form: str, curves: dict[str, np.ndarray], axes: Axes) -> None:
    for (name, curve), colour in zip(curves.items(), PALETTE, strict=False):
        if len(curve):
            axes.plot(np.arange(1, len(curve) + 1), curve, color=colour, label=name, linewidth=1.3)
    axes.set(title=f"Training the {form} form", xlabel="step", ylabel="loss", yscale="log")
    axes.locator_params("x", integer=True)
    axes.legend()
    axes.grid()


def _quality(row: Row) -> float | None:
    scores = (row.accuracy, row.error, row.validation_accuracy, row.validation_error)
    return next((score for score in scores if score is not None), None)


def _sizes(data: str, rows: list[Row], axes: Axes) -> None:
    classifies = rows[0].accuracy is not None or rows[0].validation_accuracy is not None
    floor = max(_quality(row) or 0 for row in rows) - ACCURACY_RANGE if classifies else 0
    ours = dict.fromkeys(row.name for row in rows if row.source != "published")
    colours = dict(zip(ours, cycle(PALETTE)))
    legend = {label(name): Line2D([], [], color=c, linewidth=3) for name, c in colours.items()}
    for row in rows:
        colour, quality = colours.get(row.name, GREY), _quality(row) or 0
        place = (max(row.lut or 0, 1), max(quality, floor))
        (mark,) = axes.plot(*place, MARKERS[row.form], color=colour, clip_on=False, zorder=3)
        if row.source == "published":
            mark.set_fillstyle("none")
            legend[row.name + f", {row.kind.upper()}" * (row.form != "fixed")] = mark
        if quality < floor:
            axes.annotate(f"{quality:.1%}", place, (0, 6), textcoords="offset points", ha="center")
        front = [(point.lut, point.accuracy or point.validation_accuracy) for point in row.front]
        shown = [(lut, score) for lut, score in front if lut and score and score > floor]
        if len(shown) > 1:
            axes.plot(*np.transpose(shown), ".-", color=colour, linewidth=0.8, alpha=0.6, ms=4)
    axes.set(title=label(data), xscale="log", xlabel="LUT")
    if classifies:
        axes.set_ylabel("accuracy")
        axes.yaxis.set_major_formatter(lambda fraction, _: f"{100 * fraction:.4g}%")
    else:
        axes.set(ylabel="error", yscale="log")
    axes.margins(0.1)
    axes.grid()
    axes.figure.legend(legend.values(), legend, loc="outside lower center", ncols=3)
