"""Find the columns that give the outcome away. Each rule must also pass a strong but honest predictor."""

from collections.abc import Hashable, Mapping
from itertools import product
from math import log

import numpy as np

from fasrank.survival.association import MIN_ROWS, correlation, log_choose, mid_ranks, only_among, rank_correlation
from fasrank.survival.column_types import NUMBER, ColumnType
from fasrank.survival.design import Observed
from fasrank.survival.endpoints import is_status, only_if_it_came, shared_times, start_of, stem_of
from fasrank.survival.follow_up import (
    dated_in_follow_up,
    falls_in_follow_up,
    filled_by_baseline,
    goes_with,
    needs_long_follow_up,
)
from fasrank.survival.leaking_pairs import leaking_pairs
from fasrank.system.options import option

_SAMPLE = 1500  # events, and as many censored subjects: enough to recognise a leak
_EXAMINED = 200  # columns of a wide table, those most related to the outcome, that meet every rule
_PAIRS = _EXAMINED**2  # pairs of columns that are tried
_DATES = 20  # columns that are tried as the start of follow-up
_AGE_SCALE = 0.8  # the correlation of entry and time from which whatever follows the entry seems to give the time
_STATUS_LEVELS = 4


def find_leaks(types: Mapping[Hashable, ColumnType], values: np.ndarray, observed: Observed) -> dict[int, str]:
    """Return, by its row in `values`, what is wrong with each column that gives the outcome away."""
    n_columns, clocks = len(types), [observed.time]
    if (entry := observed.entry) is not None and entry.any():
        clocks = [observed.time - entry, *clocks * bool(correlation(entry, observed.time) < _AGE_SCALE)]
        types, values = {**types, _Entry(): NUMBER}, np.vstack([values, entry])
    events = [observed.event] if observed.competing is None else [observed.ended, observed.event, observed.competing]
    found: dict[int, str] = {}
    for clock, event in product(clocks, events):
        found = _leaks(types, values, clock, event) | found
    return {index: fault for index, fault in found.items() if index < n_columns}


class _Entry:
    """Stands for the entry among the names of the columns, since it may give the time together with one of them."""

    def __repr__(self) -> str:
        return "the entry"


