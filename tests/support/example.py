"""The model behind hls_projects/example. `python -m tests.support.example` writes it again."""

from pathlib import Path

import numpy as np

from kan2hls.model.codes import Code
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.model.schema import Column
from kan2hls.model.terms import Table
from tests.support.projects import as_model, export

FOLDER = Path(__file__).parents[2] / "hls_projects" / "example"


def write_example(folder):
    """Export a made-up rule: a pump needs service when it is too cold, too hot or shaking."""
    columns = (Column("temperature", 60.0, 20.0), Column("vibration", 4.0, 2.0))
    codes = (Code(0, 4, 0.2, -4.0), Code(1, 3, 1.0, 0.0))
    wear = [[6, 4, 2, 1, 0, 0, 0, 0, 0, 1, 2, 3, 5, 7, 10, 13], [0, 0, 1, 2, 4, 6, 9, 12] + [0] * 8]
    table = Table(np.arange(2), np.arange(1), np.array(wear)[:, None])
    fixed = Form(Network(2, (Layer((table,), np.array([-5.0])),)), codes)
    network = Network(2, (Layer((), np.zeros(1)),))
    model = as_model(network, fixed, columns, ("healthy", "needs service"))
    # Round rows keep the files the same wherever NumPy's last digits differ.
    model.vectors[:] = [[20 + 2 * row, row % 8] for row in range(len(model.vectors))]
    export(folder, model, "fixed", name="pump-kan")


if __name__ == "__main__":
    write_example(FOLDER)
