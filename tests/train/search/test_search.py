import socket

import numpy as np
import pytest

from kan2hls.circuit.inference import predict
from kan2hls.circuit.lowering import lower
from kan2hls.emit.fixed.design import core_verilog
from kan2hls.emit.options import ExportOptions
from kan2hls.emit.project import project_files
from kan2hls.errors import InputError
from kan2hls.model.model import Model
from kan2hls.train.search import SearchOptions, search, workers


@pytest.fixture(scope="module")
def found(dataset, untrained):
    return search(dataset, "kan", untrained, SearchOptions(lut_budget=30, effort=0.01, jobs=1))


def test_the_search_finds_an_accurate_circuit_within_the_budget(found, dataset, fresh):
    form, front = found
    assert form.metrics.lut <= 30
    assert np.mean(predict(dataset.schema, form, fresh.values) == fresh.targets) > 0.93
    assert form.network in [point.network for point in front]


def test_what_is_measured_is_what_is_exported(found, dataset):
    forms = {"float": found[0], "fixed": found[0]}
    model = Model("kan", "table", dataset.schema, forms, dataset.train.values[:20])
    exported = project_files("a-kan", model, "fixed", ExportOptions())["rtl/a_kan.v"]
    measured = core_verilog("a_kan", dataset.schema, found[0])
    assert measured.splitlines()[1:] == exported.splitlines()[1:]


def test_a_cluster_finds_the_same_circuit_as_one_job(found, dataset, untrained, lacking):
    try:
        from distributed import LocalCluster
    except ImportError:
        lacking("needs Dask")
    with LocalCluster(2, 1, host="127.0.0.1", dashboard_address=None) as cluster:
        options = SearchOptions(30, 0.01, scheduler=cluster.scheduler_address)
        form, _ = search(dataset, "kan", untrained, options)
    assert (form.codes, lower(form)) == (found[0].codes, lower(found[0]))


def test_local_processes_keep_the_order():
    with workers.workers(2, None) as spread:
        assert spread(abs, range(-5, 0), "") == [5, 4, 3, 2, 1]


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        message = f"No Dask scheduler answers at {address}"
        with pytest.raises(InputError, match=message), workers.workers(1, address):
            pass
