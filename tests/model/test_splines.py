import numpy as np
import pytest

from kan2hls.model import splines
from kan2hls.model.terms import COMPILED_ROWS, Spline

BREAKS = np.array([-1, -0.25, 0, 0.1, 2])


def cox_de_boor(knots, order, x):
    values = ((knots[:-1] <= x[:, None]) & (x[:, None] < knots[1:])).astype(float)
    for k in range(1, order + 1):
        rising = (x[:, None] - knots[:-k]) / (knots[k:] - knots[:-k])
        values = rising[:, :-1] * values[:, :-1] + (1 - rising[:, 1:]) * values[:, 1:]
    return values


@pytest.mark.parametrize("order", range(6))
def test_the_basis_follows_the_recursion_on_and_beyond_its_knots(order):
    knots = splines.extend(BREAKS, order)
    x = np.append(np.linspace(knots[0] - 1, knots[-1] + 1, 200), knots)
    basis = splines.basis(knots, order, x)
    np.testing.assert_allclose(basis, cox_de_boor(knots, order, x), atol=1e-14)
    np.testing.assert_allclose(basis[(x >= -1) & (x < 2)].sum(axis=1), 1)


def test_derivatives_are_the_slopes():
    knots, x, step = splines.extend(BREAKS, 3), np.linspace(-1.9, 2.9, 40), 1e-6
    for derivative in range(1, 5):
        ahead, behind = (splines.basis(knots, 3, x + s, derivative - 1) for s in (step, -step))
        slopes = (ahead - behind) / (2 * step)
        np.testing.assert_allclose(splines.basis(knots, 3, x, derivative), slopes, atol=1e-6)


def test_pieces_are_the_exact_polynomials():
    knots, coefficients = splines.extend(BREAKS, 3), np.random.default_rng(0).normal(size=(2, 7))
    offsets = 0.7 * np.diff(knots)
    powers = offsets[:, None, None] ** np.arange(4)
    np.testing.assert_allclose(
        (splines.pieces(knots, coefficients) * powers).sum(axis=2),
        splines.evaluate(knots, coefficients, knots[:-1] + offsets),
    )


def test_many_rows_give_what_few_do():
    rng, knots = np.random.default_rng(0), splines.extend(BREAKS, 3)
    term = Spline(np.arange(2), np.arange(3), np.stack([knots, knots / 2]), rng.random((2, 3, 7)))
    x = rng.uniform(-5, 9, (2, COMPILED_ROWS))
    x[0, : len(knots)] = knots
    many, few = np.zeros((3, COMPILED_ROWS)), np.zeros((3, 500))
    term.add_to(many, x)
    term.add_to(few, x[:, :500])
    np.testing.assert_allclose(many[:, :500], few, atol=1e-13)
