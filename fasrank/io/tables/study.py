"""Read a training table and a cohort into what the estimators take."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.files import find_columns, open_table
from fasrank.io.tables.ids import among_training, holds_ids, id_notes, read_ids
from fasrank.io.tables.outcomes import read_known_outcomes, read_outcome
from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import ColumnType, learn_types, read_columns
from fasrank.survival.columns import require_columns
from fasrank.survival.covariates import Covariates
from fasrank.survival.errors import Cause, TableError, in_file, warn
from fasrank.survival.mismatch import judge
from fasrank.survival.outcome import split_outcome
from fasrank.survival.screening import SuspectColumn, screen
from fasrank.survival.typed import type_cohort
from fasrank.system.atomic import PathLike
from fasrank.system.names import match_names
from fasrank.system.options import option


@dataclass(frozen=True)
class Cohort:
    """The subjects to rank.

    Attributes
    ----------
    X : DataFrame
        Covariates under the training table's names, indexed by line or row in the file.
    ids : ndarray
        As they were typed or, with no id column, 1, 2, 3 and so on.
    followed : ndarray of bool
        Who has an outcome.
    y : structured array
        The outcomes of those subjects. It is empty if the file has none.
    trained : ndarray of bool
        Who is also in the training table.
    """

    X: pd.DataFrame
    ids: np.ndarray
    followed: np.ndarray
    y: np.ndarray
    trained: np.ndarray

    def new_outcomes(self) -> tuple[np.ndarray, np.ndarray]:
        """Find who can test a model, having an outcome that it was not trained on.

        Returns
        -------
        scored : ndarray of bool
            One flag for each subject.
        y : structured array
            The outcomes of those subjects.
        """
        return self.followed & ~self.trained, self.y[~self.trained[self.followed]]


@dataclass(frozen=True)
class Study:
    """A training table, perhaps with a cohort.

    Attributes
    ----------
    X, y
        What ``fit`` takes. `X` lacks the id, time and event columns, and has been screened for copies of them.
    coding : str
        How the event column was read, in words.
    notes : list of str
        What the reader merged or noticed. Each is also given as a warning.
    cohort : Cohort or None
    ids : ndarray or None
        The training subjects' ids, if the table has them.
    types : dict
        The `fasrank.survival.column_types.ColumnType` of each column of `X`, as the file wrote it.
    """

    X: pd.DataFrame
    y: np.ndarray
    coding: str
    notes: list[str]
    cohort: Cohort | None
    ids: np.ndarray | None
    types: dict[Hashable, ColumnType]


def read_table(
    path: PathLike,
    text: Sequence[str] = (),
    categorical: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet table into numbers, dates and categories.

    Parameters
    ----------
    path : path-like
    text : list of str
        Columns to leave exactly as they were typed, such as ids. So is one that shows digits such as 007.
    categorical : list of str
        Columns whose numbers are codes.
    sheet : str, optional
        The Excel sheet, where several hold a table.
    decimal : {".", ","}, optional
        The decimal mark, where the file does not show it.

    Returns
    -------
    DataFrame
        Indexed by each subject's line or row in the file.
    """
    table = open_table(path, [*text, *categorical], sheet, decimal)
    kept, coded = set(find_columns(table, text, "text")), find_columns(table, categorical, "categorical")
    with in_file(path):
        names = table.frame.columns.tolist()
        kept.update(name for name in names if name not in kept and name not in coded and holds_ids(table.column(name)))
        _, values = learn_types(table, [name for name in names if name not in kept], coded)
        values |= {name: table.column(name) for name in kept}
    warn(table.notes)
    return pd.DataFrame({name: values[name] for name in names}, table.frame.index)


