"""Read a training table and a cohort into what the estimators take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.cells import Cells, find_columns, read_cells, suggest_column
from fasrank.io.tables.header import match_names
from fasrank.io.tables.ids import among_training, holds_ids, id_notes, read_ids
from fasrank.io.tables.outcomes import read_known_outcomes, read_outcome
from fasrank.io.tables.values import Column, interpret
from fasrank.survival.outcome import split_outcome
from fasrank.survival.screening import SuspectColumn, screen
from fasrank.system.atomic import PathLike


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
        """Return who can test a model, having an outcome that it was not trained on, and those outcomes."""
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
        What the reader merged or noticed.
    cohort : Cohort or None
    ids : ndarray or None
        The training subjects' ids, if the table has them.
    """

    X: pd.DataFrame
    y: np.ndarray
    coding: str
    notes: list[str]
    cohort: Cohort | None
    ids: np.ndarray | None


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
    cells = read_cells(path, [*text, *categorical], [*text, *categorical], sheet, decimal)
    typed, coded = find_columns(cells, text, "text="), find_columns(cells, categorical, "categorical=")
    columns = {name: Column(cells, name) for name in cells.frame.columns}
    typed += [name for name, column in columns.items() if name not in coded and holds_ids(column)]
    return pd.DataFrame(
        {name: c.raw if name in typed else interpret([c], name in coded, [])[0] for name, c in columns.items()}
    )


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
    """
    named = [] if id is None else [id]
    typed = [*named, *categorical, *(part for item in categorical for part in item.split(","))]
    cells = read_cells(train, [time, event, *named], typed, sheet, decimal)
    y, coding = read_outcome(cells, time, event, event_value)
    roles = [*find_columns(cells, [time], "time="), *find_columns(cells, [event], "event=")]
    roles += match_names(named, cells.frame.columns).values() if cohort else find_columns(cells, named, "id=")
    listed, coded = find_columns(cells, covariates, "covariates="), find_columns(cells, categorical, "categorical=")
    if clash := [name for name in listed if name in roles]:
        raise ValueError(f"Column {clash[0]!r} is the id, time or event, so it cannot be listed in covariates=.")
    dropped = {*roles, *find_columns(cells, exclude, "exclude=")}
    names = [name for name in dict.fromkeys(listed or cells.frame.columns) if name not in dropped]
    if not names:
        raise ValueError(f"{train} has no covariates left: it needs a column besides the id, the time and the event.")

    train_ids = read_ids(cells, roles[2]) if roles[2:] else None
    notes = [] if train_ids is None else id_notes(cells, train_ids)
    other = None if cohort is None else read_cells(cohort, [*names, *named], typed, cohort_sheet, decimal)
    twins = {} if other is None else match_names([*names, *roles[:2], *named], other.frame.columns)
    read = {}
    for name in names:
        twin = [Column(other, twins[name])] if other and name in twins else []
        read[name] = interpret([Column(cells, name), *twin], name in coded, notes)
    X = pd.DataFrame({name: columns[0] for name, columns in read.items()})
    _refuse_suspects(cells, X, y, listed)
    if other is None:
        return Study(X, y, coding, notes, None, train_ids)

    _refuse_absent(other, X, twins)
    new = pd.DataFrame({name: read[name][1] if name in twins else np.nan for name in names}, index=other.frame.index)
    ids = read_ids(other, find_columns(other, named, "id=")[0]) if named else np.arange(1, len(new) + 1)
    notes += [*id_notes(other, ids), *_shifted_columns(X, new)]
    if (empty := new.isna().all(axis=1)).any():
        where = f"{new.index.name} {new.index[empty][0]}"
        notes.append(f"{cohort}: {empty.sum()} of its rows (first {where}) have no covariates, and rank as average.")
    followed, seen = read_known_outcomes(other, [twins.get(name) for name in roles[:2]], event_value, notes)
    shared = [name for name in names if name in twins]
    trained = among_training(X[shared], train_ids, new[shared], ids) if len(seen) else np.zeros(len(new), dtype=bool)
    return Study(X, y, coding, notes, Cohort(new, ids, followed, seen, trained), train_ids)


def _refuse_suspects(cells: Cells, X: pd.DataFrame, y: np.ndarray, trusted: list[str]) -> None:
    try:
        screen(X, *split_outcome(y), trusted)
    except SuspectColumn as suspect:
        as_id = f", or name it with id={suspect.column!r}" if "looks like an id" in suspect.reason else ""
        raise ValueError(
            f"{cells.path}: {suspect.reason} Leave it out with exclude={suspect.column!r}{as_id}. "
            "If it is a real covariate, list it with the others in covariates=."
        ) from None


def _refuse_absent(cohort: Cells, X: pd.DataFrame, twins: dict[str, str]) -> None:
    """Raise for a covariate that the cohort lacks. One that never varies is not needed."""
    for name in X.columns:
        if name not in twins and X[name].nunique() > 1:
            spare = [column for column in cohort.frame.columns if column not in twins.values()]
            hint = suggest_column(name, spare) if get_close_matches(name.casefold(), map(str.casefold, spare)) else ""
            raise ValueError(
                f"{cohort.path} has no column {name!r}, which the training table has. {hint}{' ' if hint else ''}"
                f"Add it to the cohort, or leave it out with exclude={name!r}."
            )


def _shifted_columns(X: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    """Name each numeric column whose cohort values are mostly so far from the training ones as to suggest a slip."""
    for name, column in X.items():
        if column.dtype.kind in "iuf" and new[name].notna().any():
            low, high, middle = column.min(), column.max(), new[name].median()
            if low < high and not 2 * low - high <= middle <= 2 * high - low:
                yield (
                    f"Column {name!r} runs from {low:g} to {high:g} in training, but its median in the cohort is "
                    f"{middle:g}. Check its unit."
                )
