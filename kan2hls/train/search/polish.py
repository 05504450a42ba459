"""Exact coordinate descent on a rounded net, for the reward of the classes that it really gives."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter

from kan2hls.model.arrays import Floats, Ints
from kan2hls.train.search.hard import Edge, HardNet, Sums
from kan2hls.train.search.lessons import P

# The class of some rows, if one node's sum had the given values there and all else stayed.
Outcome = Callable[[Ints, Ints | slice], Ints]

# Rows whose class survives a change this large in a sum are left out of that sum's sweep.
REACH = 3
# A move has to gain this much reward, in rows: less is noise in the sample.
MIN_GAIN = P("MG",0.5)
ROUNDS = 2
SWEEPS = 3


def polish(net: HardNet, codes: list[Ints], rewards: Floats, rounds: int = ROUNDS) -> None:
    """Improve every table in turn. None grows in range, so the circuit does not either."""
    first = net.first(codes)
    if not net.hidden:
        for _ in range(rounds):
            _polish_scores(net.first, codes, first, rewards)
        return
    levels = [node(sums) for node, sums in zip(net.hidden, first, strict=True)]
    for remaining in range(rounds, -1, -1):
        if net.second:
            scores = net.second(levels)
            _polish_scores(net.second, levels, scores, rewards)
        else:
            net.truth = _best_classes(net, levels, rewards)
        for index, node in enumerate(net.hidden if remaining else ()):
            by_level = _hidden_outcome(net, index, levels, scores if net.second else None)
            edges = [edge for edge in net.first.edges if edge.target == index and not edge.digits]

            def by_sum(sums: Ints, rows: Ints | slice, node=node, by_level=by_level) -> Ints:
                return by_level(node(sums), rows)

            _descend(edges, codes, first[index], by_sum, rewards)
            if not net.linear:
                addresses = (first[index] >> node.shift).clip(0, len(node.levels) - 1)
                table = Edge(0, 0, node.levels)
                _descend([table], [addresses], node(first[index]), by_level, rewards, reach=1)
                node.levels.sort()
            levels[index] = node(first[index])
            if net.second:
                scores = net.second(levels)


def _polish_scores(layer: Sums, levels: list[Ints], scores: Ints, rewards: Floats) -> None:
    classes = len(scores)
    # With the class in the low bits, one maximum finds both the winner and its score.
    tie_break = np.arange(classes, dtype=np.int32)[::-1, None]
    keys = scores * classes + tie_break
    for index in range(classes == 2, classes):
        keys[index] = np.iinfo(np.int32).min
        rival = keys.max(axis=0)

        def outcome(sums: Ints, rows: Ints | slice, index: int = index, rival: Ints = rival) -> Ints:
            return classes - 1 - np.maximum(sums * classes + tie_break[index], rival[rows]) % classes

        edges = [edge for edge in layer.edges if edge.target == index and not edge.digits]
        layer.bias[index] += _descend(edges, levels, scores[index], outcome, rewards, slide=True)
        keys[index] = scores[index] * classes + tie_break[index]


def _hidden_outcome(net: HardNet, index: int, levels: list[Ints], scores: Ints | None) -> Outcome:
    size = 2 ** net.hidden[index].bits
    if scores is None:
        assert net.truth is not None
        stride = int(np.prod(net.truth.shape[index + 1 :]))
        others = np.ravel_multi_index(levels, net.truth.shape) - levels[index] * stride
        truth = net.truth.ravel()
        return lambda level, rows: truth.take(others[rows] + level.clip(0, size - 1) * stride)
    assert net.second is not None
    table = np.zeros((size, len(scores)), np.int32)
    for edge in net.second.edges:
        if edge.source == index:
            table[:, edge.target] = edge.entries
    rest = scores.T - table[levels[index]]
    return lambda level, rows: (rest[rows] + table.take(level, axis=0, mode="clip")).argmax(axis=1)


def _descend(
    edges: list[Edge],
    levels: list[Ints],
    sums: Ints,
    outcome: Outcome,
    rewards: Floats,
    reach: int = REACH,
    slide: bool = False,
) -> int:
    """Move entries by one while that gains, updating `sums`. With `slide`, return a new bias too."""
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


def _best_classes(net: HardNet, levels: list[Ints], rewards: Floats) -> Ints:
    """Return the best class for each cell. Cells that few rows reach follow their neighbours."""
    shape = tuple(2**node.bits for node in net.hidden)
    cells = np.ravel_multi_index(levels, shape)
    totals = np.stack([np.bincount(cells, column, np.prod(shape)) for column in rewards.T], axis=1)
    totals = totals.reshape(*shape, -1)
    for width, share in ((1, 0.02), (4, 1e-4)):
        totals += share * gaussian_filter(totals, width, axes=range(len(shape)))
    return totals.argmax(axis=-1)
