"""Read a file's times and entries: as numbers, or as the days from a date of start."""

from contextlib import suppress

import numpy as np
import pandas as pd

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.column_types import ColumnType, as_floats, read_columns
from fasrank.survival.dates import DATE, read_dates
from fasrank.survival.errors import Cause, Problem, TableError, locate, places
from fasrank.survival.event_codes import UNKNOWN
from fasrank.survival.outcome import read_times
from fasrank.system.options import option


def times_in(table: RawTable, coding: OutcomeCoding) -> np.ndarray:
    """Return each row's time."""
    if coding.time is None:
        return _days_to(table, coding, "end").to_numpy()
    if _holds_dates(table, coding.time):
        advice = f"Name the first and the last date of follow-up with {option('start')} and {option('end')} instead."
        raise TableError(
            Problem(Cause.WRONG_TYPE, coding.time, f"The time column {coding.time!r} holds dates.", advice)
        )
    return read_times(table.column(coding.time), table)


def entries_in(table: RawTable, coding: OutcomeCoding) -> pd.Series:
    """Return the entry column, still to be checked. Dates become the days from the start."""
    if not _holds_dates(table, coding.entry):
        return table.column(coding.entry)
    if coding.start is None:
        finding = f"The entry column {coding.entry!r} holds dates, and nothing says on which date the time is 0."
        advice = f"Name that date with {option('start')} and the last with {option('end')}, or give a number."
        raise TableError(Problem(Cause.WRONG_TYPE, coding.entry, finding, advice))
    return _days_to(table, coding, "entry")


def dates_in(table: RawTable, coding: OutcomeCoding, role: str) -> np.ndarray:
    """Return the dates of a role, in days."""
    name = coding.columns[role]
    if not _holds_dates(table, name) and Cells(table.column(name)).is_number.any():
        finding = f"Column {name!r}, named in {option(role)}, holds numbers and not dates."
        advice = f"Write the dates as YYYY-MM-DD, or give lengths of time with {option('time')} and {option('entry')}."
        raise TableError(Problem(Cause.WRONG_TYPE, name, finding, advice))
    days = as_floats(read_columns(table, {name: ColumnType("date", date_layout=date_layout(table, coding))})[name])
    return _followed_until(days, table, name, coding.until) if role == "end" and coding.until else days


def _followed_until(ends: np.ndarray, table: RawTable, name: str, until: str) -> np.ndarray:
    """Give the open ends their date. If another end is later, the table is from a later export, and that is wrong."""
    last = np.datetime64(until, "D").astype(np.float64)
    if np.isnan(ends).any() and (later := ends >= last + 1).any():
        finding = f"Column {name!r} has dates after {until}, in {places(table.frame, later)}."
        advice = f"Give the date of this table's export with {option('until')}."
        raise TableError(Problem(Cause.MISMATCH, name, finding, advice))
    return np.where(np.isnan(ends), last, ends)


def date_layout(table: RawTable, coding: OutcomeCoding) -> str | None:
    """Return the order of day and month that the start or the end shows, or else that of training."""
    for name in filter(table.frame.__contains__, (coding.start, coding.end)):
        if table.column(name).dtype.kind not in "Mbiuf" and _holds_dates(table, name):
            with suppress(TableError):
                if layout := read_dates(Cells(table.column(name), missing_words=UNKNOWN))[1]:
                    return layout
    return coding.date_layout


def _holds_dates(table: RawTable, name: str | None) -> bool:
    column = table.column(name)
    if column.dtype.kind in "Mmbiuf":
        return column.dtype.kind == "M"
    cells = Cells(column, missing_words=UNKNOWN)
    return bool(cells.share(cells.matches(DATE)) > 0.5)


def _days_to(table: RawTable, coding: OutcomeCoding, role: str) -> pd.Series:
    name = coding.columns[role]
    days = dates_in(table, coding, role) - dates_in(table, coding, "start")
    if (early := days < 0).any():
        first = int(early.argmax())
        row, place = locate(table.frame, first)
        more = f". The rows at fault are {places(table.frame, early)}" * bool(early.sum() > 1)
        dates = [f"{column!r} is {table.column(column).iloc[first]}" for column in (name, coding.start)]
        finding = f"The {role} is before the start in {place} ({' and '.join(dates)}){more}."
        raise TableError(Problem(Cause.NEGATIVE, name, finding, "Correct the dates, or remove the subject.", row))
    return pd.Series(days, table.frame.index, name=name)
