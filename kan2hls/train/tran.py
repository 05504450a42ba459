"""Training as in section 5.1 of Tran et al. (arXiv 2407.17790): no penalty and no early stop.

The paper gives no batch size and no settings for L-BFGS, so those are ours and pykan's.
"""

from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from kan2hls.progress import track
from kan2hls.train.descent import Run, load
from kan2hls.train.networks import Kan
from kan2hls.train.objective import Batch, Objective

EPOCHS = 200
RATE = 2e-4
BATCH_ROWS = 64


def descend(objective: Objective, epochs: int, squared: bool, random: np.random.Generator) -> Run:
    """Train a KAN by L-BFGS and an MLP by Adam. `squared` takes a classifier's squared error."""
    module, train = objective.module, objective.dataset.train
    start = module.random_weights(random)
    load(objective, start)
    optimiser: torch.optim.Optimizer
    if isinstance(module, Kan):
        size = len(train)
        optimiser = torch.optim.LBFGS(
            module.parameters(),
            RATE,
            history_size=10,
            line_search_fn="strong_wolfe",
            tolerance_grad=0,
            tolerance_change=0,
        )
    else:
        size, optimiser = BATCH_ROWS, torch.optim.Adam(module.parameters(), RATE)

    def loss(batch: Batch) -> Tensor:
        if not (squared and objective.dataset.schema.classes):
            return objective.loss(batch)
        outputs, labels = module(batch[0]), batch[1]
        # A lone score is positive for class 1.
        classes = torch.arange(len(outputs), device=labels.device)[:, None]
        wanted = labels - 0.5 if len(outputs) == 1 else (labels == classes).float()
        return (outputs - wanted).square().mean()

    def step(batch: Batch) -> float:
        def gradient() -> float:
            optimiser.zero_grad()
            value = loss(batch)
            value.backward()
            return value.item()

        return optimiser.step(gradient)

    run, batches = Run(start, start), objective.batches(train, size, random)
    held_out = objective.held_out(random)
    for _ in track(range(epochs), "Training"):
        losses = [step(next(batches)) for _ in range(ceil(len(train) / size))]
        if not run.record(float(np.mean(losses)), loss(held_out).item()):
            break
        run.weights = parameters_to_vector(module.parameters()).detach()
    return run
