"""Interpolated tables: the Circuit against the term's own definition."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kan2hls.circuit import netlist as op
from kan2hls.circuit.interpreter import run
from kan2hls.circuit.lowering import lower
from kan2hls.circuit.pipelining import pipeline
from kan2hls.model.codes import Code, OutputScale
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Dense, Interpolated


def defined(term, x):
    """Evaluate one value as the docstring states it, in Python's own integers."""
    breaks, fraction_bits = term.breaks.tolist(), term.fraction_bits
    segment = next(s for s, (low, high) in enumerate(pairwise(breaks)) if low <= x < high)
    width, bits = breaks[segment + 1] - breaks[segment], term.cell_bits + fraction_bits
    within, fraction = divmod(((x - breaks[segment]) << bits) // width, 2**fraction_bits)
    total = 0
    for coefficient in term.coefficients[(segment << term.cell_bits) + within].tolist()[::-1]:
        total = coefficient + (total * fraction >> fraction_bits)
    return total << term.places


def halved(rng, bits, count):
    """Return breaks made by halving segments, most often the narrow ones."""
    breaks = [0, 2**bits]
    for _ in range(count):
        wide = sorted((high - low, low) for low, high in pairwise(breaks) if high - low > 1)
        if wide:
            width, low = wide[int(len(wide) * rng.random() ** 3)]
            breaks = sorted([*breaks, low + width // 2])
    return np.array(breaks)


def circuit_of(terms, bits, first=0):
    moved = Layer((Dense(np.array([0]), np.array([0]), np.ones((1, 1))),), np.array([first]))
    network = Network(1, (moved, Layer(tuple(terms), np.zeros(len(terms)))))
    return lower(Form(network, (Code(0, bits),), (OutputScale(1.0),) * len(terms)))


@given(st.integers(0, 10**6))
def test_the_circuit_computes_the_definition(seed):
    rng = np.random.default_rng(seed)
    bits, first = int(rng.integers(1, 25)), int(rng.integers(-50, 50))
    breaks = halved(rng, bits, rng.choice([0, 3, 40]))
    cells, degree = (len(breaks) - 1) << rng.integers(3), rng.integers(3)
    coefficients = rng.integers(-500, 500, (cells, degree + 1))
    term = Interpolated(0, 0, breaks + first, coefficients, *rng.integers(0, [9, 3]).tolist())
    codes = np.concatenate([breaks[:-1], breaks[1:] - 1, rng.integers(2**bits, size=100)])
    outputs = run(circuit_of([term], bits, first), codes[:, None])
    assert outputs[:, 0].tolist() == [defined(term, code + first) for code in codes.tolist()]


def test_a_step_may_be_one_code_wide_anywhere():
    term = Interpolated(0, 0, np.array([0, 777_777, 777_778, 2**20]), np.array([[0], [9], [0]]))
    codes = np.array([[0], [777_776], [777_777], [777_778], [2**20 - 1]])
    assert run(circuit_of([term], 20), codes)[:, 0].tolist() == [0, 0, 9, 0, 0]


def graded_terms(count):
    rng, breaks = np.random.default_rng(0), np.array([0, *2 ** np.arange(4, 17)])
    return [Interpolated(0, t, breaks, rng.integers(999, size=(52, 2)), 5) for t in range(count)]


def test_edges_share_the_search_for_their_segment():
    def selects(count):
        nodes = circuit_of(graded_terms(count), 16).nodes
        return sum(isinstance(node, op.Select) for node in nodes)

    assert selects(5) == selects(1) > 0


def test_each_table_of_coefficients_has_its_own_address_register():
    circuit = pipeline(circuit_of(graded_terms(2), 16), 100)
    tables = [i for i, node in enumerate(circuit.nodes) if isinstance(node, op.Lookup)]
    addresses = [circuit.nodes[i].operands[0] for i in tables if circuit.ranges[i].bits > 8]
    assert len(set(addresses)) == 4
    assert all(isinstance(circuit.nodes[address], op.Register) for address in addresses)


@pytest.mark.parametrize(
    ("breaks", "cells", "message"),
    [
        ([0, 8, 8], 2, "breaks increase"),
        ([0, 8, 16], 6, "same power of two of cells"),
        ([0, 6, 8], 4, "a divided segment is a power of two wide"),
        ([0, 2, 6, 8], 6, "starts at a multiple"),
    ],
)
def test_a_malformed_term_is_refused(breaks, cells, message):
    with pytest.raises(ValueError, match=message):
        Interpolated(0, 0, np.array(breaks), np.zeros((cells, 1), dtype=int))


def test_a_table_must_span_its_source():
    term = Interpolated(0, 0, np.array([0, 8]), np.arange(8)[:, None])
    with pytest.raises(ValueError, match="a table spans the values of its source"):
        circuit_of([term], 4)
