"""Read a training table and a cohort into what the estimators take."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.cohort import Cohort, cohort_in
from fasrank.io.tables.files import find_columns, open_table
from fasrank.io.tables.ids import among_training, holds_ids, id_notes, read_ids, row_names
from fasrank.io.tables.outcomes import OutcomeCoding, complete_rows, learn_coding, outcome_columns, read_outcome
from fasrank.io.tables.refusal import refusal
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.column_types import ColumnType, learn_types, typed_frame
from fasrank.survival.errors import Cause, Problem, TableError, gathered, in_file, warn
from fasrank.survival.intervals import start_stop_problems
from fasrank.survival.outcome import outcome, read_events
from fasrank.survival.outcome import read_outcome as read_observed
from fasrank.survival.screening import screen_typed
from fasrank.survival.typed import Typed, stacked
from fasrank.system.atomic import PathLike
from fasrank.system.names import match_names
from fasrank.system.options import option

_MAX_CODES = 4  # of an unclear event column, for each of which a refusal gives a command
_EVENT_WORDS = re.compile("dead|deceased|died|death", re.IGNORECASE)  # they only order those commands
_MAX_UNUSED = 200  # columns left out that are still searched for the starts of intervals


@dataclass(frozen=True)
class Study:
    """A training table, perhaps with a cohort.

    Attributes
    ----------
    X, y
        What ``fit`` takes, for the rows that have an outcome. `X` has been screened for ids and leaks.
    coding : str
        How the event column was read, in words.
    notes : list of str
        What the reader merged or noticed. Each is also given as a warning.
    cohort : Cohort or None
    ids : ndarray or None
        The training subjects' ids, if the table has them.
    types : dict
        The `fasrank.survival.column_types.ColumnType` of each column of `X`, as the file wrote it.
    outcome : OutcomeCoding
        What `read_cohort` needs to read the outcomes of a later cohort.
    """

    X: pd.DataFrame
    y: np.ndarray
    coding: str
    notes: list[str]
    cohort: Cohort | None
    ids: np.ndarray | None
    types: dict[Hashable, ColumnType]
    outcome: OutcomeCoding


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
        A ValueError that holds the column, row and cause of every problem in both tables.
    """
    named = [] if id is None else [id]
    table = open_table(train, [time, event, *named], sheet, decimal)
    asked = {"time": [time], "event": [event], "id": [] if cohort else named}
    _require_named(table, asked | {"covariates": covariates, "exclude": exclude, "categorical": categorical})
    time, event = outcome_columns(table, time, event)
    id_column = list(match_names(named, table.frame.columns).values())
    listed, excluded = find_columns(table, covariates, "covariates"), find_columns(table, exclude, "exclude")
    names = _covariate_names(table, [time, event, *id_column], listed, excluded)
    followed, left_out = complete_rows([(table, time), (table, event)])
    table = table.rows(followed)
    table.notes += left_out
    ids = read_ids(table, id_column[0]) if id_column else None
    table.notes += [] if ids is None else id_notes(table, ids)

    # Each stage goes on with what the earlier ones could read, so that one refusal names everything.
    faults: list[Problem] = []
    X, typed = _readable_columns(table, names, find_columns(table, categorical, "categorical"), faults)
    readings: dict[str | None, list[Problem]] = {None: []}
    y, coding = None, None
    with gathered(readings[None]):
        y, described = read_outcome(table, time, event, event_value)
        coding = learn_coding(table, time, event, event_value, y)
    unclear = event_value is None and any(problem.cause == Cause.UNCLEAR_EVENT for problem in readings[None])
    for label in _event_codes(table, event) if unclear else ():
        readings[label] = [problem for problem in readings[None] if problem.cause != Cause.UNCLEAR_EVENT]
    for code, problems in readings.items():
        problems += _suspects(table, typed, listed, ids, time, event, event_value if code is None else code)

    other = None if cohort is None else open_table(cohort, [*names, *named], cohort_sheet, decimal)
    subjects, strays = None, list[Problem]()
    if other is not None and X.shape[1]:
        from fasrank.survival.covariates import Covariates  # scoring a table does not pay for scikit-learn

        with gathered(strays):
            subjects = cohort_in(other, Covariates().fit(X), coding, id)
    if faults or strays or any(readings.values()):
        trained_well = not (faults or any(readings.values()))
        for problems in readings.values():
            problems += faults
            refused = {problem.column for problem in problems}
            problems += [p if trained_well else p.in_table(cohort) for p in strays if p.column not in refused]
        could_be_id = [] if named else names if other is None else list(match_names(names, other.frame.columns))
        with in_file(cohort if trained_well else train):
            raise refusal(readings, names, excluded, could_be_id)

    assert y is not None and coding is not None
    if subjects is not None and len(subjects.y):
        subjects = replace(subjects, trained=_trained(subjects, X, y, ids))
    notes = list(dict.fromkeys(table.notes + (subjects.notes if subjects else [])))
    warn(notes)
    return Study(X, y, described, notes, subjects, ids, typed.types, coding)


