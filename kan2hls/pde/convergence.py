"""A solution that can be trusted, or the reason why there is none."""

from kan2hls.errors import RunError
from kan2hls.model.arrays import Floats
from kan2hls.pde.offsets import Offsets
from kan2hls.pde.problem import Problem
from kan2hls.pde.refinement import ACCEPTED, Solution, refine
from kan2hls.progress import log

ORDER = 5
# What float64 can reach, however little a field varies.
LEAST_TOLERANCE = 1e-11


def least_order(problem: Problem) -> int:
    """Splines must be smoother than the equations ask, or their residuals would not converge."""
    return max(ORDER, *(max(p.orders) + 2 for c in problem.constraints for p in c.slopes))


def resolved(
    problem: Problem, order: int, tolerance: float, points: list[Floats]
) -> tuple[Solution, Offsets]:
    """Solve, and solve again more finely if a field proves to be faint."""
    solution = _converged(problem, order, tolerance, points)
    offsets = Offsets.of(solution.fields, points)
    if (share := offsets.shares.min()) < 1:
        log.info("%s: solving again, for a small variation on a large constant", problem.name)
        solution = _converged(problem, order, max(tolerance * share, LEAST_TOLERANCE), points)
        offsets = Offsets.of(solution.fields, points)
    if solution.error > ACCEPTED * offsets.shares.min():
        raise RunError(
            f"{problem.name} did not converge: {problem.fields[offsets.shares.argmin()]} varies "
            f"too little for an error of {solution.error:.1e} of its size. Take the constant off "
            "the field, and solve for what is left."
        )
    return solution, offsets


def _converged(problem: Problem, order: int, tolerance: float, points: list[Floats]) -> Solution:
    failed = f"{problem.name} did not converge"
    try:
        solution = refine(problem, order, tolerance, points)
    except FloatingPointError as error:
        raise RunError(
            f"{failed}: {error}. Look for a quotient, root or logarithm that is undefined in the "
            "domain, or give a `guess` for which all are defined."
        ) from error
    if solution.loose is not None:
        raise RunError(
            f"{failed} to one solution: {problem.fields[solution.loose]} can change freely, or all "
            "but freely, at no cost to the equations. Look for a missing condition."
        )
    if not solution.converged:
        place = problem.constraints[solution.residuals.argmax()].place
        raise RunError(
            f"{failed}: refinement puts the error at {solution.error:.1e}, and the residual is "
            f"{solution.residual:.1e} at {place}. Both must fall below {ACCEPTED:.0e}. Look for "
            "conditions that contradict each other, a shock or a solution that blows up. Smooth "
            "any jump in the data, or give a `guess`."
        )
    return solution
