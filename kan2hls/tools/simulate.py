"""Builds and runs a project's own test benches, from the files as they lie in its folder."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from kan2hls.emit.project import COMPILER_FLAGS
from kan2hls.errors import InputError, RunError
from kan2hls.files import bundled
from kan2hls.tools.results import read_manifest
from kan2hls.tools.yosys import run_passes

TIME_LIMIT_SECONDS = 900
SHOWN_LINES = 10


@dataclass(frozen=True)
class Proof:
    vectors: int
    summary: str  # such as "4096 vectors, bit-exact"


def simulate(project: Path, rtl: bool = False) -> Proof:
    """Run the C++ test bench, or the Verilog one. Raise RunError if it does not pass."""
    manifest = read_manifest(project)
    hls = manifest["hls"]
    if rtl and "rtl" not in manifest:
        raise InputError(f"{project} has no Verilog. Only a fixed form has, so leave out --rtl.")
    if not shutil.which("g++"):
        raise InputError("Simulation needs g++, which is not on PATH. Install it and try again.")
    subject = f"The {'Verilog' if rtl else 'C++'} of {project}"
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "bench")
        if rtl:
            arguments = _translate(project, Path(scratch), subject)
        else:
            includes = (f"-I{folder}" for folder in hls["include"])
            arguments = [*COMPILER_FLAGS, *includes, *hls["sources"], *hls["testbench"]]
        build = _run(["g++", *arguments, "-o", str(program)], project, subject)
        if build.returncode:
            raise _failure(f"{subject} does not compile:", build.stdout)
        bench = _run([str(program)], project / "tb", subject)
    verdict, _, summary = bench.stdout.strip().rpartition("\n")[2].partition(": ")
    if bench.returncode or verdict != "PASS":
        report = bench.stdout or f"The test bench ended with status {bench.returncode}."
        raise _failure(f"{subject} disagrees with the model:", report)
    return Proof(int(summary.split()[0]), summary)


def _translate(project: Path, scratch: Path, subject: str) -> list[str]:
    """Turn the Verilog and its bench into C++ in `scratch`, and return g++'s arguments for it."""
    # Copies keep users' folder names out of Yosys's commands.
    files = [*project.glob("rtl/*.v"), *project.glob("tb/testbench.v"), *project.glob("tb/*.hex")]
    names = sorted(Path(shutil.copy(file, scratch)).name for file in files)
    try:
        run_passes(
            [
                *(f'read_verilog "{name}"' for name in names if name.endswith(".v")),
                "hierarchy -simcheck -top checks",
                "write_cxxrtl -g0 checks.cpp",
            ],
            scratch,
        )
    except RunError as error:
        raise _failure(f"{subject} does not compile:", str(error)) from error
    pyosys = find_spec("pyosys")
    assert pyosys and pyosys.origin, "Yosys has just run"
    runtime = Path(pyosys.origin).parent / "share/include/backends/cxxrtl/runtime"
    driver = bundled("templates") / "verilog/clock.cpp"
    return ["-std=c++14", "-w", f"-I{runtime}", f"-I{scratch}", str(driver)]


def _run(command: Sequence[str], folder: Path, subject: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise RunError(f"{subject} was not done after {TIME_LIMIT_SECONDS} s.") from error


def _failure(headline: str, output: str) -> RunError:
    lines = output.strip().splitlines()[:SHOWN_LINES]
    remedy = "If you did not edit the project, export it again."
    return RunError("\n".join([headline, *(f"  {line}" for line in lines), remedy]))
