import gzip

import numpy as np
import pandas as pd
import pytest

from kan2hls.data import reading, table
from kan2hls.data.loading import load
from kan2hls.data.options import DataOptions
from kan2hls.data.reading import read_table
from kan2hls.errors import InputError


def sample():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "température": random.normal(0, 10, 40).round(2),
            "income": random.uniform(500, 90000, 40).round(2),
            "region": random.choice(["north", "Süd", "east, far"], 40),
            "member": random.choice([True, False], 40),
            "gap": np.where(random.random(40) < 0.2, np.nan, random.normal(size=40).round(3)),
            "y": random.choice([2, 10], 40),
        }
    )


def as_csv(**how):
    return lambda frame, path: frame.to_csv(path, index=False, **how)


def edited(change):
    return lambda frame, path: path.write_bytes(change(frame.to_csv(index=False)).encode())


def as_workbook(frame, path):
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        pd.DataFrame({"About": ["a survey"]}).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="rows", index=False, startrow=2, startcol=1)


SAVES = {
    "tabs": as_csv(sep="\t"),
    "bars": as_csv(sep="|"),
    "spaces": as_csv(sep=" ", na_rep="NA"),
    "decimal commas": as_csv(sep=";", decimal=","),
    "quoted decimal commas": as_csv(decimal=","),
    "byte-order mark": as_csv(encoding="utf-8-sig"),
    "Windows": as_csv(encoding="cp1252", lineterminator="\r\n"),
    "UTF-16": as_csv(encoding="utf-16", sep="\t"),
    "all quoted": as_csv(quoting=1),
    "question marks": as_csv(na_rep="?"),
    "with an index": lambda frame, path: frame.to_csv(path),
    "title": edited(lambda text: "Survey of 2024\n\n" + text),
    "title in two lines": edited(lambda text: '"Survey\nof 2024",,,,,\nBy,me,,,,\n' + text),
    "empty rows": edited(lambda text: text.replace("\n", "\n\n", 3) + ",,,,,\n"),
    "a line of spaces": edited(lambda text: text.replace("\n", "\n  \n", 1)),
    "trailing separators": edited(lambda text: text.replace("\n", ",\n")),
    "padding": edited(
        lambda text: text.replace(', far"', '@"').replace(",", ", ").replace("@", ", far")
    ),
    "totals": edited(lambda text: text + "Total,1,,,2,3\n"),
    "workbook": as_workbook,
    "Parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.fixture(scope="module")
def clean():
    return load(sample(), DataOptions(("y",)))


@pytest.mark.parametrize("save", SAVES)
def test_the_same_table_gives_the_same_rows_however_it_was_saved(save, clean, tmp_path):
    SAVES[save](sample(), tmp_path / "table")
    data = load(tmp_path / "table", DataOptions(("y",)))
    assert data.dataset.schema == clean.dataset.schema
    np.testing.assert_array_equal(data.dataset.train.values, clean.dataset.train.values)
    np.testing.assert_array_equal(data.test.targets, clean.test.targets)


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", columns=(), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, DataOptions(**options), columns)

    return read


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2,a\n3,4,b\n5,6,a\n7,8,b\n9,1,a\n", ["column1", "column2", "column3"], 5),
        ("1,,a\n3,4,b\n5,6,a\n7,8,b\n9,1,a\n", ["column1", "column2", "column3"], 5),
        ("p,x\ne,x\ne,b\np,b\np,x\n", ["column1", "column2"], 5),
        ("kind,cap\ne,x\ne,b\np,b\np,x\n", ["kind", "cap"], 4),
        ("400,410,y\n.1,.2,1\n", ["400", "410", "y"], 1),
        ("0,1,2\n.1,.2,1\n", ["0", "1", "2"], 1),
        (",0,1\n0,.1,.2\n1,.3,.4\n", ["column1", "0", "1"], 2),
        ("2,3,fraud\n" + "1,2,ok\n3,4,ok\n" * 2, ["column1", "column2", "column3"], 5),
        ("400,410,y\n" + "1,2,ok\n3,4,ok\n" * 2, ["400", "410", "y"], 4),
        (",x,y\n0,2,fraud\n1,1,ok\n2,3,ok\n", ["column1", "x", "y"], 3),
        (",,a\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n", ["column1", "column2", "column3"], 5),
        ("Title,,\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n", ["column1", "column2", "column3"], 4),
        ("2,oops,3\n1,2,3\n3,4,5\n", ["column1", "column2", "column3"], 3),
        ("# a b\n1 2\n3 4\n", ["a", "b"], 2),
        ("x\n1.5\n2.5\n", ["x"], 2),
        ("  a    b\n  1   22\n333    4\n", ["a", "b"], 2),
    ],
)
def test_a_header_is_told_from_data(read, content, names, rows):
    found = read(content)
    assert (found.names, len(found)) == (names, rows)


