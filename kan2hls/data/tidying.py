"""From the cells of a file to a Table: named columns, and only the rows that are data."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from kan2hls.data.cells import is_empty, text
from kan2hls.data.layout import Layout, Row
from kan2hls.data.table import Table, check_size, column_names
from kan2hls.errors import InputError

# How far rounding may move a total, in standard deviations of its column.
TOTAL_TOLERANCE = 0.1

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|(?P<mean>mean|average)):?")


def tidy_table(
    name: str,
    batches: Iterable[pa.RecordBatch],
    layout: Layout,
    mark: str | None,
    notes: Iterable[str] = (),
) -> Table:
    """Gather the rows below the header, with a note on whatever is passed over."""
    gathered, count, notes = [], 0, list(notes)
    for batch in batches:
        gathered.append(batch)
        count += len(batch)
        check_size(name, count, layout.width)
    if not count:
        return Table(name, pd.DataFrame())
    arrow_text = {pa.large_string(): pd.StringDtype("pyarrow")}
    frame = pa.Table.from_batches(gathered).to_pandas(types_mapper=arrow_text.get)
    frame.index += layout.rows_above + 1
    frame = _named(name, frame, layout.header)

    empty = frame.index
    for _, cells in frame.items():
        empty = empty[is_empty(cells.loc[empty])]
    frame = frame.drop(empty) if len(empty) else frame
    if inside := np.count_nonzero(empty < frame.index.max()):
        notes.append(f"Passed over empty rows: {inside}, the first being row {empty[0]}.")
    if len(frame) > 1 and _ends_in_totals(Table(name, frame, mark)):
        notes.append(f"Left out row {frame.index[-1]}, a row of totals.")
        frame = frame.iloc[:-1]
    if layout.title_rows:
        notes.append(f"The table starts in row {layout.title_rows + 1}.")
    if layout.header is None:
        notes.append("There is no header, so the columns are column1, column2 and so on.")
    return Table(name, frame, mark, tuple(notes))


def _named(table: str, frame: pd.DataFrame, header: Row | None) -> pd.DataFrame:
    """Name the columns, and leave out those with neither a name nor a value."""
    width = frame.shape[1]
    if header and header[0] == "#" and len(header) == width + 1:  # as numpy.savetxt writes it
        header = header[1:]
    names = [*(cell.strip() for cell in header or ()), *[""] * width]
    used = [
        place for place in range(width) if names[place] or not is_empty(frame[str(place)]).all()
    ]
    if header is not None and (any(names[width:]) or max(used, default=0) >= len(header)):
        raise InputError(
            f"{table}: the header has {len(header)} cells, and the rows have {width}. "
            "Give each column one name, and quote any cell that holds the separator."
        )
    names = column_names([names[place] for place in used], table)
    return frame.iloc[:, used].set_axis(names, axis=1)


def _ends_in_totals(table: Table) -> bool:
    """Tell a spreadsheet's last row of totals from a row whose category is such as `average`."""
    last = text(table.frame.iloc[-1])
    name, cell = next(iter(last[last != ""].items()))
    word = _TOTAL.fullmatch(cell)
    if not word or table.text(name).eq(cell).sum() > 1:
        return False
    if len(table.parse(name)[1]) == 1:  # the only word among numbers
        return True
    agreeing = []
    for other in table.names:
        numbers = pd.Series(table.parse(other)[0])
        above, total = numbers.iloc[:-1], numbers.iloc[-1]
        if not np.isnan(total):
            expected = above.mean() if word["mean"] else above.sum()
            agreeing.append(abs(total - expected) <= TOTAL_TOLERANCE * above.std())
    return sum(agreeing) >= len(agreeing) / 2 if agreeing else (last != "").sum() == 1 < len(last)
