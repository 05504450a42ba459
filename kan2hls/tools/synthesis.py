"""Measure exported projects with Yosys, Vitis HLS or Vivado, several at a time."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from kan2hls.errors import InputError, RunError
from kan2hls.progress import log
from kan2hls.tools import launchers, results, vendor, yosys
from kan2hls.tools.figures import READERS, Figures
from kan2hls.tools.processes import termination_as_interrupt
from kan2hls.tools.results import Manifest

TOOLS = ("vitis", "vivado", "yosys")


@dataclass(frozen=True)
class SynthOptions:
    """Without a `tool`, those at hand run: Yosys, and Vitis if it is found or asked for."""

    tool: str | None = None
    cosim: bool = False  # Vitis: also simulate its Verilog against the C++
    package: bool = False  # Vitis: also export the IP
    impl: bool = False  # Vitis: also export the IP, place and route it, and estimate its power
    launcher: str | Path | None = None  # the program, its folder, or the installation
    timeout: float = 7200.0  # seconds for one run of Vitis or Vivado
    jobs: int = 2
    force: bool = False  # build even a project that is unchanged

    def __post_init__(self) -> None:
        if self.tool not in (None, *TOOLS):
            raise InputError(f"There is no tool {self.tool!r}. Choose one of: {', '.join(TOOLS)}.")
        if self.steps and self.tool not in (None, "vitis"):
            raise InputError("--cosim, --package and --impl are steps of Vitis. Use --tool vitis.")
        if not (self.timeout > 0 and self.jobs > 0):
            raise InputError("--timeout and --jobs must be above zero.")

    @property
    def steps(self) -> frozenset[str]:
        wanted = {"cosim": self.cosim, "package": self.package or self.impl, "impl": self.impl}
        return frozenset(step for step in wanted if wanted[step])


@dataclass(frozen=True)
class Outcome:
    """What one tool made of one project: `figures`, or an `error`."""

    project: Path
    tool: str
    figures: Figures | None = None
    unchanged: bool = False
    error: str | None = None

    def __str__(self) -> str:
        found = self.figures
        if found is None:
            return f"{self.project.name}: {self.tool} failed: {self.error}"
        size = f"{found.lut} LUT, {found.ff} FF, {found.dsp} DSP, {found.bram_18k} BRAM_18K"
        remarks = [f"{size} ({found.source}{', unchanged' if self.unchanged else ''})"]
        if found.with_encoder:
            remarks.append(f"{found.with_encoder.lut} LUT with the encoder")
        if found.power_w is not None:
            remarks.append(f"{found.power_w} W, of which {found.dynamic_power_w} W dynamic")
        if found.fits is False:
            remarks.append("does not fit the chip")
        if found.timing_met is False:
            remarks.append(f"misses timing at {found.clock_mhz:g} MHz ({found.achieved_ns} ns)")
        language = "C++" if found.design == "hls" else "Verilog"
        return f"{self.project.name} {language}: {'; '.join(remarks)}"


def synthesise(projects: Iterable[Path], options: SynthOptions | None = None) -> list[Outcome]:
    """Run each tool on the projects that it applies to. One failure does not stop the others."""
    options = options or SynthOptions()
    tools = _choose_tools(options)
    manifests = {project: results.read_manifest(project) for project in projects}
    work = [
        (project, tool)
        for project, manifest in manifests.items()
        for tool in tools
        if tool == "vitis" or "rtl" in manifest
    ]
    if options.tool and manifests and not work:
        raise InputError(
            f"--tool {options.tool} takes Verilog, which only fixed forms have. "
            "Export a fixed form, or use --tool vitis."
        )

    stop = threading.Event()

    def attempt(project: Path, tool: str) -> Outcome:
        try:
            return _measure(project, manifests[project], tool, tools[tool], options, stop)
        except (RunError, InputError, OSError) as error:
            return Outcome(project, tool, error=str(error))

    with termination_as_interrupt(), ThreadPoolExecutor(options.jobs) as pool:
        try:
            return list(pool.map(lambda pair: attempt(*pair), work))
        finally:
            stop.set()


def _choose_tools(options: SynthOptions) -> dict[str, Path | None]:
    """Return each tool with its launcher. Yosys needs none."""
    if options.tool == "yosys":
        return {"yosys": None}
    if options.tool:
        return {options.tool: launchers.require(options.tool, options.launcher)}
    if options.steps or options.launcher or launchers.find("vitis"):
        return {"yosys": None, "vitis": launchers.require("vitis", options.launcher)}
    return {"yosys": None}


def _measure(
    project: Path,
    manifest: Manifest,
    tool: str,
    launcher: Path | None,
    options: SynthOptions,
    stop: threading.Event,
) -> Outcome:
    steps: frozenset[str] = frozenset()
    finished: frozenset[str] = frozenset()
    if tool == "vitis":
        steps = options.steps
        finished = results.finished_steps(project, results.PLACES[tool]) or finished
    if steps <= finished and not options.force:
        with suppress(InputError):
            return Outcome(project, tool, READERS[tool](project, manifest), unchanged=True)

    if launcher is None:
        _run_yosys(project, manifest)
    else:
        # A new build replaces the old one, so it repeats the steps whose results are still good.
        vendor.build(vendor.Job(project, tool, launcher, steps | finished, options.timeout, stop))
    return Outcome(project, tool, READERS[tool](project, manifest))


def _run_yosys(project: Path, manifest: Manifest) -> None:
    log.info("%s: starting Yosys", project.name)
    digest = results.verilog_digest(project, manifest)
    # A classifier's tables stay in logic. Those of continuous outputs are made for block RAM.
    bram = "outputs" in manifest
    sizes = {
        name: asdict(yosys.measure(design["top"], [project / file for file in design["rtl"]], bram))
        for name, design in results.verilog_designs(manifest).items()
    }
    results.save_sizes(project, digest, sizes)
