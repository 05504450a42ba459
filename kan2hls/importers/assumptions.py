"""Hold an activation that had to be assumed against the user's rows."""

from dataclasses import replace

import numpy as np

from kan2hls.data.dataset import Rows
from kan2hls.errors import InputError
from kan2hls.importers.activations import PLAIN
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Network
from kan2hls.model.schema import Schema
from kan2hls.model.terms import Dense

TRIAL_ROWS = 1000
# Misfits, as fractions of a constant answer's: one that is good, and a gain that is no chance.
GOOD, CLEAR_GAIN = 0.5, 0.05


def check_activation(network: Network, assumed: str, schema: Schema, rows: Rows) -> None:
    """Refuse the assumption if another activation fits the labels well, and twice as well."""
    rows = rows.take(slice(None, None, len(rows) // TRIAL_ROWS + 1))
    inputs = schema.encode(rows.values)
    with np.errstate(all="ignore"):
        misfits = {
            name: _misfit(_swapped(network, assumed, name)(inputs), rows.targets) for name in PLAIN
        }
    best = min(misfits, key=misfits.__getitem__)
    if misfits[best] < min(GOOD, misfits[assumed] / 2, misfits[assumed] - CLEAR_GAIN):
        raise InputError(
            f"The checkpoint does not name its activation, and the table fits {best} far better "
            f"than the usual {assumed}. Pass the one that it was trained with, such as "
            f"--activation {best}."
        )


def _swapped(network: Network, old: str, new: str) -> Network:
    layers = []
    for layer in network.layers:
        terms = (
            replace(term, activation=new)
            if isinstance(term, Dense) and term.activation == old
            else term
            for term in layer.terms
        )
        layers.append(replace(layer, terms=tuple(terms)))
    return replace(network, layers=tuple(layers))


def _misfit(outputs: Floats, targets: np.ndarray) -> float:
    if targets.ndim > 1:
        return float(np.mean((outputs - targets) ** 2 / targets.var(axis=0)))
    # One output is a logit, or was trained towards the labels 0 and 1.
    cuts = [outputs[:, 0] > 0, outputs[:, 0] > 0.5]
    answers = cuts if outputs.shape[1] == 1 else [outputs.argmax(axis=1)]
    mistakes = min(np.count_nonzero(answer != targets) for answer in answers)
    return mistakes / max(len(targets) - np.bincount(targets).max(), 1)
