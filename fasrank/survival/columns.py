"""A user's table, and the columns that options name in it."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from fasrank.survival.errors import Cause, Problem, TableError
from fasrank.system.names import did_you_mean, first_few

Table: TypeAlias = pd.DataFrame | np.ndarray

_SHOWN = 20  # columns that a message lists


def as_table(X: Any) -> Table:
    """Return covariates as a DataFrame or, if they are bare numbers, as a two-dimensional array."""
    if not isinstance(X, pd.Series | pd.DataFrame) and hasattr(X, "to_pandas"):  # Polars and pyarrow
        X = X.to_pandas()
    if isinstance(X, pd.Series):
        X = X.to_frame()
    if isinstance(X, pd.DataFrame):
        if not X.columns.is_unique:
            name = X.columns[X.columns.duplicated()][0]
            finding = f"Column {name!r} appears twice."
            raise TableError(Problem(Cause.REPEATED_COLUMN, name, finding, "Rename or drop one."))
        return X
    array = X.toarray() if issparse(X) else np.asarray(X)
    if array.ndim == 0:
        raise TypeError(f"Covariates must be a DataFrame or an array, got {type(X).__name__}.")
    if array.ndim != 2:
        raise ValueError(
            f"Covariates must have one row for each subject and one column for each covariate, got shape "
            f"{array.shape}. Reshape your data: for a single covariate, X.reshape(-1, 1)."
        )
    return array if array.dtype.kind in "biuf" else pd.DataFrame(array).infer_objects()


def names_of(table: Table) -> list[Hashable]:
    """Return the column names of a table; those of an array are its positions."""
    return table.columns.tolist() if isinstance(table, pd.DataFrame) else list(range(table.shape[1]))


def rows_of(table: Any, rows: np.ndarray) -> Any:
    """Return the rows of a DataFrame, a Series or an array that positions or a mask select."""
    return getattr(table, "iloc", table)[rows]


def as_names(names: Iterable[Hashable] | None) -> list[Hashable]:
    """Return the columns that an option lists, be they none, one name or several."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def require_columns(
    wanted: Iterable[Hashable], present: Iterable[Hashable], why: str, table: object = "The table", advice: str = ""
) -> None:
    """Raise `TableError` for the wanted columns that are not present, suggesting the nearest names.

    Where no name is near and there is no other `advice`, the message lists the columns that there are.
    """
    wanted, present = dict.fromkeys(wanted), dict.fromkeys(present)
    absent = [name for name in wanted if name not in present]
    if not absent:
        return
    spare = [name for name in present if name not in wanted]
    listing = f"Its columns are: {first_few(map(str, present), _SHOWN)}."
    problems = []
    for count, name in enumerate(absent):
        nearest = did_you_mean(name, spare) if count < _SHOWN else ""
        hint = f"{nearest} {advice}".strip() if nearest else advice or listing
        problems.append(Problem(Cause.ABSENT_COLUMN, name, f"{table} has no column {name!r}, {why}.", hint))
    raise TableError(*problems)
