"""Learn what each input column is, and turn a table's cells into a model's values."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from kan2hls.data.cells import MISSING
from kan2hls.data.table import Table, listing, tidy_name
from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.schema import Column

# An 8-bit code also has to hold the rare categories and the missing cell.
MAX_CATEGORIES = 254
# A category seen in fewer training rows is rare.
MIN_CATEGORY_ROWS = 3
# So many distinct values may always be categories.
FEW = 10
# A column is heavy-tailed if its standard deviation and its reach from the median are these
# multiples of the spread of its middle half.
HEAVY_DEVIATION, HEAVY_REACH = 3, 30
# The share of distinct values that makes an identifier of a column with such a name.
ID_SHARE = 0.95

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|index|key|serial|row)|unnamed: 0)|.*[a-z]I[dD]")
_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})([T ].*)?"


def learn_columns(
    table: Table,
    names: Sequence[str],
    training: Ints,
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
) -> tuple[tuple[Column, ...], list[str]]:
    """Return the usable columns among `names`, and a note on each kind of treatment.

    Scaling and the choice of categories come from the `training` rows alone. The other rows only
    add what the model must accept: missing cells, and categories that then count as rare.
    """
    columns: list[Column] = []
    treated: dict[str, list[str]] = {}
    for name in names:
        if name in categorical or (name not in numeric and is_text(table, name)):
            column = _category_column(table, name, training, name in categorical)
        else:
            options = "--ignore" if name in numeric else "--categorical or --ignore"
            remedy = f"Correct or empty that cell, or name the column with {options}."
            numbers = table.numbers(name, remedy)
            column = _number_column(name, numbers, training, name in numeric, len(names) == 1)
        if isinstance(column, Column):
            columns.append(column)
        for treatment in _treatments(column) if isinstance(column, Column) else [column]:
            treated.setdefault(treatment, []).append(name)
    notes = [f"{treatment}: {listing(named)}." for treatment, named in treated.items()]
    if not columns:
        raise InputError(" ".join([f"{table.name} has no column to learn from.", *notes]))
    return tuple(columns), notes


def read_values(columns: Sequence[Column], table: Table) -> Floats:
    """Return the values (rows, columns) of a table, whose columns are matched by name."""
    names = [table.match(column.name) or "" for column in columns]
    for column, name in zip(columns, names, strict=True):
        if not name:
            raise InputError(
                f"{table.name} has no column {column.name!r}, which the model needs. "
                + table.suggest(column.name)
            )
    values = np.empty((len(table), len(columns)), order="F")
    for cells, column, name in zip(values.T, columns, names, strict=True):
        if column.levels:
            known = column.categories + column.rare
            places = read_names(table, name, known, "category", MISSING)
            cells[:] = np.minimum(places, len(column.categories))
        else:
            cells[:] = table.numbers(name)
        if not column.missing and np.isnan(cells).any():
            absent = table.text(name)[np.isnan(cells)]
            cause = "is a missing value, and this column had none in training"
            raise table.fault(name, absent, cause, "Fill it in, or train with such rows.")
    return values


def read_names(
    table: Table, name: str, known: Sequence[str], noun: str, missing: Sequence[str] = ()
) -> Floats:
    """Return each cell's place in `known`, or NaN if it is `missing`. Refuse any other cell."""
    cells = table.text(name)
    rows, distinct = cells.factorize()
    exact = dict.fromkeys(missing, np.nan) | {value: place for place, value in enumerate(known)}
    alike = {_meaning(value): place for place, value in enumerate(known)}
    folded: dict[str, int] = {}
    for place, value in enumerate(known):
        folded[_folded(value)] = -1 if _folded(value) in folded else place

    def find(cell: str) -> float:
        return exact.get(cell, alike.get(_meaning(cell), folded.get(_folded(cell), -1)))

    places = np.array(list(map(find, distinct)), float)
    if (unseen := places[rows] < 0).any():
        remedy = f"Use one of {listing(known)}, or train with such rows."
        raise table.fault(name, cells[unseen], f"is not a {noun} seen in training", remedy)
    return places[rows]


