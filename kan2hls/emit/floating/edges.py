"""A layer's terms as lists of edges, one list for each kind of hardware. Pruned edges are gone."""

from collections import defaultdict
from dataclasses import dataclass
from math import factorial, inf

import numpy as np

from kan2hls.model import splines
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.network import Clamp, Layer
from kan2hls.model.terms import Dense, Formula, Polynomial, Spline, Term

# Stands for a domain's end at zero, where a logarithm or a quotient would be infinite.
ALMOST_ZERO = 1e-30
# A bound this close to a knot, as a share of the narrowest piece, is on it.
KNOT_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Edges:
    """Edges that the same chain of operators can evaluate."""

    kind: str  # dense, polynomial, formula or spline: each has its template
    function: str  # a dense edge's activation, or a formula's function
    sources: Ints  # (E,)
    targets: Ints  # (E,)
    constants: dict[str, Floats]  # each (E, ...), with rising powers on the last axis

    @property
    def degree(self) -> int:
        return self.constants["coefficient"].shape[-1] - (self.kind == "spline")

    @property
    def guards(self) -> dict[str, float]:
        """Return the bound for each of < and > that rounding must not carry an argument past."""
        low, high = FUNCTIONS[self.function].domain if self.kind == "formula" else (-inf, inf)
        if low == -inf:
            return {}
        return {"<": low or ALMOST_ZERO} | ({">": high} if high < inf else {})

    @property
    def chain(self) -> tuple[str, ...]:
        """Return the operators of one edge, in the order that they run."""
        match self.kind:
            case "dense":
                return ("fmul",)
            case "polynomial":
                return ("fmul", "fadd") * (self.degree - 1) + ("fmul",)
            case "spline":
                return ("fmul", "fadd") * self.degree
        guards = ("fcmp",) * len(self.guards)
        return ("fmul", "fadd", *guards, *FUNCTIONS[self.function].operators, "fmul")


@dataclass(frozen=True, eq=False)
class Pieces:
    """How each node's range divides into polynomial pieces, for all the splines that read it.

    Within a piece, a spline is a polynomial in place = (x - start) * density, which runs from 0
    to 1: float32 then holds the coefficients of the finest grid.
    """

    splits: Floats  # (nodes, pieces - 1); NaN where a node has fewer pieces
    start: Floats  # (nodes, pieces)
    density: Floats  # (nodes, pieces); 0 outside the knots


def find_pieces(layer: Layer, nodes: int, clamp: Clamp | None) -> Pieces | None:
    """Cut each of the layer's inputs at its knots, leaving out what `clamp` puts beyond reach."""
    knots, continuous = defaultdict(list), True
    for term in layer.terms:
        if isinstance(term, Spline):
            continuous &= term.order > 0 and bool((np.diff(term.knots) > 0).all())
            for row in np.flatnonzero(term.coefficients.any(axis=(1, 2))):
                knots[term.sources[row]].append(term.knots[row])
    if not knots:
        return None
    splits, starts, densities = ([np.empty(0)] * nodes for _ in range(3))
    for node, rows in knots.items():
        breaks = np.unique(np.concatenate(rows))
        low, high = (clamp.low[node], clamp.high[node]) if clamp else (-inf, inf)
        # Where a clamp ends on a knot, the piece inside gives that point too, unless it jumps.
        slack = KNOT_SLACK * np.diff(breaks).min(initial=1) * continuous
        first, last = np.sort(np.searchsorted(breaks, (low + slack, high - slack), side="right"))
        splits[node] = breaks[first:last]
        starts[node] = np.pad(breaks[:-1], 1)[first : last + 1]
        densities[node] = np.pad(1 / np.diff(breaks), 1)[first : last + 1]
    return Pieces(_stack(splits, np.nan), _stack(starts), _stack(densities))


def gather(layer: Layer, pieces: Pieces | None) -> list[Edges]:
    """Return the layer's edges, with terms of one kind merged so that they share operators."""
    kinds = defaultdict(list)
    for term in layer.terms:
        if term.parameters and len((edges := _edges(term, pieces)).sources):
            kinds[edges.kind, edges.function].append(edges)
    return [
        Edges(
            kind,
            function,
            np.concatenate([edges.sources for edges in parts]),
            np.concatenate([edges.targets for edges in parts]),
            {
                name: _stack([row for edges in parts for row in edges.constants[name]])
                for name in parts[0].constants
            },
        )
        for (kind, function), parts in kinds.items()
    ]


def _edges(term: Term, pieces: Pieces | None) -> Edges:
    match term:
        case Dense():
            return _block("dense", term.activation, term, "weight", term.weights)
        case Polynomial():
            degree = np.flatnonzero(term.coefficients.any(axis=(0, 1)))[-1] + 1
            return _block("polynomial", "", term, "coefficient", term.coefficients[..., :degree])
        case Spline() if pieces:
            return _block("spline", "", term, "coefficient", _polynomials(term, pieces))
        case Formula():
            used = term.gain != 0
            constants = {name: getattr(term, name)[used] for name in ("slope", "offset", "gain")}
            return Edges(
                "formula", term.function, term.sources[used], term.targets[used], constants
            )
    raise TypeError(f"{type(term).__name__} is not a float term")


def _block(
    kind: str, function: str, term: Dense | Polynomial | Spline, name: str, constants: Floats
) -> Edges:
    """List the edges of a block (inputs, outputs, ...) whose constants are not all zero."""
    rows, columns = np.nonzero(constants.reshape(*constants.shape[:2], -1).any(axis=2))
    sources, targets = term.sources[rows], term.targets[columns]
    return Edges(kind, function, sources, targets, {name: constants[rows, columns]})


def _polynomials(term: Spline, pieces: Pieces) -> Floats:
    """Return each spline's Taylor series on each piece: (inputs, outputs, pieces, order + 1)."""
    series = np.zeros((*term.coefficients.shape[:2], pieces.start.shape[1], term.order + 1))
    for row, node in enumerate(term.sources):
        inside = pieces.density[node] > 0
        starts, widths = pieces.start[node, inside], 1 / pieces.density[node, inside]
        for power in range(term.order + 1):
            slopes = splines.evaluate(term.knots[row], term.coefficients[row], starts, power)
            series[row, :, inside, power] = slopes * widths[:, None] ** power / factorial(power)
    return series


def _stack(arrays: list[Floats], fill: float = 0.0) -> Floats:
    """Stack arrays of one rank, filling out the smaller ones."""
    shapes = {array.shape for array in arrays}
    if len(shapes) == 1:
        return np.array(arrays)
    stacked = np.full((len(arrays), *np.max(list(shapes), axis=0)), fill)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return stacked
