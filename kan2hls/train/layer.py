"""The torch spline layer. Like a model Layer, it holds one row per node: x is (inputs, n)."""

from math import perm
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kan2hls.model import kernels, splines
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.terms import Dense, Spline


class Basis(nn.Module):
    """The functions of each input that its edges mix: splines on its knots, and last SiLU.

    `knots` is (inputs, K). The splines are the B-splines, or the combinations of them in
    `mixing`, which is (inputs, splines, K - order - 1).
    """

    knots: Tensor
    pieces: Tensor  # (inputs, splines, K + 1, order + 1)

    def __init__(
        self,
        knots: Floats,
        order: int,
        mixing: Floats | None = None,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        super().__init__()
        if mixing is None:
            mixing = np.tile(np.eye(knots.shape[1] - order - 1), (len(knots), 1, 1))
        self.order, self.exact_knots, self.mixing = order, knots, mixing
        self.size = mixing.shape[1] + 1
        pieces = splines.padded_pieces(knots, mixing)
        self.register_buffer("knots", torch.tensor(knots, dtype=dtype).contiguous())
        self.register_buffer("pieces", torch.tensor(pieces, dtype=dtype))

    def forward(self, x: Tensor, derivative: int = 0) -> Tensor:
        """Return the functions, or a derivative of them: (inputs, n) -> (inputs, n, size)."""
        piece = torch.searchsorted(self.knots, x.detach().contiguous(), right=True)
        offset = (x - self.knots.gather(1, (piece - 1).clamp(min=0)))[..., None]
        first = self.pieces.shape[2] * torch.arange(len(x), device=x.device)
        flat = (piece + first[:, None]).ravel()
        values = x.new_zeros(*x.shape, self.size - 1)
        for power in range(self.order, derivative - 1, -1):
            table = self.pieces[..., power].mT.flatten(0, 1) * perm(power, derivative)
            values = torch.addcmul(table.index_select(0, flat).view_as(values), values, offset)
        return torch.cat([values, _silu(x, derivative)[..., None]], dim=2)

    def terms(self, weight: Floats, sources: Ints) -> tuple[Dense, Spline]:
        """Return the model's terms for edges that mix the functions by (outputs, inputs, size)."""
        targets, by_input = np.arange(len(weight)), weight.swapaxes(0, 1)
        return (
            Dense(sources, targets, by_input[..., -1].copy(), "silu"),
            Spline(sources, targets, self.exact_knots, by_input[..., :-1] @ self.mixing),
        )


class SplineLayer(nn.Module):
    """A KAN layer: each output is a bias plus a mix of every input's Basis."""

    def __init__(self, basis: Basis, outputs: int) -> None:
        super().__init__()
        self.basis = basis
        self.weight = nn.Parameter(basis.knots.new_zeros(outputs, len(basis.knots), basis.size))
        self.bias = nn.Parameter(basis.knots.new_zeros(outputs, 1))

    def mix(self, functions: Tensor) -> Tensor:
        """Sum over the edges, without the bias: (inputs, n, size) -> (outputs, n)."""
        return torch.einsum("oif,inf->on", self.weight, functions)

    def forward(self, x: Tensor) -> Tensor:
        """(inputs, n) -> (outputs, n). For higher derivatives, `mix` those of the Basis."""
        if not x.is_cpu:
            return self.mix(self.basis(x)) + self.bias
        return _FusedEdges.apply(x, self.weight, self.bias, self.basis)


class _FusedEdges(torch.autograd.Function):
    """A SplineLayer on the CPU. It visits one piece of each edge, and never stores the basis."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, basis: Basis) -> Tensor:
        x, mix = x.detach().contiguous(), weight.detach().numpy()
        pieces = basis.pieces.numpy()
        own = mix[..., :-1].swapaxes(0, 1) @ pieces.reshape(*pieces.shape[:2], -1)
        own = own.reshape(*own.shape[:2], *pieces.shape[2:])
        ctx.edges = (x.numpy(), basis.knots.numpy(), own, tuple(range(basis.order + 1)))
        ctx.x, ctx.silu, ctx.pieces = x, nn.functional.silu(x), pieces
        ctx.base = torch.from_numpy(mix[..., -1].copy())
        sums = torch.addmm(bias, ctx.base, ctx.silu)
        kernels.add_edges(sums.numpy(), *ctx.edges)
        return sums

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, by_sums: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        by_sums = by_sums.detach().contiguous()
        by_x = torch.ops.aten.silu_backward.default(ctx.base.T @ by_sums, ctx.x)
        by_own = np.zeros_like(ctx.edges[2])
        kernels.add_gradients(by_x.numpy(), by_own, by_sums.numpy(), *ctx.edges)
        pieces = ctx.pieces.reshape(*ctx.pieces.shape[:2], -1)
        by_splines = by_own.reshape(*by_own.shape[:2], -1) @ pieces.swapaxes(1, 2)
        by_base = (by_sums @ ctx.silu.T).numpy()
        by_weight = np.concatenate([by_splines.swapaxes(0, 1), by_base[..., None]], axis=2)
        return by_x, torch.from_numpy(by_weight), by_sums.sum(dim=1, keepdim=True), None


def _silu(x: Tensor, derivative: int) -> Tensor:
    """The d-th derivative of x s(x) is x s^(d) + d s^(d-1), each a polynomial in the sigmoid s."""
    if not derivative:
        return nn.functional.silu(x)
    sigmoid, slope = torch.sigmoid(x), np.polynomial.Polynomial([0, 1, -1])
    before = last = np.polynomial.Polynomial([0, 1])
    for _ in range(derivative):
        before, last = last, last.deriv() * slope
    value = torch.zeros_like(x)
    for of_last, of_before in reversed(list(zip(last.coef, [*before.coef, 0], strict=True))):
        value = value * sigmoid + (x * of_last + derivative * of_before)
    return value
