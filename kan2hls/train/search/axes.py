"""Each column as one number line, which a code then cuts into levels."""

from dataclasses import dataclass, replace

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.model.codes import Code


@dataclass(frozen=True, eq=False)
class Axis:
    """Numbers are standardised. Categories sit at 0, 1, 2, ..., with like ones side by side."""

    column: int
    center: float = 0.0
    spread: float = 1.0
    stand_in: float | None = None  # where a missing cell sits, if there can be one
    order: tuple[int, ...] = ()
    levels: int = 0  # of a categorical column
    steps: Floats | None = None  # the places of a column of few distinct numbers

    def __call__(self, values: Floats) -> Floats:
        cells = values[:, self.column]
        if self.levels:
            return self.code(0, 1, 0)(cells).astype(float)
        return np.where(np.isnan(cells), self.stand_in or 0, (cells - self.center) / self.spread)

    def code(self, bits: int, scale: float, offset: float) -> Code:
        """Return the code floor(place * scale + offset). A category's code is its place."""
        if self.levels:
            missing = None if self.stand_in is None else int(self.stand_in)
            bits = max((self.levels - 1).bit_length(), 1)
            return Code(self.column, bits, order=self.order, missing=missing)
        raw_scale = float(scale / self.spread)
        code = Code(self.column, bits, raw_scale, float(offset - raw_scale * self.center))
        if self.stand_in is None:
            return code
        cell = np.array([self.stand_in * self.spread + self.center])
        return replace(code, missing=int(code(cell)[0]))


def places(axes: list[Axis], values: Floats) -> Floats:
    """Return where rows lie on each axis: (n, columns) -> (n, axes)."""
    return np.stack([axis(values) for axis in axes], axis=1)
