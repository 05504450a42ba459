"""The best figures that are known for a project's present sources, each with where it came from."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from kan2hls.emit import tcl
from kan2hls.emit.boards import find_board
from kan2hls.errors import InputError
from kan2hls.tools import reports, results
from kan2hls.tools.reports.text import Report, fits
from kan2hls.tools.results import Manifest

Design = Literal["verilog", "hls"]
Source = Literal["estimate", "yosys", "csynth", "routed"]

RESOURCES = ("lut", "ff", "dsp", "bram_18k")


@dataclass(frozen=True)
class Figures:
    """One design at one stage of the flow. None is unknown."""

    design: Design
    source: Source
    clock_mhz: float
    lut: int | None = None
    ff: int | None = None
    dsp: int | None = None
    bram_18k: int | None = None
    latency: int | None = None  # cycles, in the worst case
    interval: int | None = None  # cycles from one sample to the next
    fits: bool | None = None
    timing_met: bool | None = None  # at `clock_mhz`; from csynth, by Vitis's own estimate
    achieved_ns: float | None = None  # the shortest clock period that the design allows
    power_w: float | None = None
    dynamic_power_w: float | None = None
    with_encoder: "Figures | None" = None  # the same design behind its raw-input encoder
    notes: tuple[str, ...] = ()

    @property
    def latency_ns(self) -> float | None:
        return None if self.latency is None else self.latency * 1000 / self.clock_mhz

    @property
    def energy_nj(self) -> float | None:
        """The power-delay product: the whole chip's energy during one inference."""
        return self._energy_nj(self.power_w)

    @property
    def dynamic_energy_nj(self) -> float | None:
        return self._energy_nj(self.dynamic_power_w)

    def _energy_nj(self, watts: float | None) -> float | None:
        if watts is None or self.latency is None:
            return None
        # A design without registers still takes a clock for each sample.
        return watts * max(self.latency, 1) * 1000 / self.clock_mhz


def figures(project: Path) -> list[Figures]:
    """Return the form's own figures. Those of a fixed form's C++ follow, once Vitis built it."""
    manifest = results.read_manifest(project)
    notes: list[str] = []
    current: dict[str, Figures] = {}
    for tool, read in READERS.items():
        if not (project / results.PLACES[tool]).exists():
            continue
        try:
            current[tool] = read(project, manifest)
        except InputError as error:
            notes.append(f"{error} Its figures are left out: run `kan2hls synth --tool {tool}`.")

    if "rtl" not in manifest:
        own = current.get("vitis") or _own_count(manifest, "estimate", manifest["estimate"])
        return [replace(own, notes=tuple(notes))]
    if "stream" in manifest:
        notes.append("The figures of its Verilog leave out the AXI4-Stream wrapper.")
    unrouted = current.get("yosys") or _estimated_verilog(manifest)
    own = current.get("vivado", unrouted)
    own = replace(own, with_encoder=unrouted.with_encoder, notes=tuple(notes))
    return [own, current["vitis"]] if "vitis" in current else [own]


def from_yosys(project: Path, manifest: Manifest) -> Figures:
    sizes = results.current_sizes(project, manifest)
    if sizes is None:
        raise InputError(f"{results.YOSYS_RESULT} is of other sources.")
    measured = {
        name: _own_count(manifest, "yosys", design["estimate"] | sizes[name])
        for name, design in results.verilog_designs(manifest).items()
    }
    return replace(measured["core"], with_encoder=measured.get("raw"))


