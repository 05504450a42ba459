"""Adam with a group penalty and averaged weights.

It works on one flat vector. For models this small, torch.optim takes longer than the gradient.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from kan2hls.train.objective import Batch, Objective

# The penalty is the length of the weights that leave each node, which silences useless nodes,
# plus this share of half their squares.
RIDGE = 0.5


class Adam:
    """One descent from `weights`, which become the module's own."""

    def __init__(self, objective: Objective, weights: Tensor, penalty: float) -> None:
        self.objective, self.penalty, self.steps = objective, penalty, 0
        self.parameters = list(objective.module.parameters())
        self.weights, self.average = weights.clone(), weights.clone()
        self.mean, self.square = torch.zeros_like(weights), torch.zeros_like(weights)
        torch.nn.utils.vector_to_parameters(self.weights, self.parameters)
        groups, count = [], 1  # group 0 holds the biases
        for sources, layer in zip(objective.module.sources, objective.module.stack, strict=True):
            groups += [np.tile(sources + count, len(layer.bias)), np.zeros(len(layer.bias), int)]
            count += sources.max() + 1
        self.groups = torch.tensor(np.concatenate(groups), device=weights.device)

    def run(self, batches: Iterator[Batch], steps: int, rate: float) -> float:
        """Take some steps and return their mean loss."""
        total = 0.0
        for step in range(steps):
            if step % 8 == 0:
                decay = self._decay()
            loss = self.objective.loss(next(batches))
            total += loss.item()
            # The logarithm of an RMS error is a likelihood, so one penalty suits any noise level.
            surprise = loss if self.objective.dataset.schema.classes else loss.log()
            slopes = torch.autograd.grad(surprise, self.parameters)
            gradient = torch.cat([slope.ravel() for slope in slopes]).addcmul_(decay, self.weights)
            self.steps += 1
            self.mean.lerp_(gradient, 0.1)
            self.square.lerp_(gradient.square_(), max(0.01, 1 / self.steps))
            self.weights.addcdiv_(self.mean, self.square.sqrt().add_(1e-8), value=-rate)
            self.average.lerp_(self.weights, max(0.005, 10 / (self.steps + 9)))
        return total / steps

    @torch.no_grad()
    def averaged_loss(self, batch: Batch) -> float:
        current = self.weights.clone()
        self.weights.copy_(self.average)
        loss = self.objective.loss(batch).item()
        self.weights.copy_(current)
        return loss

    def _decay(self) -> Tensor:
        """Return the penalty's gradient over each weight."""
        squares = torch.bincount(self.groups, self.weights.square())
        decay = self.penalty * (RIDGE + (squares + 1e-4).rsqrt())
        decay[0] = 0
        return decay[self.groups]
