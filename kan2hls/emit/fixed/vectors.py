"""Test vectors for a block, with the interpreter's outputs."""

from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from kan2hls.emit.fixed.blocks import Block
from kan2hls.emit.fixed.witnesses import witnesses
from kan2hls.model.arrays import Ints

# A block with no more input combinations than this is tested on all of them.
EXHAUSTIVE_ROWS = 4096
MODEL_ROWS = 512
RANDOM_ROWS = 1024
# Of the pool's rows, up to WITNESS_ROWS are kept for showing a table entry that no other shows.
POOL_ROWS, WITNESS_ROWS = 2**15, 4096
BOUNDARY_PAIRS = 4096
BISECTIONS = 10


@dataclass(frozen=True, eq=False)
class Vectors:
    """Rows of a block's inputs and then its outputs."""

    block: Block
    rows: Ints

    def decimal(self) -> str:
        return "".join(" ".join(map(str, row)) + "\n" for row in self.rows.tolist())

    @property
    def digits(self) -> list[int]:
        """Return the hexadecimal digits that each port takes."""
        return [(port.range.bits + 3) // 4 for port in self.block.inputs + self.block.outputs]

    def hexadecimal(self) -> str:
        """Give each row as one word for $readmemh, in two's complement."""
        layout = "_".join(f"%0{count}x" for count in self.digits) + "\n"
        masks = np.array([16**count - 1 for count in self.digits], dtype=np.uint64)
        return "".join(
            layout % tuple(row) for row in (self.rows.astype(np.uint64) & masks).tolist()
        )


def vectors(block: Block, samples: Ints) -> Vectors:
    """Take the model's own rows, extreme and random ones, and those that show table entries."""
    ranges = [port.range for port in block.inputs]
    random = np.random.default_rng(0)
    if prod(span.high - span.low + 1 for span in ranges) <= EXHAUSTIVE_ROWS:
        rows = list(product(*(range(span.low, span.high + 1) for span in ranges)))
        inputs = random.permutation(np.array(rows, dtype=np.int64))
    else:
        low, high = np.array([(span.low, span.high) for span in ranges]).T
        samples = random.permutation(samples)[:MODEL_ROWS]
        pool = np.vstack([samples, _random(low, high, POOL_ROWS, random)])
        inputs = np.vstack([_extreme(low, high, random), pool[: len(samples) + RANDOM_ROWS]])
        pool = np.vstack([inputs, _boundaries(block, pool, random), pool])
        shown = witnesses(block.circuits[0], pool, random)
        inputs = np.vstack([inputs, pool[shown[shown >= len(inputs)][:WITNESS_ROWS]]])
    return Vectors(block, np.hstack([inputs, block(inputs)]))


def _extreme(low: Ints, high: Ints, random: np.random.Generator) -> Ints:
    """Return all inputs at each end, each input alone at an end, and random corners."""
    alone = np.eye(len(low), dtype=bool)[: RANDOM_ROWS // 8]
    corners = random.random((RANDOM_ROWS // 8, len(low))) < 0.5
    return np.vstack([low, high, np.where(np.vstack([alone, ~alone, corners]), high, low)])


def _random(low: Ints, high: Ints, count: int, random: np.random.Generator) -> Ints:
    """Draw uniform inputs, a quarter of them crowded towards the ends, where tables are finest."""
    above = random.integers(0, high - low + 1, (count, len(low)))
    bits = np.log2(high - low + 1).astype(np.int64)
    above >>= random.integers(0, bits + 1, above.shape) * (random.random(above.shape) < 0.25)
    return np.where(random.random(above.shape) < 0.5, low + above, high - above)


def _boundaries(block: Block, rows: Ints, random: np.random.Generator) -> Ints:
    """Bisect between rows with different first outputs.

    A class hides small errors in the sums, except in rows such as these, which nearly tie.
    """
    near, far = rows[random.integers(len(rows), size=(2, BOUNDARY_PAIRS))]
    first = block(near)[:, 0]
    differ = first != block(far)[:, 0]
    near, far, first = near[differ], far[differ], first[differ]
    for _ in range(BISECTIONS):
        middle = (near + far + random.integers(0, 2, near.shape)) // 2
        same = (block(middle)[:, 0] == first)[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    return np.stack([near, far], axis=1).reshape(-1, rows.shape[1])