def _leaks(
    types: Mapping[Hashable, ColumnType], values: np.ndarray, time: np.ndarray, event: np.ndarray
) -> dict[int, str]:
    """Search for one scale of time and one kind of event."""
    rows = _sample(values, time, event)
    values, time, event = values.take(rows, axis=1), time[rows], event[rows]
    names, kinds = list(types), [column.kind for column in types.values()]
    examined = _most_related(values, time, event)
    dated = [index for index, kind in enumerate(kinds) if kind == "date"][-_DATES:]
    dates = values[dated]
    found, endpoints, later, by_gaps = {}, [], [], []
    for index in examined:
        column, kind = values[index], kinds[index]
        if fault := _tells_event(column, event):
            found[index] = fault
            if (known := ~np.isnan(column)).any() and not _tells_event(column[known], event[known]):
                by_gaps.append(index)
        elif kind != "yes/no" and _copies_time(column, time, event) and not _is_recruitment(column, kind, time, event):
            found[index] = "is all but a copy of the time"
            endpoints.append(index)
        elif kind == "number" and shared_times(column, time, event) is not None:
            found[index] = "often equals the time, as a second endpoint does"
            endpoints.append(index)
        elif kind == "date" and (start := start_of(column, dates, time, event)) is not None:
            found[index] = f"often gives the time together with {names[dated[start]]!r}"
            values[index] -= dates[start]
            endpoints.append(index)
        elif fault := _filled_later(column, kind, dates, time, event):
            found[index] = fault
            later.append(index)
        elif kind == "date" and _ends_follow_up(column, time, event):
            found[index] = "looks like the date of the last contact"

    sides = {endpoint: shared_times(values[endpoint], time, event) for endpoint in endpoints}
    later += [endpoint for endpoint in endpoints if only_if_it_came(sides[endpoint], event)]
    for index, owner in product(examined, later):
        if index not in found and goes_with(values[index], ~np.isnan(values[owner])):
            found[index] = f"tells who has a value of {names[owner]!r}"

    stems = {stem_of(names[endpoint]): endpoint for endpoint in endpoints}
    for index in examined if endpoints else ():
        column, stem = values[index], stem_of(names[index])
        if index in found or not 2 <= len(np.unique(column[~np.isnan(column)])) <= _STATUS_LEVELS:
            continue
        named_alike = [stems[stem]] if stem and stem in stems else []
        if owners := named_alike or [endpoint for endpoint in endpoints if is_status(column, sides[endpoint], event)]:
            found[index] = f"is the status of the second endpoint {names[owners[0]]!r}"

    measured = [index for index, kind in enumerate(kinds) if kind in ("number", "date") and index not in found]
    leading = examined[: _PAIRS // max(len(values), 1) + 1]
    for index, partner in leaking_pairs(values, measured, leading, time, event).items():
        found[index] = f"gives the time together with {names[partner]!r}"

    baseline = values[[index for index in examined if index not in found]]
    for index in by_gaps:
        if filled_by_baseline(~np.isnan(values[index]), baseline, event):
            del found[index]
    return found


def _filled_later(values: np.ndarray, kind: str, dates: np.ndarray, time: np.ndarray, event: np.ndarray) -> str | None:
    """Say how a column with gaps shows that it was filled in during follow-up."""
    if kind == "number" and falls_in_follow_up(values, time):
        entry = f"if it is the entry, put 0 in its gaps and name it with {option('entry')}"
        return f"looks like the time of something that happened during follow-up ({entry})"
    if kind == "date" and dated_in_follow_up(values, dates, time):
        return "looks like the date of something that happened during follow-up"
    if needs_long_follow_up(~np.isnan(values), time, event):
        return "is filled in only for subjects who were followed long enough"
    return None


def _sample(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Choose rows evenly over the times of the events and of the censored, whatever order the rows come in."""
    if len(time) <= _SAMPLE:
        return np.arange(len(time))
    order = np.lexsort((np.sin(np.nansum(values[:_EXAMINED], axis=0) * 1e3), time))
    groups = order[event[order]], order[~event[order]]
    return np.concatenate([rows[:: 1 + len(rows) // _SAMPLE] for rows in groups])


def _most_related(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> list[int]:
    if len(values) <= _EXAMINED:
        return list(range(len(values)))
    rows = slice(None, None, 1 + len(time) // 500)  # enough to pick the candidates
    values, ranks, event = values[:, rows], mid_ranks(time[rows]), event[rows]
    related = [correlation(values, ranks), correlation(values, event), correlation(np.isnan(values), event)]
    return np.argsort(-np.abs(related).max(axis=0), kind="stable")[:_EXAMINED].tolist()


def _tells_event(values: np.ndarray, event: np.ndarray) -> str | None:
    """Say how the column's values, or its being empty, tell who had the event."""
    known, rarer = ~np.isnan(values), min(event.sum(), (~event).sum())
    if not rarer:
        return None
    blurred = known.sum() >= 2 * MIN_ROWS and rarer >= 5 and abs(correlation(values, event)) > 0.97
    distinct, codes = np.unique(np.where(known, values, np.inf), return_inverse=True)
    if blurred or _foretells(known, 2, event) or _foretells(codes, len(distinct), event):
        return "is all but a copy of the event"
    if only_among(known, event, 0):
        return "is filled in only for subjects who had the event"
    if only_among(known, ~event, 0.5):  # a smaller share may be a test that only the latest subjects had
        return "is filled in only for subjects who had no event"
    usual = np.bincount(codes[~event]).argmax()
    if len(distinct) > 2 and only_among(codes != usual, event, 0.5):  # "alive" or 0 stands for an empty cell
        return "varies only among subjects who had the event"
    return None


def _foretells(codes: np.ndarray, n_codes: int, event: np.ndarray) -> bool:
    events = np.bincount(codes, weights=event)
    errors = np.minimum(events, np.bincount(codes) - events).sum()
    rarer = min(event.sum(), (~event).sum())
    luck = log_choose(len(event), rarer) - log_choose(len(event), errors) - n_codes * log(2)
    return n_codes <= 20 and errors <= 0.1 * rarer and luck > log(1e5)


def _copies_time(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """A strong predictor foretells events, and a date of entry foretells censoring; only a copy foretells both."""
    known = ~np.isnan(values)
    values, time, event = values[known], time[known], event[known]
    if len(values) < MIN_ROWS:
        return False
    varied = [len(np.unique(time[group])) for group in (event, ~event)]
    among_events = abs(rank_correlation(values[event], time[event])) if varied[0] > 2 else 1.0
    if among_events < 0.9:
        return False
    if min(varied) >= MIN_ROWS and min(among_events, abs(rank_correlation(values[~event], time[~event]))) > 0.95:
        return True
    return abs(rank_correlation(values, time)) > 0.998 or bool(abs(correlation(values, time)) > 0.99)


def _is_recruitment(values: np.ndarray, kind: str, time: np.ndarray, event: np.ndarray) -> bool:
    """With hardly an event, the time is that from the date of entry to the end of the study."""
    return kind == "date" and event.sum() < MIN_ROWS and bool(correlation(values, time) < 0)


def _ends_follow_up(dates: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """A late date of entry means a short follow-up. Only a late date of exit means a long one."""
    died, censored = (~np.isnan(dates) & group for group in (event, ~event))
    if min(died.sum(), censored.sum()) < 2 * MIN_ROWS:
        return False
    among_events, among_censored = (rank_correlation(dates[rows], time[rows]) for rows in (died, censored))
    censored_last = np.searchsorted(np.sort(dates[died]), dates[censored]).mean() / died.sum()
    return min(among_events, among_censored) > 0.6 or (censored_last > 0.95 and among_events > 0.2 > -among_censored)
