"""version-1.json is never written again: every release must open it, and predict the same."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from kan2hls.circuit.inference import predict
from kan2hls.errors import InputError
from kan2hls.model import file
from kan2hls.model.model import FORMS
from kan2hls.model.schema import Column
from kan2hls.model.terms import Term

STORED = Path(__file__).with_name("version-1.json")


def test_version_1_opens_whole():
    model = file.load(STORED)
    assert (model.kind, model.source, tuple(model.forms)) == ("kan", "pump", FORMS)
    assert model.schema.columns == (
        Column("flow", 10, 4, missing=True),
        Column("valve", categories=("open", "shut"), rare=("stuck",)),
        Column("Δp", 0, 2, heavy_tailed=True),
    )
    layers = [layer for form in model.forms.values() for layer in form.network.layers]
    assert {type(term) for layer in layers for term in layer.terms} == set(get_args(Term))
    np.testing.assert_array_equal(model.vectors, [[11, 0, 1], [np.nan, 1, -3], [40, 2, 2.5]])
    metrics = model.forms["float"].metrics
    assert metrics.scores == {"error": 0.125, "change": np.inf}
    assert (metrics.seconds, metrics.notes) == (1.5, ("Made up.",))
    assert metrics.curves["train"].tolist() == [1, 0.5]
    assert metrics.confusion.tolist() == [[3, 1], [0, 4]]
    assert [(point.structure, point.metrics.lut) for point in model.front] == [
        ("1 table", 2),
        ("1 product", 40),
    ]
    assert model.reference["axis flow"].tolist() == [0, 20]
    assert model.notes == ("Made up to hold every field.",)


def test_version_1_predicts_as_it_always_did():
    model = file.load(STORED)
    forms = (*model.forms.values(), model.front[0])
    answers = [predict(model.schema, form, model.vectors)[:, 0].tolist() for form in forms]
    assert answers[0] == pytest.approx([0.6164612921524, 3.0208727472207, 11.692631224361], 1e-12)
    assert answers[1] == pytest.approx([0.9724701332967, 1.5957291000833, 8.6475627907272], 1e-12)
    assert answers[2:] == [[8.75, -1, 10.25], [1, 0.5, 2]]


def test_saving_and_loading_lose_nothing(tmp_path):
    vectors = np.array([[np.pi, 5e-324, -np.inf], [np.nan, 1 / 3, 1.7e308]])
    file.save(replace(file.load(STORED), vectors=vectors), tmp_path / "first.json")
    loaded = file.load(tmp_path / "first.json")
    np.testing.assert_array_equal(loaded.vectors, vectors)
    file.save(loaded, tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def test_a_fingerprint_follows_the_hardware_and_not_the_metrics():
    model = file.load(STORED)
    fixed, before = model.forms["fixed"], file.fingerprint(model, "fixed")

    def changed(**fields):
        forms = model.forms | {"fixed": replace(fixed, **fields)}
        return file.fingerprint(replace(model, forms=forms), "fixed") != before

    assert not changed(metrics=replace(fixed.metrics, seconds=9.0))
    assert changed(codes=(replace(fixed.codes[0], scale=0.6), *fixed.codes[1:]))
    assert changed(network=model.front[0].network)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: b"", "Expecting value"),
        (lambda text: text[:20], "Unterminated string"),
        (lambda text: b"\x80\x04 a pickle", "invalid start byte"),
        (lambda text: b"[" * 10**5, "recursion|Stack overflow"),
        (lambda text: b"{}", "it has no field 'format'"),
        (lambda text: text.replace(b"kan2hls model", b"another"), "it is not a kan2hls model"),
        (lambda text: text.replace(b"0.125", b"0.126"), "its checksum is wrong"),
    ],
)
def test_a_damaged_file_says_so(tmp_path, damage, cause):
    (tmp_path / "model.json").write_bytes(damage(STORED.read_bytes()))
    with pytest.raises(InputError, match=rf"model.json is damaged \(.*({cause}).*\). Restore it"):
        file.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"silu"', '"swish"', "unknown activation 'swish'"),
        ('"inputs":6', '"inputs":5', "one clamp per input"),
        ("[[0,1],[1]]", "[[0,2],[1]]", "terms and groups name the layer's sums"),
        ("[-4.0,-2.0,", "[-1.0,-2.0,", "a spline's knots do not decrease"),
        ('"spread":4.0', '"spread":0.0', "a column's spread is positive"),
    ],
)
def test_a_malformed_model_is_refused_despite_its_checksum(tmp_path, old, new, cause):
    document = json.loads(STORED.read_text().replace(old, new))
    body = json.dumps(document["model"], separators=(",", ":"))
    document["sha256"] = hashlib.sha256(body.encode()).hexdigest()
    (tmp_path / "model.json").write_text(json.dumps(document, indent=1))
    with pytest.raises(InputError, match=rf"is damaged \({cause}\)"):
        file.load(tmp_path / "model.json")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    (tmp_path / "model.json").write_text('{"format": "kan2hls model", "version": 99}')
    with pytest.raises(InputError, match=r"has format version 99, .* Upgrade kan2hls to open it"):
        file.load(tmp_path / "model.json")


def test_a_huge_file_is_refused_unread(monkeypatch):
    monkeypatch.setattr(file, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="the limit for a model file"):
        file.load(STORED)


def test_a_form_that_is_absent_is_named():
    model = file.load(STORED)
    with pytest.raises(InputError, match="This model has no fixed form, only float"):
        replace(model, forms={"float": model.forms["float"]}).form("fixed")
