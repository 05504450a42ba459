"""The KAN and the MLP in torch."""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.network import Clamp, Layer
from kan2hls.model.terms import Dense, Term
from kan2hls.train import grids
from kan2hls.train.layer import Basis, SplineLayer


class Linear(nn.Module):
    """A matrix and a bias: (inputs, n) -> (outputs, n)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(outputs, 1))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addmm(self.bias, self.weight, x)


class Stack(nn.Module, ABC):
    """Layers in order. The first is linear in `design(features)`, which is computed only once."""

    initial_gain = 1.0
    hidden_range: float | None = None

    def __init__(self, stack: list[Linear | SplineLayer], sources: list[Ints]) -> None:
        """`sources` gives, for each layer, the node that each of an output's weights reads."""
        super().__init__()
        self.stack, self.sources = stack, sources
        self.registered = nn.ModuleList(stack)

    @abstractmethod
    def design(self, features: Tensor) -> Tensor:
        """(n, features) -> (n, the first layer's weights per output)."""

    @abstractmethod
    def activate(self, sums: Tensor) -> Tensor:
        """Return what a layer reads of the sums before it."""

    @abstractmethod
    def terms(self, index: int, weight: Floats) -> tuple[Term, ...]:
        """Return the model's terms for the weights of a layer."""

    def forward(self, design: Tensor) -> Tensor:
        """(n, design) -> (outputs, n)."""
        sums = self.stack[0].forward(design.T)
        for layer in self.stack[1:]:
            sums = layer.forward(self.activate(sums))
        return sums

    def random_weights(self, random: np.random.Generator) -> Tensor:
        """Return a starting point, flattened in the order of `parameters`."""
        parts = []
        for layer, sources in zip(self.stack, self.sources, strict=True):
            deviation = self.initial_gain / np.sqrt(sources.max() + 1)
            parts += [random.normal(0, deviation, layer.weight.numel()), np.zeros(len(layer.bias))]
        return self.stack[0].weight.new_tensor(np.concatenate(parts))

    def layers(self, center: Floats, spread: Floats) -> tuple[Layer, ...]:
        """Return the model's layers, whose outputs are center + spread * these."""
        layers = []
        for index, layer in enumerate(self.stack):
            weight, bias, clamp = as_array(layer.weight), as_array(layer.bias)[:, 0], None
            if layer is self.stack[-1]:
                weight, bias = (weight.T * spread).T, bias * spread + center
            elif self.hidden_range:
                bound = np.full(len(bias), self.hidden_range)
                clamp = Clamp(-bound, bound)
            layers.append(Layer(self.terms(index, weight), bias, clamp=clamp))
        return tuple(layers)


class Mlp(Stack):
    """Linear layers with ReLU between them."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        sources = [np.arange(inputs) for inputs in shape[:-1]]
        super().__init__([Linear(*widths) for widths in pairwise(shape)], sources)

    def design(self, features: Tensor) -> Tensor:
        return features

    def activate(self, sums: Tensor) -> Tensor:
        return sums.relu()

    def terms(self, index: int, weight: Floats) -> tuple[Term, ...]:
        activation = "relu" if index else "identity"
        return (Dense(self.sources[index], np.arange(len(weight)), weight.T.copy(), activation),)


class Kan(Stack):
    """Spline layers. An input that takes only two values in `sample` has straight edges."""

    initial_gain = 0.1
    hidden_range = grids.HIDDEN_RANGE

    def __init__(
        self, shape: tuple[int, ...], grid: grids.Grid, sample: Floats, clamp: Clamp
    ) -> None:
        two_valued = ((sample == sample.min(axis=0)) | (sample == sample.max(axis=0))).all(axis=0)
        curved, straight = np.flatnonzero(~two_valued), np.flatnonzero(two_valued)
        basis = grids.input_basis(grid, sample, clamp, curved) if len(curved) else None
        sources = [np.concatenate([curved.repeat(basis.size if basis else 0), straight])]
        stack: list[Linear | SplineLayer] = [Linear(len(sources[0]), shape[1])]
        for inputs, outputs in pairwise(shape[1:]):
            hidden = grids.hidden_basis(grid, inputs)
            stack.append(SplineLayer(hidden, outputs))
            sources.append(np.arange(inputs).repeat(hidden.size))
        super().__init__(stack, sources)
        self.basis: Basis | None = basis
        self.curved, self.straight = curved, straight

    def design(self, features: Tensor) -> Tensor:
        parts = [features[:, self.straight]]
        if self.basis:
            parts.insert(0, self.basis(features[:, self.curved].T).transpose(0, 1).flatten(1))
        return torch.cat(parts, dim=1)

    def activate(self, sums: Tensor) -> Tensor:
        return nn.functional.hardtanh(sums, -grids.HIDDEN_RANGE, grids.HIDDEN_RANGE)

    def terms(self, index: int, weight: Floats) -> tuple[Term, ...]:
        if isinstance(layer := self.stack[index], SplineLayer):
            return layer.basis.terms(weight, np.arange(weight.shape[1]))
        curved, straight = np.split(weight, [weight.shape[1] - len(self.straight)], axis=1)
        terms: tuple[Term, ...] = ()
        if self.basis:
            terms += self.basis.terms(curved.reshape(len(weight), -1, self.basis.size), self.curved)
        if len(self.straight):
            terms += (Dense(self.straight, np.arange(len(weight)), straight.T.copy()),)
        return terms


def as_array(tensor: Tensor) -> Floats:
    return tensor.detach().cpu().numpy().astype(np.float64)
