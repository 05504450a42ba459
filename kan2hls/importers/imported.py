"""What a user says about a checkpoint, and what comes of reading it."""

from dataclasses import dataclass, field
from math import inf, isfinite
from typing import Literal

from kan2hls.errors import InputError
from kan2hls.model.network import Network


@dataclass(frozen=True)
class ImportOptions:
    """Mostly what checkpoints do not record. Columns are the table's inputs, counted from 0."""

    activation: str | None = None  # a KAN's base function, or an MLP's between its layers
    input_id: tuple[int, ...] = ()  # the column that each of the model's inputs reads
    # The model was given (x - mean) / std: one value for each column, or one for all.
    input_mean: tuple[float, ...] = ()
    input_std: tuple[float, ...] = ()
    prune: bool = False

    def __post_init__(self) -> None:
        if not (all(map(isfinite, self.input_mean)) and all(0 < s < inf for s in self.input_std)):
            raise InputError("--input-mean takes finite numbers, and --input-std positive ones.")


@dataclass(frozen=True, eq=False)
class Imported:
    """A model as its own library evaluates it, but for a final softmax."""

    kind: Literal["kan", "mlp"]
    origin: str  # the library
    network: Network
    notes: tuple[str, ...] = ()
    head: Literal["sigmoid", "softmax"] | None = None  # how an MLP ends in probabilities
    assumed: str | None = None  # the activation, where the checkpoint names none
    options: ImportOptions = field(default_factory=ImportOptions)