def _require_named(table: RawTable, options: dict[str, Sequence[str]]) -> None:
    problems: list[Problem] = []
    for parameter, items in options.items():
        with gathered(problems):
            find_columns(table, items, parameter)
    if problems:
        raise TableError(*problems)


def _covariate_names(table: RawTable, roles: list[str], listed: list[str], excluded: list[str]) -> list[str]:
    if clash := [name for name in listed if name in roles]:
        raise ValueError(
            f"Column {clash[0]!r} is the id, time or event, so it cannot be listed in {option('covariates')}."
        )
    dropped = {*roles, *excluded}
    if not listed and (unnamed := row_names(table)) and unnamed not in dropped:
        dropped.add(unnamed)
        table.notes.append(f"{table.path}: the first column has no heading and only names the rows, so it is left out.")
    names = [name for name in dict.fromkeys(listed or table.frame.columns) if name not in dropped]
    if not names:
        raise ValueError(f"{table.path} has no covariates left: it needs a column besides the id, time and event.")
    return names


def _readable_columns(
    table: RawTable, names: Sequence[Hashable], coded: list[str], faults: list[Problem]
) -> tuple[pd.DataFrame, Typed]:
    """Return those columns that can be typed, as a table and as floats, and add the others to `faults`."""
    try:
        types, values = learn_types(table, names, coded)
        return typed_frame(types, values, table.frame.index), stacked(table.frame, types, values, [])
    except TableError as error:
        faults += error.problems
        refused = {problem.column for problem in error.problems}
        return _readable_columns(table, [name for name in names if name not in refused], coded, faults)


def _event_codes(table: RawTable, event: str) -> list[str]:
    labels = Cells(table.column(event)).labels
    likeliest_first = sorted(labels, key=lambda label: (bool(_EVENT_WORDS.search(label)), label), reverse=True)
    return likeliest_first if len(labels) <= _MAX_CODES else []


def _suspects(
    table: RawTable, typed: Typed, listed: list[str], ids: np.ndarray | None, time: str, event: str, event_value: Any
) -> list[Problem]:
    """Screen the covariates on the rows whose outcome can be read. Faults of the outcome are reported elsewhere."""
    try:
        cells = Cells(table.column(time), table)
        times, events = cells.spread(cells.numbers()[0], np.nan), read_events(table.column(event), event_value)
        rows = np.isfinite(times) & (times >= 0)
        observed = read_observed(outcome(times[rows], events[rows]))
        times = observed.time
    except TableError:
        return []
    problems: list[Problem] = []
    if not listed:
        with gathered(problems):
            screen_typed(typed._replace(values=typed.values.compress(rows, axis=1)), observed, ids is None)
    if ids is not None and pd.Index(ids).has_duplicates:  # leaving out their starts would not make intervals subjects
        unused = [name for name in table.frame.columns if name not in typed.types and name not in (time, event)]
        _, others = _readable_columns(RawTable(table.frame, table.decimal), unused[:_MAX_UNUSED], [], [])
        for columns in (typed, others):
            problems += start_stop_problems(columns._replace(values=columns.values[:, rows]), times, ids[rows])
    return problems


def _trained(cohort: Cohort, X: pd.DataFrame, y: np.ndarray, ids: np.ndarray | None) -> np.ndarray:
    """Return True for each subject of the cohort who has an outcome and is in the training table."""
    trained, rows = np.zeros(len(cohort.X), dtype=bool), cohort.followed
    shared = X.columns[cohort.X.notna().any()]
    trained[rows] = among_training(X[shared], y, ids, cohort.X.loc[rows, shared], cohort.y, cohort.ids[rows])
    return trained
