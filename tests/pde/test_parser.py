import math

import numpy as np
import pytest

from kan2hls.errors import InputError
from kan2hls.pde.expressions import FUNCTIONS, Expression, Partial, bind, evaluate, number, slope
from kan2hls.pde.parser import parse, parse_equation

AXES = ["x", "t", "theta"]
NAMES = {
    **{name: Expression("axis", leaf=index) for index, name in enumerate(AXES)},
    "u": Expression("partial", leaf=Partial(0, (0, 0, 0))),
    "u_1": Expression("partial", leaf=Partial(1, (0, 0, 0))),
    "lambda": number(3),
}


def value(text, x=0.3):
    return evaluate(parse(text, NAMES, AXES), [x, 0.7, 0.2])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 - 2 - 3", -4),
        ("8 / 4 / 2", 1),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2 ** -1 * 4", 2),
        ("1e-2 + .5 + 2.", 2.51),
        ("lambda * x + t", 1.6),
        ("ln(e) + cos(π)", 0),
        ("max(x, t) \N{MINUS SIGN} min(x, t)", 0.4),
        ("(-x)^3", -0.027),
        ("(x^2 * t^3)_xtt", 2 * 0.3 * 6 * 0.7),
        ("(x^x)_x", 0.3**0.3 * (1 + math.log(0.3))),
        ("(t / x)_x", -0.7 / 0.09),
    ],
)
def test_text_means_what_it_does_on_paper(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_derivative_agrees_with_differences(name):
    text = f"{name}({', '.join(['x * t', '0.1 + x / 2'][: len(FUNCTIONS[name].slopes)])})"
    difference = (value(text, 0.3 + 1e-6) - value(text, 0.3 - 1e-6)) / 2e-6
    assert value(f"{text}_x") == pytest.approx(difference, rel=1e-7)


@pytest.mark.parametrize(
    ("text", "partial"),
    [
        ("u_txx", Partial(0, (2, 1, 0))),
        ("u_x_t", Partial(0, (1, 1, 0))),
        ("u_thetat", Partial(0, (0, 1, 1))),
        ("u_1_x", Partial(1, (1, 0, 0))),
    ],
)
def test_a_suffix_is_a_derivative(text, partial):
    assert parse(text, NAMES, AXES).partials == {partial}


def test_the_linearisation_follows_from_the_equation():
    residual = parse_equation("u_t = (u^2 * u_x)_x", NAMES, AXES)
    u, u_x, u_xx = (Partial(0, (n, 0, 0)) for n in range(3))
    state = {u: np.array(2.0), u_x: 3.0, u_xx: 5.0, u.along(1): 7.0}
    slopes = [bind(slope(residual, partial), [])(state) for partial in state]
    assert bind(residual, [])(state) == 7 - 36 - 20
    assert slopes == [-18 - 20, -24, -4, 1]


def test_a_message_marks_the_mistake():
    with pytest.raises(InputError) as caught:
        parse_equation("u_t = lamda * u_xx", NAMES, AXES)
    assert str(caught.value).splitlines() == [
        "unknown name 'lamda'. Did you mean lambda?",
        "    u_t = lamda * u_xx",
        "          ^",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u_t", "expected '=' here"),
        ("u = 1 = 2", "unexpected '='"),
        ("u = 2 x", "an operator is missing before 'x'"),
        ("u = (x + 1", r"expected '\)' here"),
        ("u = x +", "expected a number, a name or"),
        ("u = sine(x)", "unknown function 'sine'. Did you mean sin"),
        ("u = np.sin(x)", "Write a function without its module"),
        ("du/dt = 1", "Write a derivative with a suffix, such as u_x"),
        ("u = sin x", r"Write sin\(...\)"),
        ("u(0) = 1", "write u without arguments"),
        ("u_z = 0", r"'z' is not made of the axes \(x, t, theta\)"),
        ("u_xxxxxxx = 0", "derivatives go up to order 6"),
        ("u = x / 0", "divides by zero"),
        ("u = sqrt(-1)", "not a finite real number"),
        ("u = 9^9^9^9", "not a finite real number"),
        ("u = __import__('os')", "expected a number, a name or"),
        ("u = x.real", "unexpected '.'"),
        pytest.param("u = " + "(" * 5000 + "x", "nested more than 40 deep", id="brackets"),
        pytest.param("u = " + "-" * 5000 + "x", "nested more than 40 deep", id="signs"),
        pytest.param("u = x" + " + x" * 5000, "passes the limit of 4000 symbols", id="long"),
        ("u = tanh(tanh(tanh(tanh(u / x))))_xxxxxx", "passes the limit of 4000 symbols"),
    ],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_equation(text, NAMES, AXES)
