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
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from kan2hls.data.cells import NO_NUMBER, is_empty, text
from kan2hls.data.layout import Layout, Row, find_layout, find_separator, measurements
from kan2hls.data.options import DataOptions
from kan2hls.data.table import Table, as_table, check_size, column_names
from kan2hls.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_WORKBOOK_BYTES = 256 * 2**20
# The start of a text file, which decides its encoding, and the rows that decide its layout.
SAMPLE_BYTES = 16 * 2**20
SAMPLE_ROWS = 1000
BATCH_ROWS = 4096

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|mean|average):?")


def read_table(path: Path, options: DataOptions) -> Table:
    """Read a file, whose format follows from its first bytes, with the header, sheet or encoding
    that `options` name."""
    try:
        with path.open("rb") as file:
            signature = file.read(4)
        limit = MAX_WORKBOOK_BYTES if signature in _WORKBOOK_SIGNATURES else MAX_BYTES
        if path.stat().st_size > limit:
            raise InputError(f"{path} is over {limit >> 20:,} MB, the limit. Use a part of it.")
        if signature == b"PAR1":
            table = _read_parquet(path)
        elif signature in _WORKBOOK_SIGNATURES:
            table = _read_workbook(path, options)
        else:
            table = _read_text(path, options)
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


def _read_workbook(path: Path, options: DataOptions) -> Table:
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
    layout = _layout(path, rows[:SAMPLE_ROWS], options)
    batches = _batches(path, iter(rows[layout.rows_above :]), layout)
    chosen = len(book.sheet_names) > 1 and not options.sheet
    notes = [f"Read the sheet {sheet.name!r} (--sheet takes another)."] if chosen else []
    return _table(path, batches, layout, ".", notes)


def _read_text(path: Path, options: DataOptions) -> Table:
    with pa.input_stream(path) as stream:
        start = stream.read(SAMPLE_BYTES)
    if len(start) == SAMPLE_BYTES:
        start = start.rpartition(b"\n")[0]
    encoding = options.encoding or _encoding(path, start)

    def lines() -> Iterator[str]:
        with io.TextIOWrapper(pa.input_stream(path), encoding, newline="") as file:
            yield from (line.lstrip("\ufeff") for line in file)

    def rows(source: Iterable[str]) -> Iterator[Row]:
        spaced = (line.strip() + "\n" for line in source) if separator == " " else source
        return csv.reader(spaced, delimiter=separator, skipinitialspace=True)

    sample = list(islice(lines(), SAMPLE_ROWS))
    try:
        separator = find_separator(sample)
        first_rows = list(rows(sample))
        layout = _layout(path, first_rows, options)
        # Arrow is far quicker, but takes neither padding nor short rows, and counts only lines.
        regular = len(first_rows) == len(sample)
        padded = separator == " " or any(f'{separator} "' in line for line in sample)
        mark = "," if separator == ";" and any("," in line for line in sample) else None
        if regular and not padded:
            with suppress(pa.ArrowInvalid):
                data = first_rows[layout.rows_above :]
                batches = _arrow_batches(path, encoding, separator, layout, data)
                return _table(path, batches, layout, mark)
        body = islice(rows(lines()), layout.rows_above, None)
        return _table(path, _batches(path, body, layout), layout, mark)
    except csv.Error as error:
        raise InputError(
            f"{path} has a cell of over {csv.field_size_limit():,} characters. "
            "Check that it is a table, and that every quotation mark is closed."
        ) from error


def _encoding(path: Path, content: bytes) -> str:
    # Among all code pages, a few accented letters are too little to tell the right one.
    match = charset_normalizer.from_bytes(
        content,
        threshold=np.inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{path} is not a workbook, Parquet, or text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as one of those, or pass --encoding."
        )
    return match.encoding


def _layout(path: Path, rows: Sequence[Row], options: DataOptions) -> Layout:
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{path} is empty. Check that it was saved in full.")
    layout = find_layout(rows, options.header)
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


def _table(
    path: Path,
    batches: Iterable[pa.RecordBatch],
    layout: Layout,
    mark: str | None,
    notes: Iterable[str] = (),
) -> Table:
    """Gather the rows of data, and name the columns."""
    gathered, count = [], 0
    for batch in batches:
        gathered.append(batch)
        count += len(batch)
        check_size(str(path), count, layout.width)
    if not count:
        return Table(str(path), pd.DataFrame())
    arrow_text = {pa.large_string(): pd.StringDtype("pyarrow")}
    frame = pa.Table.from_batches(gathered).to_pandas(types_mapper=arrow_text.get)
    frame.index += layout.rows_above + 1
    _check_quotes(path, frame)
    frame, left_out = _data_rows(_named(path, frame, layout.header))
    notes = [*notes, *left_out]
    if layout.title_rows:
        notes.append(f"The table starts in row {layout.title_rows + 1}.")
    if layout.header is None:
        notes.append("There is no header, so the columns are column1, column2 and so on.")
    return Table(str(path), frame, mark, tuple(notes))


def _check_quotes(path: Path, frame: pd.DataFrame) -> None:
    """An open quotation mark in the last column would swallow the rest of the file unseen."""
    last = str(frame.iat[-1, -1])
    if last.count("\n") > 1 and last.endswith("\n"):
        raise InputError(
            f"{path}, row {frame.index[-1]}: a quotation mark is never closed. Correct that cell."
        )


def _named(path: Path, frame: pd.DataFrame, header: Row | None) -> pd.DataFrame:
    """Name the columns, and leave out those with neither a name nor a value."""
    width = frame.shape[1]
    names = [*(cell.strip() for cell in header or ()), *[""] * width]
    used = [
        place for place in range(width) if names[place] or not is_empty(frame[str(place)]).all()
    ]
    if header is not None and (any(names[width:]) or max(used, default=0) >= len(header)):
        raise InputError(
            f"{path}: the header has {len(header)} cells, and the rows have {width}. "
            "Give each column one name, and quote any cell that holds the separator."
        )
    names = column_names([names[place] for place in used], str(path))
    return frame.iloc[:, used].set_axis(names, axis=1)


def _data_rows(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out empty rows, and a spreadsheet's row of totals."""
    empty = frame.index
    for _, cells in frame.items():
        empty = empty[is_empty(cells.loc[empty])]
    frame = frame.drop(empty) if len(empty) else frame
    if not len(frame):
        return frame, []
    inside = np.count_nonzero(empty < frame.index[-1])
    notes = [f"Passed over empty rows: {inside}, the first being row {empty[0]}."] if inside else []
    last = text(frame.iloc[-1])
    name, cell = next(iter(last[last != ""].items()))
    if _TOTAL.fullmatch(cell) and text(frame[name]).eq(cell).sum() == 1 < len(frame):
        return frame.iloc[:-1], [*notes, f"Left out row {frame.index[-1]}, a row of totals."]
    return frame, notes
