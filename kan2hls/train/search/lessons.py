"""The rows that circuits learn from, and the rows that they are judged on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kan2hls.circuit.interpreter import run
from kan2hls.circuit.netlist import Circuit
from kan2hls.model.arrays import Floats
from kan2hls.model.codes import Code, encode
from kan2hls.train.search.axes import Axis

# Training runs in single precision.
Singles = np.ndarray[Any, np.dtype[np.float32]]


@dataclass(frozen=True, eq=False)
class Lessons:
    axes: list[Axis]
    places: Singles  # (n, axes), shuffled
    rewards: Singles  # (n, classes): for answering each class, about one per row in all
    rows: int  # how many real rows stand behind these


@dataclass(frozen=True, eq=False)
class Exam:
    """The validation rows with their labels, and fresh copies of rows with the teacher's opinion.

    Labels alone are too noisy to tell apart circuits that differ by a tenth of a point.
    """

    values: Floats  # (n, columns)
    rewards: Floats  # (n, classes), with a sum of one
    rows: int  # how many real rows judge
    copies_only: bool  # the validation rows were few, so they were learned from and count for 0

    def score(self, codes: tuple[Code, ...], circuit: Circuit) -> float:
        """Return the expected accuracy, weighted by class if the data set is."""
        answers = run(circuit, encode(codes, self.values))[:, 0]
        return float(self.rewards[np.arange(len(answers)), answers].sum())
