"""Read a table as people save it: delimited text, a workbook or a Parquet file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from kan2hls.data.cells import NO_NUMBER, holds_numbers
from kan2hls.data.layout import Layout, Row, find_layout, find_separator, measurements
from kan2hls.data.options import DataOptions
from kan2hls.data.table import Table, as_table, check_size
from kan2hls.data.tidying import tidy_table
from kan2hls.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_WORKBOOK_BYTES = 256 * 2**20
# The start of a text file, which decides its encoding, and the rows that decide its layout.
SAMPLE_BYTES = 16 * 2**20
SAMPLE_ROWS = 1000
BATCH_ROWS = 4096

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, options: DataOptions, columns: Sequence[str] = ()) -> Table:
    """Read a file, whose format follows from its first bytes.

    `columns` are the names that a trained model expects, which help to find the header.
    """
    try:
        with path.open("rb") as file:
            signature = file.read(4)
        limit = MAX_WORKBOOK_BYTES if signature in _WORKBOOK_SIGNATURES else MAX_BYTES
        if path.stat().st_size > limit:
            raise InputError(f"{path} is over {limit >> 20:,} MB, the limit. Use a part of it.")
        if signature == b"PAR1":
            table = _read_parquet(path)
        elif signature in _WORKBOOK_SIGNATURES:
            table = _read_workbook(path, options, columns)
        else:
            table = _read_text(path, options, columns)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in one encoding. Save it as UTF-8, or pass --encoding."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (pa.ArrowException, CalamineError) as error:
        raise InputError(f"{path} is damaged or not a table ({error}). Save it again.") from error
    if not len(table):
        raise InputError(f"{path} has a header but no rows. Check that it was saved in full.")
    return table


def _read_parquet(path: Path) -> Table:
    file = pyarrow.parquet.ParquetFile(path)
    check_size(str(path), file.metadata.num_rows, file.metadata.num_columns)
    return as_table(file.read().to_pandas(ignore_metadata=True), str(path))


def _read_workbook(path: Path, options: DataOptions, columns: Sequence[str]) -> Table:
    """Read the sheet that the user names, or else the one with the most cells."""
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    if options.sheet not in (None, *book.sheet_names):
        names = ", ".join(map(repr, book.sheet_names))
        raise InputError(f"--sheet: {path} has no sheet {options.sheet!r}, only {names}.")
    wanted = [options.sheet] if options.sheet else book.sheet_names
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    check_size(str(path), sheet.total_height, sheet.total_width)
    rows = [
        [repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    layout = _layout(path, rows[:SAMPLE_ROWS], options, columns)
    batches = _batches(path, iter(rows[layout.rows_above :]), layout)
    chosen = len(book.sheet_names) > 1 and not options.sheet
    notes = [f"Read the sheet {sheet.name!r} (--sheet takes another)."] if chosen else []
    return tidy_table(str(path), batches, layout, ".", notes)


def _read_text(path: Path, options: DataOptions, columns: Sequence[str]) -> Table:
    with pa.input_stream(path) as stream:
        start = stream.read(SAMPLE_BYTES)
    if len(start) == SAMPLE_BYTES:
        start = start.rpartition(b"\n")[0]
    encoding = options.encoding or _encoding(path, start)

    def lines() -> Iterator[str]:
        with io.TextIOWrapper(pa.input_stream(path), encoding, newline="") as file:
            yield from (line.lstrip("\ufeff") for line in file)

    def rows(source: Iterable[str], strict: bool = False) -> Iterator[Row]:
        spaced = (line.strip() + "\n" for line in source) if separator == " " else source
        return csv.reader(spaced, delimiter=separator, skipinitialspace=True, strict=strict)

    sample, table = list(islice(lines(), SAMPLE_ROWS)), None
    try:
        # A file of one column has no separator, whatever its cells hold.
        lone = [line.strip() for line in sample[:1]] == list(columns)
        separator = ";" if lone else find_separator(sample)
        first_rows = list(rows(sample))
        layout = _layout(path, first_rows, options, columns)
        data = first_rows[layout.rows_above :]
        commas = any(re.search(r"\d,\d", ";".join(row)) for row in data)
        mark = "," if commas and separator == ";" and not lone else None
        # Arrow is far quicker, but takes neither padding nor short rows, and counts only lines.
        padded = separator == " " or any(f'{separator} "' in line for line in sample)
        if len(first_rows) == len(sample) and not padded:
            with suppress(pa.ArrowInvalid):
                batches = _arrow_batches(path, encoding, separator, layout, data)
                table = tidy_table(str(path), batches, layout, mark)
        if table is None:
            body = islice(rows(lines()), layout.rows_above, None)
            table = tidy_table(str(path), _batches(path, body, layout), layout, mark)
    except csv.Error as error:
        raise InputError(
            f"{path} has a cell of over {csv.field_size_limit():,} characters. "
            "Check that it is a table, and that every quotation mark is closed."
        ) from error
    texts = (cells for _, cells in table.frame.items() if not holds_numbers(cells))
    if any(cells.str.contains("\n", regex=False).any() for cells in texts):
        _check_quotes(path, rows(lines(), strict=True))
    return table


def _check_quotes(path: Path, strict_rows: Iterator[Row]) -> None:
    """Refuse a stray quotation mark, which would swallow the rows after it unseen."""
    whole = 0
    try:
        for _ in strict_rows:
            whole += 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {whole + 1}: a quotation mark is never closed. Correct that cell."
        ) from error


def _encoding(path: Path, content: bytes) -> str:
    # Among all code pages, a few accented letters are too little to tell the right one.
    matches = charset_normalizer.from_bytes(
        content,
        threshold=np.inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    )
    if not matches:
        raise InputError(
            f"{path} is not a workbook, Parquet, or text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as one of those, or pass --encoding."
        )
    # Hardly any other text is valid UTF-8, however odd its letters look.
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding


def _layout(
    path: Path, rows: Sequence[Row], options: DataOptions, columns: Sequence[str]
) -> Layout:
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{path} is empty. Check that it was saved in full.")
    header, names = (
        options.header,
        columns or [n for n in map(str, options.labels) if not n.isdecimal()],
    )
    unnamed = columns and all(re.fullmatch(r"column\d+", name) for name in columns)
    if header is None and unnamed and not any(columns[0] in row for row in rows):
        header = False
    layout = find_layout(rows, header, names)
    check_size(str(path), 0, layout.width)
    return layout


def _arrow_batches(
    path: Path, encoding: str, separator: str, layout: Layout, sample: Sequence[Row]
) -> Iterable[pa.RecordBatch]:
    """Read cells as text, but measurements at once as numbers, in half the time and memory."""
    names = [str(place) for place in range(layout.width)]
    types = dict.fromkeys(names, pa.large_string())
    # Among decimal commas, a point may separate thousands.
    if not any("," in "".join(row) for row in sample):
        types |= {names[place]: pa.float64() for place in measurements(sample, layout.width)}
    return pyarrow.csv.open_csv(
        path,
        pyarrow.csv.ReadOptions(skip_rows=layout.rows_above, column_names=names, encoding=encoding),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=NO_NUMBER),
    )


def _batches(path: Path, rows: Iterator[Row], layout: Layout) -> Iterator[pa.RecordBatch]:
    width = layout.width

    def fitted(number: int, row: Row) -> Row:
        if len(row) == width:
            return row
        if "".join(row if len(row) < width else row[width:]).strip():
            raise InputError(
                f"{path}, row {number}: the other rows have {width} cells, and this one has "
                f"{len(row)}. Correct or remove it, and quote any cell that holds the separator."
            )
        return [*row, *[""] * width][:width]

    numbered = enumerate(rows, layout.rows_above + 1)
    while batch := [fitted(number, row) for number, row in islice(numbered, BATCH_ROWS)]:
        columns = [pa.array(cells, pa.large_string()) for cells in zip(*batch, strict=True)]
        yield pa.record_batch(columns, [str(place) for place in range(width)])
