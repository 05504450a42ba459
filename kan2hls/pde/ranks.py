"""Write a small tensor as a sum of products of vectors, with few terms and little cancellation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.tensors import unfold

MAX_SWEEPS = 200


@dataclass(frozen=True, eq=False)
class Products:
    """The sum over r of weights[r] times the outer product of each factor's column r."""

    weights: Floats  # (rank,)
    factors: tuple[Floats, ...]  # per axis (length, rank)

    @property
    def rank(self) -> int:
        return len(self.weights)

    def take(self, index: np.ndarray) -> "Products":
        return Products(self.weights[index], tuple(factor[:, index] for factor in self.factors))

    def tensor(self) -> Floats:
        flat = self.factors[0] @ _columnwise([*self.factors[1:], self.weights[None]]).T
        return flat.reshape([len(factor) for factor in self.factors])


def approximations(tensor: Floats, most: int) -> Iterator[tuple[float, Products]]:
    """Yield ever longer sums with their errors, the largest term first and factors of norm 1."""
    terms = _orthogonal(tensor)
    order = np.argsort(-terms.weights)
    rank, most = 1, min(most, terms.rank)
    while True:
        products = terms.take(order[:rank])
        if tensor.ndim > 2:
            products = _polish(tensor, products)
        yield float(np.linalg.norm(tensor - products.tensor())), products
        if rank == most:
            return
        rank = min(most, rank + 1 + (rank // 12 if tensor.ndim > 2 else 0))


def _orthogonal(tensor: Floats) -> Products:
    """Split exactly into orthogonal terms, by one SVD after another. For a matrix, it is best."""
    if tensor.ndim == 1:
        norm = np.linalg.norm(tensor)
        return Products(np.array([norm]), (tensor[:, None] / (norm or 1),))
    left, values, right = np.linalg.svd(unfold(tensor, 0), full_matrices=False)
    rests = [_orthogonal(row.reshape(tensor.shape[1:])) for row in right]
    counts = [rest.rank for rest in rests]
    weights = np.repeat(values, counts) * np.concatenate([rest.weights for rest in rests])
    later = [np.hstack(group) for group in zip(*(rest.factors for rest in rests), strict=True)]
    return Products(weights, (np.repeat(left, counts, axis=1), *later))


def _polish(tensor: Floats, products: Products) -> Products:
    """Refit one axis after another. A ridge as large as the error keeps terms from cancelling."""
    factors, weights = list(products.factors), products.weights
    energy, previous = np.sum(tensor**2), np.inf
    error = np.sum((tensor - products.tensor()) ** 2)
    for _ in range(MAX_SWEEPS):
        if not 1e-24 * energy < error < 0.998 * previous:
            break
        ridge = (error / energy + 1e-14) * np.eye(products.rank)
        for axis in range(tensor.ndim):
            others = _columnwise(factors[:axis] + factors[axis + 1 :])
            fitted = np.linalg.solve(others.T @ others + ridge, (unfold(tensor, axis) @ others).T).T
            weights = np.linalg.norm(fitted, axis=0)
            factors[axis] = fitted / np.maximum(weights, 1e-300)
        previous, error = error, np.sum((unfold(tensor, -1) - fitted @ others.T) ** 2)
    return Products(weights, tuple(factors)).take(np.argsort(-weights))


def _columnwise(factors: list[Floats]) -> Floats:
    """Return the Kronecker product of each column: (product of the lengths, rank)."""
    return reduce(lambda a, b: (a[:, None] * b).reshape(-1, b.shape[1]), factors)