def from_vitis(project: Path, manifest: Manifest) -> Figures:
    """Read the reports of every step that the build ran. Each must be there, and be whole."""
    steps = _steps(project, tcl.VITIS_FOLDER)
    solution = project / tcl.VITIS_FOLDER / tcl.SOLUTION
    top = manifest["hls"]["top"]
    synthesis = _report(solution, f"syn/report/{top}_csynth.xml", "syn/report/csynth.xml")
    if "cosim" in steps:
        status = _report(solution, "sim/report/*_cosim.rpt")["status"]
        if status != "Pass":
            raise InputError(f"The co-simulation report says {status}.")

    target, estimated = synthesis["target_ns"], synthesis["estimated_ns"]
    estimate = Figures(
        "hls",
        "csynth",
        _frequency(target, manifest),
        **_resources(synthesis),
        latency=synthesis["latency_max"],
        interval=synthesis["interval_max"],
        fits=synthesis["fits"],
        timing_met=None if estimated is None else estimated <= target,
        achieved_ns=estimated,
    )
    if "impl" not in steps:
        return estimate
    names = ("export_impl.xml", "export_impl.rpt", "*_export.rpt")
    routed = _report(solution, *(f"impl/report/verilog/{name}" for name in names))
    if routed["stage"] != "impl":
        raise InputError("The export report stops before place and route.")
    return replace(
        estimate,
        source="routed",
        clock_mhz=_frequency(routed["target_ns"], manifest),
        **_resources(routed),
        fits=True,
        timing_met=routed["timing_met"],
        achieved_ns=routed["achieved_ns"],
        **_power(power_report(solution)),
    )


def from_vivado(project: Path, manifest: Manifest) -> Figures:
    _steps(project, tcl.VIVADO_FOLDER)
    size, timing, power = (
        _report(project / tcl.VIVADO_FOLDER, f"*_{name}_routed.rpt")
        for name in ("utilization", "timing", "power")
    )
    # The user may have set another clock in the constraints.
    constraints = (project / tcl.CONSTRAINTS).read_text(errors="replace")
    period = re.search(r"^create_clock .*-period (\d+\.?\d*)", constraints, re.MULTILINE)
    clock_mhz = _frequency(float(period[1]) if period else None, manifest)
    slack = timing["wns_ns"]
    return replace(
        _own_count(manifest, "routed", manifest["estimate"] | size),
        clock_mhz=clock_mhz,
        fits=True,
        timing_met=timing["timing_met"],
        achieved_ns=None if slack is None else round(1000 / clock_mhz - slack, 3),
        **_power(power),
    )


def power_report(solution: Path) -> Report | None:
    """Return the power of a routed Vitis solution. Its place varies; some versions have none."""
    paths = sorted(solution.glob("impl/**/*_power_routed.rpt"), key=lambda path: len(path.parts))
    return reports.parse(paths[0]) if paths else None


# Each reader raises InputError unless its tool's results are whole and of the present sources.
READERS = {"yosys": from_yosys, "vitis": from_vitis, "vivado": from_vivado}


def _estimated_verilog(manifest: Manifest) -> Figures:
    raw = manifest.get("raw")
    with_encoder = _own_count(manifest, "estimate", raw["estimate"]) if raw else None
    return replace(
        _own_count(manifest, "estimate", manifest["estimate"]), with_encoder=with_encoder
    )


def _own_count(manifest: Manifest, source: Source, counts: Mapping[str, Any]) -> Figures:
    """Describe the form's own design: its Verilog if it has any, and otherwise its C++."""
    used = _resources(counts)
    return Figures(
        "verilog" if "rtl" in manifest else "hls",
        source,
        manifest["clock_mhz"],
        **used,
        latency=counts["latency"],
        interval=counts["interval"],
        fits=fits(used, asdict(find_board(manifest["board"]))),
    )


def _steps(project: Path, folder: str) -> frozenset[str]:
    steps = results.finished_steps(project, folder)
    if steps is None:
        raise InputError(f"The build in {folder}/ is unfinished or of other sources.")
    return steps


def _report(folder: Path, *patterns: str) -> Report:
    """Read the first report that is there."""
    for pattern in patterns:
        for path in sorted(folder.glob(pattern)):
            return reports.parse(path)
    raise InputError(f"There is no report {folder.name}/{patterns[0]}.")


def _frequency(period_ns: float | None, manifest: Manifest) -> float:
    """Return the clock that a tool used. Scripts and reports round its period; undo that."""
    if not period_ns or abs(period_ns - 1000 / manifest["clock_mhz"]) < 0.006:
        return manifest["clock_mhz"]
    return 1000 / period_ns


def _resources(counts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: counts[name] for name in RESOURCES}


def _power(report: Report | None) -> dict[str, Any]:
    return {"power_w": report["total_w"], "dynamic_power_w": report["dynamic_w"]} if report else {}
