"""Tune the constants of all formulas together, so that the outputs match the float form's."""

from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from kan2hls.model.arrays import Floats
from kan2hls.model.edges import edge_mask, edge_values
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.network import Layer, Network
from kan2hls.symbolic.candidates import slopes
from kan2hls.symbolic.choice import Choice
from kan2hls.symbolic.library import FAMILIES, FIRSTS, GAINS, LASTS, MAX_DEGREE, POWERS, SLOTS
from kan2hls.symbolic.likeness import Likeness

ITERATIONS = 100
# Holds each edge near its own fit, so that edges do not cancel each other's detours on the rows.
ANCHOR = 0.002
# Values computed at a time, to stay in cache.
CHUNK_VALUES = 2**18


def sensitivities(
    network: Network, likeness: Likeness, random: np.random.Generator
) -> list[Floats]:
    """Return for each layer how sharply the loss rises with each sum on each row: (sums, n)."""
    nodes = network.trace(likeness.features)
    x, sums = torch.tensor(nodes[0].T), []
    for index, layer in enumerate(network.layers):
        fixed = _Fixed(layer, nodes[index].T, moving=index > 0)
        sums.append(fixed.sums(x, slice(None)).requires_grad_())
        x = _nodes(layer, sums[-1])
    slopes = torch.autograd.grad(likeness.probe(x, random), sums, materialize_grads=True)
    return [slope.numpy() ** 2 for slope in slopes]


