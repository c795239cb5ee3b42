"""Read the time and event columns of a file, and tell whether a cohort's are coded as training's were."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fasrank.io.tables.files import find_columns
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.errors import Cause, Problem, TableError, gathered, in_file, locate
from fasrank.survival.mismatch import coarse
from fasrank.survival.outcome import UNKNOWN, YES_OR_NO, event_code, outcome, read_events, read_times
from fasrank.system.options import option

_SHOWN = 6  # codes of each kind that the description lists
_NAMED = 10  # rows without an outcome that a note names
_MIN_TIMES = 10  # fewer say nothing of their unit
_OTHER_UNIT = 5  # days are 7 times weeks; follow-up and event rate rarely both differ so much


@dataclass(frozen=True)
class OutcomeCoding:
    """How a training table gave its outcome. It is plain data, and shows no subject.

    Attributes
    ----------
    time, event : str
        The columns.
    event_value : str or None
        The code of an event, if the user named it.
    codes : list of str
        Every code in the event column.
    mean_time, time_per_event : float or None
        The follow-up for each subject and for each event, to two digits.
    """

    time: str
    event: str
    event_value: str | None = None
    codes: list[str] = field(default_factory=list)
    mean_time: float | None = None
    time_per_event: float | None = None


def read_outcome(table: RawTable, time: str, event: str, event_value: Any) -> tuple[np.ndarray, str]:
    """Return every subject's outcome, and in words which codes were read as events."""
    time, event = outcome_columns(table, time, event)
    with in_file(table.path):
        events = table.column(event)
        y = _outcome(table, time, event, event_value)
        if not y["event"].any():
            finding = f"column {event!r} has no events: all {len(y):,} subjects read as censored."
            advice = f"Check the column, or name the code of an event with {option('event_value', 'CODE')}."
            raise TableError(Problem(Cause.NO_EVENTS, event, finding, advice))
    seen, censored = (" or ".join(sorted(Cells(events[y["event"] == flag]).labels)[:_SHOWN]) for flag in (True, False))
    return y, f"{event} = {seen} is an event" + (f"; {censored} is censored" if censored else "")


def outcome_columns(table: RawTable, time: str, event: str) -> tuple[str, str]:
    """Return the two columns as the table spells them."""
    time, event = find_columns(table, [time], "time")[0], find_columns(table, [event], "event")[0]
    if time == event:
        both = f"{option('time')} and {option('event')}"
        raise ValueError(f"The time and the event are both column {time!r}. Name two columns in {both}.")
    return time, event


def complete_rows(columns: Sequence[tuple[RawTable, str]]) -> tuple[np.ndarray, list[str]]:
    """Return the rows that have a value in each of the columns, and notes that name the others."""
    kept, notes = np.ones(len(columns[0][0].frame), dtype=bool), []
    for table, name in columns:
        with in_file(table.path):
            empty = kept & ~_filled(table, name)
            kept &= ~empty
            if not kept.any():
                finding = f"column {name!r} has no value in any row that could be used."
                raise TableError(Problem(Cause.MISSING, name, finding, "Check the column."))
        if count := int(empty.sum()):
            places = ", ".join(locate(table.frame, row)[1] for row in np.flatnonzero(empty)[:_NAMED])
            more = f" and {count - _NAMED:,} more" * (count > _NAMED)
            notes.append(f"Left out {count:,} row{'s' * (count > 1)} with no {name!r} in {table.path}: {places}{more}.")
    return kept, notes


def learn_coding(table: RawTable, time: str, event: str, event_value: Any, y: np.ndarray) -> OutcomeCoding:
    """Return what is needed to read and check a later cohort's outcomes."""
    paces = (float(coarse(pace)) for pace in _paces(y))
    return OutcomeCoding(time, event, None if event_value is None else str(event_value), _codes(table, event), *paces)


def read_known_outcomes(table: RawTable, coding: OutcomeCoding | None) -> tuple[np.ndarray, np.ndarray]:
    """Return who has an outcome, and those outcomes. Ranking does not need them, so a fault is only noted."""
    if coding and coding.time in table.frame and coding.event in table.frame:
        try:
            with in_file(table.path):
                followed = _filled(table, coding.time) & _filled(table, coding.event)
                known = table.rows(followed)
                _require_same_codes(_codes(known, coding.event), coding)
                y = _outcome(known, coding.time, coding.event, coding.event_value)
                _require_same_unit(y, coding)
                return followed, y
        except TableError as error:
            table.notes.append(f"The cohort's outcomes are not scored. {error}")
    return np.zeros(len(table.frame), dtype=bool), outcome([], [])


def _outcome(table: RawTable, time: str, event: str, event_value: Any) -> np.ndarray:
    problems: list[Problem] = []
    with gathered(problems):
        times = read_times(table.column(time), table)
    with gathered(problems):
        events = read_events(table.column(event), event_value)
    if problems:
        raise TableError(*problems)
    return outcome(times, events)


def _filled(table: RawTable, name: str) -> np.ndarray:
    return Cells(table.column(name), missing_words=UNKNOWN).codes >= 0


def _codes(table: RawTable, event: str) -> list[str]:
    cells = Cells(table.column(event), table)
    return sorted({event_code(value) for value in (cells.numbers()[0] if cells.is_number.all() else cells.labels)})


def _paces(y: np.ndarray) -> tuple[float, float]:
    return y["time"].mean(), y["time"].sum() / y["event"].sum()


def _require_same_codes(codes: list[str], coding: OutcomeCoding) -> None:
    """Training's choice of the event says nothing about a code that it lacked."""
    found, trained = ({YES_OR_NO.get(code, code) for code in side} for side in (codes, coding.codes))
    if coding.event_value is not None and trained and not found <= trained:
        finding = (
            f"column {coding.event!r} has the codes {', '.join(codes[:_SHOWN])}, "
            f"but training had {', '.join(coding.codes[:_SHOWN])}."
        )
        raise TableError(Problem(Cause.MISMATCH, coding.event, finding, "Code the events as in training."))


def _require_same_unit(y: np.ndarray, coding: OutcomeCoding) -> None:
    """A unit changes the follow-up and the time for each event alike. A younger study changes only the first."""
    if coding.mean_time and coding.time_per_event and len(y) >= _MIN_TIMES and y["event"].any():
        factors = np.divide(_paces(y), (coding.mean_time, coding.time_per_event))
        if factors.min() > _OTHER_UNIT or factors.max() < 1 / _OTHER_UNIT:
            finding = (
                f"column {coding.time!r} seems to be in another unit: its mean is {y['time'].mean():.3g}, "
                f"but was {coding.mean_time:g} in training."
            )
            raise TableError(Problem(Cause.MISMATCH, coding.time, finding, "Give the times in training's unit."))
