"""From a table to what trainers see: a schema, and rows for training, validation and testing."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kan2hls.data import splits
from kan2hls.data.columns import is_text, learn_columns, read_values
from kan2hls.data.dataset import Dataset, Rows
from kan2hls.data.labels import infer_task, labelled_rows, learn_classes, read_targets
from kan2hls.data.options import DataOptions
from kan2hls.data.table import Table, listing
from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.schema import Column, Schema

DEFAULT_SEED = 42
DEFAULT_TEST_SIZE = 0.2


@dataclass(frozen=True, eq=False)
class Data:
    """A Dataset with the test rows that it leaves out, which may be none."""

    dataset: Dataset
    test: Rows
    notes: tuple[str, ...] = ()
    # From a recipe, for each kind of model: `shape`, and for a KAN `grid` and `order`.
    models: dict[str, dict] = field(default_factory=dict)


def prepare(table: Table, options: DataOptions, test_table: Table | None = None) -> Data:
    """Split a table's rows, and learn the schema from those for training."""
    labels = _labels(table, options)
    table = labelled_rows(table, labels)
    task = options.task or infer_task(table, labels, options.imported_outputs)
    classes = learn_classes(table, labels) if task == "classify" else ()
    targets = read_targets(table, labels, classes)

    groups, times = _groups(table, options), _times(table, options)
    seed = DEFAULT_SEED if options.seed is None else options.seed

    def hold_out(rows: Ints, size: float) -> list[Ints]:
        if times is not None:
            parts = splits.split_in_time(times[rows], size)
        else:
            parts = splits.split(
                targets[rows], size, seed, None if groups is None else groups[rows]
            )
        return [rows[part] for part in parts]

    test_size = DEFAULT_TEST_SIZE if options.test_size is None else options.test_size
    known, test = hold_out(np.arange(len(table)), test_size if test_table is None else 0)
    train, validation = hold_out(known, splits.VALIDATION_SIZE)
    _check_targets(table, labels, classes, targets[train])

    columns, column_notes = _columns(table, labels, known, options)
    schema = Schema(columns, labels, classes)
    blocks = groups if times is None else splits.time_blocks(times)
    rows = Rows(read_values(columns, table), targets, blocks)
    weights = _class_weights(options.class_weights, classes, targets[known])
    dataset = Dataset(schema, rows.take(train), rows.take(validation), weights)
    notes = [*table.notes, *column_notes]
    if test_table is None:
        test_rows = rows.take(test)
    else:
        test_table = labelled_rows(test_table, _labels(test_table, options))
        test_rows = read_rows(schema, test_table)
        notes += test_table.notes
    return Data(dataset, test_rows, (*_summary(dataset, test_rows, options), *notes))


def read_rows(schema: Schema, table: Table) -> Rows:
    """Return the rows of another table with the same columns and labels."""
    labels = [table.find(label, "--label") for label in schema.outputs]
    return Rows(read_values(schema.columns, table), read_targets(table, labels, schema.classes))


def _labels(table: Table, options: DataOptions) -> tuple[str, ...]:
    if not options.labels:
        raise InputError(
            f"Say which column of {table.name} to predict, such as --label {table.names[-1]!r}."
        )
    return tuple(dict.fromkeys(table.find(label, "--label") for label in options.labels))


def _columns(
    table: Table, labels: tuple[str, ...], training: Ints, options: DataOptions
) -> tuple[tuple[Column, ...], list[str]]:
    others = {table.find(name, "--ignore") for name in options.ignore} | set(labels)
    others |= {table.find(name, "--group") for name in (options.group, options.time) if name}
    names = [name for name in table.names if name not in others]
    if not names:
        raise InputError(f"{table.name} has no column left to learn from. Check its separator.")
    if options.imported_outputs:
        return learn_columns(table, names, training, numeric=names)[0], []
    categorical = [table.find(name, "--categorical") for name in options.categorical]
    numeric = [table.find(name, "--numeric") for name in options.numeric]
    return learn_columns(table, names, training, categorical, numeric)


def _keys(table: Table, name: str, option: str) -> pd.Series:
    """Return a column that places each row in a split, so that no cell may be empty."""
    cells = table.text(table.find(name, option))
    if (cells == "").any():
        cause = f"leaves {option} no way to place the row"
        raise table.fault(str(cells.name), cells[cells == ""], cause, "Fill it in.")
    return cells


def _groups(table: Table, options: DataOptions) -> Ints | None:
    return _keys(table, options.group, "--group").factorize()[0] if options.group else None


def _times(table: Table, options: DataOptions) -> Ints | None:
    if not options.time:
        return np.arange(len(table)) if options.chronological else None
    cells = _keys(table, options.time, "--time")
    name = str(cells.name)
    if is_text(table, name):
        moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
        times = moments.dt.tz_localize(None)
    else:
        times = pd.Series(table.numbers(name), cells.index)
    if times.isna().any():
        cause = "is neither a number nor a date such as 2024-01-31 14:05"
        remedy = "Write it so, or sort the rows by time and pass --chronological."
        raise table.fault(name, cells[times.isna()], cause, remedy)
    return splits.ranks(times.to_numpy())


def _check_targets(
    table: Table, labels: tuple[str, ...], classes: tuple[str, ...], targets: np.ndarray
) -> None:
    if classes:
        counts = np.bincount(targets, minlength=len(classes))
        if not counts.all():
            raise InputError(
                f"The split leaves no training row of class {classes[counts.argmin()]!r} in "
                f"{table.name}. Add such rows, or split another way."
            )
    elif not (spreads := np.ptp(targets, axis=0)).all():
        raise InputError(
            f"{table.name}, column {labels[spreads.argmin()]!r}: every training row has the same "
            "value. Check --label."
        )


def _class_weights(
    wanted: str | dict | None, classes: tuple[str, ...], targets: Ints
) -> Floats | None:
    """Return a weight per class, scaled so that the mean over the rows is 1."""
    if wanted is None:
        return None
    if not classes:
        raise InputError("--class-weights needs classes, and this is a regression. Leave it out.")
    counts = np.bincount(targets)
    weights = 1 / counts if wanted == "balanced" else np.ones(len(classes))
    if isinstance(wanted, dict):
        pairs = [f"{name}={weight}" for name, weight in wanted.items()]
    else:
        pairs = [] if wanted == "balanced" else wanted.split(",")
    for pair in pairs:
        name, _, number = pair.rpartition("=")
        weight = pd.to_numeric(number, errors="coerce")
        if name.strip() not in classes or not 0 < weight < np.inf:
            raise InputError(
                f"--class-weights: {pair!r} is not CLASS=WEIGHT with a positive weight. Give such "
                f"pairs, or `balanced`. The classes are {listing(classes)}."
            )
        weights[classes.index(name.strip())] = weight
    return weights * counts.sum() / (weights @ counts)


def _summary(dataset: Dataset, test: Rows, options: DataOptions) -> list[str]:
    schema = dataset.schema
    task = f"Regression of {listing(schema.outputs)}"
    if schema.classes:
        task = f"Classification of {listing(schema.outputs)} into {len(schema.classes)} classes"
    in_time = options.time or options.chronological
    rule = "by group" if options.group else "by time" if in_time else "at random"
    return [
        f"{task}, from {len(schema.columns)} of the columns.",
        f"Rows, split {rule}: {len(dataset.train):,} for training, "
        f"{len(dataset.validation):,} for validation, {len(test):,} for testing.",
    ]
