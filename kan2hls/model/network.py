"""The mathematics of one form: layers that sum terms, multiply groups, shift and clamp."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from kan2hls.model.arrays import Floats, Ints, require
from kan2hls.model.terms import FloatTerm, Term

# Rows evaluated at a time: memory stays bounded, and the working set stays in cache.
CHUNK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Clamp:
    """Bounds for each node, both included. An open side is infinite."""

    low: Floats
    high: Floats

    def __post_init__(self) -> None:
        require(self.low.shape == self.high.shape, "a clamp has two bounds per node")
        require((self.low <= self.high).all(), "a clamp's low bound is not above its high bound")

    @classmethod
    def unbounded(cls, width: int) -> "Clamp":
        return cls(np.full(width, -np.inf), np.full(width, np.inf))

    def __call__(self, nodes: Floats) -> Floats:
        """Clamp (nodes, n)."""
        return np.clip(nodes, self.low[:, None], self.high[:, None])


@dataclass(frozen=True, eq=False)
class Layer:
    """sums = bias + terms; nodes = clamp(product of each group of sums >> shift).

    Without groups, every sum is a node. Only a fixed Network shifts, rounding down.
    """

    terms: tuple[Term, ...]
    bias: Floats  # (sums,)
    groups: tuple[tuple[int, ...], ...] | None = None
    shift: Ints | None = None  # (nodes,)
    clamp: Clamp | None = None

    def __post_init__(self) -> None:
        named = chain(*(term.targets for term in self.terms), *(self.groups or ()))
        require(_within(named, len(self.bias)), "terms and groups name the layer's sums")
        require(all(self.groups or ()), "a group is not empty")
        require(self.shift is None or len(self.shift) == self.width, "one shift per node")
        require(self.clamp is None or len(self.clamp.low) == self.width, "one clamp per node")

    @property
    def width(self) -> int:
        return len(self.bias if self.groups is None else self.groups)

    def __call__(self, x: Floats) -> Floats:
        """Evaluate a float layer: (inputs, n) -> (nodes, n)."""
        nodes = np.repeat(self.bias[:, None], x.shape[1], axis=1)
        for term in self.terms:
            assert isinstance(term, FloatTerm), "a fixed Network runs only as a Circuit"
            term.add_to(nodes, x)
        if self.groups is not None:
            nodes = np.stack([nodes[list(group)].prod(axis=0) for group in self.groups])
        return self.clamp(nodes) if self.clamp else nodes


@dataclass(frozen=True, eq=False)
class Network:
    """Layers in order. `clamp` holds the inputs inside the range where the model is valid."""

    inputs: int
    layers: tuple[Layer, ...]
    clamp: Clamp | None = None

    def __post_init__(self) -> None:
        require(self.layers, "a network has a layer")
        require(self.clamp is None or len(self.clamp.low) == self.inputs, "one clamp per input")
        for width, layer in zip(self.shape, self.layers, strict=False):
            for term in layer.terms:
                require(_within(term.sources, width), "a term reads the previous layer's nodes")

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.inputs, *(layer.width for layer in self.layers))

    @property
    def parameters(self) -> int:
        """Count the constants that are not zero, leaving out knots and clamps."""
        terms = sum(term.parameters for layer in self.layers for term in layer.terms)
        return terms + sum(int(np.count_nonzero(layer.bias)) for layer in self.layers)

    def trace(self, features: Floats) -> list[Floats]:
        """Return the clamped inputs, then each layer's nodes: (n, inputs) -> [(n, width), ...]."""
        x = np.ascontiguousarray(features.T, dtype=np.float64)
        values = [self.clamp(x) if self.clamp else x]
        for layer in self.layers:
            values.append(layer(values[-1]))
        return [nodes.T for nodes in values]

    def __call__(self, features: Floats) -> Floats:
        """Evaluate a float Network in float64: (n, inputs) -> (n, outputs)."""
        outputs = np.empty((len(features), self.shape[-1]))
        for start in range(0, len(features), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            outputs[rows] = self.trace(features[rows])[-1]
        return outputs


def _within(indices: Iterable[int], count: int) -> bool:
    return all(0 <= index < count for index in indices)
