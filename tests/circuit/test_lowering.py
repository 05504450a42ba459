import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kan2hls.circuit import netlist as op
from kan2hls.circuit.adders import order_adders
from kan2hls.circuit.inference import choose_class
from kan2hls.circuit.interpreter import run
from kan2hls.circuit.lowering import lower, translate
from kan2hls.circuit.merging import merge_tables
from kan2hls.circuit.pipelining import pipeline
from kan2hls.model.codes import Code
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Table
from tests.support.fixed_networks import evaluate, random_codes, random_form

seeds = st.integers(0, 2**32)


@settings(max_examples=150)
@given(seeds, st.booleans())
def test_circuit_computes_the_network(seed, with_scores):
    form = random_form(seed)
    codes = random_codes(form)
    scores = evaluate(form.network, codes)
    outputs = run(lower(form, with_scores), codes)
    np.testing.assert_array_equal(outputs[:, 0], choose_class(scores))
    np.testing.assert_array_equal(outputs[:, 1:], scores if with_scores else scores[:, :0])


@pytest.mark.parametrize("apply", [order_adders, merge_tables, lambda c: pipeline(c, 500)])
@given(seeds, st.booleans())
def test_each_pass_keeps_the_outputs(apply, seed, continuous):
    form = random_form(seed, continuous)
    circuit, codes = translate(form), random_codes(form)
    np.testing.assert_array_equal(run(apply(circuit), codes), run(circuit, codes))


@given(seeds)
def test_every_value_lies_in_its_proven_range(seed):
    form = random_form(seed, continuous=True)
    circuit = lower(form)
    values = run(op.Circuit(circuit.nodes, tuple(range(len(circuit.nodes)))), random_codes(form))
    for column, span in zip(values.T, circuit.ranges, strict=True):
        assert span.low <= column.min() and column.max() <= span.high


def test_many_scores_of_one_address_become_one_table_of_classes():
    entries = np.random.default_rng(0).integers(9, size=(1, 120, 128))
    entries[:, 5] = 0
    bias = np.arange(120.0) % 3
    form = Form(
        Network(1, (Layer((Table(np.arange(1), np.arange(120), entries),), bias),)), (Code(0, 7),)
    )
    circuit, codes = lower(form), np.arange(128)[:, None]
    assert [type(node) for node in circuit.nodes] == [op.Input, op.Lookup]
    np.testing.assert_array_equal(
        run(circuit, codes)[:, 0], evaluate(form.network, codes).argmax(1)
    )
