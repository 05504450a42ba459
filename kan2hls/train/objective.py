"""What training minimises, and the rows that it is measured on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Clamp, Network
from kan2hls.train.networks import Stack

# A larger design is computed one random block of rows at a time, each used for a few passes.
BLOCK_VALUES = 2**26
BLOCK_PASSES = 3
HELD_OUT_ROWS = 2**15

# The design (n, width), and labels (n,) or else the outputs or probabilities (n, outputs).
Batch = tuple[Tensor, Tensor]


@dataclass(frozen=True, eq=False)
class Objective:
    """A module's task. Continuous targets are learned as (target - center) / spread."""

    module: Stack
    dataset: Dataset
    clamp: Clamp
    center: Floats
    spread: Floats
    device: torch.device

    @property
    def block_rows(self) -> int:
        return max(512, BLOCK_VALUES // len(self.module.sources[0]))

    def network(self) -> Network:
        return Network(
            len(self.clamp.low), self.module.layers(self.center, self.spread), self.clamp
        )

    def expand(self, rows: Rows) -> Batch:
        schema = self.dataset.schema
        design = torch.empty(len(rows), len(self.module.sources[0]), device=self.device)
        for start in range(0, len(rows), 1024):
            features = self.clamp(schema.encode(rows.values[start : start + 1024]).T).T
            design[start : start + 1024] = self.module.design(self._tensor(features))
        if rows.targets.ndim == 1:
            return design, self._tensor(rows.targets, torch.int64)
        return design, self._tensor((rows.targets - self.center) / self.spread)

    def held_out(self, random: np.random.Generator) -> Batch:
        """Return the validation rows, or as many as tell the loss well enough."""
        rows = self.dataset.validation
        chosen = random.permutation(len(rows))[: min(self.block_rows, HELD_OUT_ROWS)]
        return self.expand(rows.take(chosen))

    def batches(self, rows: Rows, size: int, random: np.random.Generator) -> Iterator[Batch]:
        """Yield shuffled batches of about `size` rows, without end."""
        blocks = ceil(len(rows) / self.block_rows)
        while True:
            for block in np.array_split(random.permutation(len(rows)), blocks):
                design, targets = self.expand(rows.take(block))
                for _ in range(BLOCK_PASSES) if blocks > 1 else count():
                    order = self._tensor(random.permutation(len(block)), torch.int64)
                    for index in order.tensor_split(ceil(len(block) / size)):
                        yield design.index_select(0, index), targets.index_select(0, index)

    def loss(self, batch: Batch) -> Tensor:
        """Return the cross-entropy, or the geometric mean of the outputs' RMS errors."""
        design, targets = batch
        outputs = self.module.forward(design)
        if not self.dataset.schema.classes:
            squares = (outputs - targets.T).square().mean(dim=1) + 1e-10
            return (squares.log().mean() / 2).exp()
        if len(outputs) == 1:
            outputs = functional.pad(outputs, (0, 0, 1, 0))
        if targets.ndim == 2:  # probabilities, already scaled by the class weights
            return -(outputs.log_softmax(0) * targets.T).sum() / len(targets)
        if self.dataset.class_weights is None:
            return functional.cross_entropy(outputs[None], targets[None])
        weights = self._tensor(self.dataset.class_weights)
        losses = functional.cross_entropy(outputs[None], targets[None], weights, reduction="none")
        return losses.mean()

    def _tensor(self, array: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(array, dtype=dtype, device=self.device)
