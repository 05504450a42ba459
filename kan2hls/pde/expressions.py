"""Expressions over axes and the derivatives of fields: built, differentiated and evaluated.

Constants fold as an expression is built, in floating point, so no input can ask for a huge number.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import erf

Value = Any  # a float, or an array that broadcasts over the points


class Partial(NamedTuple):
    """A field, differentiated `orders[i]` times along axis i."""

    field: int
    orders: tuple[int, ...]

    def along(self, axis: int) -> "Partial":
        return Partial(self.field, tuple(n + (i == axis) for i, n in enumerate(self.orders)))


@dataclass(frozen=True, eq=False)
class Expression:
    """An operation on `operands`, or a leaf: a `number`, an `axis` or a `partial`."""

    operation: str
    operands: tuple["Expression", ...] = ()
    leaf: Any = None

    @cached_property
    def size(self) -> int:
        return 1 + sum(operand.size for operand in self.operands)

    @cached_property
    def depth(self) -> int:
        return 1 + max((operand.depth for operand in self.operands), default=0)

    @cached_property
    def partials(self) -> frozenset[Partial]:
        own = frozenset([self.leaf] if self.operation == "partial" else [])
        return own.union(*(operand.partials for operand in self.operands))

    @property
    def givens(self) -> list["Expression"]:
        """Return the largest parts that vary and hold no field: sources and coefficients."""
        if self.partials:
            return [given for operand in self.operands for given in operand.givens]
        return [self] if self.operands else []

    @property
    def constant(self) -> float | None:
        return self.leaf if self.operation == "number" else None

    def __add__(self, other: "Operand") -> "Expression":
        return apply("+", self, other)

    def __sub__(self, other: "Operand") -> "Expression":
        return apply("-", self, other)

    def __mul__(self, other: "Operand") -> "Expression":
        return apply("*", self, other)

    def __truediv__(self, other: "Operand") -> "Expression":
        return apply("/", self, other)

    def __pow__(self, other: "Operand") -> "Expression":
        return apply("^", self, other)

    def __neg__(self) -> "Expression":
        return self * -1


Operand = Expression | float


def number(value: float) -> Expression:
    return Expression("number", leaf=float(value))


ZERO, ONE = number(0), number(1)


class Operation(NamedTuple):
    """How to compute an operation, and its derivative with respect to each operand."""

    compute: Callable[..., Value]
    slopes: tuple[Callable[..., Operand], ...]


OPERATORS = {
    "+": Operation(operator.add, (lambda a, b: 1, lambda a, b: 1)),
    "-": Operation(operator.sub, (lambda a, b: 1, lambda a, b: -1)),
    "*": Operation(operator.mul, (lambda a, b: b, lambda a, b: a)),
    "/": Operation(np.divide, (lambda a, b: ONE / b, lambda a, b: -a / b**2)),
    "^": Operation(
        # NumPy's general power is many times slower than a product.
        lambda a, b: a * a * a if np.isscalar(b) and b == 3 else np.asarray(a) ** b,
        (lambda a, b: b * a ** (b - 1), lambda a, b: a**b * apply("log", a)),
    ),
}
FUNCTIONS = {
    "sin": Operation(np.sin, (lambda x: apply("cos", x),)),
    "cos": Operation(np.cos, (lambda x: -apply("sin", x),)),
    "tan": Operation(np.tan, (lambda x: apply("cos", x) ** -2,)),
    "asin": Operation(np.arcsin, (lambda x: (ONE - x**2) ** -0.5,)),
    "acos": Operation(np.arccos, (lambda x: -((ONE - x**2) ** -0.5),)),
    "atan": Operation(np.arctan, (lambda x: ONE / (x**2 + 1),)),
    "sinh": Operation(np.sinh, (lambda x: apply("cosh", x),)),
    "cosh": Operation(np.cosh, (lambda x: apply("sinh", x),)),
    "tanh": Operation(np.tanh, (lambda x: apply("sech", x) ** 2,)),
    "sech": Operation(lambda x: 1 / np.cosh(x), (lambda x: -apply("sech", x) * apply("tanh", x),)),
    "exp": Operation(np.exp, (lambda x: apply("exp", x),)),
    "log": Operation(np.log, (lambda x: ONE / x,)),
    "sqrt": Operation(np.sqrt, (lambda x: x**-0.5 / 2,)),
    "erf": Operation(erf, (lambda x: apply("exp", -(x**2)) * (2 / np.sqrt(np.pi)),)),
    "abs": Operation(np.abs, (lambda x: apply("sign", x),)),
    "sign": Operation(np.sign, (lambda x: 0,)),
    "step": Operation(lambda x: np.heaviside(x, 0.5), (lambda x: 0,)),
    "min": Operation(
        np.minimum, (lambda a, b: apply("step", b - a), lambda a, b: apply("step", a - b))
    ),
    "max": Operation(
        np.maximum, (lambda a, b: apply("step", a - b), lambda a, b: apply("step", b - a))
    ),
}
_OPERATIONS = OPERATORS | FUNCTIONS


def apply(operation: str, *given: Operand) -> Expression:
    """Return an operation on the operands, without what a constant makes trivial."""
    operands = tuple(x if isinstance(x, Expression) else number(x) for x in given)
    constants = [operand.constant for operand in operands]
    if None not in constants:
        with np.errstate(all="ignore"):
            return number(_OPERATIONS[operation].compute(*constants))
    match operation, *constants:
        case ("*", 0, _) | ("*", _, 0) | ("/", 0, _):
            return ZERO
        case ("+" | "-", _, 0) | ("*" | "/" | "^", _, 1):
            return operands[0]
        case ("+", 0, _) | ("*", 1, _):
            return operands[1]
        case ("^", _, 0):
            return ONE
    return Expression(operation, operands)


def slope(expression: Expression, partial: Partial) -> Expression:
    """Return the derivative with respect to one partial: a coefficient of the linearisation."""
    return _chain(expression, lambda leaf: ONE if partial in leaf.partials else ZERO)


def derivative(expression: Expression, axis: int) -> Expression:
    """Return the total derivative along an axis."""

    def of_leaf(leaf: Expression) -> Expression:
        if leaf.operation == "partial":
            return Expression("partial", leaf=leaf.leaf.along(axis))
        return ONE if (leaf.operation, leaf.leaf) == ("axis", axis) else ZERO

    return _chain(expression, of_leaf)


def _chain(expression: Expression, of_leaf: Callable[[Expression], Expression]) -> Expression:
    if not expression.operands:
        return of_leaf(expression)
    total = ZERO
    slopes = _OPERATIONS[expression.operation].slopes
    for operand, outer in zip(expression.operands, slopes, strict=True):
        inner = _chain(operand, of_leaf)
        if inner.constant != 0:
            total += inner * outer(*expression.operands)
    return total


Bound = Callable[[Mapping[Partial, Value]], Value]


def bind(expression: Expression, coordinates: Sequence[Value]) -> Bound:
    """Return a function of the partials at these points. What no field enters is computed now."""
    if not expression.partials:
        value = evaluate(expression, coordinates)
        return lambda partials: value
    if expression.operation == "partial":
        return lambda partials: partials[expression.leaf]
    compute = _OPERATIONS[expression.operation].compute
    operands = [bind(operand, coordinates) for operand in expression.operands]
    return lambda partials: compute(*[operand(partials) for operand in operands])


def evaluate(expression: Expression, coordinates: Sequence[Value]) -> Value:
    """Return the value of an expression that holds no field."""
    if not expression.operands:
        return coordinates[expression.leaf] if expression.operation == "axis" else expression.leaf
    operands = [evaluate(operand, coordinates) for operand in expression.operands]
    with np.errstate(all="ignore"):
        return _OPERATIONS[expression.operation].compute(*operands)
