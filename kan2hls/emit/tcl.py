"""The scripts and constraints with which a project builds alone in Vitis HLS and Vivado."""

from posixpath import dirname
from typing import Any

from kan2hls.emit.rendering import render

VITIS_SCRIPT = "run_hls.tcl"
VITIS_FOLDER = "vitis_project"
SOLUTION = "solution1"
STEPS = "steps.tcl"
POWER_SCRIPT = "report_power.tcl"

VIVADO_SCRIPT = "run_vivado.tcl"
VIVADO_FOLDER = "vivado_project"
CONSTRAINTS = "constraints.xdc"


def scripts(manifest: dict[str, Any]) -> dict[str, str]:
    """Return each script by its path in the project. Vivado's are for projects with Verilog."""
    hls = manifest["hls"]
    header_folders = sorted({*hls["include"], *map(dirname, hls["testbench"])})
    context = manifest | {
        "period": f"{round(1000 / manifest['clock_mhz'], 3):g}",
        "solution": SOLUTION,
        "cflags": " ".join([*hls["cflags"], *(f"-I{folder}" for folder in hls["include"])]),
        "header_patterns": [f"{folder}/*.h" for folder in header_folders],
    }
    folders = dict.fromkeys((VITIS_SCRIPT, "directives.tcl", POWER_SCRIPT), VITIS_FOLDER)
    if "rtl" in manifest:
        folders |= dict.fromkeys((VIVADO_SCRIPT, CONSTRAINTS), VIVADO_FOLDER)
    return {
        script: render(f"tcl/{script}.j2", folder=folder, **context)
        for script, folder in folders.items()
    }
