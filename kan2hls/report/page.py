"""The report as one HTML page, which holds its own pictures and asks for nothing outside."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from math import log10

from matplotlib.figure import Figure

from kan2hls import __version__
from kan2hls.emit.boards import BOARDS
from kan2hls.emit.rendering import render
from kan2hls.model.model import Model
from kan2hls.report.canvas import PANEL_INCHES, Panel, figure, image
from kan2hls.report.diagram import edge_figures, network_figure
from kan2hls.report.fields import MAP_INCHES, field_panels, line_panels
from kan2hls.report.plots import loss_panels, size_panels
from kan2hls.report.published import published_rows
from kan2hls.report.rows import Entry, Row
from kan2hls.report.sections import form_name, number, score, sections, title

RESOURCES = {"LUT": "lut", "FF": "ff", "DSP": "dsp", "BRAM": "bram_18k"}
BAR_DECADES = 5
PIXELS_PER_INCH = 96


@dataclass(frozen=True)
class Picture:
    address: str
    width: int
    height: int


@dataclass(frozen=True)
class Share:
    """The part of a chip's resource that a design takes."""

    text: str
    bar: int = 0  # percent of its full length
    overfull: bool = False


def page(entries: Sequence[Entry], rows: Sequence[Row]) -> str:
    ours = [row for row in rows if row.source != "published"]
    others = [row for row in published_rows({row.data for row in ours}) if row.lut]
    # A second count of the same design would only hide the first.
    largest_first = sorted(others, key=lambda row: -(row.lut or 0))
    marked = {(row.data, row.kind, row.form): row for row in largest_first}.values()
    return render(
        "report/page.html.j2",
        version=__version__,
        sections=sections(rows),
        sizes={data: _panel(panel) for data, panel in size_panels([*ours, *marked]).items()},
        marked=bool(marked),
        caveats=dict.fromkeys((row.name, *row.notes) for row in others if row not in rows),
        resources=RESOURCES,
        shares=[(title(row), form_name(row), _shares(row)) for row in ours if row.board],
        models=[
            _model(entry, [row for row in ours if row.name == entry.name]) for entry in entries
        ],
    )


def _shares(row: Row) -> list[Share]:
    board = BOARDS[row.board or ""]
    return [_share(getattr(row, key), getattr(board, key)) for key in RESOURCES.values()]


def _share(used: int | None, total: int) -> Share:
    if not used:
        return Share(number(used))
    percent, bar = 100 * used / total, 100 * (1 + log10(used / total) / BAR_DECADES)
    text = f"{percent:.0f}%" if percent >= 10 else f"{percent:.2g}%"
    return Share(text, round(min(max(bar, 1), 100)), used > total)


def _model(entry: Entry, rows: list[Row]) -> dict[str, object]:
    model = entry.model
    return {
        "name": entry.name,
        "model": model,
        "scores": {row.form: score(row) for row in rows},
        "network": _picture(network_figure(model)),
        "edges": list(map(_picture, edge_figures(model))),
        "losses": list(map(_panel, loss_panels(model))),
        "fields": [[_panel(panel, MAP_INCHES) for panel in row] for row in field_panels(model)],
        "lines": list(map(_panel, line_panels(model))),
        "formulas": _formulas(model),
    }


def _formulas(model: Model) -> list[list[str]]:
    if "symbolic" not in model.forms:
        return []
    from kan2hls.report.typesetting import typeset

    return typeset(model.schema, model.forms["symbolic"])


def _panel(panel: Panel, inches: tuple[float, float] = PANEL_INCHES) -> Picture:
    return _picture(figure([panel], inches=inches))


def _picture(plot: Figure) -> Picture:
    address = "data:image/svg+xml;base64," + base64.b64encode(image(plot, "svg")).decode()
    return Picture(address, *(round(side * PIXELS_PER_INCH) for side in plot.get_size_inches()))
