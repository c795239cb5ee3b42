"""Read a table's ids, and recognise the subjects that it shares with another."""

import numpy as np
import pandas as pd

from fasrank.io.tables.files import are_blank
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.column_types import as_floats
from fasrank.survival.errors import in_file, locate

_LOST_AS_NUMBER = r"0\d+|\d{16,}"  # leading zeros, or more digits than a float holds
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
    if column.dtype.kind != "O" or not Cells(column.head(_GLANCE)).matches(r"\d+").all():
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


def among_training(X: pd.DataFrame, ids: np.ndarray | None, new: pd.DataFrame, new_ids: np.ndarray) -> np.ndarray:
    """Return True for each row of `new` that is a training subject: one with the same id and the same covariates.

    Either alone can agree by chance, so without ids only a cohort that is the whole training table is recognised.
    """
    if ids is None:
        return np.full(len(new), len(X) == len(new) and np.array_equal(np.sort(_hashes(X)), np.sort(_hashes(new))))
    trained = _hashes(X.set_axis(pd.Index(ids).astype(str)), index=True)
    return pd.Index(_hashes(new.set_axis(pd.Index(new_ids).astype(str)), index=True)).isin(trained)


def _hashes(table: pd.DataFrame, index: bool = False) -> np.ndarray:
    """Hash each row by its values, whichever types of numbers or dates hold them."""
    columns = {name: column.array for name, column in table.items()}
    columns |= {name: as_floats(values) for name, values in columns.items() if values.dtype.kind != "O"}
    return pd.util.hash_pandas_object(pd.DataFrame(columns, table.index), index=index).to_numpy()
