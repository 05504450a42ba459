"""CSV that a spreadsheet shows as it is written, and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a CSV file with its text guarded. None becomes an empty cell."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    for row in chain([header], rows):
        writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
    return file.getvalue()
