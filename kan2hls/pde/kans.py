"""The networks of Jacob et al. in torch, with derivatives carried forward through each layer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from kan2hls.model import splines
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Term
from kan2hls.pde.compression import product_layers, unit_box
from kan2hls.pde.expressions import Partial
from kan2hls.pde.residuals import Residual
from kan2hls.train.layer import Basis, SplineLayer

Orders = tuple[int, ...]  # how often to differentiate along each input
Jet = dict[Orders, Tensor]  # derivatives of some nodes, each (nodes, n)
Grids = list[dict[Partial, Tensor]]  # for each residual, its partials on its grid


class Kan(nn.Module):
    """A KAN over unit positions. As in the paper's code, a node averages its edges."""

    def __init__(
        self, shape: Sequence[int], grid: int, order: int, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.layers: list[SplineLayer] = []
        for inputs, outputs in pairwise(shape):
            knots = splines.extend(np.linspace(-1 if self.layers else 0, 1, grid + 1), order)
            layer = SplineLayer(Basis(np.tile(knots, (inputs, 1)), order), outputs)
            layer.weight.data.normal_(0, 0.5, generator=generator)
            self.layers.append(layer)
        self.trained = nn.ModuleList(self.layers)

    def start(self, x: Tensor, wanted: set[Orders]) -> Jet:
        """Return the first layer's functions of (inputs, n), which training never changes."""
        jet = {}
        for orders in {lower for top in wanted for lower in np.ndindex(*np.add(top, 1))}:
            own = torch.tensor([n == sum(orders) for n in orders])
            jet[orders] = self.layers[0].basis(x, sum(orders)) * own[:, None, None]
        return jet

    def forward(self, functions: Jet) -> Jet:
        """Take what `start` gave to the same derivatives of the outputs."""
        nodes = _mix(self.layers[0], functions)
        for layer in self.layers[1:]:
            nodes = _mix(layer, _through(layer.basis, nodes))
        return nodes

    def export(self, copy: int = 0) -> list[tuple[list[Term], Floats]]:
        """Return each layer's terms and bias, placed after `copy` networks of the same shape."""
        layers = []
        for layer in self.layers:
            outputs, inputs, _ = layer.weight.shape
            weight = layer.weight.detach().double().numpy() / inputs
            terms = layer.basis.terms(weight, copy * inputs + np.arange(inputs))
            moved: list[Term] = [replace(t, targets=t.targets + copy * outputs) for t in terms]
            layers.append((moved, layer.bias.detach().double().numpy().ravel()))
        return layers


def _mix(layer: SplineLayer, functions: Jet) -> Jet:
    mixed = layer.mix(torch.cat(list(functions.values()), dim=1)) / layer.weight.shape[1]
    nodes = zip(functions, mixed.chunk(len(functions), dim=1), strict=True)
    return {orders: value if any(orders) else value + layer.bias for orders, value in nodes}


def _through(basis: Basis, nodes: Jet) -> Jet:
    """Apply the chain rule to every function of every node: -> (nodes, n, functions)."""
    x = nodes[min(nodes)]
    with torch.no_grad():
        fixed = [basis(x, n) for n in range(max(map(sum, nodes)) + 2)]
    # Adding zero times the next derivative gives autograd the slope, at the cost of one product.
    zero = (x - x.detach())[..., None]
    outer = [torch.addcmul(value, zero, slope) for value, slope in pairwise(fixed)]
    functions = {min(nodes): outer[0]}
    for orders in filter(any, nodes):
        terms = []
        for parts, count in _partitions(orders).items():
            inner = reduce(torch.mul, [nodes[part] for part in parts])
            terms.append(outer[len(parts)] * (inner if count == 1 else count * inner)[..., None])
        functions[orders] = reduce(torch.add, terms)
    return functions


@cache
def _partitions(orders: Orders) -> Counter[tuple[Orders, ...]]:
    """Count the ways to split a derivative into inner ones: Faa di Bruno's formula."""
    if not any(orders):
        return Counter([()])
    step = np.eye(len(orders), dtype=int)[np.argmax(orders)]
    counts: Counter[tuple[Orders, ...]] = Counter()
    for parts, count in _partitions(tuple((orders - step).tolist())).items():
        for index, part in enumerate([*parts, 0 * step]):
            raised = (*parts[:index], tuple((part + step).tolist()), *parts[index + 1 :])
            counts[tuple(sorted(raised))] += count
    return counts


class Separable(nn.Module):
    """A SPIKAN: one Kan per axis, whose outputs multiply and then sum, `rank` to a field."""

    def __init__(self, kans: Sequence[Kan], fields: int) -> None:
        super().__init__()
        self.kans, self.fields, self.trained = kans, fields, nn.ModuleList(kans)

    def visit(self, residuals: Sequence[Residual]) -> None:
        """Set the points at which `forward` answers. Each axis's network sees them once."""
        self.residuals, self.starts, self.places = residuals, [], []
        for axis, kan in enumerate(self.kans):
            sets = {
                residual.points[axis].tobytes(): residual.points[axis] for residual in residuals
            }
            ends = np.cumsum([0, *map(len, sets.values())]).tolist()
            places = {key: slice(*span) for key, span in zip(sets, pairwise(ends), strict=True)}
            self.places.append([places[residual.points[axis].tobytes()] for residual in residuals])
            x = torch.tensor(np.concatenate(list(sets.values()))[None], dtype=torch.float32)
            self.starts.append(
                kan.start(x, {(p.orders[axis],) for r in residuals for p in r.slopes})
            )

    def forward(self) -> Grids:
        jets = [
            {n: nodes.chunk(self.fields) for (n,), nodes in kan(start).items()}
            for kan, start in zip(self.kans, self.starts, strict=True)
        ]
        return [
            {
                partial: _sum_of_products(
                    [
                        jet[n][partial.field][:, places[index]]
                        for jet, n, places in zip(jets, partial.orders, self.places, strict=True)
                    ]
                )
                for partial in residual.slopes
            }
            for index, residual in enumerate(self.residuals)
        ]

    def network(self) -> Network:
        layers = []
        for parts in zip(*(kan.export(axis) for axis, kan in enumerate(self.kans)), strict=True):
            terms = tuple(term for own, _ in parts for term in own)
            layers.append(Layer(terms, np.concatenate([bias for _, bias in parts])))
        factors, axes = layers.pop(), len(self.kans)
        weights = np.repeat(np.eye(self.fields), factors.width // (axes * self.fields), axis=0)
        products, total = product_layers(factors.terms, weights)
        return Network(axes, (*layers, replace(products, bias=factors.bias), total), unit_box(axes))


def _sum_of_products(factors: list[Tensor]) -> Tensor:
    """[(rank, points of axis i), ...] -> (points of axis 0, ...)."""
    if len(factors) == 1:
        return factors[0].sum(dim=0)
    leading = reduce(lambda a, b: (a[:, :, None] * b[:, None]).flatten(1), factors[:-1])
    return (leading.T @ factors[-1]).view([factor.shape[1] for factor in factors])


class Joint(nn.Module):
    """A PIKAN: one Kan of all the axes, which has to visit every point of the grid."""

    def __init__(self, kan: Kan) -> None:
        super().__init__()
        self.kan = kan

    def visit(self, residuals: Sequence[Residual]) -> None:
        """Set the points at which `forward` answers. Residuals on one grid share a pass."""
        self.residuals, self.starts = residuals, {}
        self.keys = [tuple(x.tobytes() for x in residual.points) for residual in residuals]
        for key in dict.fromkeys(self.keys):
            sharing = [r for r, own in zip(residuals, self.keys, strict=True) if own == key]
            grid = np.array(np.meshgrid(*sharing[0].points, indexing="ij"), dtype=np.float32)
            wanted = {partial.orders for residual in sharing for partial in residual.slopes}
            self.starts[key] = self.kan.start(torch.from_numpy(grid).flatten(1), wanted)

    def forward(self) -> Grids:
        jets = {key: self.kan(start) for key, start in self.starts.items()}
        return [
            {p: jets[key][p.orders][p.field].view([len(x) for x in r.points]) for p in r.slopes}
            for r, key in zip(self.residuals, self.keys, strict=True)
        ]

    def network(self) -> Network:
        layers = tuple(Layer(tuple(terms), bias) for terms, bias in self.kan.export())
        axes = self.kan.layers[0].weight.shape[1]
        return Network(axes, layers, unit_box(axes))
