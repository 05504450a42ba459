"""The text reports of Vitis HLS and Vivado HLS."""

import re

from kan2hls.tools.reports.text import (
    DamagedError,
    Report,
    find,
    fits,
    labelled,
    nanoseconds,
    number,
    require_ending,
    resources,
    row,
    rows,
    table,
)

_COSIMULATION_FIGURES = (
    *(f"{figure}_{bound}" for figure in ("latency", "interval") for bound in ("min", "avg", "max")),
    "total_cycles",
)


def synthesis(text: str) -> Report:
    """Read `<function>_csynth.rpt`."""
    find("^== Interface", text, "Interface section")
    require_ending(text)
    clock, latency = table("+ Timing", text)[1], table("+ Latency", text)[-1]
    if len(clock) < 3 or len(latency) < 5:
        raise DamagedError("its timing tables lack columns")
    area = table("== Utilization Estimates", text)
    used, available = (
        resources(dict(zip(area[0], row(name, area), strict=False)))
        for name in ("Total", "Available")
    )
    return {
        "kind": "csynth_rpt",
        "version": find(r"\* Version: +(\S+)", text, "version")[1],
        "part": labelled("Target device", text),
        "top": _top(text),
        "target_ns": nanoseconds(clock[1]),
        "estimated_ns": nanoseconds(clock[2]),
        "latency_min": number(latency[0]),
        "latency_max": number(latency[1]),
        # Since 2019.2, the latency as a time stands between the two pairs.
        "interval_min": number(latency[-3]),
        "interval_max": number(latency[-2]),
        **used,
        "available": available,
        "fits": fits(used, available),
    }


def summary(text: str) -> Report:
    """Read `csynth.rpt`, whose first module is the top."""
    require_ending(text)
    modules = table("Performance & Resource Estimates", text)
    first = next((index for index, cells in enumerate(modules) if cells[0].startswith("+")), 0)
    if not first:
        raise DamagedError("it lists no module")
    top = dict(zip(modules[first - 1], modules[first], strict=False))

    def cycles(word: str) -> int | float | None:
        for column, cell in top.items():
            if word in column:
                return number(cell)
        raise DamagedError(f"it has no column {word!r}")

    return {
        "kind": "csynth_summary_rpt",
        "top": _top(text),
        "latency_max": cycles("(cycles)"),
        "interval_max": cycles("Interval"),
        **resources(top),
    }


def cosimulation(text: str) -> Report:
    """Read `<top>_cosim.rpt`: the row of the language that was simulated."""
    require_ending(text)
    verilog, vhdl = (row(language, rows(text)) for language in ("Verilog", "VHDL"))
    language, status, *cells = vhdl if verilog[1] == "NA" != vhdl[1] else verilog
    figures = zip(_COSIMULATION_FIGURES, map(number, cells), strict=False)
    return {
        "kind": "cosim_rpt",
        "rtl": language,
        "status": status,
        **dict.fromkeys(_COSIMULATION_FIGURES),  # early versions have no total
        **dict(figures),
    }


def export(text: str) -> Report:
    """Read `export_syn.rpt` or `export_impl.rpt`."""
    require_ending(text)
    periods = table("Timing Summary", text)
    verdict = re.search(r"^\* Timing was (\S+)", text, re.MULTILINE)
    return {
        "kind": "export_rpt",
        "stage": "impl" if "== Vivado Place & Route Results" in text else "synth",
        "part": labelled("Target device", text),
        **_listed_resources(text),
        "target_ns": nanoseconds(row("Target", periods)[1]),
        # The last row is the latest stage, though 2022.2 always calls it Post-Route.
        "achieved_ns": nanoseconds(periods[-1][-1]),
        "timing_met": verdict[1] == "met" if verdict else None,
    }


def short_export(text: str) -> Report:
    """Read `<top>_export.rpt`."""
    verdict = find(r"^(Timing (not )?met|No Sequential Path)", text, "verdict on timing")[0]
    achieved = re.findall(r"^CP achieved.*:(.*)", text, re.MULTILINE)
    return {
        "kind": "export_short_rpt",
        "stage": "synth" if "Post-Synthesis Resource usage" in text else "impl",
        "part": labelled("Device target", text),
        **_listed_resources(text),
        "target_ns": nanoseconds(find(r"^CP required:(.*)", text, "required period")[1]),
        "achieved_ns": nanoseconds(achieved[-1]) if achieved else None,
        "timing_met": {"Timing met": True, "Timing not met": False}.get(verdict),
    }


def _top(text: str) -> str:
    return find(r"^== .* '(.+)'", text, "function's name in its title")[1]


def _listed_resources(text: str) -> Report:
    return resources(dict(re.findall(r"^([A-Z]+): +(\S+)", text, re.MULTILINE)))
