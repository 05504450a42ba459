"""Rules, which are products of one-bit edges: found by annealing, and wired into a mesh."""

from collections.abc import Iterator

import numpy as np

from kan2hls.circuit.cost import LUT_INPUTS
from kan2hls.model.arrays import Ints
from kan2hls.train.search.logic.annealing import EMPTY, USE_LUTS, Board, Climate, anneal
from kan2hls.train.search.logic.mesh import ADDRESS_BITS, Mesh, Wiring
from kan2hls.train.search.logic.simulation import CODES

ROUNDS = 60
# Where each setting starts. Over a whole run, each fades away.
TEMPERATURE = 0.5  # in prices of one LUT; it falls to a tenth
CAUTION = 12
SHARING = 0.7
SURPLUS = 1.3  # the size, as a multiple of the target


def start_from_rules(
    mesh: Mesh, real_rows: int, default: int, luts: float, work: float, random: np.random.Generator
) -> None:
    """Wire an empty mesh as rules. The `default` class needs none: 0 is the most common one."""
    totals = mesh.rewards.sum(axis=0)
    # The classes by rank: rare ones outrank common ones.
    classes = np.argsort(-totals, kind="stable")
    classes[[0, default]] = classes[[default, 0]]
    target = max(luts - _ranking_luts(len(classes)), luts / 3)
    shifts = [_idle_bits(codes) for codes in mesh.codes.T]
    board = _board(mesh, shifts, classes, real_rows, target)
    price = 0.01 * real_rows / target
    for done in np.linspace(0, 1, ROUNDS):
        # At first a row lost counts many times, or a few broad rules would block the rest.
        early = max(1 - 2 * done, 0)
        temperature = price * TEMPERATURE * 0.1**done * (done < 0.97)
        climate = Climate(price, temperature, CAUTION**early, early, SHARING * (1 - done))
        anneal(board, climate, int(work / ROUNDS), int(random.integers(2**31)))
        uses = board.uses.sum() + np.count_nonzero(board.rank)
        size = np.count_nonzero(board.uses) + USE_LUTS * uses
        aim = target * SURPLUS ** max(1 - done / 0.75, 0)
        price *= np.exp(np.clip(2 * (size / aim - 1), -0.2, 0.2))
    _wire(mesh.wiring, board, shifts, classes)


def most_nodes(luts: float, classes: int) -> int:
    """Return how many nodes a mesh needs to hold any rules of this size."""
    return int(1.8 * luts) + 2 * _ranking_luts(classes) + 24


def _idle_bits(codes: np.ndarray) -> int:
    """Count the low bits of a code that tell nothing more than the others."""
    present = np.flatnonzero(np.bincount(codes))
    return max(bits for bits in range(LUT_INPUTS) if np.diff(present >> bits).all())


def _board(mesh: Mesh, shifts: list[int], classes: Ints, real_rows: int, luts: float) -> Board:
    """Return an empty board of the distinct rows, with rewards in rows of the user's table."""
    codes = mesh.codes >> np.array(shifts, np.uint8)
    keys = codes.view(f"V{codes.shape[1]}").ravel()
    _, first, cell_of = np.unique(keys, return_index=True, return_inverse=True)
    cells = codes[first]
    rewards = np.stack([np.bincount(cell_of, mesh.rewards[:, c]) for c in classes], axis=1)
    rewards = (rewards * real_rows / rewards.sum()).astype(np.float32)
    planes = np.zeros((cells.shape[1], CODES, -(-len(cells) // 64) * 8), np.uint8)
    for plane, column in zip(planes, cells.T, strict=True):
        packed = np.packbits(column == np.arange(CODES)[:, None], axis=1, bitorder="little")
        plane[:, : packed.shape[1]] = packed
    rules, literals = int(0.6 * luts) + 8, int(luts) + 12
    board = Board(
        codes=cells,
        rewards=rewards,
        ceilings=np.maximum.accumulate(rewards, axis=1),
        planes=planes.view(np.uint64),
        sizes=CODES >> np.array(shifts),
        stiffness=np.array([float(not axis.levels and axis.steps is None) for axis in mesh.axes]),
        column=np.zeros(literals, int),
        members=np.zeros((literals, CODES), bool),
        rows_of=np.zeros((2 * literals, planes.shape[2] // 8), np.uint64),
        uses=np.zeros(literals, int),
        slots=np.full((rules, LUT_INPUTS), EMPTY),
        rank=np.zeros(rules, int),
        cover=np.zeros(rewards.shape, np.int16),
        winner=np.zeros(len(cells), np.uint8),
        work=np.zeros(1, int),
    )
    board.rows_of[0] = np.bitwise_or.reduce(board.planes[0])
    return board


def _wire(wiring: Wiring, board: Board, shifts: list[int], classes: Ints) -> None:
    """Give each literal and each rule a node, then find the highest rank that holds."""
    spare = iter(range(wiring.heads, wiring.zero))
    literals = {}
    for literal in np.flatnonzero(board.uses):
        column = board.column[literal]
        table = board.members[literal, np.arange(CODES) % board.sizes[column]]
        bits = wiring.bits_of(column)[shifts[column] :]
        literals[literal] = wiring.define(next(spare), bits, table)
    votes: list[list[int]] = [[] for _ in classes[1:]]
    for rule in np.flatnonzero(board.rank):
        signed = board.slots[rule][board.slots[rule] != EMPTY]
        table = (ADDRESS_BITS[:, : len(signed)] != signed % 2).all(axis=1)
        inputs = [literals[literal] for literal in signed // 2]
        votes[board.rank[rule] - 1].append(wiring.define(next(spare), inputs, table))
    while (excess := sum(map(len, votes)) - wiring.heads) > 0 and max(map(len, votes)) > 1:
        most = max(votes, key=len)
        joined = most[: min(excess + 1, LUT_INPUTS)]
        table = np.arange(CODES) % 2 ** len(joined) > 0
        most[:] = [*most[len(joined) :], wiring.define(next(spare), joined, table)]
    signals = [signal for own in votes for signal in own]
    inverted = bool(len(classes) == 2 and classes[0])
    for head, signal in enumerate(_narrowed(wiring, signals, spare) or [wiring.zero]):
        wiring.define(head, [signal], ADDRESS_BITS[:, 0] != inverted)


def _narrowed(wiring: Wiring, votes: list[int], spare: Iterator[int]) -> list[int]:
    """Return no more signals than there are heads: the lower votes become the place of the last.

    A chain of tables finds each bit of that place.
    """
    if len(votes) <= wiring.heads:
        return votes
    bits = min(len(votes).bit_length(), wiring.heads)
    lower, place = votes[: len(votes) - wiring.heads + bits], [wiring.zero] * bits
    for first in range(0, len(lower), LUT_INPUTS - 1):
        group = lower[first : first + LUT_INPUTS - 1]
        last = (ADDRESS_BITS[:, 1 : 1 + len(group)] * (first + 1 + np.arange(len(group)))).max(1)
        for bit, earlier in enumerate(place):
            table = np.where(last, last >> bit & 1, ADDRESS_BITS[:, 0])
            place[bit] = wiring.define(next(spare), [earlier, *group], table)
    return place + votes[len(lower) :]


def _ranking_luts(classes: int) -> int:
    """Count the LUTs from each class's vote to the class."""
    bits = (classes - 1).bit_length()
    chain = -(-(classes - 1 - max(LUT_INPUTS - bits, 0)) // (LUT_INPUTS - 1))
    return 0 if classes == 2 else bits * (1 + chain * (classes - 1 > LUT_INPUTS))
