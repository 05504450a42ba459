"""B-splines in NumPy and SciPy, for every user outside the torch layer.

The basis is Cox and de Boor's on half-open intervals, so a spline is zero below its first knot
and from its last knot on. K knots of degree `order` carry K - order - 1 basis functions, which
sum to one between knots[order] and knots[-order - 1].
"""

from math import factorial

import numpy as np

from kan2hls.model.arrays import Floats


def extend(breaks: Floats, order: int) -> Floats:
    """Return the knots of a full basis on `breaks`, both ends included: `order` more each side."""
    steps = np.arange(1, order + 1)
    below = breaks[0] - (breaks[1] - breaks[0]) * steps[::-1]
    above = breaks[-1] + (breaks[-1] - breaks[-2]) * steps
    return np.concatenate([below, breaks, above])


def evaluate(knots: Floats, coefficients: Floats, x: Floats, derivative: int = 0) -> Floats:
    """Return splines that share their knots: (K,), (outputs, basis), (n,) -> (n, outputs)."""
    from scipy.interpolate import BSpline

    order = len(knots) - coefficients.shape[1] - 1
    if knots[0] == knots[-1] or derivative > order:
        return np.zeros((len(x), len(coefficients)))
    # Repeated end knots with zero coefficients make SciPy's base interval span every knot.
    padded = np.pad(coefficients.T, ((order, order), (0, 0)))
    spline = BSpline.construct_fast(np.pad(knots, order, "edge"), padded.copy(), order)
    values = spline(x, derivative)
    values[(x < knots[0]) | (x >= knots[-1])] = 0
    return values


def basis(knots: Floats, order: int, x: Floats, derivative: int = 0) -> Floats:
    """Return every basis function, or a derivative of it, at `x`: (n, K - order - 1)."""
    return evaluate(knots, np.eye(len(knots) - order - 1), x, derivative)


def pieces(knots: Floats, coefficients: Floats) -> Floats:
    """Return the exact polynomial of each interval: (K - 1, outputs, order + 1).

    Entry [p, o, m] multiplies (x - knots[p]) ** m.
    """
    powers = range(len(knots) - coefficients.shape[1])
    taylor = [evaluate(knots, coefficients, knots[:-1], m) / factorial(m) for m in powers]
    return np.stack(taylor, axis=-1)


def padded_pieces(knots: Floats, coefficients: Floats) -> Floats:
    """Return `pieces` for many inputs, with a zero piece at each end for x outside the knots.

    (I, K), (I, outputs, basis) -> (I, outputs, K + 1, order + 1). The piece of x is the number
    of knots at or below it.
    """
    inner = np.stack([pieces(*edges) for edges in zip(knots, coefficients, strict=True)])
    return np.ascontiguousarray(np.pad(inner.swapaxes(1, 2), ((0, 0), (0, 0), (1, 1), (0, 0))))
