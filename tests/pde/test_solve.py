from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.integrate import odeint

from kan2hls.circuit.inference import predict
from kan2hls.errors import InputError, RunError
from kan2hls.files import bundled
from kan2hls.model import file
from kan2hls.model.edges import spline_count
from kan2hls.pde import references, sampling
from kan2hls.pde.problem import load
from kan2hls.pde.scoring import score
from kan2hls.pde.solve import SolveOptions, solve
from tests.support.problems import HEAT, UNIT, at, from_keys, from_text

SQUARE, STRIP = {"x": UNIT, "y": UNIT}, {"x": UNIT, "t": UNIT}
STOKES = ["u_x + v_y = 0", "p_x = u_xx + u_yy", "p_y = v_xx + v_yy"]


@cache
def solved(name):
    problem = load(bundled("datasets") / f"{name}.yaml")
    return problem, solve(problem)


def values(model, points):
    return predict(model.schema, model.forms["float"], np.array(points, dtype=float))


@pytest.mark.parametrize(
    ("name", "errors", "parameters"),
    [
        ("helmholtz", {"u": 1e-6}, 454),
        ("klein-gordon", {"u": 1e-6}, 1320),
        ("allen-cahn", {"u": 1e-4}, 1640),
        ("cavity", {"u": 3e-3, "v": 4e-3, "p": 1e-2}, 2150),
    ],
)
def test_the_papers_problems_are_solved_within_its_sizes(name, errors, parameters):
    form = solved(name)[1].forms["float"]
    assert form.network.parameters <= parameters
    for field, error in errors.items():
        assert form.metrics.scores[f"error {field}"] < error


def test_the_cavity_agrees_with_ghia():
    _, model = solved("cavity")
    assert max(model.forms["float"].metrics.scores[f"line {field}"] for field in "uv") < 0.015
    assert model.reference["line u Ghia et al. (1982)"][-1].tolist() == [0.5, 1, 1]
    assert "Only the gradient of p is determined" in model.notes[0]


@pytest.mark.parametrize(
    ("name", "full"),
    [("allen-cahn", "allen_cahn_converged.npz"), ("cavity", "cavity_re100_converged.npz")],
)
def test_thinned_references_score_as_the_full_ones(outside_data, name, full):
    path, (problem, model) = outside_data(f"pde/{full}"), solved(name)
    whole = replace(problem, reference=references.read(path, problem.axes, problem.fields))
    form = model.forms["float"]
    for key, error in score(whole, model.schema, form).items():
        assert form.metrics.scores[key] == pytest.approx(error, rel=0.15)


def test_more_rank_and_grid_give_more_digits():
    model = solve(solved("allen-cahn")[0], SolveOptions(rank=20, grid=256))
    assert model.forms["float"].metrics.scores["error"] < 9e-7


@pytest.mark.parametrize(("name", "rank"), [("helmholtz", 1), ("klein-gordon", 3)])
def test_products_are_few_and_do_not_cancel(name, rank):
    _, model = solved(name)
    network = model.forms["float"].network
    _, products, field = network.trace(model.schema.encode(model.vectors))
    assert products.shape[1] == rank
    assert np.abs(products * network.layers[1].terms[0].weights.T).max() < 2 * np.abs(field).max()


def test_points_outside_the_domain_are_held_to_it():
    _, model = solved("klein-gordon")
    outside = values(model, [[2, 0.5, 11], [-1, 7, -1e9]])
    np.testing.assert_array_equal(outside, values(model, [[1, 0.5, 10], [0, 1, 0]]))
    assert outside[1] == pytest.approx(1)


