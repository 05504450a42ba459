"""The edges that leave one source, as tables: the layouts they could take, and the cheapest ones.

Positions run from 0 to 1 over the source's range. Each cell's polynomial is the curve's
least-squares fit on that cell, and errors are measured where the rows lie.
"""

from dataclasses import dataclass
from functools import cache
from heapq import heappop, heappush

import numpy as np

from kan2hls.circuit.builder import Builder
from kan2hls.circuit.cost import DSP_MIN_BITS, LUT_INPUTS, estimate
from kan2hls.circuit.interpolation import locate
from kan2hls.model.arrays import Floats, Ints
from kan2hls.train.continuous.nodes import MAX_BITS, Node, best_step, category_bits
from kan2hls.train.continuous.stages import Curves

MAX_DEGREE = 2
MAX_CELLS = 1024
MAX_DEPTH = 20  # halvings down to the narrowest segment
SEGMENT_COUNTS = (16, 32, 64)
ROW_POINTS, EVEN_POINTS = 2048, 512
# The weight of points spread over the whole range, so that no stretch without rows is ignored.
EVEN_SHARE = 0.03
EVEN = (0.0, 1.0)
# The LUTs of one bit of a table by its cells, as Yosys maps it within a larger design.
BIT_LUTS = {1: 0.9, 32: 1.0, 64: 1.3, 128: 3.8, 256: 6.5, 1024: 26.0}


@dataclass(frozen=True)
class Layout:
    """Segments between `breaks`, each cut into 2**cell_bits cells, each with a polynomial."""

    breaks: tuple[float, ...]
    cell_bits: int
    degree: int

    @property
    def cells(self) -> int:
        return (len(self.breaks) - 1) << self.cell_bits

    @property
    def edges(self) -> Floats:
        """Return the positions where cells begin and end."""
        steps = np.arange(self.cells + 1) / 2**self.cell_bits
        return np.interp(steps, np.arange(len(self.breaks)), self.breaks)

    @property
    def depth(self) -> int:
        """Count the leading bits of a position that tell every cell apart."""
        return round(-np.log2(np.diff(self.breaks).min())) + self.cell_bits


@dataclass(frozen=True, eq=False)
class Options:
    """How well each layout serves each edge of one source. Layout 0 is a constant."""

    targets: Ints  # (edges,)
    layouts: tuple[Layout, ...]
    error: Floats  # (layouts, edges) variance of the curve minus its fit
    drift: Floats  # (layouts, edges) mean of that difference
    tilt: Floats  # (layouts, edges) mean squared rise across a cell
    period: Floats  # (layouts, edges) cells until the table repeats itself
    spans: Floats  # (MAX_DEGREE + 1, layouts, edges) range of each coefficient


@dataclass(frozen=True)
class Choice:
    """The table of one edge, with entries rounded to the target's step times 2**exponent."""

    target: int
    layout: Layout
    exponent: int
    fraction_bits: int
    drift: float