def read_study(
    train: PathLike,
    cohort: PathLike | None = None,
    *,
    time: str,
    event: str,
    event_value: Any = None,
    id: str | None = None,
    covariates: Sequence[str] = (),
    exclude: Sequence[str] = (),
    categorical: Sequence[str] = (),
    sheet: str | None = None,
    cohort_sheet: str | None = None,
    decimal: str | None = None,
) -> Study:
    """Read a training table and, if it is given, a cohort, so that their columns and categories agree.

    Parameters
    ----------
    train, cohort : path-like
    time, event : str
        The outcome's columns. The cohort need not have them.
    event_value : scalar, optional
        See `fasrank.outcome`.
    id : str, optional
        The id column. It need only be in the cohort.
    covariates, exclude : list of str
        The columns to use (by default all others), and those not to. One item may hold several names between commas.
    categorical, sheet, decimal
        See `read_table`.
    cohort_sheet : str, optional
        The cohort's Excel sheet.

    Returns
    -------
    Study

    Raises
    ------
    fasrank.survival.errors.TableError
        A ValueError that holds the column, row and cause of each problem.
    """
    named = [] if id is None else [id]
    table = open_table(train, [time, event, *named], sheet, decimal)
    y, coding = read_outcome(table, time, event, event_value)
    time, event = find_columns(table, [time], "time")[0], find_columns(table, [event], "event")[0]
    id_column = [*match_names(named, table.frame.columns).values()] if cohort else find_columns(table, named, "id")
    listed = find_columns(table, covariates, "covariates")
    names = _covariate_names(table, [time, event, *id_column], listed, find_columns(table, exclude, "exclude"))
    ids = read_ids(table, id_column[0]) if id_column else None
    table.notes += [] if ids is None else id_notes(table, ids)
    types, values = learn_types(table, names, find_columns(table, categorical, "categorical"))
    study = Study(pd.DataFrame(values, table.frame.index), y, coding, table.notes, None, ids, types)
    with in_file(train):
        _refuse_suspects(study, listed)
    if cohort is not None:
        other = open_table(cohort, [*names, *named], cohort_sheet, decimal)
        subjects = _read_cohort(other, study, time, event, event_value, id)
        study = replace(study, cohort=subjects, notes=list(dict.fromkeys(table.notes + other.notes)))
    warn(study.notes)
    return study


def _covariate_names(table: RawTable, roles: list[str], listed: list[str], excluded: list[str]) -> list[str]:
    if clash := [name for name in listed if name in roles]:
        raise ValueError(
            f"Column {clash[0]!r} is the id, time or event, so it cannot be listed in {option('covariates')}."
        )
    dropped = {*roles, *excluded}
    names = [name for name in dict.fromkeys(listed or table.frame.columns) if name not in dropped]
    if not names:
        raise ValueError(f"{table.path} has no covariates left: it needs a column besides the id, time and event.")
    return names


def _refuse_suspects(study: Study, trusted: list[str]) -> None:
    """Screen the covariates, and advise with the options that a file has and a DataFrame lacks."""
    try:
        screen(study.X, *split_outcome(study.y), trusted)
    except SuspectColumn as suspects:
        problems = []
        for problem in suspects.problems:
            as_id = f", or name it with {option('id', problem.column)}" if problem.cause == Cause.ID else ""
            advice = (
                f"Leave it out with {option('exclude', [problem.column])}{as_id}. "
                f"If it is a real covariate, list it with the others in {option('covariates')}."
            )
            problems.append(replace(problem, advice=advice))
        raise SuspectColumn(*problems) from None


def _read_cohort(table: RawTable, study: Study, time: str, event: str, event_value: Any, id: str | None) -> Cohort:
    X, named = study.X, [] if id is None else [id]
    twins = match_names([*X.columns, time, event, *named], table.frame.columns)
    table.frame = table.frame.rename(columns={found: name for name, found in twins.items()})
    needed = {name: study.types[name] for name, column in X.items() if column.nunique() > 1}
    values = read_columns(table, {name: needed[name] for name in needed if name in twins})
    advice = f"Add it to the cohort, or leave it out with {option('exclude')}."
    require_columns(needed, table.frame.columns, "which the training table has", table.path, advice)
    for name in X.columns:
        if name in twins and name not in needed:
            with suppress(TableError):  # no model uses a column that never varied
                values |= read_columns(table, {name: study.types[name]})
    new = pd.DataFrame({name: values.get(name, np.nan) for name in X.columns}, table.frame.index)
    ids = read_ids(table, find_columns(table, named, "id")[0]) if named else np.arange(1, len(new) + 1)

    table.notes += id_notes(table, ids)
    covariates = Covariates().fit(X)
    table.notes += judge(new, type_cohort(new, {name: covariates.types_[name] for name in needed}), covariates.profile_)
    followed, y = read_known_outcomes(table, time, event, event_value)
    shared = list(values)
    trained = among_training(X[shared], study.ids, new[shared], ids) if len(y) else np.zeros(len(new), dtype=bool)
    return Cohort(new, ids, followed, y, trained)
