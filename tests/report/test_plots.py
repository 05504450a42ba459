"""Diagrams and charts, checked by what they draw."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from kan2hls.model.model import Model
from kan2hls.report.canvas import figure, image
from kan2hls.report.diagram import edge_figures, network_figure
from kan2hls.report.fields import field_panels, line_panels
from kan2hls.report.plots import save_plots, size_panels
from kan2hls.report.published import published_rows
from kan2hls.report.rows import Row
from tests.support.functions import plain_schema, separable
from tests.support.projects import as_model, mlp, sensor_model
from tests.support.reports import AWKWARD, classifier


def texts(plot):
    return [text.get_text() for text in plot.axes[0].texts]


def solved(axes, known=True):
    """Return the model of u = x * y * ..., whose reference is too large by 0.01 x."""
    form = separable(*[[lambda x: x]] * axes)
    schema, points = plain_schema(form), np.linspace(0, 1, 5)
    grid = np.array(np.meshgrid(*[points] * axes, indexing="ij"))
    reference = {f"axis {column.name}": points for column in schema.columns}
    if known:
        reference["field u"] = grid.prod(axis=0) + 0.01 * grid[0]
    vectors = grid.reshape(axes, -1).T
    return Model("spikan", "product", schema, {"float": form}, vectors, reference=reference)


def test_the_diagram_names_every_kind_of_input_and_the_classes():
    names = texts(network_figure(sensor_model()))
    assert {"flow", "flow missing", "valve = fine", "valve = other", "high"} <= set(names)


def test_a_wide_layer_shows_its_strongest_nodes_and_an_mlp_has_no_edge_functions():
    model = as_model(mlp((3, 40, 2)))
    assert "24 of 40" in texts(network_figure(model))
    assert edge_figures(model) == []


def test_each_spline_has_its_formula_over_it():
    model = classifier()
    forms = {**model.forms, "symbolic": model.forms["float"]}
    first, _ = edge_figures(replace(model, forms=forms))
    frames, splines, formulas = first.axes[0].collections
    assert len(frames.get_paths()) == 6
    assert np.array_equal(splines.get_segments(), formulas.get_segments())


def test_names_are_not_read_as_mathematics():
    drawing = image(network_figure(classifier(names=(r"$\frac$", *AWKWARD[1:]))), "svg").decode()
    assert r">$\frac$<" in drawing


@pytest.mark.parametrize(("axes", "title"), [(2, "u"), (3, "u at z = 0.5")])
def test_a_field_comes_with_its_reference_and_error(axes, title):
    (panels,) = field_panels(solved(axes))
    maps = [plot for plot in figure(panels, 3).axes if plot.get_title("left")]
    titles = [plot.get_title("left") for plot in maps]
    assert titles == [title, "u, reference", "u, float \N{MINUS SIGN} reference"]
    error = maps[2].collections[0].get_array().data
    assert error == pytest.approx(np.tile(np.linspace(0, -0.01, 5), (5, 1)))


def test_one_axis_without_a_reference_is_one_curve():
    ((panel,),) = field_panels(solved(1, known=False))
    assert figure([panel]).axes[0].lines[0].get_ydata() == pytest.approx(np.linspace(0, 1, 5))


def test_published_points_lie_beside_the_solution_and_all_plots_are_saved(tmp_path):
    model = solved(2)
    model.reference["line u Some et al."] = np.array([[0.5, 0.0, 0.1], [0.5, 1.0, 0.4]])
    (plot,) = figure(line_panels(model)).axes
    assert plot.get_title("left") == "u along x = 0.5"
    assert [line.get_ydata()[-1] for line in plot.lines] == pytest.approx([0.5, 0.4])
    paths = save_plots(model, tmp_path)
    assert {path.stem for path in paths} == {"network", "edges-1", "lines", "field-1"}
    assert all(imread(path).std() > 0.01 for path in paths)


def test_a_far_worse_design_sits_on_the_axis_with_its_value():
    ours = Row("mine", "fixed", "mushroom", "kan", accuracy=0.985, lut=250, source="yosys")
    panels = size_panels([ours, *published_rows(["mushroom", "wine"])])
    assert list(panels) == ["mushroom"]
    plot = figure([panels["mushroom"]])
    assert texts(plot) == ["55.8%"]
    assert plot.axes[0].get_ylim()[0] > 0.85
