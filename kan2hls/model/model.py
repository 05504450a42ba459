"""A Model: the schema, one Form for each way to build it, and what was measured."""

from dataclasses import dataclass, field

from kan2hls.errors import InputError
from kan2hls.model import FORMS
from kan2hls.model.arrays import Floats, Ints, require
from kan2hls.model.codes import Code, OutputScale
from kan2hls.model.network import Network
from kan2hls.model.schema import Schema


@dataclass(frozen=True, eq=False)
class Metrics:
    """What training measured of one form.

    `scores` holds fractions, by name: `accuracy` on the test rows and `validation_accuracy`;
    `error` and `validation_error` (RMS error over the output's spread, for the worst output);
    for a PDE, `error` (relative L2, for the worst field), `error FIELD` and `residual`.
    """

    scores: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0
    curves: dict[str, Floats] = field(default_factory=dict)  # losses by name, one per epoch
    confusion: Ints | None = None  # (true class, predicted class) on the test rows
    lut: int | None = None  # a fixed form's size, as Yosys measured it during the search
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Form:
    """One Network with its ports.

    A float or symbolic Network reads `Schema.encode(values)` and gives continuous outputs in the
    user's units. A fixed one reads `codes` and gives them by `scales`. A classifier gives one
    score per class, the first of the largest winning; or one score, for class 1 if it is positive.
    """

    network: Network
    codes: tuple[Code, ...] = ()
    scales: tuple[OutputScale, ...] = ()
    structure: str = ""  # in a few words, for the report
    metrics: Metrics = field(default_factory=Metrics)


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that the commands after `train` need."""

    kind: str  # kan, mlp, spikan or pikan: a label for reports, which no back end reads
    source: str  # the recipe's name, or the stem of the user's file
    schema: Schema
    forms: dict[str, Form]
    vectors: Floats  # (n, columns) values for the test benches and plots
    front: tuple[Form, ...] = ()  # fixed forms that trade accuracy for size, smallest first
    reference: dict[str, Floats] = field(default_factory=dict)  # a PDE's grid and fields, for plots
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require("float" in self.forms and set(self.forms) <= set(FORMS), "a model has known forms")
        require(self.vectors.shape[1:] == (len(self.schema.columns),), "vectors match the columns")

    def form(self, name: str) -> Form:
        if name not in self.forms:
            raise InputError(
                f"This model has no {name} form, only {', '.join(self.forms)}. "
                f"For that, train it again with --form {name}."
            )
        return self.forms[name]
