"""Train the float form of a KAN or an MLP on a table."""

import time

import numpy as np
import torch

from kan2hls.data.dataset import Dataset
from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats
from kan2hls.model.edges import edge_count
from kan2hls.model.model import Form, Metrics
from kan2hls.model.network import CHUNK_ROWS, Clamp
from kan2hls.train import descent, teaching, tran
from kan2hls.train.grids import Grid
from kan2hls.train.networks import Kan, Mlp, Stack
from kan2hls.train.objective import Objective
from kan2hls.train.options import FEW_ROWS, FloatOptions, choose_shape
from kan2hls.train.pruning import prune
from kan2hls.train.scoring import scored
from kan2hls.train.threads import one_thread

__all__ = ["FloatOptions", "train_float"]

# The values that place the knots.
SAMPLE_VALUES = 2**22
# How far past the range of its rows an input is followed before it is clamped.
CLASSIFIER_MARGIN, REGRESSION_MARGIN = 0.05, 0.25


@one_thread()
def train_float(dataset: Dataset, kind: str, options: FloatOptions) -> Form:
    """Return the float form of a model of `kind`, which is kan or mlp."""
    began, random = time.perf_counter(), np.random.default_rng(options.seed)
    has_validation = dataset.validation is not dataset.train
    shape = choose_shape(dataset, kind, options)
    objective = _objective(dataset, kind, shape, options, random)
    default = options.method == "default"
    if default:
        run = descent.descend(objective, options.epochs or descent.EPOCHS, random)
    else:
        squared = options.method == "tran-mse"
        run = tran.descend(objective, options.epochs or tran.EPOCHS, squared, random)
    descent.load(objective, run.weights)

    scores: dict[str, float] = {}
    notes = []
    if run.diverged:
        notes.append(
            f"The loss stopped being finite in epoch {len(run.train) + 1}, so training ended "
            "there, with the best finite state before it."
        )
    elif default and has_validation and len(dataset.train) < FEW_ROWS:
        # The score is taken first, while the validation rows are still unseen.
        no_rows = dataset.train.take(slice(0))
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = scored(Form(objective.network()), dataset, no_rows).metrics.scores
        rows = dataset.train.join(dataset.validation)
        weights, hurried = None, options.quick or options.epochs
        if kind == "kan" and not hurried and teaching.is_cramped(dataset.schema, shape):
            weights = teaching.taught(objective, run, rows, random)
        if weights is None:
            weights = descent.repeat(objective, run, rows, random)
        descent.load(objective, weights)
    network = objective.network()
    if default:
        edges, network = edge_count(network), prune(dataset, network)
        if pruned := edges - edge_count(network):
            notes.append(f"Pruned {pruned:,} of {edges:,} edges.")

    structure = f"{kind.upper()} {','.join(map(str, shape))}"
    if kind == "kan":
        structure += f", grid {options.grid}, order {options.order}"
    curves = {"train": np.array(run.train), "validation": np.array(run.validation)}
    metrics = Metrics(scores, time.perf_counter() - began, curves, notes=tuple(notes))
    return Form(network, structure=structure, metrics=metrics)


def _objective(
    dataset: Dataset,
    kind: str,
    shape: tuple[int, ...],
    options: FloatOptions,
    random: np.random.Generator,
) -> Objective:
    schema, train = dataset.schema, dataset.train
    device, clamp = _device(options.device), _input_clamp(dataset)
    module: Stack
    if kind == "kan":
        chosen = random.permutation(len(train))[: max(2048, SAMPLE_VALUES // shape[0])]
        # The more columns share the work, the less each one's edges need to bend.
        stiffness = min(30, (len(schema.columns) / 10) ** 2)
        grid = Grid(options.grid, options.order, stiffness)
        module = Kan(shape, grid, schema.encode(train.values[chosen]), clamp)
    else:
        module = Mlp(shape)
    center: Floats = np.zeros(1) if schema.classes else train.targets.mean(axis=0)
    spread = np.ones(1) if schema.classes else train.targets.std(axis=0)
    spread[spread == 0] = 1
    return Objective(module.to(device), dataset, clamp, center, spread, device)


def _input_clamp(dataset: Dataset) -> Clamp:
    """Return the range of each number over the known rows, with a margin; 0 to 1 for the rest."""
    schema = dataset.schema
    extremes = []
    for values in (dataset.train.values, dataset.validation.values):
        for start in range(0, len(values), CHUNK_ROWS):
            features = schema.encode(values[start : start + CHUNK_ROWS])
            extremes += [features.min(axis=0), features.max(axis=0)]
    low, high = np.min(extremes, axis=0), np.max(extremes, axis=0)
    margin = (high - low) * (CLASSIFIER_MARGIN if schema.classes else REGRESSION_MARGIN)
    flags = np.array([feature.kind in ("category", "missing") for feature in schema.features])
    return Clamp(np.where(flags, 0, low - margin), np.where(flags, 1, high + margin))


def _device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"torch cannot use the device {name!r} ({cause}). Try cpu.") from error
    return torch.device(name)
