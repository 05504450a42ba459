"""What a cell holds: nothing, a number as people write them, or a word."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from kan2hls.model.arrays import Floats

MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
# Among words these are values of their own, so they count as missing only among numbers.
NO_NUMBER = (*MISSING, "None", "none", "na", "NAN", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".")

_NUMBER = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[iI]nf(inity)?)"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_UNITS = f"[{_SPACERS}]*[$€£¥%][{_SPACERS}]*"
_OTHER_MARK = {".": ",", ",": "."}


def holds_numbers(cells: pd.Series) -> bool:
    """Tell whether a column is stored as numbers, as in a Parquet file or a data frame."""
    return cells.dtype.kind in "iuf"


def text(cells: pd.Series) -> pd.Series:
    """Return cells as text with no padding. An absent one is empty, and 1.0 is spelled 1."""
    if cells.dtype == object:
        cells = cells.map(str, na_action="ignore")
    spelled = cells.astype("string[pyarrow]").fillna("")
    return spelled.str.removesuffix(".0") if holds_numbers(cells) else spelled.str.strip()


def is_empty(cells: pd.Series) -> np.ndarray:
    return (cells.isna() if holds_numbers(cells) else text(cells) == "").to_numpy(bool)


def decimal_mark(cells: pd.Series) -> str | None:
    """Return the decimal mark that text cells show beyond doubt, which 1,234 alone does not."""
    bare = _bare(cells)
    shown = []
    for mark, other in _OTHER_MARK.items():
        fraction = bare.str.fullmatch(rf"[-+]?[\d{other}{_SPACERS}]*[{mark}]\d+([eE][-+]?\d+)?")
        thousands = bare.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        millions = bare.str.fullmatch(rf"[-+]?\d{{1,3}}([{other}]\d{{3}}){{2,}}")
        shown.append(int((fraction & ~thousands | millions).sum()))
    return max(zip(shown, _OTHER_MARK, strict=True))[1] if any(shown) else None


def parse_numbers(cells: pd.Series, mark: str | None) -> tuple[Floats, pd.Series]:
    """Return the numbers, NaN where there is none, and the cells that are words.

    `mark` is the decimal mark of the whole table, for a column that leaves it in doubt.
    """
    if holds_numbers(cells):
        return cells.to_numpy(float, na_value=np.nan), _no_words()
    spelled = text(cells)
    present = ~spelled.isin(NO_NUMBER).to_numpy(bool)
    written = spelled if present.all() else spelled[present]
    values = np.full(len(cells), np.nan)
    if mark != ",":
        with suppress(pa.ArrowInvalid):  # plain numbers are the usual case, and far quicker
            values[present] = _floats(written)
            return values, _no_words()
    values[present] = _formatted(written, mark)
    return values, spelled[present & np.isnan(values)]


def _formatted(cells: pd.Series, mark: str | None) -> Floats:
    """Parse decimal commas, thousands separators, currency signs and percentages."""
    places, distinct = cells.factorize()
    written = pd.Series(distinct)
    bare = _bare(written)
    mark = decimal_mark(written) or mark
    spacer = f"[{_SPACERS}{_OTHER_MARK[mark] if mark else ''}]"
    grouped = bare.str.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}({spacer}\d{{2,3}})*{spacer}\d{{3}}([.,]\d*)?"
    )
    bare = bare.mask(grouped, bare[grouped].str.replace(spacer, "", regex=True))
    bare = bare.str.replace(mark or ".", ".")
    bare = bare.mask(written.str.endswith("%"), bare + "e-2")
    return _floats(bare.where(bare.str.fullmatch(_NUMBER)))[places]


def _bare(cells: pd.Series) -> pd.Series:
    """Strip units, and spell the sign of typeset and of accountants' negatives as a hyphen."""
    signed = cells.str.replace("\N{MINUS SIGN}", "-")
    for negative in (r"^\((.*)\)$", r"^(.*[.,].*\d)-$"):
        signed = signed.str.replace(negative, r"-\1", regex=True)
    return signed.str.replace(_UNITS, "", regex=True)


def _no_words() -> pd.Series:
    return pd.Series([], dtype="string[pyarrow]")


def _floats(cells: pd.Series) -> Floats:
    return pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
