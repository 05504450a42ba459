"""A float Network in SymPy, as named nodes, so that none is written twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
import sympy
from sympy import Expr, Symbol

from kan2hls.model import splines
from kan2hls.model.arrays import Floats
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.network import Clamp, Network
from kan2hls.model.terms import Dense, Formula, Polynomial, Spline, Term


@dataclass(frozen=True)
class Node:
    """symbol = the sum of `parts`, held between `low` and `high`."""

    symbol: Symbol
    parts: tuple[Expr, ...]
    low: float = -inf
    high: float = inf

    @property
    def clamped(self) -> bool:
        return self.low > -inf or self.high < inf


def bounds(clamp: Clamp | None, index: int) -> tuple[float, float]:
    return (float(clamp.low[index]), float(clamp.high[index])) if clamp else (-inf, inf)


def nodes(network: Network, inputs: Sequence[Expr], outputs: Sequence[Symbol]) -> list[Node]:
    """Return the nodes in order, given the inputs as they are after the Network's own clamp.

    Node n of layer l is h{l}_{n}, and the sums that a product multiplies are f{l}_{n}. A lone
    term needs no name, and is written where it is used.
    """
    defined: list[Node] = []

    def define(node: Node) -> Expr:
        if node.symbol not in outputs and not node.clamped and len(node.parts) < 2:
            lone = sympy.Add(*node.parts)
            if not (lone.is_Add or lone.has(sympy.Piecewise)):
                return lone
        defined.append(node)
        return node.symbol

    x, clamp = list(inputs), network.clamp
    for depth, layer in enumerate(network.layers, 1):
        sums: list[list[Expr]] = [[sympy.Float(bias)] if bias else [] for bias in layer.bias]
        for term in layer.terms:
            for target, part in _parts(term, x, clamp):
                sums[target].append(part)
        if layer.groups is not None:
            factors = [define(Node(_name("f", depth, n), tuple(s))) for n, s in enumerate(sums)]
            sums = [[sympy.Mul(*(factors[n] for n in group))] for group in layer.groups]
        hidden = [_name("h", depth, n) for n in range(layer.width)]
        symbols = outputs if depth == len(network.layers) else hidden
        x = [
            define(Node(symbol, tuple(parts), *bounds(layer.clamp, n)))
            for n, (symbol, parts) in enumerate(zip(symbols, sums, strict=True))
        ]
        clamp = layer.clamp
    return defined


def needed(defined: Sequence[Node], outputs: Sequence[Symbol]) -> list[Node]:
    """Return the nodes that the outputs depend on."""
    wanted, kept = set(outputs), []
    for node in reversed(defined):
        if node.symbol in wanted:
            kept.append(node)
            wanted.update(*(part.free_symbols for part in node.parts))
    return kept[::-1]


def _name(letter: str, depth: int, index: int) -> Symbol:
    return Symbol(f"{letter}{depth}_{index + 1}", real=True)


def _parts(term: Term, x: list[Expr], clamp: Clamp | None) -> Iterator[tuple[int, Expr]]:
    """Yield a target and an expression for each of a term's edges."""
    match term:
        case Dense():
            for row, column in np.argwhere(term.weights):
                value = _call(term.activation, x[term.sources[row]])
                yield term.targets[column], term.weights[row, column] * value
        case Polynomial():
            for row, column in np.argwhere(term.coefficients.any(axis=2)):
                coefficients = np.append(0, term.coefficients[row, column])
                yield term.targets[column], _polynomial(coefficients, x[term.sources[row]])
        case Formula():
            for use in np.flatnonzero(term.gain):
                argument = _polynomial(
                    np.array([term.offset[use], term.slope[use]]), x[term.sources[use]]
                )
                yield term.targets[use], term.gain[use] * _call(term.function, argument)
        case Spline():
            for source, knots, edges in zip(
                term.sources, term.knots, term.coefficients, strict=True
            ):
                pieces = splines.pieces(knots, edges)
                for column in np.flatnonzero(edges.any(axis=1)):
                    spline = _piecewise(knots, pieces[:, column], x[source], *bounds(clamp, source))
                    yield term.targets[column], spline
        case _:
            raise TypeError(f"{type(term).__name__} is not a float term")


def _call(name: str, x: Expr) -> Expr:
    function = FUNCTIONS[name]
    return (function.sympy or function.spell)(sympy, x)


def _polynomial(coefficients: Floats, x: Expr) -> Expr:
    return sympy.Add(*(sympy.Float(c) * x**power for power, c in enumerate(coefficients) if c))


def _piecewise(knots: Floats, pieces: Floats, x: Expr, low: float, high: float) -> Expr:
    """Return a spline's exact pieces, leaving out those that x cannot reach."""
    cases = []
    starts, ends = np.append(-inf, knots), np.append(knots, inf)
    for start, end, piece in zip(starts, ends, np.pad(pieces, ((1, 1), (0, 0))), strict=True):
        if start < end and start <= high and low < end:
            value = _polynomial(piece, x - start) if piece.any() else sympy.S.Zero
            cases.append(
                (value, sympy.Lt(x, end, evaluate=False) if end <= high and end < inf else True)
            )
    return sympy.Piecewise(*cases, evaluate=False)
