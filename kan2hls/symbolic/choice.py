"""Give each edge a formula: the cheapest set whose losses stay within a budget."""

from dataclasses import dataclass, replace

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.model.edges import keep_edges
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Formula, Polynomial, Term
from kan2hls.symbolic.candidates import Candidate
from kan2hls.symbolic.curves import Curves
from kan2hls.symbolic.library import FAMILIES, FIRSTS, GAINS, LASTS, POWERS, Shape, core_cost

# So dear that an edge stays a spline only when no formula comes near.
PIECEWISE_COST = 500


@dataclass(frozen=True, eq=False)
class Choice:
    """The edges that become formulas, and the loss expected of them before tuning."""

    curves: Curves
    shapes: tuple[Shape, ...]
    constants: Floats  # (E, SLOTS)
    loss: float

    def uses(self, layer: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Return for each function that a layer uses the edge and the number of every use."""
        found: dict[str, list[tuple[int, int]]] = {}
        for edge in np.flatnonzero(self.curves.layer == layer).tolist():
            for use in range(self.shapes[edge].uses):
                found.setdefault(self.shapes[edge].function, []).append((edge, use))
        return {
            name: (np.array(pairs)[:, 0], np.array(pairs)[:, 1]) for name, pairs in found.items()
        }

    def remainder(self, network: Network) -> Network:
        """Return the Network without these edges."""
        layers = []
        for index, layer in enumerate(network.layers):
            kept, here = (
                np.ones((network.shape[index], len(layer.bias)), bool),
                self.curves.layer == index,
            )
            kept[self.curves.source[here], self.curves.target[here]] = False
            layers.append(replace(layer, terms=keep_edges(layer, kept)))
        return replace(network, layers=tuple(layers))

    def apply(self, network: Network) -> Network:
        """Return the Network with these formulas in place of their edges."""
        layers = self.remainder(network).layers
        return replace(network, layers=tuple(map(self._add_to, layers, range(len(layers)))))

    def _add_to(self, layer: Layer, index: int) -> Layer:
        curves, constants = self.curves, self.constants
        here = curves.layer == index
        bias = layer.bias + np.bincount(curves.target[here], constants[here, 0], len(layer.bias))
        terms: list[Term] = []
        coefficients = constants[:, POWERS[1:]] / curves.reach[:, None] ** POWERS[1:]
        if len(edges := np.flatnonzero(here & coefficients.any(axis=1))):
            degree = max(self.shapes[edge].degree for edge in edges)
            sources, rows = np.unique(curves.source[edges], return_inverse=True)
            targets, columns = np.unique(curves.target[edges], return_inverse=True)
            block = np.zeros((len(sources), len(targets), degree))
            block[rows, columns] = coefficients[edges, :degree]
            terms.append(Polynomial(sources, targets, block))
        for function, (edges, uses) in self.uses(index).items():
            gain, first, last = (constants[edges, slots[uses]] for slots in (GAINS, FIRSTS, LASTS))
            slope = (last - first) / curves.width[edges]
            offset = first - slope * curves.low[edges]
            sources, targets = curves.source[edges], curves.target[edges]
            terms.append(Formula(sources, targets, function, slope, offset, gain))
        return replace(layer, terms=(*terms, *layer.terms), bias=bias)


def choose(curves: Curves, candidates: list[Candidate], budget: float, piecewise: bool) -> Choice:
    """Minimise cost + loss / price over the edges, at the highest price that meets the budget."""
    costs = np.array([*(candidate.shape.cost for candidate in candidates), PIECEWISE_COST])
    staying = np.full(len(curves), 0 if piecewise else np.inf)
    losses = np.array([*(candidate.losses for candidate in candidates), staying])
    functions = np.array([*(candidate.shape.function for candidate in candidates), "identity"])

    def picks(price: float) -> np.ndarray:
        totals, picked = costs[:, None] + losses / price, np.empty(len(curves), int)
        for layer in np.unique(curves.layer):
            here = curves.layer == layer
            picked[here] = _with_few_functions(totals[:, here], functions)
        return picked

    edges, low, high = np.arange(len(curves)), budget * 1e-9 / len(curves), budget
    for _ in range(12):
        price = (low * high) ** 0.5
        low, high = (price, high) if losses[picks(price), edges].sum() <= budget else (low, price)
    picked = picks(low)
    edges = np.flatnonzero(picked < len(candidates))
    constants = np.array([candidate.constants for candidate in candidates])[picked[edges], edges]
    shapes = tuple(candidates[pick].shape for pick in picked[edges])
    return Choice(curves.take(edges), shapes, constants, losses[picked[edges], edges].sum())


def _with_few_functions(totals: Floats, functions: np.ndarray) -> np.ndarray:
    """Pick a row of totals (candidates, edges) for each edge. A function must repay its core."""
    best = {name: totals[functions == name].min(axis=0) for name in FAMILIES if name in functions}
    admitted, current = ["identity"], totals[functions == "identity"].min(axis=0)
    while best:
        savings = {
            name: (current - np.minimum(current, own)).sum() - core_cost(name)
            for name, own in best.items()
        }
        name = max(savings, key=savings.__getitem__)
        if savings[name] <= 0:
            break
        admitted.append(name)
        current = np.minimum(current, best.pop(name))
    return np.where(np.isin(functions, admitted)[:, None], totals, np.inf).argmin(axis=0)
