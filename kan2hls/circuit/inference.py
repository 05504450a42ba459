"""Predictions in any form. A fixed form answers through its Circuit, as the hardware does."""

import numpy as np

from kan2hls.circuit.interpreter import run
from kan2hls.circuit.lowering import lower
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.codes import encode
from kan2hls.model.model import Form
from kan2hls.model.network import Network
from kan2hls.model.schema import Schema

# Rows encoded at a time, since one-hot features can be far wider than the table.
BLOCK_ROWS = 65536


def predict(schema: Schema, form: Form, values: Floats) -> np.ndarray:
    """Return class indices (n,), or continuous outputs (n, outputs) in the user's units."""
    if not form.codes:
        outputs = float_outputs(schema, form.network, values)
        return choose_class(outputs) if schema.classes else outputs
    circuit = lower(form)
    ports = np.concatenate([run(circuit, encode(form.codes, block)) for block in _blocks(values)])
    if schema.classes:
        return ports[:, 0]
    return ports * [port.scale for port in form.scales] + [port.offset for port in form.scales]


def float_outputs(schema: Schema, network: Network, values: Floats) -> Floats:
    """Return the scores or the outputs of a float or symbolic Network: (n, outputs)."""
    return np.concatenate([network(schema.encode(block)) for block in _blocks(values)])


def choose_class(scores: Floats) -> Ints:
    """Return the first of the largest scores; a single score means class 1 if it is positive."""
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(axis=1)


def probabilities(scores: Floats) -> Floats:
    """Return the softmax of each row. A single score is the lead of class 1 over class 0."""
    scores = np.pad(scores, ((0, 0), (int(scores.shape[1] == 1), 0)))
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _blocks(values: Floats) -> list[Floats]:
    return np.array_split(values, len(values) // BLOCK_ROWS + 1)
