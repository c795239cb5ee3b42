"""Read a training table and a cohort into what the estimators take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.atomic import PathLike
from fasrank.io.tables.cells import Cells, read_cells
from fasrank.io.tables.header import is_blank, match_names
from fasrank.io.tables.values import Column, interpret
from fasrank.survival.outcome import outcome, read_numbers, split_outcome
from fasrank.survival.screening import SuspectColumn, screen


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
    """

    X: pd.DataFrame
    ids: np.ndarray
    followed: np.ndarray
    y: np.ndarray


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
    """

    X: pd.DataFrame
    y: np.ndarray
    coding: str
    notes: list[str]
    cohort: Cohort | None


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
        Columns to leave exactly as they were typed, such as ids.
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
    typed, coded = _find(cells, text, "text="), _find(cells, categorical, "categorical=")
    columns = {name: Column(cells, name) for name in cells.frame.columns}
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
    y, coding = _read_outcome(cells, time, event, event_value)
    roles = [*_find(cells, [time], "time="), *_find(cells, [event], "event=")]
    roles += match_names(named, cells.frame.columns).values() if cohort else _find(cells, named, "id=")
    listed, coded = _find(cells, covariates, "covariates="), _find(cells, categorical, "categorical=")
    if clash := [name for name in listed if name in roles]:
        raise ValueError(f"Column {clash[0]!r} is the id, time or event, so it cannot be listed in covariates=.")
    dropped = {*roles, *_find(cells, exclude, "exclude=")}
    names = [name for name in dict.fromkeys(listed or cells.frame.columns) if name not in dropped]
    if not names:
        raise ValueError(f"{train} has no covariates left: it needs a column besides the id, the time and the event.")

    notes = _repeated_ids(cells, roles[2:])
    other = None if cohort is None else read_cells(cohort, [*names, *named], typed, cohort_sheet, decimal)
    twins = {} if other is None else match_names([*names, *roles[:2], *named], other.frame.columns)
    read = {}
    for name in names:
        twin = [Column(other, twins[name])] if other and name in twins else []
        read[name] = interpret([Column(cells, name), *twin], name in coded, notes)
    X = pd.DataFrame({name: columns[0] for name, columns in read.items()})
    _refuse_suspects(cells, X, y, [*listed, *coded])
    if other is None:
        return Study(X, y, coding, notes, None)

    _refuse_absent(other, X, twins)
    new = pd.DataFrame({name: read[name][1] if name in twins else np.nan for name in names}, index=other.frame.index)
    id_column = _find(other, named, "id=")
    ids = _ids(other, id_column[0]) if id_column else np.arange(1, len(new) + 1)
    notes += _repeated_ids(other, id_column)
    if (empty := new.isna().all(axis=1)).any():
        where = f"{new.index.name} {new.index[empty][0]}"
        notes.append(f"{cohort}: {empty.sum()} of its rows (first {where}) have no covariates, and rank as average.")
    followed, seen = _cohort_outcome(other, [twins.get(name) for name in roles[:2]], event_value, notes)
    if id_column and roles[2:] and len(seen):
        trained = set(zip(map(str, _ids(cells, roles[2])), y["time"].tolist(), strict=True))
        if both := sum(pair in trained for pair in zip(map(str, ids[followed]), seen["time"].tolist(), strict=True)):
            notes.append(f"{both:,} of the cohort are also in the training table, which flatters the observed C-index.")
    return Study(X, y, coding, notes, Cohort(new, ids, followed, seen))


def read_scores(
    path: PathLike,
    *,
    time: str,
    event: str,
    risks: Sequence[str] = (),
    event_value: Any = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> tuple[np.ndarray, str, dict[str, np.ndarray]]:
    """Return a table's outcome, how its events were read, and its risk columns by name. See `read_study`."""
    cells = read_cells(path, [time, event, *risks], [], sheet, decimal)
    y, coding = _read_outcome(cells, time, event, event_value)
    columns = [Column(cells, name).numbers() for name in _find(cells, risks, "risk=")]
    with _naming(path):
        return y, coding, {column.name: read_numbers(column, "risk") for column in columns}


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _find(cells: Cells, items: Sequence[str], option: str) -> list[str]:
    """Return the columns that an option names, or say which one is absent and what may have been meant."""
    present = list(cells.frame.columns)
    whole = match_names(items, present)
    names = [part.strip() for item in items for part in ([item] if item in whole else item.split(",")) if part.strip()]
    found = match_names(names, present)
    for name in names or items:
        if name not in found:
            raise ValueError(f"{cells.path} has no column {name!r}, named in {option}. {_suggestion(name, present)}")
    return [found[name] for name in names]


