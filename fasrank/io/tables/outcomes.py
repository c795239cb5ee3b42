"""Read the time and event columns of a file, and say how the events were read."""

from typing import Any

import numpy as np

from fasrank.io.tables.files import find_columns
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.errors import Cause, Problem, TableError, in_file
from fasrank.survival.outcome import outcome, read_times
from fasrank.system.options import option

_SHOWN = 6  # codes of each kind that the description lists


def read_outcome(table: RawTable, time: str, event: str, event_value: Any) -> tuple[np.ndarray, str]:
    """Return every subject's outcome, and in words which codes were read as events."""
    time, event = find_columns(table, [time], "time")[0], find_columns(table, [event], "event")[0]
    if time == event:
        both = f"{option('time')} and {option('event')}"
        raise ValueError(f"The time and the event are both column {time!r}. Name two columns in {both}.")
    with in_file(table.path):
        events = table.column(event)
        y = outcome(read_times(table.column(time), table), events, event_value)
        if not y["event"].any():
            finding = f"column {event!r} has no events: all {len(y):,} subjects read as censored."
            advice = f"Check the column, or name the code of an event with {option('event_value', 'CODE')}."
            raise TableError(Problem(Cause.NO_EVENTS, event, finding, advice))
    seen, censored = (" or ".join(sorted(Cells(events[y["event"] == flag]).labels)[:_SHOWN]) for flag in (True, False))
    return y, f"{event} = {seen} is an event" + (f"; {censored} is censored" if censored else "")


def read_known_outcomes(table: RawTable, time: str, event: str, event_value: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return who has an outcome, and those outcomes. Ranking does not need them, so a fault is only noted."""
    if time in table.frame and event in table.frame:
        try:
            with in_file(table.path):
                times, events = table.column(time), table.column(event)
                followed = (Cells(times).codes >= 0) & (Cells(events).codes >= 0)
                return followed, outcome(read_times(times[followed], table), events[followed], event_value)
        except TableError as error:
            table.notes.append(f"The cohort's outcomes are not scored. {error}")
    return np.zeros(len(table.frame), dtype=bool), outcome([], [])
