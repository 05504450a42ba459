"""The problem file, as docs/pde.md describes it."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde import document, references
from kan2hls.pde.document import Entry
from kan2hls.pde.expressions import ONE, Expression, Partial
from kan2hls.pde.parser import NAME, parse, parse_equation, suggest
from kan2hls.pde.references import Line, Reference
from kan2hls.pde.residuals import Axis, Constraint

MAX_AXES = 4
MAX_FIELDS = 16
MAX_CONSTRAINTS = 128

_REQUIRED = ("axes", "fields", "equations")
_OPTIONAL = ("parameters", "conditions", "periodic", "guess", "exact", "reference", "lines")
_TUNING = {"tolerance": (1e-10, 1e-2), "size": (10, 1e6), "margin": (0, 0.1), "accept": (0, 10)}


@dataclass(frozen=True)
class Tuning:
    tolerance: float | None = None  # the relative error to aim at
    size: float = np.inf  # the most parameters that the saved model may have
    margin: float = 0.0  # the fraction of each axis, at its ends, that compression may neglect
    accept: float = 0.1  # how far from the solution Adam, or a limit on size, may leave the model


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be solved. Only scoring reads `reference` and `lines`."""

    name: str
    axes: tuple[Axis, ...]
    fields: tuple[str, ...]
    constraints: tuple[Constraint, ...]
    guess: dict[int, Expression] = field(default_factory=dict)
    floating: dict[int, tuple[int, ...]] = field(default_factory=dict)  # see _floating
    tuning: Tuning = Tuning()
    reference: Reference | None = None
    lines: tuple[Line, ...] = ()

    @cached_property
    def orders(self) -> list[int]:
        """Return the equations' highest derivative along each axis; a parameter's is 0."""
        return np.max(
            [p.orders for c in self.constraints if not c.at for p in c.slopes], 0
        ).tolist()

    @cached_property
    def time_axis(self) -> int | None:
        """Return the axis along which the solution evolves from conditions at its start."""
        for axis in reversed(range(len(self.axes))):
            held = {c.at[axis] for c in self.constraints if axis in c.at}
            if held == {0} and self.orders[axis] and not self.axes[axis].periodic:
                return axis
        return None

    @property
    def is_linear(self) -> bool:
        return not any(slope.partials for c in self.constraints for slope in c.slopes.values())

    def unknown(self, index: int) -> Expression:
        """Return a field as an expression."""
        return Expression("partial", leaf=Partial(index, (0,) * len(self.axes)))


def load(path: Path | str) -> Problem:
    path = Path(path)
    keys = document.read(path).mapping((*_REQUIRED, *_OPTIONAL, "solver", "description"), _REQUIRED)
    reader = _Reader(keys)
    equations = [each for entry in keys["equations"].items() for each in reader.constraints(entry)]
    _require_determined(keys["equations"], reader.fields, equations)
    constraints = equations.copy()
    for entry in keys["conditions"].items() if "conditions" in keys else []:
        constraints += reader.constraints(entry, required=("at", "equation"))
    problem = Problem(
        path.stem,
        reader.axes,
        reader.fields,
        tuple(constraints),
        reader.formulas(keys.get("guess")),
        _floating(constraints, len(reader.fields)),
        reader.tuning(keys.get("solver")),
        reader.reference(keys.get("exact"), keys.get("reference")),
        tuple(map(reader.line, keys["lines"].items())) if "lines" in keys else (),
    )
    pins = [
        Constraint(problem.unknown(index), dict.fromkeys(axes, 0.5), place=keys["fields"].place)
        for index, axes in problem.floating.items()
    ]
    return replace(problem, constraints=(*constraints, *pins))


def _require_determined(entry: Entry, fields: tuple[str, ...], equations: list[Constraint]) -> None:
    used = {partial.field for equation in equations for partial in equation.residual.partials}
    for index, name in enumerate(fields):
        if index not in used:
            entry.fail(f"no equation holds the field {name}. Add one, or take it out of `fields`.")
    if len(equations) < len(fields):
        entry.fail(f"{len(fields)} fields need as many equations, not {len(equations)}. Add more.")


def _floating(constraints: list[Constraint], fields: int) -> dict[int, tuple[int, ...]]:
    """Find the fields that act as a pressure does: through a gradient, and in no condition.

    Such a field is known only up to a constant along the axes of its gradient, returned here.
    """
    floating = {}
    for index in range(fields):
        uses = [(c, p) for c in constraints for p in c.residual.partials if p.field == index]
        if fields > 1 and all(sum(p.orders) == 1 and not c.at for c, p in uses):
            axes = tuple(sorted({partial.orders.index(1) for _, partial in uses}))
            if len(axes) > 1:
                floating[index] = axes
    return floating


