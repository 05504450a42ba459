"""Yosys: run its passes, and measure a Verilog design in UltraScale+ cells."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from kan2hls.errors import RunError

# An error in Yosys ends its process, so it gets one of its own.
_DRIVER = (
    "import sys; from pyosys import libyosys as yosys; design = yosys.Design()\n"
    "for line in sys.argv[1:]: yosys.run_pass(line, design)"
)

# LUT sites that one distributed RAM cell takes; the kinds that are not listed take two.
_RAM_SITES = {
    4: ("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"),
    8: ("RAM32M16", "RAM64M8", "RAM256X1D", "RAM512X1S", "RAM32X16DR8", "RAM64X8SW"),
}

Cell = dict[str, Any]


@dataclass(frozen=True)
class Size:
    """A mapped design. A carry chain or a DSP counts as one LUT level."""

    lut: int
    ff: int
    dsp: int
    bram_18k: int
    depth: int  # LUT levels from an input to an output
    stage: int  # LUT levels in the deepest pipeline stage


def run_passes(commands: Sequence[str], cwd: Path) -> None:
    """Run Yosys commands on one design, in the folder `cwd`."""
    result = subprocess.run(
        [sys.executable, "-P", "-c", _DRIVER, *commands],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        ending = (result.stdout + result.stderr).strip().splitlines()[-5:]
        raise RunError("\n".join(["Yosys failed. Its log ends:", *ending]))


def measure(top: str, files: Sequence[Path], bram: bool = False) -> Size:
    """Map a design. Without `bram`, tables stay in logic, so that memory cannot hide their size."""
    with tempfile.TemporaryDirectory() as scratch:
        # Copies keep users' folder names out of the commands. Cells are named after the path
        # and mapped in order of name, so a relative path would give slightly other counts.
        copies = [Path(shutil.copy(file, scratch)).resolve() for file in files]
        run_passes(
            [
                *(f'read_verilog -sv "{copy}"' for copy in copies),
                f"hierarchy -simcheck -top {top}",
                "setattr -mod -unset keep_hierarchy",
                "setattr -unset keep_hierarchy",
                f"synth_xilinx -family xcup -flatten -noiopad -noclkbuf -top {top}"
                + ("" if bram else " -nobram"),
                f"hierarchy -purge_lib -top {top}",
                "write_json netlist.json",
            ],
            Path(scratch),
        )
        netlist = json.loads(Path(scratch, "netlist.json").read_bytes())
    cells = list(netlist["modules"][top]["cells"].values())
    kinds = Counter(cell["type"] for cell in cells)

    def count(*prefixes: str) -> int:
        return sum(number for kind, number in kinds.items() if kind.startswith(prefixes))

    return Size(
        lut=sum(_lut_sites(kind) * number for kind, number in kinds.items()) + _bare_carries(cells),
        ff=count("FD", "LD"),
        dsp=count("DSP"),
        bram_18k=count("RAMB18") + 2 * count("RAMB36"),
        depth=_longest_path(cells, stop_at=()),
        stage=_longest_path(cells, stop_at=("FD", "SRL", "RAMB")),
    )


def _lut_sites(kind: str) -> int:
    if kind.startswith("RAM") and not kind.startswith("RAMB"):
        return next((sites for sites, kinds in _RAM_SITES.items() if kind in kinds), 2)
    return int(kind.startswith(("LUT", "INV", "SRL")))


def _nets(cell: Cell, direction: str) -> Iterator[tuple[str, int]]:
    """Yield (port, net) for one direction, leaving out constants."""
    for port, nets in cell["connections"].items():
        if cell["port_directions"][port] == direction:
            yield from ((port, net) for net in nets if isinstance(net, int))


def _bare_carries(cells: list[Cell]) -> int:
    """Count carry bits whose select input has no LUT: each takes up a LUT's site all the same."""
    luts = (cell for cell in cells if cell["type"].startswith(("LUT", "INV")))
    lut_outputs = {net for cell in luts for _, net in _nets(cell, "output")}
    carries = (cell for cell in cells if cell["type"].startswith("CARRY"))
    inputs = (pin for cell in carries for pin in _nets(cell, "input"))
    return sum(port == "S" and net not in lut_outputs for port, net in inputs)


def _longest_path(cells: list[Cell], stop_at: tuple[str, ...]) -> int:
    """Return the LUT levels of the longest path, for a design with no feedback but through them."""
    driver = {net: index for index, cell in enumerate(cells) for _, net in _nets(cell, "output")}
    fan_in = {
        index: [(port, driver[net]) for port, net in _nets(cell, "input") if net in driver]
        for index, cell in enumerate(cells)
        if not cell["type"].startswith(stop_at)
    }
    graph = {index: [source for _, source in pins] for index, pins in fan_in.items()}
    levels: Counter[int] = Counter()
    for index in TopologicalSorter(graph).static_order():
        if index in fan_in:
            kind = cells[index]["type"]
            own = kind.startswith(("LUT", "INV", "CARRY", "DSP", "RAM")) and kind[:4] != "RAMB"
            # The carry input continues a chain that has been counted.
            paths = (levels[source] + (own and port != "CI") for port, source in fan_in[index])
            levels[index] = max([int(own), *paths])
    return max(levels.values(), default=0)
