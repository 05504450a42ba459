"""What the structures share when they write their result as a fixed form."""

from dataclasses import replace

import numpy as np

from kan2hls.circuit.netlist import Circuit
from kan2hls.model.arrays import Ints
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Dense, Table


def table_term(source: int, target: int, entries: Ints) -> Table:
    return Table(np.array([source]), np.array([target]), entries.astype(np.int64)[None, None])


def dense_term(weights: np.ndarray) -> Dense:
    return Dense(np.arange(weights.shape[0]), np.arange(weights.shape[1]), weights.astype(float))


def class_layer(answers: Ints, classes: int) -> Layer:
    """Return the last layer, in which the class answers[node] scores 1 and the others 0."""
    chosen = answers == np.arange(classes == 2, classes)[:, None]
    scores = Table(np.arange(1), np.arange(len(chosen)), chosen[None].astype(np.int64))
    return Layer((scores,), np.zeros(len(chosen)))


def without_unread_codes(form: Form, circuit: Circuit) -> Form:
    """Return the form without the inputs that its Circuit never reads, by holding them at 0."""
    read = [port for port in range(len(form.codes)) if circuit.users[port]] or [0]
    if len(read) == len(form.codes):
        return form
    first, *rest = form.network.layers
    bias, terms = first.bias.copy(), []
    for term in first.terms:
        kept = np.isin(term.sources, read)
        sources = np.searchsorted(read, term.sources[kept])
        if isinstance(term, Table):
            bias[term.targets] += term.entries[~kept, :, 0].sum(axis=0)
            term = replace(term, sources=sources, entries=term.entries[kept])
        elif isinstance(term, Dense):
            term = replace(term, sources=sources, weights=term.weights[kept])
        terms += [term] * bool(kept.any())
    network = Network(len(read), (replace(first, terms=tuple(terms), bias=bias), *rest))
    return replace(form, network=network, codes=tuple(form.codes[port] for port in read))
