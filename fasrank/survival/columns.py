"""What one column of a user's table holds: numbers, dates or categories."""

import re
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import issparse

Kind = Literal["number", "date", "category"]

MAX_CODES = 10  # text such as 1, 2, 3, 4S is a list of codes while it has no more distinct numbers than this
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE = re.compile(r"(-?\d+)\.0+")


def as_table(X: Any) -> pd.DataFrame | np.ndarray:
    """Return covariates as a DataFrame or, if they are bare numbers, as a two-dimensional array."""
    if isinstance(X, pd.Series):
        X = X.to_frame()
    if isinstance(X, pd.DataFrame):
        if not X.columns.is_unique:
            raise ValueError(f"Column {X.columns[X.columns.duplicated()][0]!r} appears twice. Rename or drop one.")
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


def names_of(table: pd.DataFrame | np.ndarray) -> list[Hashable]:
    """Return the column names of a table; those of an array are its positions."""
    return table.columns.tolist() if isinstance(table, pd.DataFrame) else list(range(table.shape[1]))


def row_name(table: Any, position: int) -> str:
    """Name a row for a message, by its index label where it has one."""
    if isinstance(table, np.ndarray):
        return f"row {position}"
    return f"{table.index.name or 'row'} {table.index[position]}"


def as_names(names: Iterable[Hashable] | None) -> list[Hashable]:
    """Return the columns that an option lists, be they none, one name or several."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def require_columns(wanted: Iterable[Hashable], present: Iterable[Hashable], why: str) -> None:
    """Raise ValueError for the first wanted column that is not present, suggesting the nearest name."""
    wanted, available = list(wanted), set(present)
    for name in wanted:
        if name not in available:
            spare = {str(other).casefold(): other for other in available.difference(wanted)}
            nearest = get_close_matches(str(name).casefold(), spare, n=1)
            advice = f"Did you mean {spare[nearest[0]]!r}?" if nearest else "Add it, or fit without it."
            raise ValueError(f"The table has no column {name!r}, {why}. {advice}")


def kind_of(column: pd.Series) -> Kind:
    """Decide how to read a training column. Numbers with a stray word count as numbers, so that reading them fails."""
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, and column {column.name!r} has some. Give real numbers.")
    if column.dtype.kind in "biufm":
        return "number"
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    codes, labels = categories(column)
    if not any(character.isdigit() for label in labels for character in label):
        return "category"
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    if 2 * counts[[bool(_ISO_DATE.match(label)) for label in labels]].sum() > counts.sum():
        return "date"
    numeric = ~np.isnan(pd.to_numeric(np.array(labels, dtype=object), errors="coerce").astype(float))
    measured = numeric.sum() > min(MAX_CODES, counts.sum() / 2) and 2 * counts[numeric].sum() > counts.sum()
    return "number" if numeric.all() or measured else "category"


def numbers(column: pd.Series, kind: Kind) -> np.ndarray:
    """Return a column of numbers or dates as float64, with NaN where it is empty. Dates and durations are in days."""
    if kind == "number" and column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    if kind == "number" and column.dtype.kind == "m":
        return (column / pd.Timedelta(days=1)).to_numpy(dtype=np.float64, na_value=np.nan)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if kind == "number":
        read = pd.to_numeric(column.astype(object), errors="coerce")
    else:
        dates = column if column.dtype.kind == "M" else column.astype("string")
        dates = pd.to_datetime(dates, errors="coerce", format="ISO8601", utc=True)
        read = (dates - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)
    values = read.to_numpy(dtype=np.float64, na_value=np.nan)
    for row in np.flatnonzero(np.isnan(values) & column.notna().to_numpy()).tolist():
        if text := str(column.iloc[row]).strip():
            raise ValueError(
                f"Column {column.name!r} holds {kind}s, but {row_name(column, row)} has {text!r}. Correct it, "
                "leave it empty if it is unknown, or list the column in categorical=."
            )
    return values


def categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into the sorted labels that occur (-1 where it is empty), and those labels.

    Labels are text, so that the code 2 is one category whether a table holds it as 2, 2.0 or "2".
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories.tolist()
    else:
        codes, distinct = column.factorize()
        values = distinct.tolist()
    texts = [_label(value) for value in values]
    occurring = [index for index in np.flatnonzero(np.bincount(codes + np.intp(1))[1:]) if texts[index].strip()]
    if not isinstance(column.dtype, pd.CategoricalDtype):
        occurring.sort(
            key=lambda index: values[index] if column.dtype.kind in "iuf" else (texts[index].casefold(), texts[index])
        )
    labels = list(dict.fromkeys(texts[index] for index in occurring))
    place = {label: index for index, label in enumerate(labels)}
    return np.array([*(place.get(text, -1) for text in texts), -1])[codes], labels


def _label(value: Any) -> str:
    text = str(value)
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text
