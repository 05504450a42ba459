"""What a model's columns mean, and how they become a Network's inputs.

Everywhere, `values` is a float64 matrix with one column per `Schema.columns`: a number in the
user's units, a category's index, or NaN for a missing cell.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kan2hls.model.arrays import Floats, require


@dataclass(frozen=True)
class Column:
    """One input column: numbers, unless it has `categories`."""

    name: str
    center: float = 0.0  # also stands in for a missing number
    spread: float = 1.0
    heavy_tailed: bool = False
    categories: tuple[str, ...] = ()
    rare: tuple[str, ...] = ()  # categories that share the index len(categories)
    missing: bool = False  # whether the model accepts missing cells here

    def __post_init__(self) -> None:
        require(self.spread > 0, "a column's spread is positive")

    @property
    def levels(self) -> int:
        """Count the indices of a categorical column; a column of numbers has none."""
        return len(self.categories) + bool(self.rare)


@dataclass(frozen=True)
class Feature:
    """One input of a float Network.

    number      (value - center) / spread, or 0 if missing
    compressed  asinh of that, for a heavy-tailed column
    category    1 if the value is `level`, else 0
    missing     1 if the cell is missing, else 0
    """

    column: int
    kind: Literal["number", "compressed", "category", "missing"]
    level: int = 0


@dataclass(frozen=True)
class Schema:
    """The input columns and the outputs: one label with `classes`, or continuous `outputs`."""

    columns: tuple[Column, ...]
    outputs: tuple[str, ...]
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(self.columns and self.outputs, "a schema has inputs and outputs")

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        features: list[Feature] = []
        for index, column in enumerate(self.columns):
            if column.levels:
                features += [Feature(index, "category", level) for level in range(column.levels)]
            else:
                features.append(Feature(index, "compressed" if column.heavy_tailed else "number"))
            if column.missing:
                features.append(Feature(index, "missing"))
        return tuple(features)

    def encode(self, values: Floats) -> Floats:
        """Return the inputs of the float and symbolic Networks: (n, columns) -> (n, features)."""
        encoded = np.empty((len(self.features), len(values)))
        for row, feature in zip(encoded, self.features, strict=True):
            column, cells = self.columns[feature.column], values[:, feature.column]
            if feature.kind == "category":
                row[:] = cells == feature.level
            elif feature.kind == "missing":
                row[:] = np.isnan(cells)
            else:
                row[:] = (cells - column.center) / column.spread
                row[np.isnan(row)] = 0
                if feature.kind == "compressed":
                    np.arcsinh(row, out=row)
        return encoded.T
