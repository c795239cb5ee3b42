"""What a column of a table of results holds, whether as a file's text or as a DataFrame's values."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.ordering.problem.weight_cells import BLANKS, NULLS, BadArc
from fasrank.system.arrays import first_true
from fasrank.system.numerals import NotANumber, are_numbers, flags, parse_numbers, text_array

MISSING = [*BLANKS, *NULLS, "?", "none"]
SCORE_LINE = r"(\d{1,3}) ?[-–:] ?(\d{1,3})"

_DATE = r"\d+[-/.]\w+[-/.]\d|.*\b\d{1,2}:\d\d\b|.*[a-z]{3}.*\b(?:19|20)\d\d$"
_AMOUNT = r"[$€£]?[\d.,]*\d(?: ?[%$€£]| [a-z]{1,3})?"
_PLAIN_NUMBER = r"^\d+(\.\d*)?([eE]\+?\d+)?$"
_UNIX_SECONDS = 6e8, 2.1e9  # 1989 to 2036
_UNIX_UNITS = 1, 1e3, 1e6, 1e9
_UNIX_SHARE = 0.9  # real logs have a few stray times, such as 0
_SAMPLED_ROWS = 1000


def texts(column: pd.Series) -> pd.Series:
    """Return the cells as text, with "" for a missing one. 2.0 is 2, as a column with gaps holds whole numbers."""
    return column.astype("string[pyarrow]").fillna("").str.strip().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)


def filled_words(column: pd.Series) -> pd.Series:
    """Return the distinct cells that are not missing, in lower case."""
    cells = column.astype("string[pyarrow]").drop_duplicates()
    words = texts(cells).str.lower()
    return words[~words.isin(MISSING)]


def matching(words: pd.Series, pattern: str) -> np.ndarray:
    """Return True for each text that the pattern matches as a whole."""
    return words.str.fullmatch(f"(?:{pattern})").to_numpy(dtype=bool)


def refuse_first(faulty: np.ndarray, column: pd.Series, problem: str) -> None:
    """Raise BadArc for the first faulty cell, if there is one."""
    if (position := first_true(faulty)) is not None:
        raise BadArc(position, f"{str(column.iloc[position])[:40]!r} in column {column.name!r} {problem}")


def has_amounts(column: pd.Series) -> bool:
    """Say whether at least half of a column is numbers, or the likes of 50% and 3 kg."""
    cells = _trimmed(column)
    filled = cells.filter(pc.not_equal(cells, ""))
    if len(filled) and are_numbers(filled[:1]).all() and are_numbers(filled).all():
        return True  # which spares a wide table pandas' overhead
    words = filled_words(column)
    return len(words) > 0 and (are_numbers(words) | matching(words, _AMOUNT)).mean() >= 0.5


def starts_with_number(column: pd.Series) -> bool:
    """Say whether the first cell is a plain number, which spares most small tables a slower look at their words."""
    return len(column) > 0 and re.match(_PLAIN_NUMBER, str(column.array[0])) is not None


def has_score_lines(column: pd.Series) -> bool:
    """Say whether most of a column is the likes of 2-1."""
    words = filled_words(column.head(_SAMPLED_ROWS))
    return len(words) > 0 and matching(words, SCORE_LINE).mean() > 0.5


def has_dates(column: pd.Series) -> bool:
    """Say whether most of a column is dates or times of day."""
    words = filled_words(column.head(_SAMPLED_ROWS))
    return len(words) > 0 and words.str.match(_DATE).mean() > 0.5


def has_unix_times(column: pd.Series) -> bool:
    """Say whether nearly all of a column could count seconds, or their thousandths and so on, since 1970."""
    cells = _trimmed(column.iloc[:: len(column) // _SAMPLED_ROWS + 1])
    numbers = cells.filter(pc.match_substring_regex(cells, _PLAIN_NUMBER)).cast(pa.float64()).to_numpy()
    first, last = _UNIX_SECONDS
    counts = (np.count_nonzero((numbers >= first * unit) & (numbers <= last * unit)) for unit in _UNIX_UNITS)
    return len(cells) > 0 and bool(max(counts) >= _UNIX_SHARE * len(cells))


def read_scores(column: pd.Series, decimal: str | None, sure: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return a column's numbers, with 0 for a missing one, and where they are present. A closing % is passed over.

    In a column with no comma a point is decimal, unless the table is `sure` of its `decimal` mark.
    """
    if pd.api.types.is_numeric_dtype(column):
        present = column.notna().to_numpy()
        values = np.array(column[present].tolist())
    else:
        cells = _trimmed(column)
        if pc.ends_with(cells, "%").true_count:
            cells = pc.replace_substring_regex(cells, " ?%$", "")
        present = ~flags(pc.is_in(pc.utf8_lower(cells), text_array(MISSING)))
        has_commas = flags(pc.match_substring(cells, ",")).any()
        try:
            values = parse_numbers(cells.filter(present), decimal if sure or has_commas else ".")
        except NotANumber as error:
            position = int(np.flatnonzero(present)[error.position])
            raise BadArc(position, f"in column {column.name!r}, {error} Correct it, or leave it empty.") from None
    scores = np.zeros(len(column), np.result_type(values, np.int8))
    scores[present] = values
    return scores, present


def _trimmed(column: pd.Series) -> pa.Array:
    return pc.utf8_trim_whitespace(text_array(column if column.dtype == "string" else column.astype("string[pyarrow]")))