def tune(network: Network, choice: Choice, likeness: Likeness) -> Choice:
    """Return the choice with its constants tuned by L-BFGS."""
    nodes, remainder = network.trace(likeness.features), choice.remainder(network)
    layers = [
        (
            layer,
            _Fixed(layer, nodes[index].T, moving=index > 0),
            _Formulas(choice, index, layer, network.shape[index]),
        )
        for index, layer in enumerate(remainder.layers)
    ]
    inputs, unit = torch.tensor(nodes[0].T), likeness.allowance
    start, moves = torch.tensor(choice.constants), torch.tensor(_moves(choice, unit))
    low, high = map(torch.tensor, _bounds(choice))
    busiest = max(network.shape) * MAX_DEGREE + sum(shape.uses for shape in choice.shapes)
    size = max(256, CHUNK_VALUES // busiest)

    def constants_at(point: Tensor) -> Tensor:
        return (start + (moves @ point.view(-1, SLOTS, 1))[..., 0]).clamp(low, high)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        point = torch.tensor(flat, requires_grad=True)
        constants = constants_at(point)
        held, total = constants.detach().requires_grad_(), float(ANCHOR * flat @ flat)
        for first in range(0, inputs.shape[1], size):
            rows = slice(first, first + size)
            x = inputs[:, rows]
            for layer, fixed, formulas in layers:
                x = _nodes(layer, fixed.sums(x, rows) + formulas.sums(held, x))
            loss = likeness.loss(x, rows) / unit
            loss.backward()
            total += loss.item()
        (gradient,) = torch.autograd.grad(constants, point, held.grad)
        return total, gradient.numpy() + 2 * ANCHOR * flat

    limits = {"maxiter": ITERATIONS, "maxfun": 2 * ITERATIONS, "ftol": 2e-4}
    best = minimize(
        loss_and_gradient, np.zeros(start.numel()), jac=True, method="L-BFGS-B", options=limits
    )
    return replace(choice, constants=constants_at(torch.tensor(best.x)).numpy())


class _Fixed:
    """A layer's edges that are not tuned, by their tangents at the float form's nodes x."""

    def __init__(self, layer: Layer, x: Floats, moving: bool) -> None:
        self.x = torch.tensor(x)
        self.values = torch.tensor(replace(layer, groups=None, clamp=None)(x))
        mask = edge_mask(layer, len(x)) & moving
        self.sources, self.targets = map(torch.tensor, np.nonzero(mask))
        tangents = [np.empty((0, x.shape[1]))]
        for source in np.flatnonzero(mask.any(axis=1)).tolist():
            step = 1e-6 * np.ptp(x[source]) + 1e-12
            with np.errstate(invalid="ignore"):
                above, below = (edge_values(layer, source, x[source] + s) for s in (step, -step))
            tangents.append(np.nan_to_num(above - below)[mask[source]] / (2 * step))
        self.tangents = torch.tensor(np.concatenate(tangents))

    def sums(self, x: Tensor, rows: slice) -> Tensor:
        if not len(self.sources):
            return self.values[:, rows]
        changes = self.tangents[:, rows] * (x - self.x[:, rows]).index_select(0, self.sources)
        return self.values[:, rows].index_add(0, self.targets, changes)


class _Formulas:
    """A layer's formulas in torch."""

    def __init__(self, choice: Choice, index: int, layer: Layer, inputs: int) -> None:
        curves = choice.curves
        self.edges = torch.tensor(np.flatnonzero(curves.layer == index))
        self.source, self.target = torch.tensor(curves.source), torch.tensor(curves.target)
        self.low, self.width = torch.tensor(curves.low), torch.tensor(curves.width)
        self.scales = torch.tensor(curves.reach[:, None] ** -POWERS)[self.edges]
        self.block = (len(layer.bias), inputs, len(POWERS))
        self.degree = max((choice.shapes[edge].degree for edge in self.edges), default=0)
        self.uses = choice.uses(index)

    def sums(self, constants: Tensor, x: Tensor) -> Tensor:
        place = (self.target[self.edges], self.source[self.edges])
        coefficients = constants[self.edges, : len(POWERS)] * self.scales
        block = x.new_zeros(self.block).index_put(place, coefficients).unbind(2)
        sums, power = block[0].sum(dim=1, keepdim=True), x
        for degree in range(1, self.degree + 1):
            power = power * x if degree > 1 else x
            sums = torch.addmm(sums, block[degree], power)
        for function, (edges, uses) in self.uses.items():
            gain, first, last = (constants[edges, slots[uses]] for slots in (GAINS, FIRSTS, LASTS))
            slope = (last - first) / self.width[edges]
            offset = first - slope * self.low[edges]
            read = x.index_select(0, self.source[edges])
            values = FUNCTIONS[function].spell(
                torch, torch.addcmul(offset[:, None], slope[:, None], read)
            )
            gains = gain * (self.target[edges] == torch.arange(self.block[0])[:, None])
            sums = torch.addmm(sums, gains, values)
        return sums


def _nodes(layer: Layer, sums: Tensor) -> Tensor:
    if layer.groups is not None:
        arity = max(map(len, layer.groups))
        factors = [group + (len(sums),) * (arity - len(group)) for group in layer.groups]
        sums = torch.nn.functional.pad(sums, (0, 0, 0, 1), value=1)[torch.tensor(factors)].prod(1)
    if layer.clamp:
        sums = sums.clamp(*(torch.tensor(b[:, None]) for b in (layer.clamp.low, layer.clamp.high)))
    return sums


def _moves(choice: Choice, unit: float) -> Floats:
    """Return for each edge the changes of its constants that each raise the loss by about `unit`.

    A formula's constants differ in effect by many orders of magnitude, and overlap. These do not.
    """
    moves = np.zeros((len(choice.curves), SLOTS, SLOTS))
    for shape in dict.fromkeys(choice.shapes):
        edges = np.flatnonzero([other == shape for other in choice.shapes])
        curves = choice.curves.take(edges)
        jacobian = slopes(curves, shape, choice.constants[edges])
        gram = (jacobian * curves.weights[:, None]) @ jacobian.mT / unit
        # Damping bounds the moves of arguments, of gains, and of edges that hardly matter.
        swing = curves.y.var(axis=1, keepdims=True) + 1e-100
        sizes = np.where(np.flatnonzero(shape.slots) >= FIRSTS[0], 1, 1 / swing)
        damping = 1e-2 + 1e-6 * curves.weights.sum(axis=1, keepdims=True) * swing / unit
        diagonal = np.einsum("eii->ei", gram)
        diagonal += 1e-8 * diagonal + damping * sizes
        moves[np.ix_(edges, shape.slots, shape.slots)] = np.linalg.inv(np.linalg.cholesky(gram)).mT
    return moves


def _bounds(choice: Choice) -> Floats:
    """Return the lowest and the highest constants: (2, E, SLOTS)."""
    bounds = np.full((2, len(choice.curves), SLOTS), np.inf) * [[[-1]], [[1]]]
    for edge, shape in enumerate(choice.shapes):
        if shape.uses:
            ends = np.concatenate([FIRSTS[: shape.uses], LASTS[: shape.uses]])
            bounds[:, edge, ends] = np.array(FAMILIES[shape.function].bounds)[:, None]
    return bounds
