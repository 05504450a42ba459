"""The compiled moves of the search for rules, from which a mesh may start.

A literal is a set of one column's codes, and costs one LUT however many rules use it or its
opposite. A rule is a product of literals, and names a rank. A row gets the highest rank among
its rules, or rank 0. With all else fixed, the best literal follows from one histogram.
"""

from typing import NamedTuple

import numpy as np

from kan2hls.model.arrays import Floats, Ints
from kan2hls.train.search.logic.simulation import CODES, compiled, lowest_bit

EMPTY = -1
# A LUT joins six signals, so each use of a literal costs about a fifth of one.
USE_LUTS = 0.22
# The work of a step that touches no rows.
MOVE_WORK = 6000


class Board(NamedTuple):
    """The rows, and the rules so far. Sets of rows are bits in 64-bit words."""

    codes: np.ndarray  # (rows, columns) uint8
    rewards: Floats  # (rows, ranks)
    ceilings: Floats  # (rows, ranks): the best reward of that rank and the lower ones
    planes: np.ndarray  # (columns, CODES, words): the rows with each code
    sizes: Ints  # (columns,): the number of codes
    stiffness: Floats  # (columns,): the price of each edge between codes in and out of a literal
    column: Ints  # (literals,)
    members: np.ndarray  # (literals, CODES) bool
    rows_of: np.ndarray  # (2 * literals, words): a literal's rows, then its opposite's
    uses: Ints  # (literals,)
    slots: Ints  # (rules, width): 2 * literal + opposite, or EMPTY
    rank: Ints  # (rules,), 0 for no rule
    cover: np.ndarray  # (rows, ranks): how many rules of each rank hold
    winner: np.ndarray  # (rows,)
    work: Ints  # (1,): what has been done, in units of about one pass of an inner loop


class Climate(NamedTuple):
    price: float  # of one LUT, in reward
    temperature: float
    caution: float  # how many times a loss counts
    hope: float  # the chance that a row will get the best of the lower ranks, if it is left to them
    sharing: float  # the pull towards literals that many rules use


