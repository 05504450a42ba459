import numpy as np

from kan2hls.model.codes import Code
from kan2hls.model.schema import Column, Schema


def test_each_kind_of_column_becomes_its_features():
    columns = (
        Column("flow", 10, 4, missing=True),
        Column("valve", categories=("open", "shut"), rare=("stuck", "gone"), missing=True),
        Column("drift", 1, 2, heavy_tailed=True),
    )
    values = np.array([[12, 1, 1], [np.nan, 2, 1 + 2 * np.sinh(3)], [2, np.nan, 1]])
    np.testing.assert_allclose(
        Schema(columns, ("lift",)).encode(values),
        [[0.5, 0, 0, 1, 0, 0, 0], [0, 1, 0, 0, 1, 0, 3], [-2, 0, 0, 0, 0, 1, 0]],
    )


def test_a_number_is_rounded_down_and_held_within_its_bits():
    cells = np.array([-np.inf, -0.1, 0, 0.49, 0.5, 1e308, np.nan])
    assert Code(0, 3, 2.0, 1.0, missing=5)(cells).tolist() == [0, 0, 1, 1, 2, 7, 5]


def test_a_category_takes_its_place_in_the_order_and_a_rare_one_the_next():
    cells = np.array([0, 1, 2, 3, np.nan])
    assert Code(0, 3, order=(2, 0, 1), missing=4)(cells).tolist() == [1, 2, 0, 3, 4]