class _Reader:
    """The names that a file defines, and the entries that are read with them."""

    def __init__(self, keys: dict[str, Entry]) -> None:
        ranges, fields = keys["axes"].mapping(), keys["fields"].items()
        if not 1 <= len(ranges) <= MAX_AXES:
            keys["axes"].fail(f"a problem has 1 to {MAX_AXES} axes, not {len(ranges)}.")
        if not 1 <= len(fields) <= MAX_FIELDS:
            keys["fields"].fail(f"a problem has 1 to {MAX_FIELDS} fields, not {len(fields)}.")
        self.axis_names = list(ranges)
        self.fields = tuple(entry.text() for entry in fields)
        self.names: dict[str, Expression] = {}
        self.count = 0
        for index, (name, entry) in enumerate(ranges.items()):
            self.define(name, entry, Expression("axis", leaf=index))
        for index, entry in enumerate(fields):
            partial = Partial(index, (0,) * len(ranges))
            self.define(entry.text(), entry, Expression("partial", leaf=partial))
        for name, entry in (keys["parameters"].mapping() if "parameters" in keys else {}).items():
            self.define(name, entry, self.expression(entry))
        periodic = keys["periodic"].items() if "periodic" in keys else []
        for entry in periodic:
            if entry.text() not in ranges:
                entry.fail(f"{entry.text()!r} is no axis. {suggest(entry.text(), list(ranges))}")
        wrapped = {entry.text() for entry in periodic}
        self.axes = tuple(self.axis(entry, name in wrapped) for name, entry in ranges.items())

    def define(self, name: str, entry: Entry, value: Expression) -> None:
        if not re.fullmatch(NAME, name):
            entry.fail(f"{name[:40]!r} is no name. Use a letter, then letters, digits or _.")
        if name in self.names:
            entry.fail(f"{name} is already an axis or a field. Choose another name.")
        self.names[name] = value

    def expression(self, entry: Entry) -> Expression:
        text = entry.text()
        with entry.blamed():
            return parse(text, self.names, self.axis_names)

    def known(self, entry: Entry) -> Expression:
        expression = self.expression(entry)
        if expression.partials:
            entry.fail(f"`{entry.key}` may depend on axes and parameters, but on no field.")
        return expression

    def number(self, entry: Entry) -> float:
        value = self.expression(entry).constant
        if value is None:
            entry.fail(f"`{entry.key}` takes a constant, and this depends on an axis or a field.")
        return value

    def numbers(self, entry: Entry) -> Floats:
        return np.array([self.number(item) for item in entry.items()])

    def axis(self, entry: Entry, periodic: bool) -> Axis:
        ends = self.numbers(entry).tolist()
        if len(ends) != 2 or not ends[0] < ends[1]:
            entry.fail(f"the axis {entry.key} takes [low, high], with low below high.")
        if not 1e-20 <= ends[1] - ends[0] <= 1e20:
            entry.fail(f"an axis is 1e-20 to 1e20 long. Measure {entry.key} in another unit.")
        return Axis(entry.key, ends[0], ends[1], periodic)

    def position(self, entry: Entry) -> float:
        """Return a coordinate of the axis that the entry's key names, as a unit position."""
        axis, value = self.axes[self.axis_names.index(entry.key)], self.number(entry)
        unit = round(axis.to_unit(value), 14)
        if not 0 <= unit <= 1:
            entry.fail(
                f"{axis.name} = {value:.12g} is outside the domain, where {axis.name} runs from "
                f"{axis.low:.12g} to {axis.high:.12g}. Move it, or widen the axis."
            )
        return unit

    def at(self, entry: Entry) -> dict[int, float]:
        held = entry.mapping(self.axis_names)
        return {self.axis_names.index(name): self.position(value) for name, value in held.items()}

    def constraints(self, entry: Entry, required: tuple[str, ...] = ()) -> list[Constraint]:
        """Read an equation, or a mapping that holds one or more."""
        keys = {"equation": entry}
        if entry.is_mapping or required:
            keys = entry.mapping((*required, "equation", "weight"), (*required, "equation"))
        at = self.at(keys["at"]) if "at" in keys else {}
        weight = self.known(keys["weight"]) if "weight" in keys else ONE
        constraints = []
        for equation in keys["equation"].items() or [keys["equation"]]:
            self.count += 1
            if self.count > MAX_CONSTRAINTS:
                equation.fail(f"the limit is {MAX_CONSTRAINTS} equations and conditions.")
            text = equation.text()
            with equation.blamed():
                residual = parse_equation(text, self.names, self.axis_names)
            if not residual.partials:
                equation.fail(f"this holds none of the fields ({', '.join(self.fields)}).")
            constraints.append(Constraint(residual, at, weight, equation.place))
        return constraints

    def formulas(self, entry: Entry | None) -> dict[int, Expression]:
        given = entry.mapping(self.fields) if entry else {}
        return {self.fields.index(name): self.known(value) for name, value in given.items()}

    def tuning(self, entry: Entry | None) -> Tuning:
        values = {}
        for name, value in (entry.mapping(list(_TUNING)) if entry else {}).items():
            values[name], (low, high) = self.number(value), _TUNING[name]
            if not low <= values[name] <= high:
                value.fail(f"`{name}` lies between {low:g} and {high:g}.")
        return Tuning(**values)

    def reference(self, exact: Entry | None, file: Entry | None) -> Reference | None:
        if exact and file:
            file.fail("give `exact` or `reference`, not both.")
        if file:
            path = file.path.parent / file.text()
            with file.blamed():
                return references.read(path, self.axes, self.fields)
        if exact and (formulas := self.formulas(exact)):
            with exact.blamed():
                return references.tabulate(formulas, self.axes)
        return None

    def line(self, entry: Entry) -> Line:
        keys = entry.mapping(("source", "at", *self.axis_names, *self.fields), ("source",))
        at = self.at(keys["at"]) if "at" in keys else {}
        along = [name for index, name in enumerate(self.axis_names) if index not in at]
        fields = [name for name in self.fields if name in keys]
        if len(along) != 1 or along[0] not in keys or len(fields) != 1:
            entry.fail("a line lists one axis and one field, and `at` holds the other axes.")
        positions = np.array([self.position(item) for item in keys[along[0]].items()])
        values = self.numbers(keys[fields[0]])
        if len(values) != len(positions) or len(values) < 2:
            entry.fail(f"{along[0]} and {fields[0]} need equally many values, at least two.")
        columns = [axis.from_unit(at.get(i, positions)) for i, axis in enumerate(self.axes)]
        points = np.column_stack(np.broadcast_arrays(*columns))
        return Line(keys["source"].text(), self.fields.index(fields[0]), points, values)
