"""A typed table as one array of floats, which is what screening and standardising work on."""

from collections.abc import Container, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import NUMBER, ColumnType, Values, as_floats, as_written, learn_types, read_columns
from fasrank.survival.columns import Table, names_of
from fasrank.survival.errors import Cause, Problem, TableError, locate


class Typed(NamedTuple):
    """Columns whose types are settled.

    Attributes
    ----------
    types : dict
        The `ColumnType` of each column, in the order of `values`.
    values : ndarray of shape (columns, subjects)
        Numbers, days, or indices into a column's levels. NaN stands for an empty cell or an unseen label.
        It may be a view of the user's table, so nobody writes to it.
    unseen : dict
        For each column with labels that training lacked, the number of rows of each.
    notes : list of str
        What was merged or decided.
    """

    types: dict[Hashable, ColumnType]
    values: np.ndarray
    unseen: dict[Hashable, dict[str, int]]
    notes: list[str]


def type_training(table: Table, names: Sequence[Hashable], coded: Container[Hashable] = ()) -> Typed:
    """Decide the types of a training table's columns. Those in `coded` hold categories."""
    if not coded and _all_plain(table):
        return _plain(table, as_written(dict.fromkeys(names, NUMBER), table))
    raw = RawTable(table if isinstance(table, pd.DataFrame) else pd.DataFrame(table))
    return stacked(table, *learn_types(raw, names, coded), raw.notes)


def type_cohort(table: Table, types: dict[Hashable, ColumnType]) -> Typed:
    """Read a cohort's columns by training's `types`."""
    if all(trained.kind == "number" for trained in types.values()) and _all_plain(table):
        return _plain(table, types)
    raw = RawTable(pd.DataFrame(table))
    return stacked(table, types, read_columns(raw, types), raw.notes)


def _all_plain(table: Table) -> bool:
    if isinstance(table, np.ndarray):
        return True
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in table.dtypes.tolist())


def _plain(table: Table, types: dict[Hashable, ColumnType]) -> Typed:
    """Take a table of bare numbers in one step, and if possible with no copy."""
    names = list(types)
    if names_of(table) != names:
        table = table[:, np.array(names, dtype=np.intp)] if isinstance(table, np.ndarray) else table[names]
    return _checked(table, Typed(types, np.asarray(table, dtype=np.float64).T, {}, []))


def stacked(
    table: Table, types: dict[Hashable, ColumnType], columns: Mapping[Hashable, Values], notes: list[str]
) -> Typed:
    """Join the typed `columns` of a table."""
    values, unseen = np.empty((len(types), len(table))), {}
    for row, (name, column) in zip(values, columns.items(), strict=True):
        row[:] = as_floats(column)
        if isinstance(column, pd.Categorical):  # training's levels come first
            known = len(types[name].levels)
            if counts := np.bincount(column.codes + np.intp(1))[1 + known :].tolist():
                unseen[name] = dict(zip(column.categories[known:], counts, strict=True))
                row[row >= known] = np.nan
    return _checked(table, Typed(types, values, unseen, notes))


def _checked(table: Table, typed: Typed) -> Typed:
    values = typed.values
    if np.isfinite(values).all():
        return typed
    names, problems = list(typed.types), []
    for index in np.flatnonzero(np.isinf(values).any(axis=1)):
        row, place = locate(table, int(np.isinf(values[index]).argmax()))
        finding = f"Column {names[index]!r} is infinite in {place}."
        problems.append(Problem(Cause.INFINITE, names[index], finding, "Correct or empty it.", row))
    if problems:
        raise TableError(*problems)
    # R writes NA as a signalling NaN, on which arithmetic warns.
    return typed._replace(values=np.where(np.isnan(values), np.nan, values))
