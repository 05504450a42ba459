from functools import reduce

import numpy as np
import pytest

from kan2hls.circuit import netlist as op
from kan2hls.circuit.adders import order_adders
from kan2hls.circuit.builder import Builder, signed_digits
from kan2hls.circuit.cost import estimate, node_levels
from kan2hls.circuit.interpreter import run
from kan2hls.circuit.lowering import lower
from kan2hls.circuit.merging import merge_tables
from kan2hls.circuit.pipelining import pipeline, stage_levels
from kan2hls.errors import InputError
from tests.support.fixed_networks import random_form

SQUARES = np.arange(32) ** 2 // 64


def kinds(circuit, kind):
    return [node for node in circuit.nodes if isinstance(node, kind)]


def test_equal_tables_are_shared_and_constant_or_dead_ones_go():
    builder = Builder()
    x = builder.input(0, 31)
    builder.lookup(x, SQUARES[::-1])
    outputs = [builder.lookup(x, table) for table in (SQUARES, SQUARES.copy(), np.full(32, 5))]
    circuit = builder.finish(outputs)
    assert len(kinds(circuit, op.Lookup)) == 1
    assert circuit.nodes[circuit.outputs[2]] == op.Constant((), 5)


def test_tables_of_one_address_merge_and_narrow():
    builder = Builder()
    x, y = builder.input(0, 31), builder.input(0, 15)
    tables = builder.add(builder.lookup(x, 1000 + SQUARES), builder.lookup(x, SQUARES % 2 - 1000))
    circuit = order_adders(builder.finish([builder.add(tables, y)]))
    (table,) = kinds(circuit, op.Lookup)
    assert max(table.entries) <= 16
    assert len(kinds(circuit, op.Add)) == 1


def test_a_chain_of_adders_becomes_a_smaller_tree():
    builder = Builder()
    inputs = [builder.input(0, high) for high in (255, 7, 7, 7, 7, 7, 7, 7, 7)]
    chain = builder.finish([reduce(builder.add, inputs)])
    assert estimate(order_adders(chain)).lut == 4 * 3 + 2 * 4 + 5 + 8 < estimate(chain).lut


def test_narrow_logic_becomes_one_table():
    builder = Builder()
    x, y = builder.input(0, 7), builder.input(0, 7)
    above = builder.greater(builder.add(builder.scale(x, 3), y), builder.constant(11))
    circuit = merge_tables(builder.finish([above]))
    assert estimate(circuit).lut == 1
    assert not kinds(circuit, op.Add | op.Greater)


def test_one_bit_tables_never_merge_into_a_deeper_one():
    builder = Builder()
    x, y = builder.input(0, 7), builder.input(0, 15)
    first = builder.lookup(y, np.arange(16) % 7 == 0)
    both = builder.lookup(builder.concatenate(x, first, 1), np.arange(16) == 15)
    circuit = merge_tables(builder.finish([both]))
    assert max(node_levels(circuit, index) for index in range(len(circuit.nodes))) == 1


@pytest.mark.parametrize("clock", [100, 250, 500])
def test_no_stage_is_deeper_than_the_clock_allows(clock):
    for seed in range(20):
        circuit = pipeline(lower(random_form(seed, continuous=True)), clock)
        levels = []
        for index, node in enumerate(circuit.nodes):
            before = max((levels[operand] for operand in node.operands), default=0)
            own = node_levels(circuit, index)
            levels.append(0 if isinstance(node, op.Register) else before + own)
            assert not (before and own) or levels[-1] <= stage_levels(clock)
            assert not (before and isinstance(node, op.Multiply))


def test_signed_digits_are_the_fewest():
    assert signed_digits(15) == [(4, False), (0, True)]
    for weight in range(-70, 70):
        assert sum((-1) ** sign << places for places, sign in signed_digits(weight)) == weight


def test_values_too_wide_to_interpret_are_refused():
    builder = Builder()
    x = builder.input(0, 2**40)
    with pytest.raises(InputError, match="more than 62 bits"):
        builder.multiply(x, x)


def test_a_truth_table_follows_the_register_that_holds_its_levels():
    builder = Builder()
    x, y = builder.input(0, 31), builder.input(0, 31)
    sums = (builder.add(x, y), builder.add(x, builder.lookup(y, SQUARES)))
    levels = [builder.lookup(total, np.arange(64) ** 2 // 500) for total in sums]
    circuit = builder.finish([builder.lookup(builder.concatenate(*levels, 3), np.arange(64) % 5)])
    slow, fast = pipeline(circuit, 100), pipeline(circuit, 500)
    assert slow.latency == 1 and isinstance(slow.nodes[slow.outputs[0]], op.Lookup)
    assert fast.latency > 1 and isinstance(fast.nodes[fast.outputs[0]], op.Register)


def test_a_table_that_only_picks_bits_is_wiring():
    builder = Builder()
    x, codes = builder.input(0, 63), np.arange(64)
    picked = (codes >> 4 << 1 | (codes & 2) << 2) << 1
    circuit = builder.finish([builder.lookup(x, picked), builder.lookup(x, picked ^ 4)])
    assert len(kinds(circuit, op.Lookup)) == 1
    np.testing.assert_array_equal(run(circuit, codes[:, None]).T, [picked, picked ^ 4])


def test_a_table_turned_into_wiring_keeps_its_range():
    builder = Builder()
    swapped = builder.lookup(builder.input(0, 2), [0, 2, 1])
    circuit = builder.finish([swapped])
    assert not kinds(circuit, op.Lookup) and circuit.ranges[-1] == op.Range(0, 2)
