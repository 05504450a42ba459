"""Equations and conditions as residuals with their linearisations, for every solver."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats
from kan2hls.pde.expressions import ONE, Bound, Expression, Partial, Value, bind, evaluate, slope


@dataclass(frozen=True)
class Axis:
    """Solvers and Networks work on the unit interval, which stands for low .. high."""

    name: str
    low: float
    high: float
    periodic: bool = False

    @property
    def length(self) -> float:
        return self.high - self.low

    def to_unit(self, x: Value) -> Value:
        return (x - self.low) / self.length

    def from_unit(self, unit: Value) -> Value:
        return self.low + unit * self.length


@dataclass(frozen=True, eq=False)
class Constraint:
    """residual = 0: an equation, or a condition where `at` holds some axes at unit positions."""

    residual: Expression
    at: dict[int, float] = field(default_factory=dict)
    weight: Expression = ONE  # of the squared residual
    place: str = ""  # in the file, for messages

    @cached_property
    def slopes(self) -> dict[Partial, Expression]:
        """Return the linearisation: the residual's derivative with respect to each partial."""
        return {
            partial: slope(self.residual, partial) for partial in sorted(self.residual.partials)
        }

    @property
    def order(self) -> int:
        return max(sum(partial.orders) for partial in self.residual.partials)


@dataclass(frozen=True, eq=False)
class Residual:
    """A constraint on a grid. `value` and `slopes` take each partial on that grid."""

    points: tuple[Floats, ...]  # per axis, in unit positions
    value: Bound
    slopes: dict[Partial, Bound]
    stretch: dict[Partial, float]  # a partial in the user's units, per partial in unit positions
    weight: Value


def on_grid(
    constraint: Constraint, axes: Sequence[Axis], points: Sequence[Floats], dtype: type = float
) -> Residual:
    """Lay a constraint on the grid of `points`, less the axes that it holds fixed."""
    own = [np.array([constraint.at[i]]) if i in constraint.at else x for i, x in enumerate(points)]
    coordinates: Sequence[Value] = np.ix_(
        *[axis.from_unit(x).astype(dtype) for axis, x in zip(axes, own, strict=True)]
    )
    weight = evaluate(constraint.weight, coordinates)
    if not (np.all(np.isfinite(weight)) and np.all(weight >= 0)):
        raise InputError(f"{constraint.place}: the weight is negative or infinite somewhere.")
    lengths = np.array([axis.length for axis in axes])
    return Residual(
        tuple(own),
        bind(constraint.residual, coordinates),
        {partial: bind(slope, coordinates) for partial, slope in constraint.slopes.items()},
        {partial: float(1 / np.prod(lengths**partial.orders)) for partial in constraint.slopes},
        weight,
    )
