import numpy as np
import pandas as pd
import pytest
import sympy

from kan2hls.circuit.inference import predict
from kan2hls.data.columns import read_values
from kan2hls.data.table import as_table
from kan2hls.errors import InputError
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.model import Form
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import Dense, Formula, Polynomial
from kan2hls.symbolic.display import readable
from kan2hls.symbolic.printing import formulas
from tests.support.toy_data import spline_edge

ODD = "a\"b' */ $x_{1}% \\ \x1b[31m\né"
COLUMNS = (
    Column(ODD, 1000.0, 3.0),
    Column("import", 5.0, 2.0, heavy_tailed=True, missing=True),
    Column("kind", categories=("1", "true", '"""'), rare=("odd",), missing=True),
)
TABLE = pd.DataFrame(
    {
        "kind": [1.0, True, '"""', "ODD", None, "?"],
        ODD: [1000.1, 990.0, 1001.0, 1003.0, 1e9, 998.5],
        "import": [4.0, np.nan, 7.0, -300.0, 5.5, 6.0],
    }
)


def module(schema, form):
    names = {}
    exec(formulas(schema, form, "python"), names)
    return names


def every_term(outputs):
    random = np.random.default_rng(0)
    first = Layer(
        (
            Dense(np.arange(8), np.arange(4), random.normal(size=(8, 4))),
            Polynomial(np.arange(2), np.arange(2), random.normal(size=(2, 2, 5)) / 9),
            spline_edge(0, 2, np.cos, pieces=8),
            Formula(np.array([1]), np.array([3]), "sin", *random.normal(size=(3, 1))),
        ),
        random.normal(size=4),
        groups=((0,), (1, 2, 3)),
        clamp=Clamp(np.array([-1.0, -np.inf]), np.array([1.0, 2.0])),
    )
    mix = Dense(np.arange(2), np.arange(outputs), random.normal(size=(2, outputs)), "silu")
    layers = (first, Layer((mix,), np.zeros(outputs)))
    return Form(Network(8, layers, Clamp(np.full(8, -2.0), np.full(8, 2.0))))


def one_use(function):
    use = Formula(*np.array([[0], [0]]), function, *np.array([[0.3], [0.4], [-1.7]]))
    return Schema((Column("x"),), ("y",)), Form(Network(1, (Layer((use,), np.array([0.5])),)))


@pytest.mark.parametrize(("classes", "width"), [((), 2), (("no", ODD), 1), (("a", "A", "a "), 3)])
def test_the_python_module_reproduces_predict_from_raw_cells(classes, width):
    schema, form = Schema(COLUMNS, ("y",) if classes else (ODD, "y"), classes), every_term(width)
    values, printed = read_values(COLUMNS, as_table(TABLE)), module(schema, form)
    exact = pytest.approx(form.network(schema.encode(values)), rel=1e-12, abs=1e-12)
    assert printed["scores" if classes else "predict"](TABLE) == exact
    if classes:
        expected = [classes[answer] for answer in predict(schema, form, values)]
        assert printed["predict"](TABLE).tolist() == expected


def test_the_python_module_refuses_what_predict_refuses():
    run = module(Schema(COLUMNS, ("y",)), every_term(1))["predict"]
    with pytest.raises(ValueError, match="Row 1, column 'kind': 'new' was not seen in training"):
        run(TABLE.assign(kind="new"))
    with pytest.raises(ValueError, match="has a missing cell, and had none in training"):
        run(TABLE.assign(**{ODD: np.nan}))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_function_means_the_same_in_every_format(function):
    schema, form = one_use(function)
    x = np.linspace(-1, 1, 6) * (1 if FUNCTIONS[function].domain[0] > -np.inf else 4)
    expected = form.network(x[:, None])
    assert module(schema, form)["predict"]({"x": x}) == pytest.approx(expected, rel=1e-12)
    text = sympy.sympify(formulas(schema, form).split("y = ")[1].replace("\n", " "))
    assert [float(text.subs("x", value)) for value in x] == pytest.approx(expected[:, 0], 2e-3)
    assert "y &= " in formulas(schema, form, "latex")


def test_the_rounded_equations_in_raw_units_follow_the_network():
    columns = (Column("far", 1e6 + 0.25, 2.0), Column("near", 0.5, 2.0))
    first = Layer(
        (
            Polynomial(np.arange(2), np.arange(2), np.arange(12.0).reshape(2, 2, 3) / 7),
            spline_edge(0, 1, np.cos, pieces=8),
        ),
        np.ones(2),
        groups=((0, 1),),
    )
    schema = Schema(columns, ("y",))
    form = Form(Network(2, (first,), Clamp(np.full(2, -0.9), np.full(2, 0.9))))
    for row in ([1e6 + 1, 1.5], [1e6 - 9, -7.0]):
        known = dict(zip(sympy.symbols("far near", real=True), row, strict=True))
        for node in readable(schema, form):
            total = float(sympy.Add(*node.parts).subs(known))
            value = known[node.symbol] = min(max(total, node.low), node.high)
        assert value == pytest.approx(predict(schema, form, np.array([row]))[0, 0], 1e-3)


def test_text_names_the_nodes():
    columns = (Column("mass (kg)", 70.0, 8.0), Column("sex", categories=("f", "m")))
    first = Layer(
        (Polynomial(np.array([0, 2]), np.arange(1), np.array([[[0.5, -1 / 3]], [[2.0, 0]]])),),
        np.array([0.25]),
        clamp=Clamp(np.array([-3.0]), np.array([3.0])),
    )
    wave = Formula(*np.array([[0], [0]]), "sin", *np.array([[2 * np.pi], [np.pi / 2], [4.0]]))
    form = Form(Network(3, (first, Layer((wave,), np.array([-1.0])))))
    assert formulas(Schema(columns, ("ill",), ("no", "yes")), form) == (
        "# 0 of 3 edges stay Piecewise.\n"
        "# Constants are rounded to 5 digits.\n"
        "# The class wins if its score is positive.\n"
        'z_mass_kg = 0.125*("mass (kg)" - 70.0)\n'
        'z_sex_m = [sex is "m"]\n'
        "h1_1 = clip(0.25 + 0.5*z_mass_kg - 0.33333*z_mass_kg**2 + 2.0*z_sex_m, -3, 3)\n"
        'score["yes"] = -1 + 4.0*cos(2*pi*h1_1)\n'
    )


def test_users_names_stay_text():
    schema, form = Schema(COLUMNS, ("y",), ("no", ODD)), every_term(1)
    text, latex = (formulas(schema, form, format) for format in ("text", "latex"))
    assert all(line.isprintable() for line in text.split("\n"))
    assert r"\$x\_\{1\}\% \textbackslash{}" in latex
    assert module(schema, form)["COLUMNS"] == [ODD, "import", "kind"]


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match=r"There is no format 'c'\. Choose text, latex, python\."):
        formulas(*one_use("sin"), "c")


def test_a_large_constant_keeps_the_digits_that_a_small_signal_moves():
    wave = Formula(*np.array([[0], [0]]), "sin", *np.array([[1.0], [0.0], [0.02]]))
    form = Form(Network(1, (Layer((wave,), np.array([101325.125])),)))
    assert "p = 101325.125 + 0.02*sin(x)" in formulas(Schema((Column("x"),), ("p",)), form)
