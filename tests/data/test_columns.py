import numpy as np
import pandas as pd
import pytest

from kan2hls.data.columns import learn_columns, read_values
from kan2hls.data.table import as_table
from kan2hls.errors import InputError

ROWS = 100
NOISE = np.random.default_rng(0).normal(size=ROWS)


def learn(cells, name="a", training=ROWS, **options):
    """Return what is learned of one column, or None if it is left out, and the notes."""
    table = as_table(pd.DataFrame({name: cells, "noise": NOISE}))
    columns, notes = learn_columns(table, table.names, np.arange(training), **options)
    return (columns[0] if len(columns) == 2 else None), notes


def values(column, cells):
    return read_values([column], as_table(pd.DataFrame({"extra": 0, "a": cells})))[:, 0]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("a", [3.5] * ROWS, "constant"),
        ("a", [""] * ROWS, "constant"),
        ("a", ["same"] * ROWS, "constant"),
        ("a", np.random.default_rng(0).permutation(ROWS) + 1000, "identifiers"),
        ("customer_id", np.arange(ROWS) ** 3, "identifiers"),
        ("customer_id", [*range(ROWS - 1), 7], "identifiers"),
        ("a", [f"user{row}" for row in range(ROWS)], "identifiers or free text"),
        ("a", [f"{'PC ' * (row % 4 == 0)}{row**2}" for row in range(ROWS)], "identifiers or free"),
        ("a", ["2024-01-30", "2024-01-31"] * 50, "dates"),
    ],
)
def test_columns_that_cannot_generalise_are_left_out_with_a_note(name, cells, reason):
    column, notes = learn(cells, name)
    assert column is None
    assert notes[0].startswith(f"Left out as {reason}") and notes[0].endswith(f"{name!r}.")


def test_measurements_in_whole_numbers_are_kept_and_so_is_what_the_user_asks_for():
    assert learn(np.arange(ROWS) ** 3)[0]
    assert learn(np.arange(ROWS) * 2 + 1000)[0]
    assert learn(np.arange(ROWS), numeric=["a"])[0]


def test_numbers_are_categories_only_if_the_user_says_so():
    cells = [10, 2, 2, 1] * 25
    assert learn(cells)[0].categories == ()
    column, _ = learn(cells, categorical=["a"])
    assert column.categories == ("1", "2", "10")
    assert list(values(column, ["10.0", "1"])) == [2, 0]


def test_numbers_among_common_words_are_categories():
    assert learn(["2", "3", "4", "5more"] * 25)[0].categories == ("2", "3", "4", "5more")


def test_booleans_keep_their_spelling_and_match_any_other():
    column, _ = learn(["TRUE", "FALSE", "TRUE", "true"] * 25)
    assert column.categories == ("FALSE", "TRUE")
    assert list(values(column, [True, False])) == [1, 0]


def test_rare_categories_share_an_index_and_missing_cells_are_kept():
    column, notes = learn(["a", "b"] * 48 + ["x", "y", "?", "held out"], training=99)
    assert (column.categories, column.rare) == (("a", "b"), ("held out", "x", "y"))
    np.testing.assert_array_equal(values(column, ["b", "x", "held out", ""]), [1, 2, 2, np.nan])
    assert notes == [
        "Categories: 'a'.",
        "Rare categories pooled: 'a'.",
        "Missing cells kept, as a value of their own: 'a'.",
    ]


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_scaling_comes_from_the_training_rows_at_any_magnitude(unit):
    cells = np.append(NOISE[:80], [1000] * 20) * unit
    column, _ = learn(cells, training=80)
    assert (column.center, column.spread) == (cells[:80].mean(), cells[:80].std())


def test_a_heavy_tail_is_scaled_by_its_middle():
    column, notes = learn(np.append(NOISE[:-1], 1e9))
    assert column.heavy_tailed and 0.5 < column.spread < 2
    assert notes == ["Heavy tails, compressed: 'a'."]


def test_a_stray_word_or_a_unit_in_training_is_pointed_at():
    with pytest.raises(InputError, match="row 100, column 'a': 'broken' is not a number"):
        learn([*NOISE[:-1], "broken"])
    with pytest.raises(InputError, match=r"'low' is not a number\. 60 rows are affected"):
        learn([*NOISE[:40], *["low"] * 60])
    with pytest.raises(InputError, match=r"row 1, column 'a': '0\.5 kg' is a number with a unit"):
        learn([f"{row}.5 kg" for row in range(ROWS)])


@pytest.mark.parametrize(
    ("trained", "cells", "message"),
    [
        (
            ["a", "b"] * 50,
            ["a", "c"],
            "'c' is not a category seen in training. Use one of 'a', 'b'",
        ),
        (NOISE, ["1", "high"], "'high' is not a number"),
        (NOISE, ["1", ""], "the empty cell is a missing value, and this column had none"),
    ],
)
def test_a_cell_that_the_model_cannot_take_is_pointed_at(trained, cells, message):
    with pytest.raises(InputError, match=f"row 2, column 'a': {message}"):
        values(learn(trained)[0], cells)


def test_an_absent_column_is_named():
    with pytest.raises(InputError, match="has no column 'width', which the model needs"):
        values(learn(NOISE, "width")[0], [1.0])


def test_a_slip_of_case_is_its_category_and_two_common_spellings_are_two():
    column, _ = learn(["North"] * 47 + ["north"] * 3 + ["a", "A"] * 25)
    assert (column.categories, column.rare) == (("A", "North", "a"), ())
    assert values(column, ["north", "NORTH", "A", "a"]).tolist() == [1, 1, 0, 2]
