import numpy as np
import pytest

from kan2hls.pde.collocation import Linearisation, collocate, loss
from kan2hls.pde.normal import factorise, narrow
from kan2hls.pde.tensors import Basis, Fields
from tests.support.problems import UNIT, at, from_keys

BREAKS = np.array([0, 0.125, 0.25, 0.5, 0.75, 1])


def random_system(folder, axes, equations):
    problem = from_keys(
        folder,
        axes=dict.fromkeys(axes, (1, 3)),
        fields=["u", "v"],
        periodic=["x"],
        equations=equations,
        conditions=at(["u = 1", "v_x = x"], **{axes[-1]: [1]}),
    )
    bases = tuple(Basis(BREAKS, 3, axis.periodic) for axis in problem.axes)
    tensor = np.random.default_rng(1).normal(size=(2, *(basis.size for basis in bases)))
    fields = Fields(bases, tensor)
    return collocate(problem, fields), fields


def test_the_gradient_is_that_of_the_loss(tmp_path):
    blocks, fields = random_system(tmp_path, "xy", ["u_y + u * v_x = u_xx", "v_xy = sin(u) * y"])
    step = 1e-6 * fields.noise().tensor
    difference = (loss(blocks, fields.tensor + step) - loss(blocks, fields.tensor - step)) / 4
    gradient = Linearisation(blocks, fields.tensor).gradient(fields.tensor)
    assert np.vdot(gradient, step) == pytest.approx(difference, rel=1e-6)


@pytest.mark.parametrize(("axes", "lead"), [("x", 0), ("xy", 0), ("xy", 1), ("xyz", 0), ("xyz", 2)])
def test_one_step_minimises_a_linear_problem_in_its_subspace(tmp_path, axes, lead):
    equations = [f"u + x * v_{axes} = u_xx", f"v + u_{axes[-1]} = 1"]
    blocks, fields = random_system(tmp_path, axes, equations)
    space, fields = narrow(fields, lead, 1e-3, block=24)
    gradient = Linearisation(blocks, fields.tensor).gradient
    before = gradient(fields.tensor)
    after = gradient(fields.tensor - factorise(blocks, fields, space).solve(before))
    assert np.abs(space.restrict(after)).max() < 1e-9 * np.abs(space.restrict(before)).max()


def test_a_periodic_basis_joins_smoothly():
    basis = Basis(BREAKS, 5, periodic=True)
    for derivative in range(5):
        start, end = basis(np.array(UNIT, dtype=float), derivative)
        np.testing.assert_allclose(start, end, atol=1e-8)
    np.testing.assert_allclose(basis(np.linspace(0, 1, 9)).sum(axis=1), 1)