def options(curves: Curves, node: Node, weights: Floats) -> Options:
    """Measure every layout. `weights` (sums,) steers where uneven segments are narrow."""
    points, mass = _points(node)
    exact = curves(node.low + node.span * points)
    targets = np.flatnonzero(np.ptp(exact, axis=1) > 0)
    exact = exact[targets]
    if node.column and node.column.levels:
        shapes = [Layout(EVEN, bits, 0) for bits in range(category_bits(node.column) + 1)]
    else:
        weighted = exact * np.sqrt(weights[targets, None])
        uneven = (b for degree in (0, 1) for b in _bisect(points, mass, weighted, degree))
        shapes = [
            Layout(breaks, bits, MAX_DEGREE)
            for breaks in dict.fromkeys([EVEN, *uneven])
            for bits in range((MAX_CELLS // (len(breaks) - 1)).bit_length())
        ]
    layouts, measures = [], []
    for shape in shapes:
        edges = shape.edges
        cell = np.searchsorted(edges, points, "right") - 1
        fraction = (points - edges[cell]) / np.diff(edges)[cell]
        sampled = sample(curves, node.low, node.span, shape)[targets]
        period = _period(sampled)
        for degree in range(shape.degree + 1):
            coefficients = fit(sampled, degree)
            residual = exact - np.polynomial.polynomial.polyval(
                fraction, coefficients[:, :, cell], tensor=False
            )
            drift = residual @ mass
            tilt = coefficients[1:].sum(axis=0) ** 2 @ np.bincount(cell, mass, shape.cells)
            spans = np.zeros((MAX_DEGREE + 1, len(targets)))
            spans[: degree + 1] = np.ptp(coefficients, axis=2)
            spans[1 : degree + 1] = np.ptp(np.pad(coefficients[1:], ((0, 0), (0, 0), (0, 1))), 2)
            layouts.append(Layout(shape.breaks, shape.cell_bits, degree))
            measures.append([(residual - drift[:, None]) ** 2 @ mass, drift, tilt, period, *spans])
    table = np.swapaxes(measures, 0, 1)
    return Options(targets, tuple(layouts), table[0], table[1], table[2], table[3], table[4:])


def choose(
    options: Options, node: Node, weights: Floats, steps: Floats, summed: np.ndarray, dsp_luts: int
) -> list[Choice]:
    """Return the table of each edge that makes LUTs + weight * error least.

    For each sum: its weight (0 if it is unused), its step, and whether it adds several edges.
    """
    targets, layouts, edges = options.targets, options.layouts, np.arange(len(options.targets))
    loss, exponent, fraction = _losses(
        options, weights[targets], steps[targets], summed[targets], dsp_luts
    )
    # The edges share one search for the segment, and the source is saved if none is left.
    best, least = np.zeros_like(edges), loss[0].sum() - node.luts
    even = np.array([layout.breaks == EVEN for layout in layouts])
    for breaks in dict.fromkeys(layout.breaks for layout in layouts):
        allowed = even | [layout.breaks == breaks for layout in layouts]
        picks = np.where(allowed[:, None], loss, np.inf).argmin(axis=0)
        if (total := loss[picks, edges].sum() + _search_luts(breaks)) < least:
            best, least = picks, total
    return [
        Choice(int(t), layouts[b], int(exponent[b, e]), int(fraction[b, e]), options.drift[b, e])
        for e, (t, b) in enumerate(zip(targets, best, strict=True))
    ]


def _losses(
    options: Options, weights: Floats, steps: Floats, summed: np.ndarray, dsp_luts: int
) -> tuple[Floats, Floats, Floats]:
    """Return LUTs + weight * error, at the best exponent and fraction bits: (layouts, edges)."""
    shapes = [(layout.cells, layout.degree, layout.depth) for layout in options.layouts]
    cells, degree, depth = np.transpose(shapes)[:, :, None]

    # The LUTs of one bit. A table that leaves an input free shares its LUTs with its adder.
    table_bit = np.interp(options.period, list(BIT_LUTS), list(BIT_LUTS.values()))
    adders = summed.astype(int) + (degree > 0)
    shared = (adders > 0) & (options.period < 2**LUT_INPUTS)
    constant_bit = np.where(shared, 0.3, 1) * table_bit + adders

    # The constant is rounded, and so is each product and, with less effect, its coefficient.
    roundings = 1 + 1.1 * degree
    ideal = best_step(weights * roundings, constant_bit + degree * (table_bit + 0.5))
    exponent = np.round(np.log2(ideal / steps)).clip(min=-MAX_BITS / 2)
    step = steps * 2**exponent
    fraction = np.round(-np.log2(best_step(weights * options.tilt, 1))).clip(1, 16) * (degree > 0)
    noise = (cells + degree > 1) * roundings * step**2 + options.tilt / 4**fraction

    constant, *slopes = np.ceil(np.log2(options.spans / step + 0.75)).clip(min=0)
    luts = constant_bit * constant + (degree > 1) * slopes[0]
    for bits in slopes:
        multiplier = np.where(bits + fraction < DSP_MIN_BITS, 1.5 * bits * fraction, dsp_luts)
        luts += table_bit * bits + multiplier * (bits > 0)
    loss = luts + weights * (options.error + noise / 12)
    return np.where(depth > MAX_BITS, np.inf, loss), exponent, fraction


def sample(curves: Curves, low: float, span: float, layout: Layout) -> Floats:
    """Return the curves at the Gauss points of each cell: (sums, cells, points)."""
    edges = layout.edges
    positions = edges[:-1, None] + np.diff(edges)[:, None] * _gauss()[0]
    return curves(low + span * positions.ravel()).reshape(-1, *positions.shape)


def fit(sampled: Floats, degree: int) -> Floats:
    """Return each cell's polynomial in the fraction of the cell: (degree + 1, ..., cells)."""
    points, weights = _gauss()
    root = np.sqrt(weights)
    projection = np.linalg.pinv(np.vander(points, degree + 1, increasing=True) * root[:, None])
    return np.moveaxis(sampled @ (projection * root).T, -1, 0)


@cache
def _gauss() -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(MAX_DEGREE + 2)
    return (points + 1) / 2, weights / 2


def _period(sampled: Floats) -> Floats:
    """Count each table's cells without the repeats, whose address bits synthesis drops."""
    edges, cells, _ = sampled.shape
    period, noise = np.full(edges, float(cells)), 1e-6 * np.ptp(sampled, axis=(1, 2))
    for repeats in (2, 4, 8, 16)[: cells.bit_length() - 1]:
        parts = sampled.reshape(edges, repeats, sampled.shape[2] * cells // repeats)
        period[np.ptp(parts, axis=1).max(axis=1) < noise] = cells / repeats
    return period


def _points(node: Node) -> tuple[Floats, Floats]:
    """Return sorted positions, and their weights, that stand for the rows."""

    def spread_out(count: int) -> Floats:
        # Evenly spaced points would all meet their cells at the same place.
        return (np.arange(count) + np.arange(1, count + 1) * 0.618034 % 1) / count

    known = np.sort(node.values[~np.isnan(node.values)])
    quantiles = np.interp(spread_out(ROW_POINTS) * (len(known) - 1), np.arange(len(known)), known)
    points = np.concatenate([(quantiles - node.low) / node.span, spread_out(EVEN_POINTS)])
    shares = [(1 - EVEN_SHARE) / ROW_POINTS, EVEN_SHARE / EVEN_POINTS]
    order = np.argsort(points)
    return points[order].clip(0, 1 - 1e-12), np.repeat(shares, [ROW_POINTS, EVEN_POINTS])[order]


def _bisect(points: Floats, mass: Floats, exact: Floats, degree: int) -> list[tuple[float, ...]]:
    """Halve the segment that fits worst, again and again; return the breaks at each count."""

    def segment(low: float, high: float) -> tuple[float, float, float]:
        inside = slice(*np.searchsorted(points, [low, high]))
        root = np.sqrt(mass[inside])[:, None]
        basis = np.linalg.qr(np.vander((points[inside] - low) / (high - low), degree + 1) * root).Q
        y = exact[:, inside].T * root
        error = np.square(y - basis @ (basis.T @ y)).sum() if high - low > 2**-MAX_DEPTH else -1
        return -error, low, high

    heap, result = [segment(*EVEN)], []
    while len(heap) < max(SEGMENT_COUNTS):
        _, low, high = heappop(heap)
        heappush(heap, segment(low, (low + high) / 2))
        heappush(heap, segment((low + high) / 2, high))
        if len(heap) in SEGMENT_COUNTS:
            result.append((*sorted(low for _, low, _ in heap), 1.0))
    return result


@cache
def _search_luts(breaks: tuple[float, ...]) -> int:
    """Count the LUTs that find the segment, and a typical cell and fraction within it."""
    builder = Builder()
    x = builder.input(0, 2**MAX_BITS - 1)
    cell, _ = locate(builder, x, (np.array(breaks) * 2**MAX_BITS).astype(np.int64), 0, 0)
    distances = int(np.ptp(np.log2(np.diff(breaks)))).bit_length()
    return estimate(builder.finish([cell])).lut + 5 * distances
