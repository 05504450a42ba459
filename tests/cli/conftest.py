from dataclasses import replace

import pytest
from click.testing import CliRunner

import kan2hls
from kan2hls.cli import main
from kan2hls.model.model import Metrics
from tests.support.projects import sensor_model, table_form


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Return a function that runs a command in an empty folder and checks its status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def sensor(cli):
    """Store the model `sensor`, whose front has points of 10, 20 and 30 LUT."""
    model = sensor_model()
    front = tuple(
        replace(
            table_form(model.form("fixed").codes, seed=lut),
            metrics=Metrics({"validation_accuracy": validation, "accuracy": test}, lut=lut),
        )
        for lut, validation, test in [(10, 0.7, 0.9), (20, 0.8, 0.7), (30, 0.9, 0.8)]
    )
    model = replace(model, forms=model.forms | {"fixed": front[-1]}, front=front)
    kan2hls.save(model, "sensor")
    return model