def _suggestion(name: str, present: list[str]) -> str:
    folded = {column.casefold(): column for column in present}
    if nearest := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    return f"Its columns are: {', '.join(present[:20])}{', ...' if len(present) > 20 else ''}."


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
            hint = _suggestion(name, spare) if get_close_matches(name.casefold(), map(str.casefold, spare)) else ""
            raise ValueError(
                f"{cohort.path} has no column {name!r}, which the training table has. {hint}{' ' if hint else ''}"
                f"Add it to the cohort, or leave it out with exclude={name!r}."
            )


def _read_outcome(cells: Cells, time: str, event: str, event_value: Any) -> tuple[np.ndarray, str]:
    time, event = _find(cells, [time], "time=")[0], _find(cells, [event], "event=")[0]
    if time == event:
        raise ValueError(f"The time and the event are both column {time!r}. Name two columns in time= and event=.")
    times, events = _outcome_columns(cells, time, event)
    with _naming(cells.path):
        y = outcome(times, events, event_value)
    if not y["event"].any():
        raise ValueError(
            f"{cells.path}: column {event!r} has no events: all {len(y):,} subjects read as censored. "
            "Check that it is the event column, or name the code of an event with event_value=CODE."
        )
    codes = [" or ".join(_codes(events[y["event"] == flag])) for flag in (True, False)]
    return y, f"{event} = {codes[0]} is an event" + (f"; {codes[1]} is censored" if codes[1] else "")


def _codes(events: pd.Series) -> list[str]:
    return sorted(f"{code:g}" if isinstance(code, float) else str(code) for code in events.unique())[:6]


def _outcome_columns(cells: Cells, time: str, event: str) -> tuple[pd.Series, pd.Series]:
    events = Column(cells, event)
    words = events.raw.dtype.kind not in "iuf" and np.isnan(events.parsed).any()
    times = Column(cells, time).numbers("Give each subject's length of follow-up as a number.")
    return times, events.categories({}) if words else events.numbers()


def _cohort_outcome(
    cells: Cells, names: list[Any], event_value: Any, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return who has an outcome, and those outcomes. Ranking does not need them, so a fault is only noted."""
    if None not in names:
        try:
            times, events = _outcome_columns(cells, *names)
            followed = (times.notna() & events.notna()).to_numpy()
            with _naming(cells.path):
                return followed, outcome(times[followed], events[followed], event_value)
        except ValueError as error:
            notes.append(f"The cohort's outcomes are not scored. {error}")
    return np.zeros(len(cells.frame), dtype=bool), outcome([], [])


def _ids(cells: Cells, name: str) -> np.ndarray:
    column = Column(cells, name).raw
    return (
        column.to_numpy() if column.dtype.kind in "iu" else column.astype(object).where(column.notna(), "").to_numpy()
    )


def _repeated_ids(cells: Cells, names: list[str]) -> list[str]:
    notes = []
    for name in names:
        ids, index = pd.Series(_ids(cells, name)), cells.frame.index
        blank = np.array([is_blank(value) for value in ids.tolist()])
        for rows, fault in ((blank, "have no id"), (ids.duplicated().to_numpy() & ~blank, "repeat an earlier id")):
            if rows.any():
                where = f"first {index.name} {index[rows][0]}"
                notes.append(f"{cells.path}: {rows.sum():,} of its rows {fault} ({where}). Each counts as a subject.")
    return notes
