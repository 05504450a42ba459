"""Find the programs that run a Tcl script in Vitis HLS and in Vivado."""

import os
import shutil
from pathlib import Path

from kan2hls.errors import InputError

# Where an installation has both, vitis_hls comes first: the earliest vitis-run takes no script.
_PROGRAMS = {"vitis": ("vitis_hls", "vitis-run"), "vivado": ("vivado",)}
_VARIABLES = {"vitis": ("XILINX_HLS", "XILINX_VITIS"), "vivado": ("XILINX_VIVADO",)}
_PRODUCTS = {"vitis": "Vitis HLS (2020.2 or later)", "vivado": "Vivado"}


def find(tool: str) -> Path | None:
    """Look on PATH, then in the installations that the environment names."""
    homes = [Path(os.environ[name]) for name in _VARIABLES[tool] if os.environ.get(name)]
    return _first(tool, [None, *(home / "bin" for home in homes)])


def require(tool: str, given: str | Path | None) -> Path:
    """Return the launcher. `given` is the program itself, its folder, or the installation."""
    programs = " or ".join(_PROGRAMS[tool])
    if given is not None:
        given = Path(given)
        found = _first(tool, [given, given / "bin"]) if given.is_dir() else shutil.which(given)
        if found is None:
            raise InputError(
                f"--launcher {given} is neither a program nor a folder that holds {programs}."
            )
        return Path(found).absolute()
    launcher = find(tool)
    if launcher is None:
        raise InputError(
            f"There is no {programs} on PATH or under {' or '.join(_VARIABLES[tool])}. Install "
            f"AMD {_PRODUCTS[tool]} and source its settings64.sh, or give --launcher. "
            "Yosys needs nothing installed: `kan2hls synth --tool yosys` measures the fixed forms."
        )
    return launcher


def command(tool: str, launcher: Path, script: str) -> list[str]:
    if tool == "vivado":
        return [str(launcher), "-mode", "batch", "-source", script]
    if launcher.name.startswith("vitis-run"):
        return [str(launcher), "--mode", "hls", "--tcl", script]
    return [str(launcher), "-f", script]


def _first(tool: str, folders: list[Path | None]) -> Path | None:
    paths = (shutil.which(name, path=folder) for folder in folders for name in _PROGRAMS[tool])
    return next((Path(path).absolute() for path in paths if path), None)
