"""What a report says, as tables and lists of plain text. Each format only lays these out."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kan2hls.report.rows import Point, Row

UNKNOWN = "-"
SOURCES = {
    "estimate": "An estimate is kan2hls's own, from a cost model.",
    "yosys": "Yosys figures are from synthesis, without timing.",
    "csynth": "Csynth is the estimate of Vitis HLS.",
    "routed": "Routed figures are Vivado's, after place and route.",
}

Columns = dict[str, Callable[[Row], str]]


@dataclass(frozen=True)
class Section:
    """A title over a table, paragraphs, or both. Each line starts with its model and form."""

    title: str
    header: tuple[str, ...] = ()
    lines: tuple[tuple[str, ...], ...] = ()
    paragraphs: tuple[str, ...] = ()


def sections(rows: Sequence[Row]) -> list[Section]:
    """Return the sections that have something to say."""
    ours = [row for row in rows if row.source != "published"]
    clocks = Counter(row.clock_mhz for row in ours if row.clock_mhz)
    clock = max(clocks, key=clocks.__getitem__, default=None)
    timed = [
        row
        for row in rows
        if row.power_w or row.timing_met is not None or row.clock_mhz not in (None, clock)
    ]
    encoded = [row for row in rows if row.source_with_encoder]
    candidates = [
        _table("Designs", _size_columns(rows), rows, _legend(rows, clock, bool(timed))),
        _table("Timing and power", TIMING, timed, ("Energy is total power times latency.",)),
        _table("With the input encoder", ENCODER, encoded),
        Section("Fixed forms", paragraphs=_structures(ours)),
        Section("Notes", paragraphs=_notes(rows)),
    ]
    return [section for section in candidates if section.lines or section.paragraphs]


def title(row: Row) -> str:
    """Name the model that a row belongs to."""
    return f"{row.data}-{row.kind}, {row.name}" if row.source == "published" else row.name


def score(row: Row) -> str:
    """Give the accuracy or the error. An asterisk marks one from the validation rows."""
    if row.accuracy is not None or row.error is not None:
        return percent(row.accuracy) if row.error is None else scientific(row.error)
    if row.validation_accuracy is not None:
        return percent(row.validation_accuracy) + "*"
    return UNKNOWN if row.validation_error is None else scientific(row.validation_error) + "*"


def percent(fraction: float | None) -> str:
    return UNKNOWN if fraction is None else f"{fraction:.1%}"


def scientific(value: float) -> str:
    return f"{value:.1e}".replace("e-0", "e-").replace("e+00", "")


def number(value: float | None) -> str:
    """Give a count in full, and a measurement to three digits."""
    if value is None:
        return UNKNOWN
    return f"{value:.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3g}"


def _verdict(flag: bool | None, good: str, bad: str) -> str:
    return UNKNOWN if flag is None else good if flag else bad


def _figure(key: str) -> Callable[[Row], str]:
    return lambda row: number(getattr(row, key))


TIMING: Columns = {
    "cycles": _figure("latency"),
    "MHz": _figure("clock_mhz"),
    "ns": _figure("latency_ns"),
    "period": _figure("achieved_ns"),
    "timing": lambda row: _verdict(row.timing_met, "met", "MISSED"),
    "total W": _figure("power_w"),
    "dynamic W": _figure("dynamic_power_w"),
    "nJ": _figure("energy_nj"),
}
ENCODER: Columns = {
    "core LUT": _figure("lut"),
    "LUT": _figure("lut_with_encoder"),
    "FF": _figure("ff_with_encoder"),
    "DSP": _figure("dsp_with_encoder"),
    "cycles": _figure("latency_with_encoder"),
    "source": lambda row: row.source_with_encoder or UNKNOWN,
}


def _size_columns(rows: Sequence[Row]) -> Columns:
    classifiers = {score(row).rstrip("*").endswith("%") for row in rows if score(row) != UNKNOWN}
    heading = "score" if len(classifiers) != 1 else "acc." if classifiers.pop() else "error"
    return {
        heading: score,
        "params": _figure("parameters"),
        "LUT": _figure("lut"),
        "FF": _figure("ff"),
        "DSP": _figure("dsp"),
        "BRAM": _figure("bram_18k"),
        "cycles": _figure("latency"),
        "ns": _figure("latency_ns"),
        "fits": lambda row: _verdict(row.fits, "yes", "NO"),
        "source": lambda row: row.source or UNKNOWN,
    }


def _table(
    heading: str, columns: Columns, rows: Sequence[Row], paragraphs: tuple[str, ...] = ()
) -> Section:
    lines = tuple(
        (title(row), form_name(row), *(cell(row) for cell in columns.values())) for row in rows
    )
    return Section(heading, ("model", "form", *columns), lines, paragraphs if lines else ())


def form_name(row: Row) -> str:
    return "fixed C++" if (row.form, row.design) == ("fixed", "hls") else row.form


def _legend(rows: Sequence[Row], clock: float | None, exceptions: bool) -> tuple[str, ...]:
    sentences = []
    if clock:
        unless = " unless listed below" if exceptions else ""
        sentences.append(f"Cycles are at {clock:g} MHz{unless}. BRAM counts 18 Kb blocks.")
    used = {row.source for row in rows}
    sentences += [text for source, text in SOURCES.items() if source in used]
    if any(row.error is not None or row.validation_error is not None for row in rows):
        sentences.append("An error is RMS over the worst output's spread, or a PDE's relative L2.")
    if any(score(row).endswith("*") for row in rows):
        sentences.append("A score marked * is from the validation rows, as no test rows were kept.")
    if None in used:
        sentences.append("A form without figures has no current project: run kan2hls export.")
    return (" ".join(sentences),) if sentences else ()


def _structures(rows: Sequence[Row]) -> tuple[str, ...]:
    fixed = {row.name: row for row in rows if row.form == "fixed" and row.structure}.values()
    paragraphs = [f"{row.name}: {row.structure}.{_front(row.front)}" for row in fixed]
    if any(len(row.front) > 1 for row in fixed):
        paragraphs.append(
            "A front gives validation accuracy at a count of LUTs by Yosys. Take another of its "
            "points with kan2hls choose NAME --point N."
        )
    return tuple(paragraphs)


def _front(points: Sequence[Point]) -> str:
    # No-break spaces keep each point on one line.
    cells = [
        f"({point.number}) {percent(point.validation_accuracy)} at {number(point.lut)}"
        f"{' in use' if point.chosen else ''}".replace(" ", "\N{NO-BREAK SPACE}")
        for point in points
    ]
    return f" Front: {', '.join(cells)}." if len(cells) > 1 else ""


def _notes(rows: Sequence[Row]) -> tuple[str, ...]:
    notes = (
        f"{row.name if row.source == 'published' else f'{row.name} {row.form}'}: "
        + " ".join(row.notes)
        for row in rows
        if row.notes
    )
    return tuple(dict.fromkeys(notes))
