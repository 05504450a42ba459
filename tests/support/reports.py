"""Scored models to report on."""

from dataclasses import replace

import numpy as np

from kan2hls.model.codes import Code
from kan2hls.model.model import Metrics
from kan2hls.model.schema import Column
from kan2hls.report.rows import Entry
from tests.support.float_networks import symbolic_network
from tests.support.projects import as_model, export, kan, table_form

AWKWARD = ("<script>alert(1)</script>", "$x [y] $", "=1+1")


def classifier(source="wine", names=("a", "b", "c"), classes=("red", "white", "rose")):
    """Return a KAN in all three forms, with a front of two points."""
    columns = tuple(map(Column, names))
    model = as_model(kan((3, 2, 3)), columns=columns, classes=classes)
    confusion = np.array([[9, 1, 0], [0, 10, 0], [0, 0, 0]])
    curves = {"train": np.geomspace(1, 0.1, 9), "validation": np.geomspace(1, 0.2, 9)}
    trained = Metrics({"accuracy": 0.95}, 2.5, curves, confusion)
    front = tuple(
        replace(
            table_form([Code(column, 4) for column in range(size)]),
            structure=f"sums of {size} tables",
            metrics=Metrics(
                {"accuracy": score, "validation_accuracy": score + 0.01}, lut=10 * size
            ),
        )
        for size, score in ((1, 0.8), (3, 0.9))
    )
    spline = replace(model.forms["float"], metrics=trained)
    formulas = replace(spline, network=symbolic_network((3, 2, 3), ["sin"]))
    forms = {"float": spline, "symbolic": formulas, "fixed": front[1]}
    return replace(model, source=source, forms=forms, front=front)


def exported(folder, model, name="wine-kan", forms=("float", "fixed"), **options):
    for form in forms:
        export(folder / form, model, form, name, **options)
    return Entry(name, model, {form: folder / form for form in forms})
