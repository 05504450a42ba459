"""What can be chosen about float training, and the shape that a table gets by default."""

from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from numbers import Integral

from kan2hls.data.dataset import Dataset
from kan2hls.errors import InputError

METHODS = ("default", "tran", "tran-mse")
LIMITS = {"grid": 200, "order": 10, "epochs": 100_000}
# With fewer training rows, the chosen run is repeated with the validation rows added.
FEW_ROWS = 20_000
MAX_LAYERS = 16
MAX_WIDTH = 1024
MAX_PARAMETERS = 2_000_000


@dataclass(frozen=True)
class FloatOptions:
    """`shape` is every width, inputs first, and `hidden` the inner ones. What is None is chosen."""

    shape: tuple[int, ...] | None = None
    hidden: tuple[int, ...] | None = None
    grid: int = 6
    order: int = 3
    seed: int = 0
    device: str = "cpu"
    epochs: int | None = None  # at most
    method: str = "default"
    quick: bool = False  # leave out the lesson of a narrow KAN, which takes longer than the rest

    def __post_init__(self) -> None:
        for name, limit in LIMITS.items():
            value = getattr(self, name)
            if not (_counts(value, limit) or (name == "epochs" and value is None)):
                raise InputError(f"The {name} is {value!r}. Give a whole number from 1 to {limit}.")
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Choose {', '.join(METHODS)}.")


def choose_shape(dataset: Dataset, kind: str, options: FloatOptions) -> tuple[int, ...]:
    """Return the widths asked for, once checked against the table, or else widths that suit it."""
    schema = dataset.schema
    inputs, outputs = len(schema.features), len(schema.classes or schema.outputs)
    endings = (1, 2) if len(schema.classes) == 2 else (outputs,)
    if options.shape is None:
        hidden = _hidden(dataset, kind) if options.hidden is None else options.hidden
        shape = (inputs, *hidden, endings[0])
    else:
        shape = tuple(options.shape)
    text = ",".join(map(str, shape))
    if len(shape) < 2 or shape[0] != inputs or shape[-1] not in endings:
        each = " (one for each category)" if inputs != len(schema.columns) else ""
        fitting = ",".join(map(str, (inputs, *shape[1:-1], endings[0])))
        raise InputError(
            f"The shape {text} does not fit the table, which has {inputs} inputs{each} and "
            f"{outputs} {'classes' if schema.classes else 'outputs'}. Use {fitting}."
        )
    if len(shape) > MAX_LAYERS or not all(_counts(width, MAX_WIDTH) for width in shape[1:-1]):
        raise InputError(
            f"The shape {text} is out of range. Give at most {MAX_LAYERS - 2} hidden layers, "
            f"each of 1 to {MAX_WIDTH} nodes."
        )
    per_edge = options.grid + options.order if kind == "kan" else 1
    if per_edge * sum(a * b for a, b in pairwise(shape)) > MAX_PARAMETERS:
        raise InputError(
            f"The shape {text} has more than {MAX_PARAMETERS:,} parameters, the limit. "
            "Use narrower layers or a smaller grid."
        )
    return shape


def _hidden(dataset: Dataset, kind: str) -> tuple[int, ...]:
    """More rows support more nodes, each class needs room, and a wide table makes nodes dear."""
    schema = dataset.schema
    width = min(
        sqrt(len(dataset.train)) / 3, 24, 4 * len(schema.features), 2400 / len(schema.features)
    )
    width = round(max(width, 4, min(len(schema.classes or schema.outputs), 16)))
    return (width,) if kind == "kan" else (min(4 * width, 64), min(2 * width, 32))


def _counts(value: object, limit: int) -> bool:
    return isinstance(value, Integral) and 1 <= int(value) <= limit
