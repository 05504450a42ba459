"""The columns to predict: classes, or continuous outputs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kan2hls.data.cells import MISSING
from kan2hls.data.columns import in_order, is_text, one_spelling, read_names, slips
from kan2hls.data.table import MAX_CLASSES, Table, listing
from kan2hls.errors import InputError

# Whole numbers are taken for classes up to this many distinct values.
MAX_INFERRED_CLASSES = 30
# NA and null may well be the names of classes.
_NO_CLASS = tuple(marker for marker in MISSING if marker not in ("NA", "NULL", "null"))


def labelled_rows(table: Table, labels: Sequence[str]) -> Table:
    """Return the rows that have every label, with a note on those that do not."""
    absent = np.zeros(len(table), bool)
    for label in labels:
        if is_text(table, label):
            absent |= table.text(label).isin(_NO_CLASS).to_numpy(bool)
        else:
            values, words = table.parse(label)
            absent |= np.isnan(values) & ~table.frame.index.isin(words.index)
    if absent.all():
        raise InputError(f"{table.name} has no row with a value for {listing(labels)}.")
    if not absent.any():
        return table
    note = (
        f"Left out {absent.sum()} of the {len(table)} rows of {table.name} for a missing label, "
        f"the first being row {table.frame.index[absent][0]}."
    )
    return replace(table, frame=table.frame[~absent], notes=(*table.notes, note))


def infer_task(table: Table, labels: Sequence[str], outputs: int | None = None) -> str:
    """Words, two values, or a few whole numbers that repeat are classes.

    A trained model's count of `outputs` says more than the count of numbers does.
    """
    if len(labels) > 1:
        return "regress"
    if is_text(table, labels[0]):
        return "classify"
    remedy = "Correct that cell, or pass --task classify if it is a class."
    values = np.unique(table.numbers(labels[0], remedy))
    few = outputs > 1 if outputs else len(values) <= min(MAX_INFERRED_CLASSES, len(table) / 3)
    return "classify" if len(values) <= 2 or (few and (values % 1 == 0).all()) else "regress"


def learn_classes(table: Table, labels: Sequence[str]) -> tuple[str, ...]:
    """Return the classes, as the user spells them."""
    if len(labels) > 1:
        raise InputError("A classifier has one --label. Several need --task regress.")
    cells = one_spelling(table.text(labels[0]))
    classes = list(cells.unique())
    place = f"{table.name}, column {labels[0]!r}"
    if len(classes) < 2:
        raise InputError(f"{place}: every row has the class {classes[0]!r}. Check --label.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{place}: {len(classes):,} classes are more than the limit of {MAX_CLASSES}. "
            "Check --label, or pass --task regress if it is a quantity."
        )
    for slip, usual in slips(cells).items():
        cause = f"looks like a slip for the class {usual!r}"
        raise table.fault(labels[0], cells[cells == slip], cause, "Correct or rename it.")
    return in_order(classes)


def read_targets(table: Table, labels: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """Return class indices (rows,), or without classes the outputs (rows, labels)."""
    if classes:
        return read_names(table, labels[0], classes, "class").astype(np.int64)
    return np.stack([table.numbers(label) for label in labels], axis=1)
