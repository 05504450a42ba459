"""Whether a solution is the only one nearby. A small residual cannot show that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kan2hls.pde.cells import FIRST_CELLS, finer
from kan2hls.pde.collocation import Block, Linearisation, collocate
from kan2hls.pde.normal import factorise, leads, narrow
from kan2hls.pde.problem import Problem
from kan2hls.pde.tensors import Basis, Fields, transform

# A problem is ill-posed if doubling a field can move the relative residual by less than this.
MIN_RESPONSE = 1e-6
# Splines of this degree follow a smooth free mode well enough to bring it under that limit.
ORDER = 7
MAX_BLOCK = 64


def least_response(problem: Problem, solved: Fields) -> tuple[int, float]:
    """Return the field that is held least, and the residual that doubling it must cause.

    The weakest change is sought on ever finer cells. In a well-posed problem its response
    settles, and in an ill-posed one it falls as fast as the splines converge.
    """
    first = FIRST_CELLS[len(solved.bases)]
    bases = [
        Basis(np.linspace(0, 1, min(basis.cells, 4 * first) + 1), ORDER, basis.periodic)
        for basis in solved.bases
    ]
    mode, scales, previous = replace(solved.noise().on(bases), floors=1.0), solved.scales(), np.inf
    while True:
        fields = solved.on(mode.bases)
        blocks = collocate(problem, fields, evenly=True)
        mode = _weakest(blocks, fields, mode)
        change = (mode.tensor.T * scales).T
        response = np.sqrt(
            abs(np.vdot(change, Linearisation(blocks, fields.tensor).normal(change)))
        )
        refined = finer(mode, 0)
        if not (refined and MIN_RESPONSE <= response < previous / 2):
            return int(mode.norms().argmax()), float(response)
        mode, previous = mode.on(refined), response


def _weakest(blocks: Sequence[Block], fields: Fields, mode: Fields) -> Fields:
    """Improve a change, in units of each field's scale, by inverse iteration."""
    scales, grams = fields.scales(), [basis.root.T @ basis.root for basis in fields.bases]
    for lead in leads(fields.bases):
        space, mode = narrow(mode, lead, MIN_RESPONSE / 100, MAX_BLOCK)
        factor = factorise(blocks, fields, space)
        for _ in range(8):
            step = factor.solve((transform(mode.tensor, grams).T / scales).T)
            mode = mode.holding((step.T / scales).T)
            mode = mode.holding(mode.tensor / mode.norms().max())
    return mode
