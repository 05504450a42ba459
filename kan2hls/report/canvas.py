"""Matplotlib figures in one style. Without pyplot, they need no window and leave no state."""

import io
import warnings
from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart in colour-blind vision.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
PALETTE = (BLUE, ORANGE, GREEN, PINK, "#e69f00", "#56b4e9")
INK, GREY, FAINT = "#1f2933", "#66727f", "#d9dee3"
PANEL_INCHES = (4.6, 3.2)
MAX_LABEL = 24
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "axes.formatter.limits": (-2, 4),
    "svg.fonttype": "none",
    "svg.hashsalt": "kan2hls",
}

# Draws one chart. A file sets panels side by side; the page lets each flow to fit the screen.
Panel = Callable[[Axes], None]


def figure(
    panels: Sequence[Panel], columns: int = 1, inches: tuple[float, float] = PANEL_INCHES
) -> Figure:
    rows = ceil(len(panels) / columns)
    with rc_context(STYLE):
        result = Figure((inches[0] * columns, inches[1] * rows), layout="constrained")
        for index, draw in enumerate(panels, 1):
            draw(result.add_subplot(rows, columns, index))
    return result


def image(figure: Figure, format: str) -> bytes:
    """Return a PNG or SVG file, the same bytes for the same figure."""
    file = io.BytesIO()
    metadata = dict.fromkeys(("Date", "Creator", "Type", "Format")) if format == "svg" else None
    with rc_context(STYLE), warnings.catch_warnings():
        # The browser draws an SVG's text, in any script.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=format, dpi=150, metadata=metadata)
    return file.getvalue()


def label(text: str) -> str:
    """Return a user's name as short, printable text that Matplotlib does not read as a formula."""
    short = text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return "".join(c if c.isprintable() else " " for c in short).replace("$", r"\$")
