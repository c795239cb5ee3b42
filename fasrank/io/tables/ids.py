"""Read a table's ids, and recognise the subjects that it shares with another."""

import re
from itertools import chain

import numpy as np
import pandas as pd

from fasrank.io.tables.files import are_blank
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.column_types import as_floats
from fasrank.survival.errors import in_file, locate

_LOST_AS_NUMBER = r"0\d+|\d{16,}"  # leading zeros, or more digits than a float holds
_ROW_HEADINGS = ("Unnamed: 0", "rownames", "row.names")  # the first stands for no heading
_DIGITS = 10  # of a number, which two files of the same subjects share
_MIXER = np.uint64(1_000_003)  # any odd number, so that the order of the columns counts
_GLANCE = 50  # rows that rule most columns out, which spares a pass over the rest


def read_ids(table: RawTable, name: str) -> np.ndarray:
    """Return a column as it was typed, with "" for an empty cell."""
    with in_file(table.path):
        column = table.column(name)
    return (
        column.to_numpy() if column.dtype.kind in "iu" else column.astype(object).where(column.notna(), "").to_numpy()
    )


def holds_ids(column: pd.Series) -> bool:
    """Tell whether a column is digits that would not survive as numbers: 007, or more than a float holds."""
    if column.dtype.kind != "O" or re.fullmatch(r"-?\d*[.,]\d+", str(column.array[0])):
        return False
    if not Cells(column.head(_GLANCE)).matches(r"\d+").all():
        return False
    cells = Cells(column)
    return bool(cells.matches(r"\d+").all() and cells.matches(_LOST_AS_NUMBER).any())


def id_notes(table: RawTable, ids: np.ndarray) -> list[str]:
    """Return a note on the rows that have no id, and one on those that repeat an id."""
    column = pd.Series(ids)
    blank = are_blank(column)
    return [
        f"{table.path}: {rows.sum():,} of its rows {fault} (first {locate(table.frame, int(np.argmax(rows)))[1]}). "
        "Each counts as a subject."
        for rows, fault in ((blank, "have no id"), (column.duplicated().to_numpy() & ~blank, "repeat an earlier id"))
        if rows.any()
    ]


def row_names(table: RawTable) -> str | None:
    """Return the first column if it only names the rows, as R and pandas write them."""
    column = table.frame.iloc[:, 0]
    if column.name not in _ROW_HEADINGS:
        return None
    cells = Cells(column)
    named = len(cells.texts) == len(column) and not cells.matches(r"-?\d*[.,]\d+").all()
    return str(column.name) if named else None


def among_training(
    X: pd.DataFrame, y: np.ndarray, ids: np.ndarray | None, new: pd.DataFrame, new_y: np.ndarray, new_ids: np.ndarray
) -> np.ndarray:
    """Return True for each row of `new` that has a training subject's covariates, and also its id or its outcome."""
    covariates, new_covariates = _hashes(X), _hashes(new)
    trained = _same_records(covariates, _hashes(pd.DataFrame(y)), new_covariates, _hashes(pd.DataFrame(new_y)))
    if ids is not None:
        known, named = (
            pd.util.hash_array(texts.astype(str).astype(object), categorize=False) for texts in (ids, new_ids)
        )
        trained |= pd.Index(new_covariates ^ named).isin(covariates ^ known)
    return trained


def _same_records(X: np.ndarray, y: np.ndarray, new_X: np.ndarray, new_y: np.ndarray) -> np.ndarray:
    """Find, by their hashes, the new rows that repeat a training row, unless chance explains so many.

    With few distinct values, new subjects have twins in training. To leave those out would bias the score.
    """
    rows, new_rows = X ^ (y >> 1), new_X ^ (new_y >> 1)
    same = pd.Index(new_rows).isin(rows)
    if np.array_equal(np.sort(rows), np.sort(new_rows)):
        return same
    twins_in_X, twins_in_y = (
        pd.Series(old).value_counts().reindex(later, fill_value=0).to_numpy() for old, later in ((X, new_X), (y, new_y))
    )
    counts, weights = np.unique(twins_in_y, return_counts=True)
    by_chance = sum(
        -np.expm1(-twins_in_X * count / len(X)).sum() * weight / len(same)
        for count, weight in zip(counts, weights, strict=True)
    )
    # Covariates that foretell the outcome make twins commoner than independence would, hence the wide margin.
    return same & (same.sum() > min(2 * by_chance, (by_chance + len(same)) / 2) + np.sqrt(by_chance))


def _hashes(table: pd.DataFrame) -> np.ndarray:
    """Hash each row by its values, whichever types hold them, and without the last digits that saving may change."""
    numeric = np.array([dtype.kind in "biuf" for dtype in table.dtypes.tolist()], dtype=bool)
    numbers, others = [table.loc[:, numeric].to_numpy(np.float64, na_value=np.nan).T], []
    for _, column in table.loc[:, ~numeric].items():
        if column.dtype.kind == "O":
            others.append(pd.util.hash_pandas_object(column, index=False).to_numpy())
        else:
            numbers.append(as_floats(column.array)[None])
    hashes = np.zeros(len(table), dtype=np.uint64)
    for hashed in chain(others, map(_hash_numbers, chain(*numbers))):
        hashes = hashes * _MIXER + hashed
    return hashes


def _hash_numbers(numbers: np.ndarray) -> np.ndarray:
    fraction, exponent = np.frexp(numbers)
    return pd.util.hash_array(np.ldexp(fraction.round(_DIGITS), exponent) + 0.0)
