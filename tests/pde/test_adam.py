import numpy as np
import pytest
import torch

from kan2hls.errors import InputError, RunError
from kan2hls.pde.adam import Trainer
from kan2hls.pde.solve import SolveOptions, solve
from tests.support.problems import HEAT, UNIT, at, from_keys, from_text


def differences(network, points, orders, step=4e-3):
    """Differentiate a Network by central differences."""
    if not any(orders):
        return network(points)
    move = np.eye(len(orders), dtype=int)[np.argmax(orders)]
    ahead, behind = (differences(network, points + s * move, orders - move) for s in (step, -step))
    return (ahead - behind) / (2 * step)


@pytest.mark.parametrize(("kind", "shape"), [("spikan", (1, 3, 4, 2, 6)), ("pikan", (2, 3, 4, 2))])
def test_forward_derivatives_are_those_of_the_saved_network(tmp_path, kind, shape):
    equations = ["u_xxx + v_xy = u", "v_yy + u_xxy = v"]
    problem = from_keys(
        tmp_path, axes={"x": UNIT, "y": UNIT}, fields=["u", "v"], equations=equations
    )
    trainer = Trainer(problem, SolveOptions(kind, shape=shape, order=6), [4, 4])
    for _ in range(5):
        trainer.step()
    x, y = np.linspace(0.1, 0.9, 5), np.linspace(0.2, 0.8, 3)
    trainer.visit([x, y])
    points = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(-1, 2)
    for grid in trainer.model():
        for partial, values in grid.items():
            expected = differences(trainer.model.network(), points, np.array(partial.orders))
            expected = expected[:, partial.field]
            assert (
                np.abs(values.detach().numpy().ravel() - expected).max()
                < 5e-3 * np.abs(expected).max()
            )


@pytest.mark.parametrize("kind", ["spikan", "pikan"])
def test_a_step_follows_the_slope_of_the_loss(tmp_path, kind):
    problem = from_keys(
        tmp_path,
        axes={"x": [0, 2], "t": [0, 0.5]},
        periodic=["x"],
        equations="u_t + 9 * u * u_x = u_xx",
        conditions=at("u = sin(pi * x)", t=[0]),
    )
    trainer = Trainer(problem, SolveOptions(kind, "adam"), [8, 8])
    trainer.optimiser.param_groups[0]["lr"] = 0
    trainer.step()
    weight = next(trainer.model.parameters())
    slope, losses = weight.grad.clone(), []
    for move in (0.01, -0.02):
        with torch.no_grad():
            weight += move * slope / slope.norm()
        losses.append(trainer.step())
    assert (losses[0] - losses[1]) / 0.02 == pytest.approx(slope.norm().item(), rel=0.02)


@pytest.mark.parametrize("kind", ["spikan", "pikan"])
def test_adam_learns_and_says_how_far_it_came(tmp_path, kind):
    keys = {"equations": "u_t = -u", "conditions": at("u = 1", t=[0]), "exact": {"u": "exp(-t)"}}
    options = SolveOptions(kind, shape=(1, 4, 1), iterations=800)
    model = solve(from_keys(tmp_path, axes={"t": UNIT}, **keys), options)
    metrics = model.forms["float"].metrics
    assert model.kind == kind
    assert metrics.scores["error"] < 0.05
    assert metrics.scores["distance"] == pytest.approx(metrics.scores["error"], rel=0.05)
    assert "from a Gauss-Newton solution" in metrics.notes[1]


@pytest.mark.parametrize("kind", ["spikan", "pikan"])
def test_a_model_far_from_the_solution_is_kept_only_on_request(tmp_path, kind):
    options, unscored = SolveOptions(kind, iterations=3), HEAT.partition("exact")[0]
    with pytest.raises(RunError, match=r"did not converge: Adam's model is .*% from the solution"):
        solve(from_text(tmp_path, unscored), options)
    model = solve(from_text(tmp_path, unscored + "solver: {accept: 10}"), options)
    assert model.forms["float"].metrics.scores["distance"] > 0.1


def test_adam_refuses_a_problem_with_many_solutions(tmp_path):
    problem = from_keys(tmp_path, axes={"t": UNIT}, equations="u_t = -u")
    with pytest.raises(RunError, match="u can change freely"):
        solve(problem, SolveOptions(method="adam"))


def test_a_loss_that_is_not_finite_stops_training(tmp_path):
    problem = from_text(tmp_path, HEAT.replace("nu * u_xx", "u_xx / x"))
    with pytest.raises(RunError, match="loss is not finite at iteration 1"):
        solve(problem, SolveOptions(method="adam"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "pikan", "shape": (1, 4, 1)}, r"axes to the fields\. Use 2,4,1"),
        ({"shape": (1, 4, 3), "rank": 2}, r"rank times the fields\. Use 1,4,2"),
        ({"kind": "pikan", "rank": 2}, "A pikan has no rank"),
        ({"shape": (1, 10**6, 1)}, "Choose a smaller network"),
    ],
)
def test_shapes_are_checked(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        solve(from_text(tmp_path, HEAT), SolveOptions(**options))
