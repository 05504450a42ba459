"""Where a table stands in a file, judged from the first rows: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from kan2hls.data.cells import NO_NUMBER
from kan2hls.data.table import MAX_CLASSES

Row = Sequence[str]

# Rows that tell the separator, and whether the row above them is the header.
EVIDENCE_ROWS = 200

# How much better each must fit than the others, by how often it stands inside a cell.
_SEPARATORS = {"\t": 0, ";": 0, "|": 0, ",": 0.001, " ": 0.2, ":": 0.2, "~": 0.2, "^": 0.2}
_PLAIN = re.compile(r"[-+0-9.eE ]*")
_LOOKS_NUMERIC = re.compile(r"[^\w]{0,3}\d[\d.,'\seE+-]*[^\w]{0,2}")


@dataclass(frozen=True)
class Layout:
    title_rows: int  # rows above the header, or above the data where there is none
    header: Row | None
    width: int  # cells in a row of data

    @property
    def rows_above(self) -> int:
        return self.title_rows + (self.header is not None)


def find_separator(lines: Sequence[str]) -> str:
    """Return the mark that cuts the most rows into the same number of cells."""

    def agreement(mark: str) -> float:
        rows = csv.reader(lines[:EVIDENCE_ROWS], delimiter=mark, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if any(row))
        rows_cut = max((count for width, count in widths.items() if width > 1), default=0)
        return rows_cut / max(widths.total(), 1)

    shares = {mark: agreement(mark) - doubt for mark, doubt in _SEPARATORS.items()}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > 0.3 else ","


def find_layout(rows: Sequence[Row], header: bool | None) -> Layout:
    """Find the header below any title. `header` says whether there is one, if that is known."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    typical = median_high(count for count in filled if count)
    width = median_high(len(row) for row, count in zip(rows, filled, strict=True) if count)
    # A title fills fewer cells than the data, but so does a header that leaves a name out.
    full, half_full = (
        next(place for place, count in enumerate(filled) if count >= least)
        for least in (typical, typical // 2 + 1)
    )
    for start in (full, half_full) if header is not False else ():
        if _is_header(rows[start], rows[start + 1 : start + 1 + EVIDENCE_ROWS]):
            return Layout(start, rows[start], width)
    return Layout(half_full, rows[half_full] if header else None, width)


def measurements(rows: Sequence[Row], width: int) -> list[int]:
    """Return the columns of plain decimals that take too many values to be names of classes."""
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return [
        place
        for place, cells in enumerate(set(cells).difference(NO_NUMBER) for cells in columns)
        if len(cells) > MAX_CLASSES
        and _PLAIN.fullmatch(joined := " ".join(cells))
        and "." in joined
    ]


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """A header has a word above numbers, or names that are not among the categories below."""
    if len(row) > 2 and list(row) == [str(place) for place in range(len(row))]:
        return True  # as pandas names columns that have no names
    votes, numbers = [], False
    for place, name in enumerate(cell.strip() for cell in row):
        if name in NO_NUMBER:
            continue
        cells = [other[place].strip() for other in below if place < len(other)]
        cells = [cell for cell in cells if cell not in NO_NUMBER] or [name]
        if sum(bool(_LOOKS_NUMERIC.fullmatch(cell)) for cell in cells) > len(cells) / 2:
            if not _LOOKS_NUMERIC.fullmatch(name):
                return True
            numbers = True
        elif len(set(cells)) <= len(cells) / 2:
            votes.append(name not in cells)
    return sum(votes) > len(votes) / 2 if votes else not numbers
