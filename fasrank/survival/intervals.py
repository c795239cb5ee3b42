"""Recognise rows that do not start at time zero: subjects who entered late, or several intervals of one subject."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from fasrank.survival.association import MIN_ROWS
from fasrank.survival.errors import Cause, Problem
from fasrank.survival.typed import Typed

_MIN_LINKS = 5  # starts that are stops too; with ids, chance is so much smaller that fewer will do
_MIN_LINKS_WITH_IDS = 2
_SLIPS = 0.03  # the share of rows that may break the pattern
_LATE_ENTRIES = 0.01  # the same, for a column with the name of an entry
_REPEATS = 0.5  # the share of rows that repeat an id among visits; a second sample of some patients stays below it
_GLANCE = 200  # rows that rule most columns out
_ONE_ROW = "Give each subject one row: the covariates at the start of follow-up, the last time and its event."


def is_entry_name(name: Hashable) -> bool:
    """Tell whether a column is called as times of entry are."""
    return isinstance(name, str) and name.strip().casefold() in ("entry", "start", "tstart")


def undeclared_entries(typed: Typed, time: np.ndarray) -> list[Problem]:
    """Name each column that is called as entry times are, and lies below the time wherever it has a value."""
    problems = []
    for index, name in enumerate(typed.types):
        if not is_entry_name(name) or typed.types[name].kind != "number":
            continue
        if (typed.values[index] < time).any() and (typed.values[index] > time).mean() <= _LATE_ENTRIES:
            finding = f"Column {name!r} lies below the time, so by its name it is the time of entry and no covariate."
            advice = "Give it as entry= to fasrank.outcome, and drop it from X. If it is no entry, rename it."
            problems.append(Problem(Cause.ENTRY, name, finding, advice))
    return problems


def start_stop_problems(typed: Typed, time: np.ndarray, ids: np.ndarray | None = None) -> list[Problem]:
    """Name each column that lies below the time, and starts where another row, of the same id if known, stops."""
    names, glance = list(typed.types), slice(None, None, 1 + len(time) // _GLANCE)
    below = (typed.values[:, glance] <= time[glance]).mean(axis=1) > 0.9
    return [
        Problem(
            Cause.START_STOP,
            names[index],
            f"Column {names[index]!r} starts where other rows stop, so these are start/stop rows and not subjects.",
            _ONE_ROW,
        )
        for index in np.flatnonzero(below)
        if typed.types[names[index]].kind == "number" and _are_starts(typed.values[index], time, ids)
    ]


def visit_problems(typed: Typed, time: np.ndarray, name: Hashable, ids: np.ndarray) -> list[Problem]:
    """Name the column of `ids` if the rows of each share their time, but not their covariates.

    A pair of eyes has two times, and a resampled subject has the same covariates.
    """
    rows = pd.DataFrame({"id": ids, "time": time})
    repeats = rows["id"].duplicated().sum()
    if repeats < max(MIN_ROWS, _REPEATS * len(rows)) or rows["time"].nunique() < MIN_ROWS:
        return []
    if rows.duplicated().sum() < (1 - _SLIPS) * repeats:
        return []
    if rows.assign(covariates=np.nansum(typed.values, axis=0)).duplicated().sum() > repeats / 2:
        return []
    finding = f"Rows with the same {name!r} have the same time, so they are one subject's visits and not subjects."
    return [Problem(Cause.START_STOP, name, finding, _ONE_ROW)]


def _are_starts(start: np.ndarray, stop: np.ndarray, ids: np.ndarray | None) -> bool:
    slips = np.count_nonzero(~(start <= stop))
    if slips > _SLIPS * len(stop):
        return False
    if ids is not None:
        rows = pd.DataFrame({"id": pd.factorize(ids)[0], "start": start, "stop": stop}).sort_values(["id", "stop"])
        rows = rows.drop_duplicates()
        earlier = rows.groupby("id")["stop"].shift()
        links = np.count_nonzero((rows["start"] == earlier) & (rows["start"] != rows.groupby("id")["start"].shift()))
        return bool(links >= max(_MIN_LINKS_WITH_IDS, earlier.count() / 2))
    # A small count also lies below most times and equals some, but it would do so in any order of the rows.
    stops = np.sort(stop)
    slips_by_chance = np.searchsorted(stops, start, "right").sum() / len(stop)
    if slips_by_chance <= _MIN_LINKS + 10 * np.count_nonzero(~(start < stop)):
        return False
    later, counts = np.unique(start[start > np.nanmin(start)], return_counts=True)
    links = np.minimum(counts, np.searchsorted(stops, later, "right") - np.searchsorted(stops, later)).sum()
    return bool(links >= max(_MIN_LINKS, (1 - _SLIPS) * counts.sum()))
