"""Read a training table and a cohort into what the estimators take."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.cohort import Cohort, cohort_in
from fasrank.io.tables.files import are_blank, open_table
from fasrank.io.tables.ids import among_training
from fasrank.io.tables.refusal import refusal
from fasrank.io.tables.training import Chosen, Training, choose_columns, read_training
from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import ColumnType
from fasrank.survival.errors import Problem, TableError, gathered, in_file, warn
from fasrank.survival.groups import joined
from fasrank.system.atomic import PathLike
from fasrank.system.names import match_names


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
    until: Any = None,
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
        The outcome's columns. The cohort need not have them. If only events have an `end`, `event` may name it too.
    event_value, competing : optional
        See `fasrank.outcome`.
    start, end : str, optional
        Columns of dates, in place of `time`, which is then the days between them.
    until : date or str, optional
        The day, as YYYY-MM-DD, to which those were followed whose event code has no `end`, such as active customers.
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
    coding = OutcomeCoding.named(event_value, competing, until, time=time, event=event, **design)
    ids = [] if id is None else [id]
    table = open_table(train, [*coding.columns.values(), *ids], sheet, decimal)
    chosen = choose_columns(
        table, coding, id, not cohort, covariates=covariates, exclude=exclude, categorical=categorical
    )
    training = read_training(table, chosen)

    other = None if cohort is None else open_table(cohort, [*chosen.covariates, *ids], cohort_sheet, decimal)
    subjects, strays = None, list[Problem]()
    if other is not None and training.X.shape[1]:
        with gathered(strays):
            subjects = _read_cohort(other, training, id)
    if strays or training.refused:
        with in_file(train if training.refused else cohort):
            raise _refusal(training, chosen, other, strays, id_named=id is not None)
    notes = list(dict.fromkeys(table.notes + (subjects.notes if subjects else [])))
    warn(notes)
    return _study(training, subjects, notes)


def _read_cohort(table: RawTable, training: Training, id: str | None) -> Cohort:
    from fasrank.survival.covariates import Covariates  # scoring a table does not pay for scikit-learn

    covariates = Covariates().fit(_with_strata(training.X, training.strata))
    return cohort_in(table, covariates, training.coding if training.observed else None, id)


def _refusal(
    training: Training, chosen: Chosen, cohort: RawTable | None, strays: list[Problem], id_named: bool
) -> TableError:
    """Return one error for the problems of training, and for the `strays`, which are those of the cohort."""
    if cohort is not None and training.refused:
        strays = [problem.in_table(cohort.path) for problem in strays]
    for _, problems in training.readings:
        refused = {problem.column for problem in problems}
        problems += [problem for problem in strays if problem.column not in refused]
    in_both = chosen.covariates if cohort is None else list(match_names(chosen.covariates, cohort.frame.columns))
    return refusal(training.readings, chosen.covariates, chosen.excluded, [] if id_named else in_both)


def _study(training: Training, cohort: Cohort | None, notes: list[str]) -> Study:
    assert training.observed
    X, y, coding = training.X, training.observed.to_outcome(), training.coding
    if cohort is not None and len(cohort.y):
        cohort = replace(cohort, trained=_trained(cohort, X, y, training.ids))
    design = None if coding.weight is None else training.observed.weight, training.groups, training.strata
    return Study(X, y, training.described, notes, cohort, training.ids, training.typed.types, coding, *design)


def _with_strata(X: pd.DataFrame, strata: pd.Series | None) -> pd.DataFrame:
    return X if strata is None else X.assign(**{str(strata.name): strata})


def _trained(cohort: Cohort, X: pd.DataFrame, y: np.ndarray, ids: np.ndarray | None) -> np.ndarray:
    """Return True for each subject of the cohort who has an outcome and is in the training table."""
    trained, rows = np.zeros(len(cohort.X), dtype=bool), cohort.followed
    shared = X.columns[cohort.X[X.columns].notna().any()]
    old, new = (outcomes[["event", "time"]] for outcomes in (y, cohort.y))  # the cohort may lack a competing event
    trained[rows] = among_training(X[shared], old, ids, cohort.X.loc[rows, shared], new, cohort.ids[rows])
    return trained
