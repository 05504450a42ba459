from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kan2hls
from kan2hls.model.file import fingerprint
from kan2hls.pipeline.batch import batch


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=(150, 2)).round(3)
    labels = np.where(x[:, 0] > x[:, 1], "07", "1.0")
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": labels}, index=range(300, 0, -2))


def train(source, **options):
    return kan2hls.train_model(source, labels="y", form="float", **options)


def test_a_data_frame_trains_and_predicts_in_silence_and_without_files(frame, capsys):
    answers = kan2hls.predict(train(frame), frame[["b", "a"]])
    assert (answers.y == frame.y).mean() > 0.9
    assert capsys.readouterr() == ("", "") and not list(Path().iterdir())


def test_a_frame_and_its_file_give_the_same_model(frame):
    frame.to_csv("t.csv", sep=";", decimal=",", index=False)
    assert fingerprint(train(frame), "float") == fingerprint(train("t.csv"), "float")


def test_the_test_rows_change_the_score_and_nothing_else(frame):
    spoiled = frame.copy()
    spoiled.iloc[120:, :2] *= -100
    honest, other = (train(table, chronological=True) for table in (frame, spoiled))
    assert fingerprint(honest, "float") == fingerprint(other, "float")
    scores = [model.form("float").metrics.scores["accuracy"] for model in (honest, other)]
    assert scores[0] > 0.8 and scores[1] < 0.5


def test_another_folder_can_be_the_workspace(frame, tmp_path):
    kan2hls.save(train(frame), "m", "elsewhere")
    assert kan2hls.export("m", workspace="elsewhere") == [Path("elsewhere/hls_projects/m-float")]
    assert "estimate" in kan2hls.make_report(workspace="elsewhere")


def test_one_source_needs_no_list(frame):
    frame.to_csv("t.csv", index=False)
    for source in ("t.csv", Path("t.csv")):
        assert kan2hls.train_all(source, labels="y", form="float", epochs=1) == ["t-kan"]


def test_a_data_frame_is_one_source(frame):
    assert kan2hls.train_all(frame, labels="y", form="float", epochs=1) == ["table-kan"]


def test_values_of_the_wrong_kind_are_refused(frame):
    with pytest.raises(kan2hls.InputError, match="shape is the text '2,3,1'"):
        train(frame, shape="2,3,1")
    with pytest.raises(kan2hls.InputError, match=r"not a str\. Get one from kan2hls\.load"):
        kan2hls.predict("table-kan", frame)
    with pytest.raises(kan2hls.InputError, match="an estimator's to_model"):
        kan2hls.save(kan2hls.KANClassifier(), "m")
    assert not list(Path().iterdir())


def test_an_unknown_keyword_is_refused(frame):
    with pytest.raises(kan2hls.InputError, match="There is no option 'budget' here"):
        train(frame, budget=3)
    with pytest.raises(kan2hls.InputError, match="Did you mean 'labels'"):
        train(frame, label="y")


def test_a_file_named_like_a_data_set_is_not_compared_with_the_papers(frame):
    frame.to_csv("wine.csv", index=False)
    assert kan2hls.train_all("wine.csv", labels="y", form="float", epochs=1) == ["wine-kan"]
    assert "Tran" not in kan2hls.make_report(published=True)


def test_class_weights_may_be_a_dictionary(frame):
    models = [train(frame, class_weights=given, epochs=1) for given in ({"07": 9}, "07=9", None)]
    weighted, same, plain = (fingerprint(model, "float") for model in models)
    assert weighted == same != plain


def test_a_launcher_may_be_named_by_text(frame):
    kan2hls.save(train(frame, epochs=1), "m")
    kan2hls.export()
    with pytest.raises(kan2hls.InputError, match="--launcher absent is neither a program"):
        kan2hls.synthesise(tool="vitis", launcher="absent")


def test_every_public_name_exists():
    assert all(callable(getattr(kan2hls, name)) for name in kan2hls.__all__)


def test_a_batch_goes_on_and_is_a_mistake_only_if_every_error_is():
    with pytest.raises(kan2hls.RunError, match=r"^a: wrong\nb failed$"), batch() as work:
        with work.item("a"):
            raise kan2hls.InputError("wrong")
        with work.item("b"):
            raise kan2hls.RunError("b failed")
