"""Read a training table and a cohort into what the estimators take."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.cohort import Cohort, cohort_in
from fasrank.io.tables.files import are_blank, find_columns, open_table
from fasrank.io.tables.ids import among_training, id_notes, read_ids, row_names
from fasrank.io.tables.outcomes import (
    complete_rows,
    describe_events,
    labels_in,
    learn_coding,
    read_observed,
    require_times_for_all_codes,
    strata_in,
)
from fasrank.io.tables.refusal import refusal
from fasrank.io.tables.suspects import entry_notes, readable_columns, readings_of, suspects
from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import ColumnType
from fasrank.survival.errors import Problem, TableError, gathered, in_file, warn
from fasrank.survival.groups import joined
from fasrank.system.atomic import PathLike
from fasrank.system.names import match_names
from fasrank.system.options import option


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
    weights : ndarray or None
    groups, strata : Series or None
        The case weights and the labels, if they were named. Entries and competing events are in `y`.
    """

    X: pd.DataFrame
    y: np.ndarray
    coding: str
    notes: list[str]
    cohort: Cohort | None
    ids: np.ndarray | None
    types: dict[Hashable, ColumnType]
    outcome: OutcomeCoding
    weights: np.ndarray | None = None
    groups: pd.Series | None = None
    strata: pd.Series | None = None

    @property
    def ranked_by(self) -> pd.DataFrame:
        """The covariates and, last, any strata: the table that `fasrank.pairs.stratified.StratifiedCox` takes."""
        return _with_strata(self.X, self.strata)

    @property
    def together(self) -> np.ndarray | None:
        """What a ranker's ``fit`` takes as ``groups``: one label for the rows that share an id or a group."""
        ids = None if self.ids is None else pd.Series(self.ids, dtype=object).mask(are_blank).to_numpy()
        if ids is None or self.groups is None:
            return ids if self.groups is None else self.groups.to_numpy()
        return joined(ids, self.groups)


