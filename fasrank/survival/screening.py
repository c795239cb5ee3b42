"""Refuse columns that cannot be honest covariates: a forgotten id, a leak of the outcome, the start of an interval."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from fasrank.survival.association import MIN_ROWS
from fasrank.survival.columns import as_names, as_table, names_of
from fasrank.survival.design import Observed
from fasrank.survival.errors import Cause, Problem, TableError, gathered
from fasrank.survival.follow_up import is_follow_up_field
from fasrank.survival.intervals import start_stop_problems, undeclared_entries, visit_problems
from fasrank.survival.leaks import find_leaks
from fasrank.survival.typed import Typed, type_training
from fasrank.system.options import option

_GLANCE = 50  # rows that rule most columns out as row numbers
_TEXT_ID = "looks like an id: it differs in nearly every row"
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|mrn)|(p|pid|pat|patient|subj|subject|record|case|row)[\W_]?(id|no|nr|num|number)?|index|unnamed: 0"
    r"|row[._]?names"
)


class SuspectColumn(TableError):
    """Columns look like ids (`Cause.ID`), the outcome (`Cause.LEAK`) or its entry, or rows like intervals."""


def screen(X: Any, observed: Observed, trusted: Iterable[Hashable] | None = None) -> None:
    """Raise `SuspectColumn` for the columns that are ids, give the outcome away, or start follow-up.

    Parameters
    ----------
    X : DataFrame or array
        Training covariates.
    observed : Observed
        The outcome, as `read_outcome` returns it.
    trusted : list of column names, optional
        Columns that the user asked for, which are not examined.
    """
    table, listed = as_table(X), set(as_names(trusted))
    names = [name for name in names_of(table) if name not in listed]
    try:
        typed = type_training(table, names)
    except TableError as unreadable:
        raise with_suspects(unreadable, table, observed, listed) from None
    screen_typed(typed, observed)


def with_suspects(error: TableError, X: Any, observed: Observed, trusted: Iterable[Hashable] = ()) -> TableError:
    """Return the refusal of some columns of `X`, together with what the screen finds among the others."""
    problems, skipped = list(error.problems), {*trusted, *(problem.column for problem in error.problems)}
    if len(X) == len(observed.time) and not any(problem.cause == Cause.REPEATED_COLUMN for problem in problems):
        with gathered(problems):
            screen(X, observed, skipped)
    return TableError(*problems)


def screen_typed(typed: Typed, observed: Observed, intervals: bool = True, start: Hashable = None) -> None:
    """Screen columns that already have their types. Without `intervals`, start/stop rows are the caller's to find.

    `start` names the column, if any, of the dates on which the time is 0.
    """
    names, enough = list(typed.types), len(observed.time) >= MIN_ROWS
    problems = undeclared_entries(typed, observed.time) if observed.entry is None else []
    if intervals and enough and observed.entry is None:
        # Whole entry times can all equal other subjects' times, so the name "entry" is believed.
        rows = [p for p in start_stop_problems(typed, observed.time) if str(p.column).casefold() != "entry"]
        problems = list({problem.column: problem for problem in [*problems, *rows]}.values())
    for name, values in zip(names, typed.values, strict=True):
        problems += visit_problems(typed, observed.time, name, values) if _is_id_name(name) else []
    starts = {problem.column for problem in problems}
    ids, leaks = (_find_ids(typed), find_leaks(typed.types, typed.values, observed, start)) if enough else ({}, {})
    for index, name in enumerate(names):
        if is_follow_up_field(name) and np.fmin.reduce(typed.values[index]) < np.fmax.reduce(typed.values[index]):
            leaks.setdefault(index, "is one of the follow-up fields of TCGA and cBioPortal")
    advice = f"Drop it or, if it is a real covariate, list it in {option('covariates')}."
    for index in sorted(ids.keys() | leaks.keys()):
        name = names[index]
        if name in starts:
            continue
        if index in ids and (typed.types[name].levels or index not in leaks):
            problems.append(Problem(Cause.ID, name, f"Column {name!r} {ids[index]}.", advice))
        else:
            finding = f"Column {name!r} {leaks[index]}, and is not known when a subject is ranked."
            problems.append(Problem(Cause.LEAK, name, finding, advice))
    if problems:
        raise SuspectColumn(*problems)


def screen_lightly(typed: Typed, observed: Observed, trusted: Iterable[Hashable] | None = None) -> None:
    """Raise `SuspectColumn` for an undeclared entry, and for text ids, which a model would keep as its levels."""
    advice, listed = f"Drop it or, if it is a covariate, list it in {option('categorical')}.", as_names(trusted)
    problems = [
        Problem(Cause.ID, name, f"Column {name!r} {_TEXT_ID}.", advice)
        for position, (name, column) in enumerate(typed.types.items())
        if column.levels and name not in listed and position not in listed
        if _names_rows(typed.values[position], len(column.levels))
    ]
    problems += undeclared_entries(typed, observed.time) if observed.entry is None else []
    if problems:
        raise SuspectColumn(*problems)


def _find_ids(typed: Typed) -> dict[int, str]:
    """Return, by its position, why each column seems to be an id."""
    found, head = {}, np.sort(typed.values[:, :_GLANCE], axis=1)
    counting = (head == np.round(head)).all(axis=1) & (np.diff(head, axis=1) > 0).all(axis=1)
    for index, ((name, column), values) in enumerate(zip(typed.types.items(), typed.values, strict=True)):
        named = _is_id_name(name)
        if column.levels and _names_rows(values, len(column.levels)):
            found[index] = _TEXT_ID
        elif column.kind == "number" and counting[index] and _numbers_rows(values, named):
            found[index] = "looks like an id or a row number: whole numbers that never repeat"
        elif named and not np.nansum(values % 1) and len(np.unique(values)) >= max(MIN_ROWS, len(values) / 3):
            found[index] = "looks like an id, by its name and its many values"
    return found


def _is_id_name(name: Hashable) -> bool:
    return bool(_ID_NAME.fullmatch(str(name).strip().casefold()))


def _names_rows(codes: np.ndarray, n_levels: int) -> bool:
    return n_levels >= max(MIN_ROWS, 0.95 * np.count_nonzero(codes >= 0), len(codes) / 2)


def _numbers_rows(values: np.ndarray, named: bool) -> bool:
    """Whole numbers that never repeat, although measurements packed so closely would, or under an id's name."""
    if not np.isfinite(values).all() or (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return False
    span = np.ptp(values) + 1
    expected_repeats = len(values) ** 2 / (2 * span)
    return span == len(values) or expected_repeats > 12 or named
