import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from kan2hls.data.loading import load
from kan2hls.data.options import DataOptions
from kan2hls.data.splits import folds
from kan2hls.errors import InputError

ROWS = 120


def frame(y=("b", "a", "a"), **more):
    """Return a table whose first column is each row's position, plus a half."""
    return pd.DataFrame({"row": np.arange(ROWS) + 0.5, **more, "y": np.resize(y, ROWS)})


def prepared(table, **options):
    return load(table, DataOptions(("y",), **options))


def parts(data):
    rows = (data.dataset.train, data.dataset.validation, data.test)
    return [part.values[:, 0].astype(int) for part in rows]


@pytest.mark.parametrize(
    ("options", "size", "seed"), [({}, 0.2, 42), ({"test_size": 0.3, "seed": 7}, 0.3, 7)]
)
def test_the_test_rows_are_those_of_scikit_learn(options, size, seed):
    table = frame([10, 9, 9])
    train, validation, test = parts(prepared(table, **options))
    kept, held = train_test_split(table.index, test_size=size, random_state=seed, stratify=table.y)
    assert list(test) == list(held)
    assert sorted([*train, *validation]) == sorted(kept)


def test_no_rows_need_be_kept_back_for_testing():
    assert [len(part) for part in parts(prepared(frame(), test_size=0))] == [102, 18, 0]


def test_a_class_of_one_row_stays_in_training():
    train, _, _ = parts(prepared(frame(["lone"] + ["a", "b"] * 60)))
    assert 0 in train


def test_a_group_is_never_on_two_sides_of_a_split_or_of_a_fold():
    data = prepared(frame(patient=[f"p{row // 6}" for row in range(ROWS)]), group="patient")
    train, validation, test = (set(part // 6) for part in parts(data))
    assert (len(train), len(validation), len(test), len(train | validation | test)) == (
        14,
        2,
        4,
        20,
    )
    assert [column.name for column in data.dataset.schema.columns] == ["row"]
    groups = data.dataset.train.groups
    for kept, held in folds(data.dataset.train, 4, seed=0):
        assert not set(groups[kept]) & set(groups[held])


def test_folds_are_stratified_and_hold_each_row_out_once():
    rows = prepared(frame(), test_size=0).dataset.train
    held = [held for _, held in folds(rows, 2, seed=0)]
    assert sorted(np.concatenate(held)) == list(range(len(rows)))
    assert [list(np.bincount(rows.targets[part])) for part in held] == [[34, 17]] * 2


def test_a_split_in_time_validates_and_tests_on_later_rows():
    assert list(np.concatenate(parts(prepared(frame(), chronological=True)))) == list(range(ROWS))
    days = pd.date_range("2024-01-01", periods=ROWS // 10)[::-1].repeat(10).astype(str)
    train, validation, test = (part // 10 for part in parts(prepared(frame(day=days), time="day")))
    assert train.min() > validation.max() and validation.min() > test.max()


def test_a_test_file_gives_the_test_rows(tmp_path):
    (tmp_path / "test.csv").write_text("y,row\nb,500\na,501\n")
    data = prepared(frame(), test_file=tmp_path / "test.csv")
    assert (list(data.test.targets), list(parts(data)[2])) == ([1, 0], [500, 501])
    assert len(data.dataset.train) + len(data.dataset.validation) == ROWS


@pytest.mark.parametrize(
    ("y", "task", "classes"),
    [
        (["10", "02", "1"], None, ("1", "02", "10")),
        (["1.0", "-1.0"], None, ("-1.0", "1.0")),
        (["NA", "EU"], None, ("EU", "NA")),
        ([0.5, 1.5, 2.5], None, ()),
        ([0.5, 1.5, 2.5], "classify", ("0.5", "1.5", "2.5")),
        (range(50), None, ()),
        ([1, 2, 3], "regress", ()),
    ],
)
def test_the_task_is_inferred_and_stated_and_classes_keep_their_spelling(y, task, classes):
    data = prepared(frame(list(y)), task=task)
    assert data.dataset.schema.classes == classes
    assert data.notes[0].startswith("Classification of 'y'" if classes else "Regression of 'y'")


def test_several_labels_are_a_regression():
    data = load(frame([1, 2], z=np.sqrt(np.arange(ROWS))), DataOptions(("y", "z")))
    assert data.test.targets.shape == (24, 2)


def test_rows_without_a_label_are_left_out_with_a_note():
    data = prepared(frame(["a", "b", "", "a"]))
    assert data.notes[2] == (
        "Left out 30 of the 120 rows of the table for a missing label, the first being row 3."
    )


@pytest.mark.parametrize(("wanted", "weights"), [("balanced", [0.75, 1.5]), ("b=4", [0.5, 2])])
def test_class_weights_have_a_mean_of_one(wanted, weights):
    assert prepared(frame(), class_weights=wanted).dataset.class_weights == pytest.approx(weights)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (frame(["a"]), {}, "every row has the class 'a'"),
        (frame(["Good"] + ["good", "bad"] * 60), {}, "row 1, column 'y': 'Good' looks like a slip"),
        (frame(["x", *range(119)]), {}, "row 1, column 'y': 'x' is not a number"),
        (frame([1.5]), {"task": "regress"}, "every training row has the same value"),
        (frame(["a"] * 110 + ["b"] * 10), {"chronological": True}, "no training row of class 'b'"),
        (frame(g="one"), {"group": "g"}, "too few groups"),
        (frame(t="31/01/2024"), {"time": "t"}, "is neither a number nor a date"),
        (frame(), {"class_weights": "c=2"}, "'c=2' is not CLASS=WEIGHT"),
        (frame(), {"test_size": 1}, "--test-size is a fraction from 0 to below 1"),
        (frame()[:2], {}, "too few rows"),
        (frame()[["y"]], {}, "has no column left to learn from"),
        (pd.DataFrame({"x": 1, "y": range(300)}), {"task": "classify"}, "the limit of 256"),
    ],
)
def test_a_table_that_cannot_be_learned_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        prepared(table, **options)


def test_the_classic_mushroom_table_needs_only_its_label(outside_data):
    data = load(outside_data("agaricus-lepiota.data"), DataOptions(("1",), test_size=0))
    schema = data.dataset.schema
    assert len(data.dataset.train) + len(data.dataset.validation) == 8124
    assert schema.classes == ("e", "p") and len(schema.columns) == 21
    assert [column.name for column in schema.columns if column.missing] == ["column12"]
