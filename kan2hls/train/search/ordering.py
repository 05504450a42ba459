"""Learns where the categories, steps and missing cells of each column sit on its axis."""

import numpy as np
from scipy.stats import chi2_contingency

from kan2hls.data.dataset import Rows
from kan2hls.model.arrays import Floats
from kan2hls.model.schema import Column, Schema
from kan2hls.train.search.axes import Axis

# A column of numbers with at most this many distinct values is treated as a set of steps.
MAX_STEPS = 32


def learn_axes(schema: Schema, rows: Rows) -> list[Axis]:
    labels = np.eye(len(schema.classes))[rows.targets]
    return [
        (_categories if column.levels else _numbers)(index, column, rows.values[:, index], labels)
        for index, column in enumerate(schema.columns)
    ]


def _categories(index: int, column: Column, cells: Floats, labels: Floats) -> Axis:
    """Order the categories along the direction in which their mixes of classes differ most."""
    members = cells[:, None] == np.arange(len(column.categories))
    mixes = members.T @ (labels - labels.mean(axis=0)) / (members.sum(axis=0)[:, None] + 1)
    direction = np.linalg.svd(mixes, full_matrices=False)[2][0]
    order = tuple(np.argsort(mixes @ direction, kind="stable").tolist())
    stand_in = column.levels if column.missing else None
    return Axis(index, stand_in=stand_in, order=order, levels=column.levels + column.missing)


def _numbers(index: int, column: Column, cells: Floats, labels: Floats) -> Axis:
    absent = np.isnan(cells)
    known = (cells[~absent] - column.center) / column.spread
    stand_in = 0.0 if column.missing else None
    counts = np.stack([labels[absent].sum(axis=0), labels[~absent].sum(axis=0)]) + 0.5
    if absent.any() and len(known) and chi2_contingency(counts).pvalue < 1e-3:
        # Being missing says something of the class, so it gets a place of its own.
        low, high = np.quantile(known, [0.005, 0.995])
        stand_in = float(low - 0.2 * (high - low or 1))
    distinct = np.unique(np.append(known, [] if stand_in is None else stand_in))
    few = 1 < len(distinct) <= min(MAX_STEPS, len(cells) / 5)
    return Axis(index, column.center, column.spread, stand_in, steps=distinct if few else None)
