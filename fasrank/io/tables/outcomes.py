"""Read the time and event columns of a file, and say how the events were read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.cells import Cells, find_columns
from fasrank.io.tables.values import Column
from fasrank.survival.outcome import outcome
from fasrank.system.atomic import PathLike


def read_outcome(cells: Cells, time: str, event: str, event_value: Any) -> tuple[np.ndarray, str]:
    """Return every subject's outcome, and in words which codes were read as events."""
    time, event = find_columns(cells, [time], "time=")[0], find_columns(cells, [event], "event=")[0]
    if time == event:
        raise ValueError(f"The time and the event are both column {time!r}. Name two columns in time= and event=.")
    times, events = _outcome_columns(cells, time, event)
    with naming_file(cells.path):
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


def read_known_outcomes(
    cells: Cells, names: list[Any], event_value: Any, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return who has an outcome, and those outcomes. Ranking does not need them, so a fault is only noted."""
    if None not in names:
        try:
            times, events = _outcome_columns(cells, *names)
            followed = (times.notna() & events.notna()).to_numpy()
            with naming_file(cells.path):
                return followed, outcome(times[followed], events[followed], event_value)
        except ValueError as error:
            notes.append(f"The cohort's outcomes are not scored. {error}")
    return np.zeros(len(cells.frame), dtype=bool), outcome([], [])


@contextmanager
def naming_file(path: PathLike) -> Iterator[None]:
    """Put the file's name in front of an error about its contents."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
