"""Refuse columns that cannot be honest covariates: a forgotten id, a row number, a copy of the outcome."""

import re
from collections.abc import Hashable, Iterable
from math import lgamma, log
from typing import Any

import numpy as np

from fasrank.survival.column_types import ColumnType
from fasrank.survival.columns import as_names, as_table, names_of
from fasrank.survival.errors import Cause, Problem, TableError
from fasrank.survival.intervals import start_stop_problems
from fasrank.survival.typed import Typed, type_training
from fasrank.system.options import option

_MIN_ROWS = 10  # in fewer, chance alone makes honest columns look like any of these
_SAMPLE = 5000  # rows enough to recognise a copy
_TEXT_ID = "looks like an id: it differs in nearly every row"
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|mrn)|(p|pat|patient|subj|subject|record|case|row)[\W_]?(id|no|nr|num|number)?|index|unnamed: 0"
)


class SuspectColumn(TableError):
    """Columns look like ids (`Cause.ID`) or like the outcome (`Cause.LEAK`)."""


def screen(X: Any, time: np.ndarray, event: np.ndarray, trusted: Iterable[Hashable] | None = None) -> None:
    """Raise `SuspectColumn` for the columns that are ids or all but copies of the outcome.

    Parameters
    ----------
    X : DataFrame or array
        Training covariates.
    time, event : ndarray
        The outcome, as `split_outcome` returns it.
    trusted : list of column names, optional
        Columns that the user asked for, which are not examined.
    """
    table, listed = as_table(X), set(as_names(trusted))
    screen_typed(type_training(table, [name for name in names_of(table) if name not in listed]), time, event)


def screen_typed(typed: Typed, time: np.ndarray, event: np.ndarray, intervals: bool = True) -> None:
    """Screen columns that already have their types."""
    if len(time) < _MIN_ROWS:
        return
    advice = f"Drop it or, if it is a real covariate, list it in {option('covariates')}."
    problems = [
        Problem(found[0], name, f"Column {name!r} {found[1]}.", advice)
        for (name, column), values in zip(typed.types.items(), typed.values, strict=True)
        if (found := _suspicion(str(name), column, values, time, event))
    ]
    problems += start_stop_problems(typed, time) if intervals else []
    if problems:
        raise SuspectColumn(*problems)


def refuse_text_ids(typed: Typed, trusted: Iterable[Hashable] | None = None) -> None:
    """Raise `SuspectColumn` for columns of text ids, which a fitted model would keep as the names of its levels."""
    advice, listed = f"Drop it or, if it is a covariate, list it in {option('categorical')}.", as_names(trusted)
    problems = [
        Problem(Cause.ID, name, f"Column {name!r} {_TEXT_ID}.", advice)
        for position, ((name, column), values) in enumerate(zip(typed.types.items(), typed.values, strict=True))
        if column.levels and name not in listed and position not in listed and _names_rows(values, len(column.levels))
    ]
    if problems:
        raise SuspectColumn(*problems)


def _suspicion(
    name: str, typed: ColumnType, values: np.ndarray, time: np.ndarray, event: np.ndarray
) -> tuple[Cause, str] | None:
    """Say what a column seems to be, if it is no covariate."""
    rows = slice(None, None, -(-len(values) // _SAMPLE))
    if _copies_event(values[rows], event[rows]):
        return Cause.LEAK, "is all but a copy of the event, which is not known when a subject is ranked"
    if typed.levels and _names_rows(values, len(typed.levels)):
        return Cause.ID, _TEXT_ID
    if typed.kind != "yes/no" and _copies_time(values[rows], time[rows], event[rows]):
        return Cause.LEAK, "is all but a copy of the time, which is not known when a subject is ranked"
    if typed.kind == "number" and _numbers_rows(values, name):
        return Cause.ID, "looks like an id or a row number: whole numbers that never repeat"
    return None


def _names_rows(codes: np.ndarray, n_levels: int) -> bool:
    return n_levels >= max(_MIN_ROWS, 0.95 * np.count_nonzero(codes >= 0), len(codes) / 2)


def _numbers_rows(values: np.ndarray, name: str) -> bool:
    """Whole numbers that never repeat, although measurements packed so closely would, or under an id's name."""
    if not np.isfinite(values).all() or (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return False
    span = np.ptp(values) + 1
    expected_repeats = len(values) ** 2 / (2 * span)
    return span == len(values) or expected_repeats > 12 or bool(_ID_NAME.fullmatch(name.strip().casefold()))


def _copies_time(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """A strong predictor foretells events, and a date of entry foretells censoring; only a copy foretells both."""
    known = np.isfinite(values)
    values, time, event = values[known], time[known], event[known]
    if len(values) < _MIN_ROWS:
        return False
    varied = [len(np.unique(time[group])) for group in (event, ~event)]
    among_events = _rank_correlation(values[event], time[event]) if varied[0] > 2 else 1.0
    if among_events < 0.9:
        return False
    if min(varied) >= _MIN_ROWS and min(among_events, _rank_correlation(values[~event], time[~event])) > 0.95:
        return True
    return _rank_correlation(values, time) > 0.998 or _correlation(values, time) > 0.99


def _copies_event(values: np.ndarray, event: np.ndarray) -> bool:
    """The column's values, or its being empty, tell who had the event, better than chance could."""
    known = np.isfinite(values)
    rarer = min(event.sum(), (~event).sum())
    blurred = known.sum() >= 2 * _MIN_ROWS and rarer >= 5 and _correlation(values[known], event[known]) > 0.97
    return blurred or any(_foretells(groups, event) for groups in (known, np.where(known, values, np.inf)))


def _foretells(groups: np.ndarray, event: np.ndarray) -> bool:
    distinct, codes = np.unique(groups, return_inverse=True)
    events = np.bincount(codes, weights=event)
    errors = np.minimum(events, np.bincount(codes) - events).sum()
    rarer = min(event.sum(), (~event).sum())
    surprise = _log_choose(len(event), rarer) - _log_choose(len(event), errors) - len(distinct) * log(2)
    return len(distinct) <= 20 and errors <= 0.1 * rarer and surprise > log(1e5)


def _log_choose(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    return _correlation(mid_ranks(first), mid_ranks(second))


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = (side / (np.abs(side).max() or 1) for side in (first - first.mean(), second - second.mean()))
    norm = np.sqrt((first @ first) * (second @ second))
    return abs(first @ second) / norm if norm > 0 else 0.0


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """Return the share of the values below each one, counting equal ones as half."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[codes]
