"""Made-up rows near the real ones, which only the teacher labels."""

from dataclasses import dataclass

import numpy as np
from sklearn.covariance import LedoitWolf
from sklearn.neighbors import NearestNeighbors

from kan2hls.data.dataset import Rows
from kan2hls.model.arrays import Floats, Ints
from kan2hls.train.search.axes import Axis, places

NEIGHBOURS = 6
# How far a copy may move towards a neighbour or away from it, as a share of the way there.
STRIDE = 0.7
# The noise on a copy, in deviations within a class: NOISE * sqrt(columns / rows), up to a limit.
NOISE = 2.5
MAX_NOISE = 0.7
MAX_ALONG = 0.8
SHAPE_ROWS = 5000


@dataclass(frozen=True)
class Noise:
    size: float
    along: float  # the share of its variance that has the class's shape; the rest is round


def noise_for(rows: Rows, axes: list[Axis]) -> Noise:
    """Return the noise that fills the gaps between these rows.

    Round noise would take copies off a thin class. So it follows the class as far as the columns
    predict each other there.
    """
    size = float(min(NOISE * np.sqrt(rows.values.shape[1] / len(rows)), MAX_NOISE))
    rows = rows.take(slice(SHAPE_ROWS))
    within = places(axes, rows.values)
    for label in np.unique(rows.targets):
        within[rows.targets == label] -= within[rows.targets == label].mean(axis=0)
    within = within[:, (within.std(axis=0) > 1e-9) & [not axis.levels for axis in axes]]
    if within.shape[1] < 2:
        return Noise(size, 0)
    inflation = np.diag(LedoitWolf().fit(within / within.std(axis=0)).precision_).mean()
    return Noise(size, float(np.clip(1 - 1 / inflation, 0, MAX_ALONG)))


def copies(
    rows: Rows, axes: list[Axis], count: int, noise: Noise, random: np.random.Generator
) -> Floats:
    """Return the rows over and over, each copy moved along the line to a neighbour and by noise.

    The lines keep to the shape of the data. A column of steps stays on its steps, and a missing
    number stays missing. A category changes, by chance, to that of another row of the class.
    """
    origin = np.arange(count) % len(rows)
    finder = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(rows) - 1))
    neighbours = finder.fit(places(axes, rows.values)).kneighbors(return_distance=False)
    partner = neighbours[origin, random.integers(neighbours.shape[1], size=count)]
    stride = random.uniform(-STRIDE, STRIDE, count)
    by_class = np.argsort(rows.targets, kind="stable")
    sizes = np.bincount(rows.targets)
    labels = rows.targets[origin]

    def classmates() -> Ints:
        return by_class[sizes.cumsum()[labels] - 1 - random.integers(sizes[labels])]

    # Half of (a - b + c - d) spreads as the class does, in all columns together.
    a, b, c, d = (classmates() for _ in range(4))
    values = np.empty((count, len(axes)), order="F")
    for axis in axes:
        cells = rows.values[:, axis.column]
        own = cells[origin]
        classmate = cells[classmates()]
        if axis.levels:
            swapped = random.random(count) < noise.size**2
            values[:, axis.column] = np.where(swapped, classmate, own)
            continue
        # The mean gap within a class is close to its deviation, once outliers are cut short.
        gaps = np.nan_to_num(abs(classmate - own))[:10_000]
        deviation = gaps.clip(max=np.quantile(gaps, 0.9)).mean()
        moved = own + stride * np.nan_to_num(cells[partner] - own)
        along = np.nan_to_num(cells[a] - cells[b] + cells[c] - cells[d]) / 2
        moved += noise.size * noise.along**0.5 * along
        moved += noise.size * (1 - noise.along) ** 0.5 * deviation * random.standard_normal(count)
        if axis.steps is not None and len(steps := np.unique(cells[~np.isnan(cells)])):
            nearest = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, moved)]
            moved = np.where(np.isnan(own), own, nearest)
        values[:, axis.column] = moved
    return values
