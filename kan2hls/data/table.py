"""A table's cells with their names and row numbers, wherever they came from."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from kan2hls.data.cells import decimal_mark, holds_numbers, parse_numbers, text
from kan2hls.errors import InputError, nearest
from kan2hls.model.arrays import Floats

MAX_ROWS = 20_000_000
MAX_COLUMNS = 4096
MAX_CLASSES = 256
MAX_CELLS = 250_000_000
# The first cells, which decide the decimal mark.
SAMPLE_CELLS = 20_000
# Beyond this, a number and its scaling no longer fit the float32 of the hardware.
MAX_MAGNITUDE = 1e30


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of numbers or of text. The frame's index counts rows as a spreadsheet does."""

    name: str
    frame: pd.DataFrame
    usual_mark: str | None = None  # the decimal mark to assume where no cell shows which it is
    notes: tuple[str, ...] = ()
    _parsed: dict[str, tuple[Floats, pd.Series]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    @cached_property
    def _mark(self) -> str | None:
        sample = self.frame.head(SAMPLE_CELLS // self.frame.shape[1])
        written = [text(cells) for _, cells in sample.items() if not holds_numbers(cells)]
        return (decimal_mark(pd.concat(written)) if written else None) or self.usual_mark

    def match(self, name: str) -> str | None:
        """Return the column of that name, or else the only one that differs just in case."""
        if name in self.frame.columns:
            return name
        alike = [column for column in self.names if column.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str | int, option: str) -> str:
        """Return the column that an option names, by its name or its position from 1."""
        wanted = tidy_name(str(name))
        if column := self.match(wanted):
            return column
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        raise InputError(f"{option}: {self.name} has no column {name!r}. {self.suggest(wanted)}")

    def suggest(self, name: str) -> str:
        if self.names == [f"column{place}" for place in range(1, len(self.names) + 1)]:
            return (
                f"With no header, its columns are column1 to {self.names[-1]}. "
                "Add a header, or pass --header if its first row is one."
            )
        if close := nearest(name, self.names):
            return f"Did you mean {close!r}?"
        return f"Its columns are {listing(self.names)}."

    def text(self, name: str) -> pd.Series:
        return text(self.frame[name])

    def parse(self, name: str) -> tuple[Floats, pd.Series]:
        """Return a column's numbers, NaN where there is none, and its cells that are words."""
        if name not in self._parsed:
            self._parsed[name] = parse_numbers(self.frame[name], self._mark)
        return self._parsed[name]

    def numbers(self, name: str, remedy: str = "Correct or empty that cell.") -> Floats:
        """Return a column that must hold numbers, with NaN for its missing cells."""
        values, words = self.parse(name)
        if len(words):
            cause = "is not a number"
            if words.iloc[:1].str.fullmatch(r"[-+]?\d{1,3},\d{3}").all():
                cause = "may have a decimal comma or a thousands separator"
                remedy = "Save the table with decimal points and no thousands separators."
            raise self.fault(name, words, cause, remedy)
        if (huge := abs(values) > MAX_MAGNITUDE).any():
            cause = f"is beyond the limit of {MAX_MAGNITUDE:g}"
            raise self.fault(name, self.text(name)[huge], cause, "Correct or empty that cell.")
        return values

    def fault(self, name: str, cells: pd.Series, cause: str, remedy: str) -> InputError:
        """Return an error that points at the first of some cells of a column."""
        cell = repr(cells.iloc[0][:60]) if cells.iloc[0] else "the empty cell"
        others = f" {len(cells)} rows are affected." if len(cells) > 1 else ""
        place = f"{self.name}, row {cells.index[0]}, column {name!r}"
        return InputError(f"{place}: {cell} {cause}.{others} {remedy}")


def as_table(data: Any, name: str = "the table") -> Table:
    """Return a data frame or a matrix as a Table. A matrix's columns are column1, column2, ..."""
    try:
        frame = pd.DataFrame(data, copy=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot read {name} ({error}). Give a data frame or a matrix.") from error
    if not frame.shape[1]:
        raise InputError(f"Cannot read {name}, which has no columns.")
    check_size(name, *frame.shape)
    named = hasattr(data, "columns") or not isinstance(frame.columns, pd.RangeIndex)
    names = column_names(frame.columns if named else [""] * frame.shape[1], name)
    return Table(name, frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1)))


def column_names(header: Iterable[object], table: str) -> list[str]:
    names = [tidy_name(str(cell)) or f"column{place}" for place, cell in enumerate(header, 1)]
    if repeated := list(pd.Index(names)[pd.Index(names).duplicated()]):
        raise InputError(f"{table} has two columns named {repeated[0]!r}. Rename one of them.")
    return names


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def check_size(name: str, rows: int, columns: int) -> None:
    limits = {"columns": MAX_COLUMNS, "rows": MAX_ROWS, "cells": MAX_CELLS}
    for (unit, limit), count in zip(limits.items(), (columns, rows, rows * columns), strict=True):
        if count > limit:
            raise InputError(f"{name} has more than {limit:,} {unit}, the limit. Use a part of it.")


def listing(names: Iterable[str], most: int = 8) -> str:
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
