"""Trains one net of sums down through given sizes, and rounds it at each."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

from kan2hls.model.model import Form
from kan2hls.train.search.lessons import Lessons
from kan2hls.train.search.structures import Shape
from kan2hls.train.search.sums.assembly import assemble
from kan2hls.train.search.sums.hard import harden
from kan2hls.train.search.sums.polish import polish
from kan2hls.train.search.sums.soft import SoftNet
from kan2hls.train.search.sums.wires import make_wires


def ladder(
    shape: Shape, sizes: Sequence[float], steps: int, seed: int, lessons: Lessons
) -> Iterator[tuple[Form, float]]:
    """Yield a form, and the LUTs that training counted, for each size that the net shrinks to."""
    net = SoftNet(shape, lessons, seed)
    net.train(lessons, steps // 2)
    if not shape.linear:
        net.bend()
    # A deeper net is slower to find its features.
    net.train(lessons, steps * 6 if shape.lead else steps // 2)
    for size in [size for size in sizes if size < net.luts] or [net.luts]:
        # A long way down takes longer.
        net.train(lessons, steps * (1 + (net.luts > 1.6 * size)), size)
        if not net.luts:
            return
        final = deepcopy(net)
        wires = make_wires(final, lessons, steps // 2) if shape.linear or shape.wire_error else {}
        final.train(lessons, steps // 2, None if wires else size, rates=(0.5, 0.02), late=True)
        hard, codes = harden(final, wires, lessons)
        polish(hard, codes, lessons.rewards)
        yield assemble(hard, lessons.rewards.shape[1]), size
