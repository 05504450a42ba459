"""Trains meshes to given sizes. The price of a LUT follows, so that each ends at its size."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.model.model import Form
from kan2hls.train.search.lessons import Lessons
from kan2hls.train.search.logic.assembly import assemble
from kan2hls.train.search.logic.mesh import Mesh, Wiring
from kan2hls.train.search.logic.rewiring import Climate, Visit
from kan2hls.train.search.logic.rules import most_nodes, start_from_rules
from kan2hls.train.search.logic.simulation import CODES
from kan2hls.train.search.structures import Logic

# The work for a mesh of 100 LUTs on 10,000 real rows, for each gradient step that the other
# structures get. Rules get as much, and the mesh that starts from them a share more.
WORK_PER_STEP = 1_050_000
AFTER_RULES = 0.65
VISIT_WORK = 150_000
ROUNDS = 50
# The nodes on a path, by the logarithm of the size. Synthesis would widen longer ones for speed.
DEPTHS = (3, 8)
# The size over a run, as (share of the run, share of the target).
GROWING = np.array([(0, 0.2), (0.3, 1.3), (0.4, 1.3), (0.8, 1), (1, 0.98)])
TRIMMING = np.array([(0.8, 1), (1, 0.98)])
TEMPERATURE = 0.1  # in prices of one LUT, at the start
# Rows that stay wrong count up to exp(STRESS) times, which leads out of poor arrangements. That
# fades, and ends at this share of the run.
STRESS, SETTLING = 1.2, 0.8
WINDOW_MOVES = 0.3
FIRST_CUT_ROWS = 6000


def ladder(
    logic: Logic, sizes: Sequence[float], steps: int, seed: int, lessons: Lessons
) -> Iterator[tuple[Form, float]]:
    """Yield a form and its LUTs for each size that the rows have a use for."""
    # A larger mesh only learns the rows by heart, or takes too long.
    most, classes = min(60 + lessons.rows / 10, 800), lessons.rewards.shape[1]
    effort = steps * WORK_PER_STEP * np.clip(lessons.rows / 10_000, 0.5, 4) ** 0.5
    random, mesh = np.random.default_rng(seed), None
    for size in [size for size in sizes if size < most] or [most]:
        work, course = effort * min(size / 100, 2) ** 0.5, TRIMMING
        # A mesh can be trimmed a little. For a much smaller size, a fresh one is far better.
        if mesh and size > 0.8 * mesh.wiring.luts():
            work /= 3
        else:
            mesh = Mesh(lessons, most_nodes(size, classes))
            if logic.default is None:
                _start_from_cuts(mesh, random)
                course = GROWING
            else:
                start_from_rules(mesh, lessons.rows, logic.default, size, work, random)
                work *= AFTER_RULES
            mesh.update(np.ones(mesh.wiring.zero, bool))
            for node in mesh.wiring.order():
                mesh.free_threshold(node)
        wiring = _anneal(mesh, size, work, course, random)
        yield assemble(wiring, lessons.axes, classes), wiring.luts()


def _start_from_cuts(mesh: Mesh, random: np.random.Generator) -> None:
    """Let each head cut the column that leaves the classes purest, among half of the columns."""
    wiring, codes, rewards = mesh.wiring, mesh.codes[:FIRST_CUT_ROWS], mesh.rewards[:FIRST_CUT_ROWS]
    cells = np.zeros(len(codes), int)

    def purity(totals: np.ndarray) -> np.ndarray:
        return ((totals**2).sum(axis=0) / (totals.sum(axis=0) + 1)).sum(axis=0)

    def best_cut(column: int, head: int) -> tuple[float, int, int]:
        places = cells * CODES + codes[:, column]
        totals = np.array([np.bincount(places, reward, CODES << head) for reward in rewards.T])
        below = totals.reshape(len(totals), -1, CODES).cumsum(axis=2)
        purities = purity(below) + purity(below[..., -1:] - below)
        return purities.max(), column, purities.argmax()

    for head in range(wiring.heads):
        columns = random.permutation(codes.shape[1])[: codes.shape[1] // 2 + 1]
        _, column, last = max(best_cut(column, head) for column in columns)
        wiring.define(head, wiring.bits_of(column), np.arange(CODES) > last)
        cells += (codes[:, column] > last) << head


def _anneal(
    mesh: Mesh,
    size: float,
    work: float,
    course: Floats,
    random: np.random.Generator,
) -> Wiring:
    """Return the best finished wiring that is within the size, or else the smallest."""
    wiring, price, size = mesh.wiring, 0.003 * len(mesh.rewards) / size, max(round(size), 1)
    depth, endings = int(np.clip(np.log2(size) + 1.2, *DEPTHS)), []

    def record(reward: float) -> None:
        endings.append((max(wiring.luts(), size), -reward, deepcopy(wiring)))

    reward = mesh.fit_answers()
    if course is TRIMMING:
        record(reward)
    for done in np.linspace(0, 1, ROUNDS):
        aim = size * np.interp(done, *course.T)
        temperature = price * TEMPERATURE * max(0.95 - done, 0)
        climate = Climate(price, aim, depth, temperature, discount=(1 + done) / 2)
        mesh.stress_errors(STRESS * max(1 - done / SETTLING, 0))
        mesh.work = 0
        while mesh.work < work / ROUNDS:
            mesh.work += VISIT_WORK
            node = random.choice(wiring.order())
            if random.random() < WINDOW_MOVES:
                _nudge_window(mesh, node, climate, random)
            else:
                Visit(mesh, node, climate, random).improve()
        reward = mesh.fit_answers()
        if done >= SETTLING:
            record(reward)
        price *= np.exp(np.clip(climate.excess(wiring.luts()), -0.3, 0.3))
    return min(endings, key=lambda ending: ending[:2])[2]


def _nudge_window(mesh: Mesh, node: int, climate: Climate, random: np.random.Generator) -> None:
    """Try to slide or stretch the code of a column of numbers that the node reads."""
    column = int(mesh.wiring.column_of(random.choice(mesh.wiring.inputs[node])))
    if column < 0 or mesh.categorical[column]:
        return
    scale, offset = mesh.wiring.windows[column]
    step = np.exp(random.uniform(-1.5, 2)) * random.choice([-1, 1])
    stretch, pivot = np.exp(step / 24), random.integers(1, 4) * CODES / 4
    slid, stretched = (scale, offset + step), (scale * stretch, (offset - pivot) * stretch + pivot)
    window = np.array(slid if random.random() < 0.5 else stretched)
    mesh.move_window(column, window, -climate.temperature * random.exponential())
