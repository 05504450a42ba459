"""Small models to export, and the means to build their projects."""

import json
import subprocess
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np

from kan2hls.emit.options import ExportOptions
from kan2hls.emit.project import COMPILER_FLAGS, project_files
from kan2hls.model import splines
from kan2hls.model.codes import Code
from kan2hls.model.model import Form, Model
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import Dense, Spline, Table


def export(folder, model, form, name="demo-kan", **options):
    """Write a project, and return its manifest."""
    for path, text in project_files(name, model, form, ExportOptions(**options)).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return json.loads((folder / "manifest.json").read_text())


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def vendor_headers():
    """Return compiler flags for the open ap_types headers, which lack ap_axi_sdata.h."""
    hls4ml = Path(find_spec("hls4ml").origin).parent
    folders = (hls4ml / "templates/vivado/ap_types", Path(__file__).parent / "ap_types")
    return [f"-isystem{folder}" for folder in folders]


def compile_and_run(folder, arguments):
    """Build a program in `folder` with the projects' own flags, and return what it prints."""
    command = ["g++", *COMPILER_FLAGS, *arguments, "-o", "program"]
    build = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr[:4000]
    vectors = folder / "tb" if (folder / "tb").is_dir() else folder
    return subprocess.run([folder / "program"], cwd=vectors, capture_output=True, text=True).stdout


def as_model(network=None, fixed=None, columns=None, classes=None, outputs=None, seed=0):
    """Wrap a float Network, a fixed Form or both in a Model, with random rows as its vectors."""
    shape = (network or fixed.network).shape
    columns = columns or tuple(Column(f"column {index}") for index in range(shape[0]))
    if outputs is None and fixed and fixed.scales:
        outputs = tuple(f"output {index}" for index in range(shape[-1]))
    if not outputs:
        classes = classes or tuple(f"class {index}" for index in range(max(shape[-1], 2)))
    schema = Schema(columns, outputs or ("label",), classes or ())
    rng = np.random.default_rng(seed)
    vectors = np.column_stack([_cells(column, rng) for column in columns])
    forms = {"float": Form(network or mlp((len(schema.features), shape[-1])))}
    return Model("kan", "demo", schema, forms | ({"fixed": fixed} if fixed else {}), vectors)


def _cells(column, rng, count=40):
    cells = rng.normal(column.center, column.spread, count)
    if column.levels:
        cells = rng.integers(column.levels, size=count).astype(float)
    cells[: 3 * column.missing] = np.nan
    return cells


def mlp(shape, seed=0):
    rng = np.random.default_rng(seed)
    layers = []
    for inputs, sums in pairwise(shape):
        weights = rng.normal(0, inputs**-0.5, (inputs, sums))
        term = Dense(np.arange(inputs), np.arange(sums), weights, "relu" if layers else "identity")
        layers.append(Layer((term,), rng.normal(0, 0.3, sums)))
    return Network(shape[0], tuple(layers))


def kan(shape, grid=3, order=3, seed=0):
    rng = np.random.default_rng(seed)
    layers = []
    for inputs, sums in pairwise(shape):
        edges, size = (np.arange(inputs), np.arange(sums)), inputs**-0.5
        breaks = np.linspace(-2, 2, grid + 1) + rng.uniform(-1, 1, (inputs, grid + 1)) / grid
        knots = np.array([splines.extend(row, order) for row in breaks])
        spline = Spline(*edges, knots, rng.normal(0, size, (inputs, sums, grid + order)))
        base = Dense(*edges, rng.normal(0, size, (inputs, sums)), "silu")
        layers.append(Layer((base, spline), rng.normal(0, 0.3, sums)))
    bounds = np.full(shape[0], 3.0)
    return Network(shape[0], tuple(layers), Clamp(-bounds, bounds))


def table_form(codes, sums=3, seed=0):
    """Return a fixed classifier with one table from each code to each score."""
    entries = np.random.default_rng(seed).integers(16, size=(len(codes), sums, 256))
    table = Table(np.arange(len(codes)), np.arange(sums), entries)
    return Form(Network(len(codes), (Layer((table,), np.zeros(sums)),)), tuple(codes))


def sensor_model(names=("flow", "valve", "drift", "unused"), classes=("low", "fine", "high")):
    """Return a float and a fixed form over numbers, categories, missing cells and a heavy tail."""
    columns = (
        Column(names[0], 500.0, 200.0, missing=True),
        Column(names[1], categories=classes, rare=("stuck", "gone"), missing=True),
        Column(names[2], -30.0, 900.0, heavy_tailed=True),
        Column(names[3]),
    )
    codes = (
        Code(0, 5, 0.0371, -2.6, missing=31),
        Code(1, 3, order=(2, 0, 1), missing=4),
        Code(2, 6, 0.0113, 30.2),
    )
    features = len(Schema(columns, ("label",)).features)
    return as_model(kan((features, 2, 3)), table_form(codes), columns, classes)


def levelled_form():
    """Return a fixed classifier whose class is a table of two sums, each cut into levels."""
    rng, codes = np.random.default_rng(0), tuple(Code(index, 4) for index in range(4))
    addends = Table(np.arange(4), np.arange(2), rng.integers(8, size=(4, 2, 16)))
    levels = np.zeros((2, 2, 32), dtype=int)
    levels[[0, 1], [0, 1]] = np.digitize(np.arange(32), [9, 14, 17])
    scores = Table(np.arange(2), np.arange(3), rng.integers(8, size=(2, 3, 4)))
    terms = (addends, Table(np.arange(2), np.arange(2), levels), scores)
    layers = tuple(Layer((term,), np.zeros(len(term.targets))) for term in terms)
    return Form(Network(4, layers), codes)
