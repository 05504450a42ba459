"""The fixed form for continuous outputs, judged on rows that it has not seen."""

from dataclasses import replace

import numpy as np
import pytest

from kan2hls.circuit.cost import estimate
from kan2hls.circuit.inference import predict
from kan2hls.circuit.lowering import lower
from kan2hls.errors import InputError
from kan2hls.model import file
from kan2hls.model.model import Form, Model
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import Formula, Interpolated, Polynomial
from kan2hls.tools.simulate import simulate
from kan2hls.train.continuous import fitting, fixed_form
from tests.support.functions import dense, labelled, plain_schema, separable, spline
from tests.support.projects import export, mlp

# Fresh rows may be this much worse than those that the design was checked on.
LUCK = 1.25


def uniform(count, columns, seed=0):
    return np.random.default_rng(seed).random((count, columns))


def fitted(form, tolerance=None, schema=None, rows=None):
    """Return the fixed form, and its distance from the float form on fresh rows."""
    schema = schema or plain_schema(form)
    rows = rows or (lambda seed: uniform(5000, len(schema.columns), seed))
    fixed = fixed_form(labelled(schema, form, rows(0)), form, tolerance)
    exact, answers = (predict(schema, each, rows(1)) for each in (form, fixed))
    return fixed, (np.sqrt(np.mean((answers - exact) ** 2, axis=0)) / exact.std(axis=0)).max()


def tables(form):
    terms = (term for layer in form.network.layers for term in layer.terms)
    return [term for term in terms if isinstance(term, Interpolated)]


def formula(function, sources, targets, slope=1.0, offset=0.0):
    ones = np.ones(len(sources))
    return Formula(
        np.array(sources), np.array(targets), function, slope * ones, offset * ones, ones
    )


@pytest.fixture(scope="module")
def waves():
    return separable([np.exp, lambda x: np.sin(9 * x)], [lambda y: np.cos(7 * y), np.square])


def test_a_tighter_tolerance_is_met_by_a_larger_circuit(waves):
    sizes = []
    for tolerance in (1e-1, 1e-2, 1e-3, 1e-5):
        fixed, distance = fitted(waves, tolerance)
        assert tolerance / 4 < distance < tolerance * LUCK
        size = estimate(lower(fixed))
        sizes.append(size.lut + 64 * size.dsp)
    assert sizes == sorted(set(sizes))


def test_rows_labelled_by_the_float_form_get_a_thousandth(waves):
    assert 5e-4 < fitted(waves)[1] < 1e-3 * LUCK


@pytest.mark.parametrize(("noise", "count"), [(0.3, 200), (0.05, 5000), (0.004, 2000), (1e-4, 500)])
def test_by_default_the_error_stays_near_the_float_form_s(waves, noise, count):
    schema = plain_schema(waves)
    fixed = fixed_form(labelled(schema, waves, uniform(count, 2), noise), waves)
    test = labelled(schema, waves, uniform(5000, 2, seed=1), noise).train
    errors = np.std(predict(schema, fixed, test.values) - test.targets) / test.targets.std()
    assert errors < max(1.1 * noise, 0.005)


