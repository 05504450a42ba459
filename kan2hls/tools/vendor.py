"""Build one project with Vitis HLS or Vivado, and accept the result only if all signs agree.

The tool works on a copy in a temporary folder, and its results move into the project at the end.
So every report is a fresh one, a failure leaves the earlier results whole, and the project's path
may hold the spaces that Vitis refuses (HLS 200-70).
"""

import re
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from kan2hls.emit import tcl
from kan2hls.errors import InputError, RunError
from kan2hls.files import replacing_folder
from kan2hls.progress import log
from kan2hls.tools import figures, launchers, results
from kan2hls.tools.processes import supervise
from kan2hls.tools.reports.logs import error_lines
from kan2hls.tools.results import PLACES

LOGS = "logs"
SHOWN_LINES = 12

_SCRIPTS = {"vitis": tcl.VITIS_SCRIPT, "vivado": tcl.VIVADO_SCRIPT}
_OWN_LOGS = ("vitis_hls.log", "logs/hls_run_tcl.log", "vivado.log")
_STAGE = re.compile(r"(?:Running|Command): (\w+_design|report_power)\b")
_OVERFULL = re.compile(r"over-utilized|requires more .* than are available")


@dataclass(frozen=True)
class Job:
    """One run of a vendor's tool on one project."""

    project: Path
    tool: str
    launcher: Path
    steps: frozenset[str]
    seconds: float
    stop: threading.Event

    @property
    def log(self) -> Path:
        return self.project / LOGS / f"{self.tool}.log"


def build(job: Job) -> None:
    job.log.parent.mkdir(exist_ok=True)
    job.log.write_bytes(b"")
    with tempfile.TemporaryDirectory(prefix="kan2hls_", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, "project")
        outputs = shutil.ignore_patterns(LOGS, "*.log", ".*", *PLACES.values())
        shutil.copytree(job.project, copy, ignore=outputs)
        _build_copy(job, copy)
        with replacing_folder(job.project / PLACES[job.tool]) as draft:
            shutil.move(copy / PLACES[job.tool], draft)


def _build_copy(job: Job, copy: Path) -> None:
    # vitis-run passes no arguments to a script.
    (copy / tcl.STEPS).write_text(f"set steps {{{' '.join(sorted(job.steps))}}}\n")
    _run(job, launchers.command(job.tool, job.launcher, _SCRIPTS[job.tool]), copy)
    if results.finished_steps(copy, PLACES[job.tool]) is None:
        raise _failure(job, "it stopped before the end of its script, though with status 0")
    try:
        if "impl" in job.steps:
            _add_power(job, copy)
        figures.READERS[job.tool](copy, results.read_manifest(copy))
    except InputError as error:
        raise RunError(f"it left no good result. {error} Its log is {job.log}") from error


def _add_power(job: Job, copy: Path) -> None:
    """Where Vitis has routed the design and written no power report, ask Vivado for one."""
    solution = copy / tcl.VITIS_FOLDER / tcl.SOLUTION
    if figures.power_report(solution):
        return
    vivado = launchers.find("vivado")
    if vivado and any(solution.glob("impl/verilog/project.runs/impl_1/*_routed.dcp")):
        try:
            _run(job, launchers.command("vivado", vivado, tcl.POWER_SCRIPT), copy)
        except RunError as error:
            log.warning(
                "%s: the power stays unknown, as Vivado failed: %s", job.project.name, error
            )
    else:
        log.warning(
            "%s: the power stays unknown. This Vitis reports none, and Vivado or the routed "
            "checkpoint was not found.",
            job.project.name,
        )


def _run(job: Job, command: list[str], copy: Path) -> None:
    def show(output: str) -> None:
        for stage in _STAGE.findall(output):
            log.info("%s: %s", job.project.name, stage)

    log.info("%s: starting %s", job.project.name, Path(command[0]).name)
    status = supervise(command, copy, job.log, job.seconds, job.stop, show)

    # The tool's own log usually repeats its output, but an error in either one counts.
    output = _text(job.log)
    own_logs = [_text(copy / name) for name in _OWN_LOGS if (copy / name).is_file()]
    unseen = [line for text in own_logs for line in error_lines(text) if line not in output]
    with job.log.open("a", encoding="utf-8") as file:
        file.writelines(f"\n{line}\n" for line in unseen)

    errors = error_lines(output) + unseen
    if job.stop.is_set():
        raise RunError("it was interrupted.")
    if status is None:
        raise _failure(job, f"it was ended after {job.seconds:g} s; --timeout allows more")
    if any(map(_OVERFULL.search, errors)):
        raise _failure(job, "the design does not fit the chip")
    if status:
        cause = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise _failure(job, f"it {cause}")
    if errors:
        raise _failure(job, "its log has errors")


def _failure(job: Job, cause: str) -> RunError:
    """Quote the tool's own error lines or, if it gave none, the end of its log."""
    text = _text(job.log)
    quoted = error_lines(text)[:SHOWN_LINES] or text.strip().splitlines()[-SHOWN_LINES:]
    lines = [f"{cause}.", *(f"    {line}" for line in quoted), f"The whole log is {job.log}"]
    return RunError("\n".join(lines))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
