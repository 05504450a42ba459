"""Products of one-bit edges: rules, found by annealing with their size in the objective."""

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.model.model import Form
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.train.search.annealing import CODES, EMPTY, USE_LUTS, Board, Climate, anneal
from kan2hls.train.search.assembly import dense_term, table_term
from kan2hls.train.search.axes import Axis
from kan2hls.train.search.lessons import Lessons

RULE_WIDTH = 6
ROUNDS = 60
# Where each setting starts. Over a whole run, each fades away.
TEMPERATURE = 0.5  # in prices of one LUT; it falls to a tenth
CAUTION = 12
SHARING = 0.7
SURPLUS = 1.3  # the size, as a multiple of the target


class RuleSet:
    """Rules over the lessons' rows. Rewards are counted in rows of the user's table."""

    def __init__(self, lessons: Lessons, default: int, most_luts: float, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.codes, levels, ordered = [], [], []
        for axis, places in zip(lessons.axes, lessons.places.T, strict=True):
            bits, scale, offset = _cut(axis, places)
            self.codes.append(axis.code(bits, scale, offset))
            levels.append((places * scale + offset).clip(0, 2**bits - 1).astype(np.uint8))
            ordered.append(not axis.levels and axis.steps is None)
        cells, cell_of = np.unique(np.stack(levels, axis=1), axis=0, return_inverse=True)
        rewards = np.stack([np.bincount(cell_of, column) for column in lessons.rewards.T], axis=1)
        rewards *= lessons.rows / rewards.sum()
        # The classes by rank: rare ones outrank common ones.
        self.classes = np.argsort(-rewards.sum(axis=0), kind="stable")
        self.classes[[0, default]] = self.classes[[default, 0]]

        planes = np.zeros((cells.shape[1], CODES, -(-len(cells) // 64) * 8), np.uint8)
        for plane, column in zip(planes, cells.T, strict=True):
            packed = np.packbits(column == np.arange(CODES)[:, None], axis=1, bitorder="little")
            plane[:, : packed.shape[1]] = packed
        rules, literals = int(0.6 * most_luts) + 8, int(2 * most_luts) + 24
        self.board = Board(
            codes=np.ascontiguousarray(cells),
            rewards=np.ascontiguousarray(rewards[:, self.classes], np.float32),
            planes=planes.view(np.uint64),
            sizes=np.array([min(2**code.bits, CODES) for code in self.codes]),
            stiffness=np.array(ordered, float),
            column=np.zeros(literals, int),
            members=np.zeros((literals, CODES), bool),
            rows_of=np.zeros((2 * literals, planes.shape[2] // 8), np.uint64),
            uses=np.zeros(literals, int),
            slots=np.full((rules, RULE_WIDTH), EMPTY),
            rank=np.zeros(rules, int),
            cover=np.zeros(rewards.shape, np.int16),
            winner=np.zeros(len(cells), np.uint8),
            work=np.zeros(1, int),
        )
        self.board.rows_of[0] = np.bitwise_or.reduce(self.board.planes[0])
        self.price = 0.01 * lessons.rows / most_luts

    @property
    def luts(self) -> float:
        uses, rules = self.board.uses, np.count_nonzero(self.board.rank)
        return float(np.count_nonzero(uses) + USE_LUTS * (uses.sum() + rules))

    def train(self, work: float, target: float, start: float) -> None:
        """Run the schedule from `start` (0 to 1) on. The price follows, to reach `target` LUTs."""
        rounds = max(round(ROUNDS * (1 - start)), ROUNDS // 3)
        first = self.luts or SURPLUS * target
        for turn, done in enumerate(np.linspace(start, 1, rounds), 1):
            # At first a row lost counts many times, or a few broad rules would block the rest.
            caution = CAUTION ** max(1 - 2 * done, 0)
            temperature = self.price * TEMPERATURE * 0.1**done * (done < 0.97)
            climate = Climate(self.price, temperature, caution, SHARING * (1 - done))
            seed = int(self.random.integers(2**31))
            anneal(self.board, climate, int(work * (1 - start) / rounds), seed)
            aim = target * (first / target) ** max(1 - turn / (0.75 * rounds), 0)
            self.price *= np.exp(np.clip(2 * (self.luts / aim - 1), -0.2, 0.2))

    def form(self) -> Form:
        """Return the rules as a Network: literals, their products, then one vote per class."""
        board = self.board
        rules = np.flatnonzero(board.rank)
        signed = np.unique(board.slots[board.slots != EMPTY]).tolist()
        edges = []
        for target, literal in enumerate(signed):
            column = board.column[literal // 2]
            codes = np.arange(2 ** self.codes[column].bits).clip(max=CODES - 1)
            members = board.members[literal // 2, codes] ^ bool(literal % 2)
            edges.append(table_term(column, target, members))
        groups = tuple(
            tuple(signed.index(literal) for literal in slots if literal != EMPTY)
            for slots in board.slots[rules].tolist()
        )
        ranks = np.arange(1, len(self.classes))
        votes = dense_term(board.rank[rules, None] == ranks)
        bit = Clamp(np.zeros(len(ranks)), np.ones(len(ranks)))
        # A class scores more than its rank if one of its rules holds; the one of rank 0 scores 1.
        weights = np.eye(len(self.classes))[self.classes[1:]] * (ranks[:, None] + 1)
        bias = np.eye(len(self.classes))[self.classes[0]]
        if len(self.classes) == 2:
            weights, bias = np.diff(weights), np.diff(bias)
        layers = (
            Layer(tuple(edges), np.zeros(len(signed)), groups),
            Layer((votes,), np.zeros(len(ranks)), clamp=bit),
            Layer((dense_term(weights),), bias),
        )
        return Form(Network(len(self.codes), layers), tuple(self.codes))


def _cut(axis: Axis, places: Floats) -> tuple[int, float, float]:
    """Return (bits, scale, offset): six bits, or the fewest that tell a column's steps apart."""
    most = CODES.bit_length() - 1
    if axis.levels:
        return most, 1.0, 0.0
    if axis.steps is None:
        low, high = np.quantile(places, [0.003, 0.997]).astype(float)
    else:
        low, high = axis.steps[[0, -1]]
    for bits in range(1 if axis.steps is not None else most, most + 1):
        # The odd margins keep round numbers away from the edges between codes.
        scale = (2**bits - 0.8731) / (high - low or 1)
        offset = 0.4127 - low * scale
        if axis.steps is None or np.diff(np.floor(axis.steps * scale + offset)).all():
            break
    return bits, scale, offset
