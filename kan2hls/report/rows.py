"""One row for each design: what training measured of the form, and the tools of its project."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from kan2hls.model import FORMS
from kan2hls.model.model import Form, Model
from kan2hls.progress import log
from kan2hls.tools.figures import Figures, figures
from kan2hls.tools.results import is_current, read_manifest

# The fields that a Row takes over from Figures under the same name.
HARDWARE = (
    *("design", "source", "lut", "ff", "dsp", "bram_18k", "fits"),
    *("latency", "interval", "clock_mhz", "latency_ns", "timing_met", "achieved_ns"),
    *("power_w", "dynamic_power_w", "energy_nj", "dynamic_energy_nj"),
)


@dataclass(frozen=True, eq=False)
class Entry:
    """A model to report on, with the folder that each form is exported to."""

    name: str
    model: Model
    projects: Mapping[str, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class Point:
    """One of the circuits that the search kept, numbered from the smallest."""

    number: int
    lut: int | None
    accuracy: float | None
    validation_accuracy: float | None
    structure: str
    chosen: bool


@dataclass(frozen=True)
class Row:
    """One design. An unknown figure is None; accuracies and errors are fractions."""

    name: str
    form: str
    data: str
    kind: str
    structure: str = ""
    accuracy: float | None = None
    error: float | None = None
    validation_accuracy: float | None = None
    validation_error: float | None = None
    parameters: int | None = None
    training_s: float | None = None
    design: str | None = None  # verilog or hls
    source: str | None = None  # estimate, yosys, csynth, routed or published
    board: str | None = None
    lut: int | None = None
    ff: int | None = None
    dsp: int | None = None
    bram_18k: int | None = None
    fits: bool | None = None
    latency: int | None = None
    interval: int | None = None
    clock_mhz: float | None = None
    latency_ns: float | None = None
    timing_met: bool | None = None
    achieved_ns: float | None = None
    power_w: float | None = None
    dynamic_power_w: float | None = None
    energy_nj: float | None = None
    dynamic_energy_nj: float | None = None
    lut_with_encoder: int | None = None
    ff_with_encoder: int | None = None
    dsp_with_encoder: int | None = None
    latency_with_encoder: int | None = None
    source_with_encoder: str | None = None
    notes: tuple[str, ...] = ()
    front: tuple[Point, ...] = ()


def rows(name: str, model: Model, projects: Mapping[str, Path]) -> list[Row]:
    """Return a row for each form, and another for a fixed form's C++ once Vitis has built it."""
    table = []
    for form in (form for form in FORMS if form in model.forms):
        row = _trained(name, model, form)
        folder = projects.get(form)
        if folder and is_current(folder, model, form):
            board = read_manifest(folder)["board"]
            table += [_built(row, board, design) for design in figures(folder)]
        else:
            table.append(row)
            if folder and folder.exists():
                log.warning("Left out the figures of %s, which is from an older model.", folder)
    return table


def _trained(name: str, model: Model, form_name: str) -> Row:
    form = model.forms[form_name]
    scores = form.metrics.scores
    return Row(
        name,
        form_name,
        data=model.source,
        kind=model.kind,
        structure=form.structure,
        accuracy=scores.get("accuracy"),
        error=scores.get("error"),
        validation_accuracy=scores.get("validation_accuracy"),
        validation_error=scores.get("validation_error"),
        parameters=form.network.parameters,
        training_s=form.metrics.seconds or None,
        front=_front(model, form) if form_name == "fixed" else (),
    )


def _front(model: Model, chosen: Form) -> tuple[Point, ...]:
    return tuple(
        Point(
            number,
            form.metrics.lut,
            form.metrics.scores.get("accuracy"),
            form.metrics.scores.get("validation_accuracy"),
            form.structure,
            chosen=(form.metrics.lut, form.structure) == (chosen.metrics.lut, chosen.structure),
        )
        for number, form in enumerate(model.front, 1)
    )


def _built(row: Row, board: str, design: Figures) -> Row:
    hardware = {key: getattr(design, key) for key in HARDWARE}
    if design.with_encoder:
        for key in ("lut", "ff", "dsp", "latency", "source"):
            hardware[f"{key}_with_encoder"] = getattr(design.with_encoder, key)
    return replace(row, board=board, notes=design.notes, **hardware)
