"""Read a table file."""

from pathlib import Path

import pandas as pd

from kan2hls.data.table import Table, as_table


def read_table(path: Path, header: bool | None = None, sheet: str | None = None) -> Table:
    if path.suffix == ".xlsx":
        return as_table(pd.read_excel(path, engine="calamine"), str(path))
    return as_table(pd.read_csv(path, dtype=str, na_filter=False), str(path))
