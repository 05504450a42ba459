"""Vivado's utilisation, timing summary and power reports."""

import re

from kan2hls.tools.reports.text import (
    DamagedError,
    Report,
    find,
    labelled,
    nanoseconds,
    number,
    require_ending,
    row,
    rows,
)

_VERDICTS = {
    "All user specified timing constraints are met": True,
    "Timing constraints are not met": False,
    "There are no user specified timing constraints": None,
}


def utilisation(text: str) -> Report:
    _require_all_sections(text)
    used: dict[str, str] = {}
    column = 0
    for cells in rows(text):
        if "Used" in cells:
            column = cells.index("Used")
        elif 0 < column < len(cells):
            used.setdefault(cells[0].rstrip("*"), cells[column])

    def count(*names: str) -> int | float | None:
        """Read the row under its UltraScale, 7-series or Versal name."""
        for name in names:
            if name in used:
                return number(used[name])
        raise DamagedError(f"it has no row {names[0]!r}")

    lut, tiles = count("CLB LUTs", "Slice LUTs"), count("Block RAM Tile")
    return {
        "kind": "vivado_utilization",
        "device": labelled("Device", text),
        "state": labelled("Design State", text),
        "lut": lut,
        "ff": count("CLB Registers", "Slice Registers", "Registers"),
        "dsp": count("DSPs", "DSP Slices"),
        "bram_tiles": tiles,
        "bram_18k": None if tiles is None else round(2 * tiles),
        "uram": number(used.get("URAM", "")),
    }


def timing(text: str) -> Report:
    """Read the summary at the top. The paths after it may be left off, as they often are."""
    summary = find(
        r"^\| Design Timing Summary\n(?:.*\n){,6}? *(WNS\(ns\).*)\n[ -]+\n(.*)\n", text, "summary"
    )
    verdict = find("|".join(_VERDICTS), text[summary.end() :], "verdict after its summary")[0]
    if not text.endswith("\n"):
        raise DamagedError("it stops in the middle of a line")
    # `-delay_type max` leaves the columns for hold out.
    cells = dict(zip(re.split(r"  +", summary[1]), summary[2].split(), strict=False))
    return {
        "kind": "vivado_timing",
        "wns_ns": nanoseconds(cells.get("WNS(ns)", "")),
        "tns_ns": nanoseconds(cells.get("TNS(ns)", "")),
        "failing_endpoints": number(cells.get("TNS Failing Endpoints", "")),
        "whs_ns": nanoseconds(cells.get("WHS(ns)", "")),
        "timing_met": _VERDICTS[verdict],
    }


def power(text: str) -> Report:
    _require_all_sections(text)
    cells = rows(text)
    total = row("Total On-Chip Power (W)", cells)[1]
    return {
        "kind": "vivado_power",
        "total_w": number(total),
        "dynamic_w": number(row("Dynamic (W)", cells)[1]),
        "static_w": number(row("Device Static (W)", cells)[1]),
        "junction_c": number(row("Junction Temperature (C)", cells)[1]),
        "confidence": row("Confidence Level", cells)[1],
        "junction_exceeded": "junction temp exceeded" in total.lower(),
    }


def _require_all_sections(text: str) -> None:
    contents = find(r"^Table of Contents\n-+\n(\d.*\n)+", text, "table of contents")
    title = contents[1].strip()
    find(f"^{re.escape(title)}", text[contents.end() :], f"section {title!r}")
    require_ending(text)
