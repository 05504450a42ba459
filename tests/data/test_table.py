import numpy as np
import pandas as pd
import pytest

from kan2hls.data.table import as_table
from kan2hls.errors import InputError


def numbers(cells, beside="7"):
    return as_table(pd.DataFrame({"a": cells, "b": beside})).numbers("a")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e-9", " +2.5 ", "1E9", ".5"], [1e-9, 2.5, 1e9, 0.5]),
        (["1,5", "-0,25", "1,234", "1,5e3"], [1.5, -0.25, 1.234, 1500]),
        (["1,234.5", "12,345,678", "1,000"], [1234.5, 12345678, 1000]),
        (["1.234,5", "1.000", "2\N{NO-BREAK SPACE}000,5"], [1234.5, 1000, 2000.5]),
        (["\N{MINUS SIGN}1.5", "(2.5)", "3.5-"], [-1.5, -2.5, -3.5]),
        (["$1.50", "2 €", "12.3%"], [1.5, 2, 0.123]),
        (["1", "", "?", "NA", "-"], [1, np.nan, np.nan, np.nan, np.nan]),
        ([1, None, 2.5], [1, np.nan, 2.5]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(numbers(cells), expected)


def test_other_columns_settle_what_a_comma_means():
    assert numbers(["1,234"], beside="0,5") == [1.234]
    assert numbers(["1,234"], beside="0.5") == [1234]
    assert numbers(["1.234"], beside="0,5") == [1234]
    with pytest.raises(InputError, match="'1,234' may have a decimal comma or a thousands"):
        numbers(["1,234"])


@pytest.mark.parametrize("cell", ["inf", "1e300"])
def test_a_number_that_no_hardware_holds_is_refused(cell):
    with pytest.raises(InputError, match=f"row 2, column 'a': '{cell}' is beyond the limit"):
        numbers(["1", cell])


def test_a_column_is_found_by_name_or_position_and_a_misspelling_gets_a_suggestion():
    table = as_table(pd.DataFrame({"Width ": [1], "Species": [2]}), "t.csv")
    assert [table.find(name, "--label") for name in ("width", "2")] == ["Width", "Species"]
    with pytest.raises(InputError) as error:
        table.find("speceis", "--label")
    assert str(error.value) == "--label: t.csv has no column 'speceis'. Did you mean 'Species'?"


def test_a_dictionary_names_its_columns_and_a_position_may_be_a_number():
    assert as_table({"a": [1], "b": [2]}).find(2, "--label") == "b"


@pytest.mark.parametrize("data", [None, 5, np.zeros((2, 2, 2)), pd.DataFrame()])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(InputError, match="Cannot read the table"):
        as_table(data)