def test_points_outside_the_domain_are_clamped_and_its_ends_are_right():
    form = separable([np.exp], [lambda y: 1 + y])
    fixed, _ = fitted(form)
    corners = np.array([[0.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
    answers = predict(plain_schema(form), fixed, corners)
    assert answers[:, 0] == pytest.approx([1, 2 * np.e, 2], abs=0.01)
    assert (predict(plain_schema(form), fixed, (corners - 0.5) * 1e6) == answers).all()


def test_a_thin_layer_gets_narrow_segments():
    breaks = np.append(0, np.geomspace(1e-5, 1, 60))
    fixed, distance = fitted(separable([lambda x: np.exp(-x / 0.003) + x], breaks=breaks))
    (table,) = tables(fixed)
    widths = np.diff(table.breaks)
    assert distance < 1e-3 * LUCK
    assert widths[0] * 64 <= widths[-1]
    assert len(table.coefficients) <= 256


def test_a_deep_network_for_each_axis_collapses_into_one_table_per_factor():
    first = Layer((formula("sin", [0, 0, 1, 1], [0, 1, 2, 3], 3.0, 0.2),), np.arange(4) / 5)
    second = Layer((formula("tanh", [0, 1, 2, 3], [0, 0, 1, 1]),), np.zeros(2), groups=((0, 1),))
    fixed, distance = fitted(Form(Network(2, (first, second))))
    assert distance < 1e-3 * LUCK
    assert [(table.source, table.target) for table in tables(fixed)] == [(0, 0), (1, 1)]


def test_four_axes_take_one_dsp_for_each_product():
    fixed, distance = fitted(separable(*[[lambda x, a=a: a + x] for a in (0.5, 1, 2, -0.3)]))
    assert distance < 1e-3 * LUCK
    assert estimate(lower(fixed)).dsp == 3
    assert fixed.structure == "3 products, 5 weights"


def test_a_deep_network_with_products_clamps_and_outputs_of_any_scale():
    first = Layer(
        (spline(0, [0, 1, 2], [np.sin, np.square, np.exp]), formula("tanh", [1, 2, 1], [0, 1, 2])),
        np.array([0.0, -0.5, 0.1]),
        groups=((0,), (1, 2), (0, 1, 1)),
        clamp=Clamp(np.array([0.2, -1, -1]), np.array([1.2, np.inf, 1])),
    )
    terms = (
        formula("sin", [0, 1, 2], [0, 0, 1], 2.0),
        Polynomial(np.array([1]), np.array([1]), np.array([[[0.3, -0.2]]])),
    )
    last = Layer((dense([[1e9, 0], [0, 1e-9]]),), np.array([5e12, 0]))
    fixed, distance = fitted(Form(Network(3, (first, Layer(terms, np.zeros(2)), last))))
    circuit = lower(fixed)
    assert distance < 1e-3 * LUCK
    assert max(circuit.ranges[output].bits for output in circuit.outputs) <= 20


def test_an_mlp_becomes_shifts_and_adds_and_loses_the_nodes_that_others_stand_in_for():
    fixed, distance = fitted(Form(mlp((2, 32, 16, 1))), 0.02)
    assert distance < 0.02 * LUCK
    assert not tables(fixed)
    assert estimate(lower(fixed)).dsp == 0
    assert fixed.network.shape[1] <= 28


def test_a_function_is_not_evaluated_to_nonsense_beyond_its_rows():
    first = Layer((dense([[1.0], [1.0]]),), np.zeros(1))
    network = Network(2, (first, Layer((formula("log", [0], [0], offset=0.1),), np.zeros(1))))
    assert fitted(Form(network))[1] < 1e-3 * LUCK


MESSY = Schema(
    (
        Column("gappy", center=1e9, spread=1e3, missing=True),
        Column("kind", categories=("a", "b"), rare=("c",), missing=True),
        Column("tailed", center=1.0, spread=2.0, heavy_tailed=True),
        Column("idle"),
    ),
    ("y",),
)


def messy_rows(seed, count=3000):
    rng = np.random.default_rng(seed)
    columns = [rng.normal(1e9, 1e3, count), rng.integers(3, size=count), rng.lognormal(0, 2, count)]
    values = np.column_stack([*columns, rng.random(count)])
    values[rng.random(values.shape) < [0.1, 0.1, 0, 0]] = np.nan
    return values


@pytest.fixture(scope="module")
def messy():
    weights = np.random.default_rng(0).normal(0, 0.5, (8, 3)) * (np.arange(8) < 7)[:, None]
    first = Layer((dense(weights, "silu"),), np.zeros(3))
    form = Form(Network(8, (first, Layer((dense([[1], [-2], [1]], "tanh"),), np.zeros(1)))))
    fixed, distance = fitted(form, 0.003, MESSY, messy_rows)
    return Model(
        "kan", "messy", MESSY, {"float": form, "fixed": fixed}, messy_rows(2, 60)
    ), distance


def test_categories_missing_cells_and_heavy_tails(messy):
    model, distance = messy
    gappy, kind, tailed = model.forms["fixed"].codes
    assert distance < 0.003 * LUCK
    assert (gappy.column, kind.column, tailed.column) == (0, 1, 2)
    assert (kind.bits, kind.order, kind.missing) == (2, (0, 1), 3)
    numbers = np.append(np.nan_to_num(messy_rows(3)[:, 0], nan=1e9), [-1e300, 1e300])
    assert gappy.missing not in gappy(numbers)


def test_a_column_that_matters_only_by_being_missing():
    form = Form(mlp((8, 4, 1)))
    weights = form.network.layers[0].terms[0].weights
    weights[0], weights[1] = 0, 2
    offset = formula("exp", [0] * 4, [0, 1, 2, 3], slope=0.0)
    first = replace(form.network.layers[0], terms=(dense(weights), offset))
    form = Form(Network(8, (first, form.network.layers[1])))
    assert fitted(form, 0.01, MESSY, messy_rows)[1] < 0.01 * LUCK


def test_the_design_survives_its_file_and_is_bit_exact_in_cpp_and_verilog(messy, tmp_path):
    file.save(messy[0], tmp_path / "model.json")
    model = file.load(tmp_path / "model.json")
    assert file.fingerprint(model, "fixed") == file.fingerprint(messy[0], "fixed")
    export(tmp_path, model, "fixed")
    assert simulate(tmp_path).vectors >= len(model.vectors)
    assert simulate(tmp_path, rtl=True).vectors >= len(model.vectors)


def test_a_constant_model_needs_no_logic():
    form = Form(Network(2, (Layer((dense([[0.0], [0.0]]),), np.array([3.5])),)))
    schema = plain_schema(form)
    fixed = fixed_form(labelled(schema, form, uniform(10, 2)), form)
    assert predict(schema, fixed, uniform(3, 2)) == pytest.approx(3.5)
    assert (fixed.structure, estimate(lower(fixed)).lut) == ("constants", 0)


def test_tables_take_over_when_dsps_run_short(waves, monkeypatch):
    usual = estimate(lower(fitted(waves, 4e-3)[0]))
    monkeypatch.setattr(fitting, "MAX_DSP", usual.dsp - 1)
    fixed, distance = fitted(waves, 4e-3)
    assert distance < 4e-3 * LUCK
    assert estimate(lower(fixed)).dsp < usual.dsp


def test_a_tolerance_out_of_range_is_refused(waves):
    with pytest.raises(InputError, match=r"tolerance 0 is out of range.*from 1e-06 to 0\.5"):
        fitted(waves, 0.0)


def test_a_tolerance_out_of_reach_is_refused():
    form = Form(Network(1, (Layer((formula("sin", [0], [0], slope=1e5),), np.zeros(1)),)))
    message = r"No circuit comes within 1\.0e-03 of the float form's 'u': the closest is .* away"
    with pytest.raises(InputError, match=message):
        fitted(form)