def read_study(
    train: PathLike,
    cohort: PathLike | None = None,
    *,
    time: str | None = None,
    event: str,
    event_value: Any = None,
    start: str | None = None,
    end: str | None = None,
    entry: str | None = None,
    competing: Any = None,
    weight: str | None = None,
    group: str | None = None,
    strata: str | None = None,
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
    event_value, competing : optional
        See `fasrank.outcome`.
    start, end : str, optional
        Columns of dates, in place of `time`, which is then the days between them.
    entry : str, optional
        The column of delayed entry, on the scale of the time. Beside `start`, it may hold dates.
    weight, group, strata : str, optional
        The columns of case weights, of groups that folds keep whole, and of strata. None of these is a covariate.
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
    design = {"start": start, "end": end, "entry": entry, "weight": weight, "group": group, "strata": strata}
    coding = OutcomeCoding.named(event_value, competing, time=time, event=event, **design)
    named = [] if id is None else [id]
    table = open_table(train, [*coding.columns.values(), *named], sheet, decimal)
    asked = {role: [name] for role, name in coding.columns.items()} | {"id": [] if cohort else named}
    _require_named(table, asked | {"covariates": covariates, "exclude": exclude, "categorical": categorical})
    coding = coding.spelt_as_in(table)
    id_column = list(match_names(named, table.frame.columns).values())
    listed, excluded = find_columns(table, covariates, "covariates"), find_columns(table, exclude, "exclude")
    roles = {name: role for role, name in coding.columns.items()} | dict.fromkeys(id_column, "id")
    names = _covariate_names(table, roles, listed, excluded)
    require_times_for_all_codes(table, coding)
    followed, left_out = complete_rows([(table, name) for name in coding.outcome_columns])
    table = table.rows(followed)
    table.notes += left_out
    ids = read_ids(table, id_column[0]) if id_column else None
    table.notes += [] if ids is None else id_notes(table, ids)

    # Each stage goes on with what the earlier ones could read, so that one refusal names everything.
    faults, unread = list[Problem](), list[Problem]()
    X, typed = readable_columns(table, names, find_columns(table, categorical, "categorical"), faults)
    groups = layers = None
    with gathered(faults):
        groups, layers = labels_in(table, coding.group), strata_in(table, coding)
        if layers is not None and layers.nunique() == 1:
            table.notes.append(f"Column {coding.strata!r} holds one stratum, which is the same as having none.")
            layers, coding = None, replace(coding, strata=None)
    with gathered(unread):
        observed = read_observed(table, coding)
        described, coding = describe_events(table, coding, observed), learn_coding(table, coding, observed)
    readings = readings_of(table, coding, unread)
    for options, problems in readings:
        problems += suspects(table, typed, replace(coding, **options), ids, bool(listed))

    other = None if cohort is None else open_table(cohort, [*names, *named], cohort_sheet, decimal)
    subjects, strays = None, list[Problem]()
    if other is not None and X.shape[1]:
        from fasrank.survival.covariates import Covariates  # scoring a table does not pay for scikit-learn

        with gathered(strays):
            subjects = cohort_in(other, Covariates().fit(_with_strata(X, layers)), None if unread else coding, id)
    trained_well = not (faults or any(problems for _, problems in readings))
    if strays or not trained_well:
        for _, problems in readings:
            problems += faults
            refused = {problem.column for problem in problems}
            problems += [p if trained_well else p.in_table(cohort) for p in strays if p.column not in refused]
        could_be_id = [] if named else names if other is None else list(match_names(names, other.frame.columns))
        with in_file(cohort if trained_well else train):
            raise refusal(readings, names, excluded, could_be_id)

    y, declared = observed.to_outcome(), {*roles, *names, *excluded}
    table.notes += entry_notes(table, [name for name in table.frame if name not in declared], observed)
    if subjects is not None and len(subjects.y):
        subjects = replace(subjects, trained=_trained(subjects, X, y, ids))
    notes = list(dict.fromkeys(table.notes + (subjects.notes if subjects else [])))
    warn(notes)
    weights = None if weight is None else observed.weight
    return Study(X, y, described, notes, subjects, ids, typed.types, coding, weights, groups, layers)


def _with_strata(X: pd.DataFrame, strata: pd.Series | None) -> pd.DataFrame:
    return X if strata is None else X.assign(**{str(strata.name): strata})


def _require_named(table: RawTable, options: dict[str, Sequence[str]]) -> None:
    problems: list[Problem] = []
    for parameter, items in options.items():
        with gathered(problems):
            find_columns(table, items, parameter)
    if problems:
        raise TableError(*problems)


def _covariate_names(table: RawTable, roles: dict[str, str], listed: list[str], excluded: list[str]) -> list[str]:
    if clash := [name for name in listed if name in roles]:
        role = "id, time or event" if roles[clash[0]] in ("id", "time", "event") else roles[clash[0]]
        raise ValueError(f"Column {clash[0]!r} is the {role}, so it cannot be listed in {option('covariates')}.")
    dropped = {*roles, *excluded}
    if not listed and (unnamed := row_names(table)) and unnamed not in dropped:
        dropped.add(unnamed)
        table.notes.append(f"{table.path}: the first column only names the rows, so it is left out.")
    names = [name for name in dict.fromkeys(listed or table.frame.columns) if name not in dropped]
    if not names:
        raise ValueError(f"{table.path} has no covariates left: it needs a column besides the id, time and event.")
    return names


def _trained(cohort: Cohort, X: pd.DataFrame, y: np.ndarray, ids: np.ndarray | None) -> np.ndarray:
    """Return True for each subject of the cohort who has an outcome and is in the training table."""
    trained, rows = np.zeros(len(cohort.X), dtype=bool), cohort.followed
    shared = X.columns[cohort.X[X.columns].notna().any()]
    old, new = (outcomes[["event", "time"]] for outcomes in (y, cohort.y))  # the cohort may lack a competing event
    trained[rows] = among_training(X[shared], old, ids, cohort.X.loc[rows, shared], new, cohort.ids[rows])
    return trained
