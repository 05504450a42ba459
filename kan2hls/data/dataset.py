"""Labelled rows, split for training, validation and testing."""

from dataclasses import dataclass

import numpy as np

from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.schema import Schema


@dataclass(frozen=True, eq=False)
class Rows:
    """Values with their targets. Rows of one group never fall on both sides of a split."""

    values: Floats  # (n, columns)
    targets: np.ndarray  # (n,) class indices, or (n, outputs) in the user's units
    groups: Ints | None = None  # (n,): the user's groups, or blocks of consecutive time

    def __len__(self) -> int:
        return len(self.values)

    def take(self, index: np.ndarray | slice) -> "Rows":
        groups = None if self.groups is None else self.groups[index]
        return Rows(self.values[index], self.targets[index], groups)

    def join(self, other: "Rows") -> "Rows":
        groups = None
        if self.groups is not None and other.groups is not None:
            groups = np.concatenate([self.groups, other.groups])
        values = np.concatenate([self.values, other.values])
        return Rows(values, np.concatenate([self.targets, other.targets]), groups)


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a trainer may see. The test rows are kept apart, so that they can choose nothing."""

    schema: Schema
    train: Rows
    validation: Rows
    class_weights: Floats | None = None  # (classes,), for the loss and the validation score