def is_text(table: Table, name: str) -> bool:
    """Tell a column of words, such as 2, 4 and `more`, from one of numbers with stray words."""
    values, words = table.parse(name)
    if len(words):
        words = words[~words.str.fullmatch(r"[-+]?\d{1,3},\d{3}")]
    if words.empty:
        return False
    numbers = values[~np.isnan(values)]
    few_words = len(words) <= max(2, len(table) // 50) and len(words) < len(numbers)
    return not (few_words or words.nunique() <= FEW < len(np.unique(numbers)))


def in_order(names: Sequence[str]) -> tuple[str, ...]:
    """Sort names by their value if all are numbers, and otherwise as text."""
    values = pd.to_numeric(pd.Series([_meaning(name) for name in names]), errors="coerce")
    keys = names if values.isna().any() else values
    return tuple(name for _, name in sorted(zip(keys, names, strict=True)))


def one_spelling(cells: pd.Series) -> pd.Series:
    """Give the cells that mean the same the commonest of their spellings."""
    spellings = cells.value_counts().index
    if len(spellings) > len(cells) / 2:
        return cells
    usual = {_meaning(spelling): spelling for spelling in reversed(spellings)}
    return cells.replace({old: new for old in spellings if (new := usual[_meaning(old)]) != old})


def slips(cells: pd.Series) -> dict[str, str]:
    """Map each rare word to a common one from which it differs only in case or by a full stop."""
    counts = cells.value_counts()
    common: dict[str, str] = {}
    usual = {name: common.setdefault(_folded(name), name) for name in counts.index}
    return {
        name: to for name, to in usual.items() if to != name and counts[to] >= 10 * counts[name]
    }


def _folded(cell: str) -> str:
    return normalize("NFKC", cell).casefold().rstrip(".")


def _meaning(cell: str) -> str:
    """Return what stays of a cell when another program saves it: TRUE for true, 1.0 for 1."""
    if number := re.fullmatch(r"(-?\d+)[.,](0*|(\d+))", cell):
        return f"{number[1]}.{number[3]}" if number[3] else number[1]
    return cell.lower() if cell.lower() in ("true", "false", "yes", "no") else tidy_name(cell)


def _category_column(table: Table, name: str, training: Ints, asked: bool) -> Column | str:
    """Return a Column, or why it is left out."""
    cells = one_spelling(table.text(name))
    cells = cells.replace({old: new for old, new in slips(cells).items() if new not in MISSING})
    absent = cells.isin(MISSING).to_numpy(bool)
    counts = cells.iloc[training[~absent[training]]].value_counts().sort_index()
    if len(counts) + absent[training].any() < 2:
        return "Left out as constant"
    if not asked and counts.index.str.fullmatch(_DATE).all():
        return "Left out as dates"
    frequent = counts[counts >= MIN_CATEGORY_ROWS].nlargest(MAX_CATEGORIES)
    if not asked and len(counts) > FEW and frequent.sum() < counts.sum() / 2:
        if counts.index.str.lstrip("+-.,0123456789 ").nunique() == 1:
            remedy = f"Take the units out of the cells, or pass --ignore {name!r}."
            raise table.fault(name, cells[~absent], "is a number with a unit", remedy)
        return "Left out as identifiers or free text (--categorical keeps one)"
    common = set((frequent if len(frequent) else counts[:MAX_CATEGORIES]).index)
    present = set(cells[~absent].unique())
    categories, rare = in_order(list(common)), in_order(list(present - common))
    return Column(name, categories=categories, rare=rare, missing=bool(absent.any()))


def _number_column(
    name: str, cells: Floats, training: Ints, asked: bool, alone: bool
) -> Column | str:
    """Return a Column, or why it is left out."""
    seen = cells[training]
    seen = seen[~np.isnan(seen)]
    missing = bool(np.isnan(cells).any())
    if not len(seen) or seen.min() == seen.max():
        if len(seen) and (asked or len(seen) < len(training)):
            return Column(name, float(seen[0]), missing=missing)
        return "Left out as constant"
    if not (asked or alone) and _is_identifier(name, seen):
        return "Left out as identifiers (--numeric keeps one)"
    low, median, high = np.percentile(seen, [25, 50, 75])
    # 1.349 standard deviations span the middle half of a normal distribution.
    middle = (high - low) / 1.349 or np.median(abs(seen[seen != median] - median))
    if seen.std() > HEAVY_DEVIATION * middle and abs(seen - median).max() > HEAVY_REACH * middle:
        return Column(name, float(median), float(middle), heavy_tailed=True, missing=missing)
    return Column(name, float(seen.mean()), float(seen.std() or middle), missing=missing)


def _is_identifier(name: str, numbers: Floats) -> bool:
    """Whole numbers that hardly repeat under such a name, or never, though too close for chance.

    Those that go in larger steps, such as 1000, 1005, 1010, are a sweep of a real input.
    """
    named = _ID_NAME.fullmatch(name)
    expected_repeats = len(numbers) ** 2 / (2 * np.ptp(numbers))
    if not (named or expected_repeats > 10) or (numbers != np.floor(numbers)).any():
        return False
    distinct = np.unique(numbers)
    if named:
        return len(distinct) > ID_SHARE * len(numbers)
    return len(distinct) == len(numbers) and np.diff(distinct).min() == 1


def _treatments(column: Column) -> list[str]:
    applies = {
        "Categories": column.levels,
        "Rare categories pooled": column.rare,
        "Heavy tails, compressed": column.heavy_tailed,
        "Missing cells kept, as a value of their own": column.missing,
    }
    return [treatment for treatment, applied in applies.items() if applied]