def test_the_user_can_say_whether_there_is_a_header(read):
    assert read("400,410\n1,2\n", header=True).names == ["400", "410"]
    assert len(read("a,b\n1,2\n", header=False)) == 2


def test_the_label_or_the_columns_of_a_model_point_to_the_header(read):
    assert read("Device,X1\nRate,100\nx,y\n1,2\n3,4\n", labels=("y",)).names == ["x", "y"]
    assert len(read("x,y\na,b\nx,y\nc,d\n", labels=("y",))) == 3
    assert read("400,410\n1,2\n", columns=["400", "410"]).names == ["400", "410"]
    assert len(read("p,x,s\ne,b,y\n", columns=["column2", "column3"])) == 2
    assert list(read("flow rate\n1,5\n", columns=["flow rate"]).numbers("flow rate")) == [1.5]


@pytest.mark.parametrize(
    ("last", "rows"),
    [("average,6,2", 3), ("total,6,2", 3), ("Average,4,3.5", 2), ("Total,8,", 2), ("Total,,", 2)],
)
def test_a_last_row_is_one_of_totals_only_if_its_numbers_are(read, last, rows):
    assert len(read(f"quality,a,b\ngood,1,3\npoor,7,4\n{last}\n")) == rows


def test_a_comma_in_a_name_does_not_make_points_separate_thousands(read):
    assert list(read("Length, mm;w\n1.234;5.678\n").numbers("w")) == [5.678]


@pytest.mark.parametrize("names", [["温度m)", "ΩC", "åC"], ["T(°C", "µm)"], ["±C", "½"]])
def test_valid_utf_8_is_never_taken_for_another_encoding(read, names):
    assert read(",".join(names) + ("\n1" + ",2" * (len(names) - 1)) * 50).names == names


def test_a_cell_may_hold_several_lines(read):
    assert list(read('a,y\n1,x\n2,"one\ntwo\n"\n').text("y")) == ["x", "one\ntwo"]


def test_rows_are_numbered_as_in_the_file_and_what_was_passed_over_is_said(read):
    found = read("Title\n\na,b\n1,2\n\n3,oops\n")
    assert found.notes == (
        "Passed over empty rows: 1, the first being row 5.",
        "The table starts in row 3.",
    )
    with pytest.raises(InputError, match="row 6, column 'b': 'oops' is not a number"):
        found.numbers("b")


def test_long_columns_of_measurements_are_read_like_short_ones(read):
    content = "x,y\n" + "".join(f"{row}.50,1.50\n" for row in range(1200)) + "\nNA,2\n"
    found = read(content)
    np.testing.assert_array_equal(found.numbers("x"), [*np.arange(1200) + 0.5, np.nan])
    assert found.text("y").iloc[0] == "1.50"
    with pytest.raises(InputError, match="row 1204, column 'x': 'oops' is not a number"):
        read(content + "oops,2\n").numbers("x")


def test_another_encoding_can_be_named_and_compression_is_undone(read):
    assert read("город,y\n1,2\n".encode("cp1251"), encoding="cp1251").names == ["город", "y"]
    assert read(gzip.compress(b"a,b\n1,2\n"), "t.csv.gz").names == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "has a header but no rows"),
        ("a,a\n1,2\n", "has two columns named 'a'"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "row 4: the other rows have 2 cells, and this one has 3"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "row 4: the other rows have 3 cells, and this one has 2"),
        ("a,b\nr1,1,2\nr2,3,4\n", "the header has 2 cells, and the rows have 3"),
        ('a,y\n1,x\n2,"y\n3,x\n4,y\n', "row 3: a quotation mark is never closed"),
        ('a,y\n1,x\n2,"y\n3,x\n4,"y\n5,x\n', "row 3: a quotation mark is never closed"),
        (b"\x89PNG\x00\x81\x8d", "is not a workbook, Parquet, or text"),
        (b"PK\x03\x04 cut off", "is damaged or not a table"),
        (b"PAR1 cut off", "is damaged or not a table"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_or_sheet_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv", DataOptions())
    as_workbook(sample(), tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="has no sheet 'Rows', only 'notes', 'rows'"):
        read_table(tmp_path / "book.xlsx", DataOptions(sheet="Rows"))


def test_tables_beyond_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match="more than 4,096 columns, the limit"):
        read("1," * 5000 + "\n")
    monkeypatch.setattr(table, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="more than 10 rows, the limit"):
        read("1,2\n" * 11)
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="is over 1 MB, the limit"):
        read("1,2\n" * 2**19)