@compiled
def anneal(board: Board, climate: Climate, work: int, seed: int) -> None:
    """Make random moves until `work` is done: improve a rule or a literal, or add a rule."""
    np.random.seed(seed)  # noqa: NPY002 (numba's generator, which is local to the thread)
    found = np.empty(len(board.codes), np.int32)
    board.work[0] = 0
    while board.work[0] < work:
        board.work[0] += MOVE_WORK
        rule = int(_uniform() * len(board.rank))
        if _uniform() < 0.1:
            literal = board.slots[rule, int(_uniform() * board.slots.shape[1])]
            if literal != EMPTY and climate.caution == 1:
                _improve_literal(board, literal // 2, found)
        elif board.rank[rule]:
            _count(board, rule, -1, found)
            _settle(board, climate, rule, _improve_rule(board, climate, rule, found), found)
        elif _uniform() < 0.5 and _sow(board, rule):
            _improve_rule(board, climate, rule, found)
            _settle(board, climate, rule, _improve_rule(board, climate, rule, found), found)


@compiled
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002


@compiled
def _jitter(climate: Climate) -> float:
    """Return Gumbel noise: the best of noisy scores is a draw by their Boltzmann weights."""
    return -climate.temperature * np.log(-np.log(_uniform() + 1e-12) + 1e-12)


@compiled
def _matches(board: Board, rule: int, found: np.ndarray) -> Ints:
    """Return the rows that meet all of a rule's literals."""
    words = board.rows_of[0] | board.rows_of[1]
    for literal in board.slots[rule]:
        if literal != EMPTY:
            rows = board.rows_of[literal]
            for w in range(len(words)):
                words[w] &= rows[w]
    count = 0
    for w in range(len(words)):
        word = words[w]
        while word:
            found[count] = 64 * w + lowest_bit(word)
            word &= word - np.uint64(1)
            count += 1
    board.work[0] += MOVE_WORK + 4 * len(words) + count * (6 + len(board.sizes) // 2)
    return found[:count]


@compiled
def _count(board: Board, rule: int, change: int, found: np.ndarray) -> None:
    """Put a rule into force, or take it out."""
    rank, cover, winners = board.rank[rule], board.cover, board.winner
    for row in _matches(board, rule, found):
        cover[row, rank] += change
        winner = max(winners[row], rank)
        while winner and not cover[row, winner]:
            winner -= 1
        winners[row] = winner


@compiled
def _put(board: Board, rule: int, slot: int, literal: int) -> None:
    if board.slots[rule, slot] != EMPTY:
        board.uses[board.slots[rule, slot] // 2] -= 1
    if literal != EMPTY:
        board.uses[literal // 2] += 1
    board.slots[rule, slot] = literal


@compiled
def _define(board: Board, literal: int, column: int, members: np.ndarray) -> None:
    board.column[literal] = column
    inside, outside = board.rows_of[2 * literal], board.rows_of[2 * literal + 1]
    inside[:], outside[:] = 0, 0
    for code in range(board.sizes[column]):
        board.members[literal, code] = members[code]
        side, plane = inside if members[code] else outside, board.planes[column, code]
        for w in range(len(plane)):
            side[w] |= plane[w]


@compiled
def _price(climate: Climate, other_uses: int) -> float:
    """Return what one use of a literal costs."""
    share = climate.sharing / (1 + other_uses) if other_uses else 1.0
    return climate.price * (USE_LUTS + share)


@compiled
def _best_members(gains: Floats, size: int, stiffness: float, members: np.ndarray) -> float:
    """Choose the codes that gain most, less `stiffness` for each edge. Return what they gain."""
    lead = np.empty(size)  # of being in the set over being out, given the codes so far
    for code in range(size):
        carried = min(max(lead[code - 1], -stiffness), stiffness) if code else 0.0
        lead[code] = carried + gains[code] + 1e-6 * (_uniform() - 0.5)
    total, bias = 0.0, 0.0
    for code in range(size - 1, -1, -1):
        members[code] = lead[code] + bias > 0
        bias = stiffness if members[code] else -stiffness
        total += gains[code] * members[code]
    return total


@compiled
def _improve_rule(board: Board, climate: Climate, rule: int, found: np.ndarray) -> float:
    """Choose each literal of a rule that is out of force anew. Return what the rule then gains."""
    rank, width, columns = board.rank[rule], board.slots.shape[1], len(board.sizes)
    codes, rewards, ceilings, winners = board.codes, board.rewards, board.ceilings, board.winner
    gains = np.zeros((columns, CODES))
    trial, fresh = np.zeros(CODES, np.bool_), np.zeros(CODES, np.bool_)
    start, worth, tried_empty = int(_uniform() * width), 0.0, False
    for turn in range(width):
        slot = (start + turn) % width
        if board.slots[rule, slot] == EMPTY and tried_empty:
            continue
        _put(board, rule, slot, EMPTY)
        gains[:] = 0
        for row in _matches(board, rule, found):
            if winners[row] < rank:
                held = rewards[row, winners[row]]
                gain = rewards[row, rank] - held - climate.hope * (ceilings[row, rank - 1] - held)
                gain *= climate.caution if gain < 0 else 1.0
                for column in range(columns):
                    gains[column, codes[row, column]] += gain
        total = gains[0].sum()
        best, worth, choice, new_column = total + _jitter(climate), total, EMPTY, -1
        for literal in range(len(board.uses)):
            if board.uses[literal]:
                inside, column = 0.0, board.column[literal]
                for code in range(board.sizes[column]):
                    inside += gains[column, code] * board.members[literal, code]
                gain = max(inside, total - inside)
                score = gain - _price(climate, board.uses[literal])
                if score + 8 * climate.temperature > best:
                    score += _jitter(climate) - 2 * climate.temperature
                    if score > best:
                        best, worth, choice = score, gain, 2 * literal + (gain != inside)
        spare = int(board.uses.argmin())
        for column in range(0 if board.uses[spare] else columns):
            gain = _best_members(gains[column], board.sizes[column], board.stiffness[column], trial)
            score = gain - _price(climate, 0) + _jitter(climate) - climate.temperature
            if score > best:
                best, worth, choice, new_column = score, gain, 2 * spare, column
                trial, fresh = fresh, trial
        if new_column >= 0:
            _define(board, spare, new_column, fresh)
        _put(board, rule, slot, choice)
        tried_empty = choice == EMPTY
    return worth


@compiled
def _settle(board: Board, climate: Climate, rule: int, worth: float, found: np.ndarray) -> None:
    """Put a rule into force if it pays for its literals; otherwise drop it."""
    price = climate.price * USE_LUTS
    for literal in board.slots[rule]:
        if literal != EMPTY:
            price += _price(climate, board.uses[literal // 2] - 1)
    if worth + _jitter(climate) > price + _jitter(climate) and board.slots[rule].max() != EMPTY:
        _count(board, rule, 1, found)
        return
    board.rank[rule] = 0
    for slot in range(board.slots.shape[1]):
        _put(board, rule, slot, EMPTY)


@compiled
def _sow(board: Board, rule: int) -> bool:
    """Start a rule as a small box around a row that a higher rank would serve better."""
    row = 0
    for _ in range(2000):
        row = int(_uniform() * len(board.codes))
        rank = board.rewards[row].argmax()
        lost = board.rewards[row, rank] - board.rewards[row, board.winner[row]]
        if rank > board.winner[row] and lost > _uniform():
            break
    else:
        return False
    board.rank[rule] = rank
    columns, members = len(board.sizes), np.zeros(CODES, np.bool_)
    first = int(_uniform() * columns)
    for slot in range(min(board.slots.shape[1] - int(3 * _uniform()), columns)):
        column, spare = (first + slot) % columns, int(board.uses.argmin())
        first += int(_uniform() * columns / board.slots.shape[1])
        if board.uses[spare]:
            break
        reach = 4 + 12 * _uniform() if board.stiffness[column] else 0.0
        for code in range(CODES):
            members[code] = abs(code - np.int64(board.codes[row, column])) <= reach
        _define(board, spare, column, members)
        _put(board, rule, slot, 2 * spare)
    return True


@compiled
def _improve_literal(board: Board, literal: int, found: np.ndarray) -> None:
    """Choose a literal's codes anew, for all the rules that use it."""
    users = [r for r in range(len(board.rank)) if (board.slots[r] // 2 == literal).any()]
    for rule in users:
        _count(board, rule, -1, found)
    ranks = np.zeros((2, len(board.codes)), np.uint8)  # if the literal holds, and if it does not
    for rule in users:
        slot = (board.slots[rule] // 2 == literal).argmax()
        signed, board.slots[rule, slot] = board.slots[rule, slot], EMPTY
        for row in _matches(board, rule, found):
            ranks[signed % 2, row] = max(ranks[signed % 2, row], board.rank[rule])
        board.slots[rule, slot] = signed
    column, gains, members = board.column[literal], np.zeros(CODES), np.zeros(CODES, np.bool_)
    for row in range(len(board.codes)):
        if ranks[0, row] != ranks[1, row]:
            winner, rewards = board.winner[row], board.rewards[row]
            gain = rewards[max(winner, ranks[0, row])] - rewards[max(winner, ranks[1, row])]
            gains[board.codes[row, column]] += gain
    _best_members(gains, board.sizes[column], board.stiffness[column], members)
    _define(board, literal, column, members)
    for rule in users:
        _count(board, rule, 1, found)
