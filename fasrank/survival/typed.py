"""A typed table as one array of floats, which is what screening and standardising work on."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import NUMBER, ColumnType, Values, as_floats, as_written, learn_types, read_columns
from fasrank.survival.columns import Table, names_of
from fasrank.survival.errors import Cause, Problem, locate, refuse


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


def type_training(table: Table, names: Sequence[Hashable], coded: Collection[Hashable] = ()) -> Typed:
    """Decide the types of a training table's columns. Those in `coded` hold categories."""
    types, columns, notes = dict.fromkeys(names, NUMBER), dict[Hashable, Values](), list[str]()
    untyped = _not_bare(table).union(coded)
    if others := [name for name in names if name in untyped]:
        raw = RawTable(table if isinstance(table, pd.DataFrame) else pd.DataFrame(table))
        learnt, columns = learn_types(raw, others, coded)
        types, notes = types | learnt, raw.notes
    return stacked(table, as_written(types, table), columns, notes)


def type_cohort(table: Table, types: dict[Hashable, ColumnType]) -> Typed:
    """Read a cohort's columns by training's `types`."""
    untyped = _not_bare(table)
    if others := {name: trained for name, trained in types.items() if name in untyped or trained.kind != "number"}:
        raw = RawTable(pd.DataFrame(table))
        return stacked(table, types, read_columns(raw, others), raw.notes)
    return stacked(table, types, {})


def _not_bare(table: Table) -> set[Hashable]:
    """Return the columns that are not NumPy's numbers, and so must be read one by one."""
    dtypes = () if isinstance(table, np.ndarray) else zip(names_of(table), table.dtypes.tolist(), strict=True)
    return {name for name, dtype in dtypes if not (isinstance(dtype, np.dtype) and dtype.kind in "iuf")}


def stacked(
    table: Table,
    types: dict[Hashable, ColumnType],
    columns: Mapping[Hashable, Values],
    notes: Sequence[str] = (),
    faults: list[Problem] | None = None,
) -> Typed:
    """Join the typed `columns`, and the table's bare numbers for the other `types`. For `faults`, see `learn_types`."""
    values, unseen = _bare(table, [name for name in types if name not in columns]), {}
    if columns:
        bare, values = values, np.empty((len(types), len(table)))
        values[[name not in columns for name in types]] = bare
        for row, name in zip(values, types, strict=True):
            if name in columns:
                row[:] = as_floats(columns[name])
                if labels := _unseen(columns[name], len(types[name].levels)):
                    unseen[name] = labels
                    row[row >= len(types[name].levels)] = np.nan
    if not (finite := np.isfinite(values)).all():
        refuse(_infinite(table, list(types), values), faults)
        values = np.where(finite, values, np.nan)  # R writes NA as a signalling NaN, on which arithmetic warns
    return Typed(types, values, unseen, list(notes))


def _bare(table: Table, names: list[Hashable]) -> np.ndarray:
    """Take columns of numbers in one step, since there may be thousands, and if possible with no copy."""
    if not names:
        return np.empty((0, len(table)))
    if names_of(table) != names:
        table = table[:, np.array(names, dtype=np.intp)] if isinstance(table, np.ndarray) else table[names]
    return np.asarray(table, dtype=np.float64).T


def _unseen(column: Values, known: int) -> dict[str, int]:
    """Count the rows of each label that follows training's `known` levels."""
    if not isinstance(column, pd.Categorical):
        return {}
    counts = np.bincount(column.codes + np.intp(1))[1 + known :].tolist()
    return dict(zip(column.categories[known:], counts, strict=True)) if counts else {}


def _infinite(table: Table, names: list[Hashable], values: np.ndarray) -> list[Problem]:
    problems = []
    for index in np.flatnonzero(np.isinf(values).any(axis=1)):
        row, place = locate(table, int(np.isinf(values[index]).argmax()))
        finding = f"Column {names[index]!r} is infinite in {place}."
        problems.append(Problem(Cause.INFINITE, names[index], finding, "Correct or empty it.", row))
    return problems
