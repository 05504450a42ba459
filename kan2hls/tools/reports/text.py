"""What the reports share: numbers, labelled lines, and tables drawn with bars."""

import re
from collections.abc import Mapping
from typing import Any

Report = dict[str, Any]
Row = list[str]

_UNKNOWN = ("", "-", "?", "undef", "NA", "N/A", "inf")
_NS_PER_UNIT = {"ps": 1e-3, "ns": 1, "us": 1e3, "ms": 1e6, "sec": 1e9}


class DamagedError(Exception):
    """A report lacks something that every report of its kind has."""


def number(cell: str) -> int | float | None:
    """Read the number that begins a cell, such as `22 (5%)`. A bound, `<0.001`, stands for it."""
    if cell.strip() in _UNKNOWN:
        return None
    match = re.match(r"\s*<?(-?\d{1,30}(\.\d+)?(e[-+]?\d\d?)?)(\s|\(|$)", cell)
    if not match:
        raise DamagedError(f"{cell[:40]!r} stands where a number belongs")
    return float(match[1]) if match[2] or match[3] else int(match[1])


def nanoseconds(cell: str) -> float | None:
    """Read a time, which is in ns unless it has a unit."""
    value = number(cell)
    return None if value is None else round(float(value) * _NS_PER_UNIT.get(cell.split()[-1], 1), 6)


def resources(cells: Mapping[str, str]) -> dict[str, Any]:
    """Read the resources under any of their names in HLS reports, where a dash means none."""

    def count(*names: str) -> int | float | None:
        cell = next((cells[name] for name in names if name in cells), None)
        if cell is None:
            raise DamagedError(f"it has no figure for {names[0]}")
        return 0 if cell == "-" else number(cell)

    return {
        "lut": count("LUT"),
        "ff": count("FF"),
        "dsp": count("DSP", "DSP48E"),
        "bram_18k": count("BRAM", "BRAM_18K"),
        "uram": count("URAM") if "URAM" in cells else None,
    }


def fits(used: Mapping[str, Any], available: Mapping[str, Any]) -> bool:
    """Tell whether no resource that both count is used beyond what is available."""
    names = [name for name in used if None not in (used[name], available.get(name))]
    return all(used[name] <= available[name] for name in names)


def find(pattern: str, text: str, what: str) -> re.Match[str]:
    match = re.search(pattern, text, re.MULTILINE)
    if not match:
        raise DamagedError(f"it has no {what}")
    return match


def labelled(label: str, text: str) -> str | None:
    """Return the value on the first line that reads `label: value`, after any bullet."""
    match = re.search(rf"^[ *|]*{label} *: *(.*)", text, re.MULTILINE)
    return match[1].strip() if match else None


def rows(text: str) -> list[Row]:
    """Split every table row in `text` into its cells."""
    lines = (line.strip() for line in text.splitlines())
    inner = (line[1:-1] for line in lines if line.startswith("|") and line.endswith("|"))
    return [[cell.strip() for cell in line.split("|")] for line in inner]


def table(heading: str, text: str) -> list[Row]:
    """Return the rows of the first table after `heading`, its header rows among them."""
    what = f"table under {heading!r}"
    rest = text[find(re.escape(heading), text, what).end() :]
    drawing = find(r"^ *\+-.*\n( *[|+].*\n)+ *\+-.*", rest, what)[0]
    found = rows(drawing)
    if len(found) < 2:
        raise DamagedError(f"the {what} is empty")
    return found


def row(name: str, candidates: list[Row]) -> Row:
    """Return the first row whose first cell is `name`."""
    for cells in candidates:
        if cells[0] == name and len(cells) > 1:
            return cells
    raise DamagedError(f"it has no row {name!r}")


def require_ending(text: str) -> None:
    """Refuse a report that stops inside a table or a line."""
    before, _, last = text.rstrip().rpartition("\n")
    last = last.strip()
    if last.startswith("+-"):
        whole = last in before.split()  # a table's last border repeats its first
    else:
        whole = text.endswith("\n") and not last.startswith("|")
    if not whole:
        raise DamagedError("it stops in the middle of a table or a line")
