"""Where a table stands in a file, judged from the first rows: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_high

import pandas as pd

from kan2hls.data.cells import NO_NUMBER
from kan2hls.data.table import MAX_CLASSES, tidy_name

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


def find_layout(rows: Sequence[Row], header: bool | None, names: Collection[str] = ()) -> Layout:
    """Find the header below any title.

    `header` says whether there is one, if that is known, and `names` what it is expected to hold.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    typical = median_high(count for count in filled if count)
    width = median_high(len(row) for row, count in zip(rows, filled, strict=True) if count)
    # A title fills fewer cells than the data, but so does a header that leaves a name out.
    fuller = [place for place, count in enumerate(filled) if count > typical // 2]
    full = next(place for place in fuller if filled[place] >= typical)

    def below(place: int) -> Sequence[Row]:
        return rows[place + 1 : place + 1 + EVIDENCE_ROWS]

    if header is not False:
        wanted = {name.casefold() for name in names}
        named = (place for place in fuller if wanted and wanted <= _folded(rows[place]))
        if (start := next(named, None)) is not None and not any(
            wanted <= _folded(row) for row in below(start)
        ):
            return Layout(start, rows[start], width)
        for start in (full, fuller[0]):
            if _is_header(rows[start], below(start)):
                return Layout(start, rows[start], width)
    if header:
        return Layout(fuller[0], rows[fuller[0]], width)
    sparse = (place for place in range(fuller[0]) if filled[place] and len(rows[place]) == width)
    start = next((place for place in sparse if _is_data(rows[place], below(place))), fuller[0])
    return Layout(start, None, width)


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


def _folded(row: Row) -> set[str]:
    return {tidy_name(cell).casefold() for cell in row}


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """A header has a word above numbers, or names that are not among the values below."""
    counted = [str(place) for place in range(len(row))]
    if len(row) > 2 and list(row) in (counted, ["", *counted[:-1]]):
        return True  # as pandas names columns that have no names
    votes, words, numbers, usual = [], 0, 0, 0
    for name, cells in _columns(row, below):
        if not _mostly_numeric(cells):
            votes += [name not in cells] if len(set(cells)) <= len(cells) / 2 else []
        elif _LOOKS_NUMERIC.fullmatch(name):
            numbers += 1
            usual += _within(name, cells)
        else:
            words += 1
    if words:
        return words >= usual
    return sum(votes) > (len(votes) + usual) / 2 if votes else not numbers


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Tell a row with many missing cells from a title."""
    return all(
        _LOOKS_NUMERIC.fullmatch(cell) if _mostly_numeric(cells) else cell in cells
        for cell, cells in _columns(row, below)
    )


def _columns(row: Row, below: Sequence[Row]) -> Iterator[tuple[str, list[str]]]:
    """Yield each cell that holds something, with those below it that do."""
    for place, name in enumerate(cell.strip() for cell in row):
        if name not in NO_NUMBER:
            cells = [other[place].strip() for other in below if place < len(other)]
            yield name, [cell for cell in cells if cell not in NO_NUMBER] or [name]


def _mostly_numeric(cells: Sequence[str]) -> bool:
    return sum(bool(_LOOKS_NUMERIC.fullmatch(cell)) for cell in cells) > len(cells) / 2


def _within(number: str, cells: Sequence[str]) -> bool:
    """Tell whether a number lies in the range of a column's."""
    first, *others = pd.to_numeric([cell.replace(",", ".") for cell in (number, *cells)], "coerce")
    return any(other <= first for other in others) and any(other >= first for other in others)
