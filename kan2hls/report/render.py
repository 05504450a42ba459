"""The report in each of its formats."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields

from kan2hls.errors import InputError
from kan2hls.report import text
from kan2hls.report.published import published_rows
from kan2hls.report.rows import Entry, Row, rows
from kan2hls.report.sections import sections
from kan2hls.report.spreadsheet import csv_text

FORMATS = ("table", "json", "csv", "md", "html")


def render(entries: Sequence[Entry], format: str = "table", published: bool = False) -> str:
    """Return the report on `entries`; `published` sets other people's results beside them."""
    if format not in FORMATS:
        raise InputError(f"There is no report format {format!r}. Choose from {', '.join(FORMATS)}.")
    table = all_rows(entries, published)
    if format == "json":
        return json.dumps([asdict(row) for row in table], indent=2) + "\n"
    if format == "csv":
        keys = [field.name for field in fields(Row) if field.name not in ("notes", "front")]
        lines = ([*(getattr(row, key) for key in keys), " ".join(row.notes)] for row in table)
        return csv_text([*keys, "notes"], lines)
    if format == "html":
        from kan2hls.report.page import page

        return page(entries, table)
    return (text.markdown if format == "md" else text.terminal)(sections(table))


def all_rows(entries: Sequence[Entry], published: bool = False) -> list[Row]:
    """Return the rows of all entries, with those of one data set together."""
    table = [row for entry in entries for row in rows(entry.name, entry.model, entry.projects)]
    data_sets = list(dict.fromkeys(row.data for row in table))
    if published:
        table += published_rows(data_sets)
    return sorted(table, key=lambda row: data_sets.index(row.data))
