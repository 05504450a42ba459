"""Whether a solution is the only one nearby. A small residual cannot show that."""

from collections.abc import Sequence

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.collocation import Block, collocate
from kan2hls.pde.normal import factorise, leads, narrow
from kan2hls.pde.problem import Problem
from kan2hls.pde.refinement import FIRST_CELLS
from kan2hls.pde.tensors import Basis, Fields, transform

# A problem is ill-posed if doubling a field can move the relative residual by less than this.
MIN_RESPONSE = 1e-6
# Splines of this degree follow a smooth free mode well enough to bring it under that limit.
ORDER = 7


def loose_field(problem: Problem, solved: Fields) -> int | None:
    """Return a field that can change freely, found by inverse iteration on the linearisation."""
    first = FIRST_CELLS[len(solved.bases)]
    fields = solved.on(
        [
            Basis(np.linspace(0, 1, np.clip(b.cells, 2 * first, 4 * first) + 1), ORDER, b.periodic)
            for b in solved.bases
        ]
    )
    blocks, scales = collocate(problem, fields, causality=0), solved.scales()
    grams = [basis.root.T @ basis.root for basis in fields.bases]
    mode = fields.noise()  # in units of each field's scale
    axes = leads(fields.bases)
    for lead in axes * (1 if len(axes) == 1 else 2):
        space, mode = narrow(mode, lead, 1e-6, block=64)
        factor = factorise(blocks, fields, space)
        for _ in range(4):
            step = factor.solve((transform(mode.tensor, grams).T / scales).T)
            mode = mode.holding((step.T / scales).T)
            mode = mode.holding(mode.tensor / mode.norms().max())
    response = _response(blocks, fields.tensor, (mode.tensor.T * scales).T)
    return int(mode.norms().argmax()) if response < MIN_RESPONSE else None


def _response(blocks: Sequence[Block], tensor: Floats, change: Floats) -> float:
    """Return the weighted norm of what a change adds to the linearised residual."""
    total = 0.0
    for block in blocks:
        partials, changes = block.partials(tensor), block.partials(change)
        added = sum(slope(partials) * changes[p] for p, slope in block.residual.slopes.items())
        total += block.mean(block.weight * added**2)
    return np.sqrt(total)
