"""Exact coordinate descent on a rounded net, for the reward of the classes that it really gives."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kan2hls.model.arrays import Ints
from kan2hls.train.search.lessons import Singles
from kan2hls.train.search.sums.hard import Edge, HardNet, Sums
from kan2hls.train.search.sums.truth import fit_truth

# The class of some rows, if one node's sum had the given values there and all else stayed.
Outcome = Callable[[Ints, Ints | slice], Ints]

# Rows whose class survives a change this large in a sum are left out of that sum's sweep.
REACH = 3
# A move has to gain this much reward, in rows: less is noise in the sample.
MIN_GAIN = 0.5
ROUNDS = 3
SWEEPS = 3


def polish(net: HardNet, codes: list[Ints], rewards: Singles) -> None:
    """Improve every table in turn. None grows in range, so the circuit does not either."""
    sums = net.first(codes)
    for _ in range(ROUNDS):
        if not net.hidden:
            _polish_scores(net.first, codes, sums, rewards)
            continue
        _polish_head(net, net.levels(sums), rewards)
        for index in range(len(net.hidden)):
            _polish_hidden(net, index, codes, sums, rewards)
    if net.hidden:
        _polish_head(net, net.levels(sums), rewards)


def _polish_head(net: HardNet, levels: list[Ints], rewards: Singles) -> None:
    if net.second:
        _polish_scores(net.second, levels, net.second(levels), rewards)
    else:
        bits = [node.bits for node in net.hidden]
        net.truth = fit_truth(levels, bits, net.shape.states, rewards, net.truth)


def _polish_hidden(
    net: HardNet, index: int, codes: list[Ints], sums: Ints, rewards: Singles
) -> None:
    """Improve the tables that feed one hidden node, then the one that cuts it into levels."""
    node, by_level = net.hidden[index], _hidden_outcome(net, index, net.levels(sums))
    tables = net.first.tables(index)
    _descend(tables, codes, sums[index], lambda sums, rows: by_level(node(sums), rows), rewards)
    if not net.shape.linear:
        addresses = sums[index] >> node.shift
        _descend([Edge(0, 0, node.levels)], [addresses], node(sums[index]), by_level, rewards, 1)


def _polish_scores(layer: Sums, levels: list[Ints], scores: Ints, rewards: Singles) -> None:
    classes = len(scores)
    # With the class in the low places, one maximum finds both the winner and its score.
    tie_break = np.arange(classes, dtype=np.int32)[::-1, None]
    keys = scores * classes + tie_break

    def outcome(index: int, rival: Ints, sums: Ints, rows: Ints | slice) -> Ints:
        return classes - 1 - np.maximum(sums * classes + tie_break[index], rival[rows]) % classes

    for index in range(classes == 2, classes):
        keys[index] = np.iinfo(np.int32).min
        winner = partial(outcome, index, keys.max(axis=0))
        tables = layer.tables(index)
        layer.bias[index] += _descend(tables, levels, scores[index], winner, rewards, slide=True)
        keys[index] = scores[index] * classes + tie_break[index]


def _hidden_outcome(net: HardNet, index: int, levels: list[Ints]) -> Outcome:
    size = 2 ** net.hidden[index].bits
    if net.truth:
        shape = [2**node.bits for node in net.hidden]
        stride, truth = int(np.prod(shape[index + 1 :])), net.truth.classes
        others = np.ravel_multi_index(levels, shape) - levels[index] * stride
        return lambda level, rows: truth.take(others[rows] + level.clip(0, size - 1) * stride)
    assert net.second is not None
    table = np.zeros((size, len(net.second.bias)), np.int32)
    for edge in net.second.edges:
        if edge.source == index:
            table[:, edge.target] = edge.entries
    rest = net.second(levels).T - table[levels[index]]
    return lambda level, rows: (rest[rows] + table.take(level, axis=0, mode="clip")).argmax(axis=1)


def _descend(
    edges: list[Edge],
    levels: list[Ints],
    sums: Ints,
    outcome: Outcome,
    rewards: Singles,
    reach: int = REACH,
    slide: bool = False,
) -> int:
    """Move entries by one while that gains, updating `sums`. With `slide`, the bias moves too.

    Return how far it moved.
    """
    everything = slice(None)
    rows = np.flatnonzero(outcome(sums - reach, everything) != outcome(sums + reach, everything))
    changes = range(-reach, reach + 1)
    worth = np.stack([rewards[rows, outcome(sums[rows] + d, rows)] for d in changes], axis=1)
    bias = int(worth.sum(axis=0).argmax()) - reach if slide and len(rows) else 0
    # A row that would leave the measured changes counts as lost.
    worth = np.pad(worth, ((0, 0), (1, 1)))
    starts, worth = np.arange(len(rows)) * worth.shape[1], worth.ravel()
    place = np.full(len(rows), reach + 1 + bias)
    before = [edge.entries.copy() for edge in edges]
    addresses = [levels[edge.source][rows] for edge in edges]
    for _ in range(SWEEPS):
        for edge, address in zip(edges, addresses, strict=True):
            table = edge.entries
            down, stay, up = (
                np.bincount(address, worth[starts + (place + d).clip(0, 2 * reach + 2)], len(table))
                for d in (-1, 0, 1)
            )
            options = (stay + MIN_GAIN, down * (table > table.min()), up * (table < table.max()))
            move = np.array([0, -1, 1], table.dtype)[np.argmax(options, axis=0)]
            table += move
            place += move[address]
    for edge, entries in zip(edges, before, strict=True):
        sums += (edge.entries - entries).take(levels[edge.source])
    sums += bias
    return bias
