"""The structures that the search tries. No one of them is the smallest on every table."""

from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Shape:
    """Sums of edges, in one layer or two."""

    hidden: tuple[int, ...] = ()  # the bits of each hidden node
    truth_table: bool = False  # the hidden nodes address one table of classes, in place of scores
    states: tuple[int, int] = (8, 8)  # the most bits that each half of them passes to that table
    lead: int = 0  # the nodes of one more hidden layer in front of those, if they are linear
    linear: bool = False  # every edge is shifts and adds, as in an MLP
    wire_error: float = 0.0  # tables this close to a line, in lowest bits, become wires

    def __str__(self) -> str:
        edges = "tables and wires" if self.wire_error else "tables"
        sums = "shifts and adds" if self.linear else f"sums of {edges}"
        if self.truth_table:
            return f"{sums} into a truth table of {'+'.join(map(str, self.hidden))} bits"
        widths = f"{self.lead} and " * bool(self.lead) + str(len(self.hidden))
        return f"{sums}, " + (f"{widths} hidden nodes" if self.hidden else "one layer")


@dataclass(frozen=True)
class Logic:
    """A mesh of one-bit tables, grown from a few cuts or started from rules."""

    default: int | None = None  # the class without rules: 0 for the most common, 1 for the next

    def __str__(self) -> str:
        return "a mesh of one-bit tables, " + ("grown" if self.default is None else "from rules")


Structure = Shape | Logic


def structures(kind: str, classes: int) -> list[Structure]:
    """Return what to try, the slowest first. Both kinds get as many, and the linear floor."""
    floor = Shape(linear=True)
    if kind == "mlp":
        deep = [Shape((6,) * width, lead=2 * width, linear=True) for width in (16, 6)]
        fine = [Shape((5,) * width, linear=True) for width in (16, 8, 5, 3, 2)]
        return [*deep, *fine, *(Shape((3,) * width, linear=True) for width in (8, 4, 3, 2)), floor]
    table = partial(Shape, truth_table=True)
    states = (3, 3) if classes <= 8 else (4, 4)
    return [
        Logic(default=0),
        Logic(),
        Logic(default=1) if classes == 2 else table((3,) * 3, states=(4, 3)),
        Shape((4,) * 8),
        Shape((5,) * 3) if classes <= 8 else Shape((5,) * 5),
        table((3,) * 4, states=states),
        table((2,) * 4),
        table((3, 3)),
        table((3, 3), wire_error=0.7) if classes <= 8 else table((4, 4)),
        Shape(),
        Shape(wire_error=0.7),
        floor,
    ]
