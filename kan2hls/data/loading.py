"""The way in for any labelled data: a recipe's name, a table file, or a data frame."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow

from kan2hls.data.options import RECIPES, DataOptions
from kan2hls.data.preparation import Data, prepare
from kan2hls.data.reading import read_table
from kan2hls.data.recipes import load_recipe
from kan2hls.data.table import Table, as_table
from kan2hls.files import bundled


def load(source: Any, options: DataOptions | None = None) -> Data:
    options = options or DataOptions()
    if isinstance(source, str) and source in RECIPES:
        return load_recipe(bundled("datasets") / f"{source}.yaml", options)
    tested = options.test_file is not None
    test_table = open_table(options.test_file, options) if tested else None
    data = prepare(open_table(source, options), options, test_table)
    pyarrow.default_memory_pool().release_unused()  # the file's text, which training never needs
    return data


def open_table(source: Any, options: DataOptions, columns: Sequence[str] = ()) -> Table:
    """Read a file, or take a data frame or a matrix as it is."""
    if isinstance(source, str | Path):
        return read_table(Path(source), options, columns)
    return as_table(source)