def test_a_model_survives_its_file_and_labels_its_points(tmp_path):
    _, model = solved("helmholtz")
    file.save(model, tmp_path / "model.json")
    loaded = file.load(tmp_path / "model.json")
    rows = sampling.dataset(loaded).train
    x, y = rows.values.T
    np.testing.assert_allclose(
        rows.targets[:, 0], np.sin(np.pi * x) * np.sin(4 * np.pi * y), 0, 1e-6
    )
    assert rows.values[:4].tolist() == [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    assert (np.abs(rows.values) == 1).sum() > 100
    assert loaded.reference["field u"].shape == (129, 129)


def test_the_reference_never_enters_the_solve(tmp_path):
    right = solve(from_text(tmp_path, HEAT))
    wrong = solve(from_text(tmp_path, HEAT.replace("{u: exp", "{u: 2 * exp")))
    assert file.fingerprint(right, "float") == file.fingerprint(wrong, "float")
    assert wrong.forms["float"].metrics.scores["error"] == pytest.approx(0.5, abs=1e-4)


# Each case's solution is the parameter w.
SMOOTH = {
    "a quotient": ({"t": [0, 4]}, "u_t = 1 / u", at("u = 1", t=[0]), "sqrt(1 + 2 * t)"),
    "a boundary layer": (
        {"x": UNIT},
        "1e-3 * u_xx + u_x = 0",
        at("u = w", x=UNIT),
        "1 - exp(-1000 * x)",
    ),
    "no derivative": (SQUARE, "u^3 + u = w^3 + w", [], "sin(3 * x * y)"),
    "mixed derivatives, Robin and Neumann": (
        SQUARE,
        "((1 + x * y) * u_x)_x + u_xy + 2 * u_yy = ((1 + x * y) * w_x)_x + w_xy + 2 * w_yy",
        at("u_x + 2 * u = w_x + 2 * w", x=[1]) + at("u_x = w_x", x=[0]) + at("u_y = w_y", y=UNIT),
        "exp(x * y) * cos(3 * x + y)",
    ),
    "fourth order": (
        SQUARE,
        "u_xxxx + 2 * u_xxyy + u_yyyy = 4 * pi^4 * w",
        at(["u = 0", "u_xx = 0"], x=UNIT) + at(["u = 0", "u_yy = 0"], y=UNIT),
        "sin(pi * x) * sin(pi * y)",
    ),
    "a strip so thin that rounding hides its softest modes": (
        {"x": [0, 2500], "y": UNIT},
        "u_xx + u_yy = w_xx",
        at("u = w", x=[0, 2500]) + at("u_y = 0", y=UNIT),
        "sin(x / 200)",
    ),
    "a narrow peak": (
        SQUARE,
        "u_xx + u_yy = w_xx + w_yy",
        at("u = 0", x=UNIT, y=UNIT),
        "exp(-1000 * ((x - 0.4)^2 + (y - 0.55)^2))",
    ),
    "a soliton": (
        {"x": [-10, 10], "t": UNIT},
        "u_t + 6 * u * u_x + u_xxx = 0",
        at("u = w", t=[0], x=[-10, 10]) + at("u_x = w_x", x=[10]),
        "sech((x - t) / 2)^2 / 2",
    ),
    "Burgers with its viscosity as an axis": (
        {"x": [-1, 1], "t": UNIT, "nu": [0.1, 0.3]},
        "u_t + u * u_x = nu * u_xx",
        at("u = w", t=[0], x=[-1, 1]),
        "0.5 - 0.5 * tanh((x - t / 2) / (4 * nu))",
    ),
    "four axes": (
        {**SQUARE, "t": UNIT, "k": [0.5, 1]},
        "u_t = k * (u_xx + u_yy)",
        at("u = w", t=[0], x=UNIT, y=UNIT),
        "exp(-2 * k * t) * sin(x) * cos(y)",
    ),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_problem_needs_no_tuning(tmp_path, name):
    axes, equation, conditions, exact = SMOOTH[name]
    keys = {"parameters": {"w": exact}, "exact": {"u": "w"}}
    model = solve(from_keys(tmp_path, axes=axes, equations=equation, conditions=conditions, **keys))
    assert model.forms["float"].metrics.scores["error"] < 3e-4


@pytest.mark.parametrize(
    "keys",
    [
        pytest.param(
            {
                "axes": {"x": [0, "2 * pi"], "t": UNIT},
                "periodic": ["x"],
                "equations": ["u_t + 10 * u_x = 0"],
                "conditions": at("u = exp(sin(x))", t=[0]),
                "exact": {"u": "exp(sin(x - 10 * t))"},
            },
            id="periodic",
        ),
        pytest.param(
            {
                "axes": {"x": [0, 0.01]},
                "fields": ["u", "s"],
                "equations": ["s = 2e11 * u_x", "s_x = -2e9 * cos(2000 * x)"],
                "conditions": at(["u = 0", "s = 0"], x=[0]),
                "exact": {"s": "-1e6 * sin(2000 * x)", "u": "(cos(2000 * x) - 1) / 4e8"},
            },
            id="fields 14 decades apart",
        ),
        pytest.param(
            {
                "axes": SQUARE,
                "fields": ["u", "v", "p"],
                "equations": STOKES,
                "conditions": at(["u = y * (1 - y)", "v = 0"], x=UNIT, y=UNIT),
                "exact": {"u": "y * (1 - y)", "v": 0, "p": "7 - 2 * x"},
            },
            id="a zero field and a floating one",
        ),
        pytest.param(
            {
                "axes": {"x": UNIT},
                "equations": ["u^2 = 1 + x"],
                "guess": {"u": -1},
                "exact": {"u": "-sqrt(1 + x)"},
            },
            id="a guess picks the branch",
        ),
        pytest.param(
            {
                "axes": {"x": UNIT},
                "equations": [
                    {"equation": "u_xx = 0", "weight": "step(0.5 - x)"},
                    {"equation": "u_xx = (2 * x - 1)^4", "weight": "step(x - 0.5)"},
                ],
                "conditions": at(["u = 0", "u_x = 0"], x=[0]),
                "exact": {"u": "max(2 * x - 1, 0)^6 / 120"},
            },
            id="weights confine equations",
        ),
    ],
)
def test_further_keys_and_systems(tmp_path, keys):
    assert solve(from_keys(tmp_path, **keys)).forms["float"].metrics.scores["error"] < 1e-4


def test_a_false_minimum_gives_way_to_marching(tmp_path):
    # Solved all at once, predators and prey settle on a wrong curve with a residual of 1e-4.
    problem = from_keys(
        tmp_path,
        axes={"t": [0, 15]},
        fields=["u", "v"],
        equations=["u_t = 1.5 * u - u * v", "v_t = u * v - 3 * v"],
        conditions=at(["u = 1", "v = 1"], t=[0]),
    )
    model, times = solve(problem), np.linspace(0, 15, 50)
    known = odeint(lambda y, _: y * [1.5 - y[1], y[0] - 3], [1, 1], times, rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(values(model, times[:, None]), known, atol=2e-4)
    assert "on fresh points" in model.forms["float"].metrics.notes[0]
    assert set(model.forms["float"].metrics.scores) == {"residual", "change", "compression"}


@pytest.mark.parametrize(
    "pulse",
    ["100 * step(t - 41.3) * step(41.31 - t)", "exp(-((t - 41.305) / 0.003)^2) / 0.003 / sqrt(pi)"],
)
def test_a_pulse_between_the_first_points_is_found(tmp_path, pulse):
    keys = {"equations": f"u_t = {pulse} - u / 20", "conditions": at("u = 1", t=[0])}
    model = solve(from_keys(tmp_path, axes={"t": [0, 100]}, **keys))
    assert values(model, [[50]]) == pytest.approx(np.exp(-2.5) + np.exp(-8.695 / 20), rel=1e-3)


def sound(folder, pressure):
    start = at([f"u = {pressure} + cos(3 * pi * x) / 2", "u_t = 0"], t=[0])
    keys = {"equations": "u_tt = u_xx", "conditions": start + at("u_x = 0", x=UNIT)}
    return from_keys(folder, axes={"x": UNIT, "t": [0, 3]}, **keys)


def test_a_small_variation_on_a_large_constant_is_kept(tmp_path):
    model = solve(sound(tmp_path, 101325))
    waves = values(model, [[0, 0], [0, 3], [1, 3]])[:, 0] - 101325
    assert waves == pytest.approx([0.5, -0.5, 0.5], abs=1e-3)
    assert model.forms["float"].network.layers[-1].bias == pytest.approx(101325, abs=0.01)


def test_a_constant_field_is_a_bias_alone(tmp_path):
    keys = {"fields": ["u", "c"], "equations": ["u = sin(c * x)", "c^3 + c = 10"]}
    model = solve(from_keys(tmp_path, axes={"x": UNIT}, **keys))
    constants = values(model, np.linspace(0, 1, 50)[:, None])[:, 1]
    assert set(constants) == {model.forms["float"].network.layers[-1].bias[1]}
    assert constants[0] == pytest.approx(2, abs=1e-9)
    assert spline_count(model.forms["float"].network) == 1


def test_a_variation_that_the_solve_cannot_resolve_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("kan2hls.pde.cells.MAX_CELLS", 16)
    with pytest.raises(RunError, match=r"u varies too little for an error of .* Take the const"):
        solve(sound(tmp_path, 101325))


def test_a_jump_at_a_corner_does_not_spoil_the_rest(tmp_path):
    conditions = at("u = 0", x=UNIT, y=[0]) + at("u = 1", y=[1])
    keys = {"axes": SQUARE, "equations": "u_xx + u_yy = 0", "conditions": conditions}
    # Four such problems, turned, add up to u = 1.
    assert values(solve(from_keys(tmp_path, **keys)), [[0.5, 0.5]]) == pytest.approx(0.25, abs=1e-4)


LOOSE, STUCK = "did not converge to one solution: u can change freely", "Both must fall below"
START, WALLS = at("u = sin(pi * x)", t=[0]), at("u = 0", x=UNIT)


@pytest.mark.parametrize(
    ("axes", "equation", "conditions", "message"),
    [
        (STRIP, "u_t = u_xx", WALLS, LOOSE),
        (STRIP, "u_t = u_xx / 10", START + WALLS[:1], LOOSE),
        (STRIP, "u_tt = u_xx", START + WALLS, LOOSE),
        (STRIP, "u_t = -u_xx", at("u = x * (1 - x)", t=[0]) + WALLS, "did not converge"),
        ({**SQUARE, "t": UNIT}, "u_t = u_xx + u_yy", at("u = 0", x=UNIT, y=UNIT), LOOSE),
        (STRIP, "u_t = u_xx", START + WALLS + at("u = sin(pi * x)", t=[1]), STUCK),
        ({"x": UNIT}, "u_xx = 1", at("u_x = 0", x=UNIT), "did not converge"),
        ({"x": UNIT}, "u_xx + 5 * exp(u) = 0", WALLS, STUCK),
        ({"x": UNIT}, "u_xx = log(x - 2)", WALLS, "the residual is not finite"),
    ],
)
def test_an_ill_posed_problem_says_so(tmp_path, axes, equation, conditions, message):
    with pytest.raises(RunError, match=message):
        solve(from_keys(tmp_path, axes=axes, equations=equation, conditions=conditions))


def test_rank_grid_and_order_bound_the_model():
    form = solve(solved("helmholtz")[0], SolveOptions(grid=32, order=3)).forms["float"]
    assert form.structure == "rank 1; 32 x 32 cells of degree 3"
    assert form.metrics.scores["compression"] == pytest.approx(form.metrics.scores["error"], 0.1)
    with pytest.raises(RunError, match="did not converge at this size"):
        solve(solved("helmholtz")[0], SolveOptions(grid=2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "mlp"}, "A PDE has no mlp model"),
        ({"method": "sgd"}, "Unknown method 'sgd'"),
        ({"kind": "pikan", "method": "newton"}, "need --method adam"),
        ({"rank": 0}, "--rank is 0. For a PDE it lies in 1 to 256"),
    ],
)
def test_options_are_checked(options, message):
    with pytest.raises(InputError, match=message):
        SolveOptions(**options)
