"""Recognise a second endpoint: a time that often equals the outcome's, and its status."""

import re
from collections.abc import Hashable, Mapping

import numpy as np

from fasrank.survival.association import MIN_ROWS, UNLIKELY, only_among, surprise

_SAME_RATIO = 0.02  # two times agree within this much, since one may have been rounded in another unit
_CROWDED = 0.2  # the share of subjects at the last time from which the others are also judged alone
_SHARED = 1 / 8  # the least share of equal times; about so many of the deaths after an infarct are in hospital
_TERMS = 12  # lengths that a contract or a protocol may offer
_SLIPS = 0.05
_ROLE_WORDS = re.compile(r"time|months?|days?|years?|weeks?|status|event|indicator|[\W_]")


def shared_times(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray | None:
    """If the column often equals the time, in any unit, return -1, 0 or 1 where it is earlier, equal or later."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log(np.where((values > 0) & (time > 0), values, np.nan)) - np.log(time)
    # Where many reach the end of the study, their equal times would pass for chance.
    last = time == time.max()
    for group in (~event, event, *[~event & ~last] * bool(last.mean() > _CROWDED)):
        rows = np.flatnonzero(group & ~np.isnan(ratios))
        if len(rows) < MIN_ROWS:
            continue
        ordered = np.sort(ratios[rows])
        counts = np.searchsorted(ordered, ordered + _SAME_RATIO) - np.arange(len(rows))
        if counts.max() < max(8, _SHARED * len(rows)):
            continue
        offsets = ratios - ordered[counts.argmax() + counts.max() // 2]
        sides = np.where(np.abs(offsets) <= _SAME_RATIO, 0, np.sign(offsets))
        equal = rows[sides[rows] == 0]
        # How often a value would equal another subject's time, as small counts and round numbers do.
        expected, logs = np.log(values[rows]) - (ratios - offsets)[rows], np.sort(np.log(time[rows]))
        twins = np.searchsorted(logs, expected + _SAME_RATIO) - np.searchsorted(logs, expected - _SAME_RATIO)
        chance, share = twins.mean() / len(rows), len(equal) / len(rows)
        one_sided = min((sides[rows] < 0).mean(), (sides[rows] > 0).mean()) <= 0.1 * share
        varied = len(np.unique(values[equal])) >= 5 and time[equal].max() > 1.5 * time[equal].min()
        varied = varied and not _is_term(values, time)
        if varied and share > min(2 * chance, (1 + chance) / 2) + 0.1 and (one_sided or share > 0.6):
            return np.where(values == 0, -1.0 * (time > 0), sides)
    return None


def _is_term(values: np.ndarray, time: np.ndarray) -> bool:
    """A planned term also ends the follow-up of many. But it takes a few lengths, and an endpoint takes any."""
    known = ~np.isnan(values)
    return len(np.unique(values[known])) <= min(_TERMS, len(np.unique(time[known])) / 2)


def start_of(dates: np.ndarray, starts: np.ndarray, time: np.ndarray, event: np.ndarray) -> int | None:
    """Return the row of `starts`, if any, from which the days to the dates often equal the time."""
    shared = (row for row, start in enumerate(starts) if shared_times(dates - start, time, event) is not None)
    return next(shared, None)


def only_if_it_came(sides: np.ndarray, event: np.ndarray) -> bool:
    """The endpoint is mostly empty, where another would hold the time at which a subject was censored."""
    empty = np.isnan(sides)
    if (empty & ~event).sum() > (~event).sum() / 2 and (empty & event).sum() <= _SLIPS * event.sum():
        return True
    return bool(empty.mean() >= 0.5 and ((sides == 0) & ~event).sum() <= _SLIPS * (~empty).sum())


def statuses(columns: Mapping[int, np.ndarray], sides: np.ndarray, event: np.ndarray) -> list[int]:
    """Return those of the `columns` that are the endpoint's status.

    A strong predictor also goes with the event, as a later endpoint's status does. So only the closest is taken.
    """
    judged = {index: _as_status(values, sides, event) for index, values in columns.items()}
    closest = max([UNLIKELY, *(closeness for _, closeness in judged.values())])
    return [index for index, (sure, closeness) in judged.items() if sure or closeness == closest]


def _as_status(values: np.ndarray, sides: np.ndarray, event: np.ndarray) -> tuple[bool, float]:
    """Tell whether the column is surely the status, and how closely it follows the event.

    A status has one code for those to whom nothing happened, and another where its endpoint came.
    """
    known = ~np.isnan(values) & ~np.isnan(sides)
    codes = np.unique(values[known], return_inverse=True)[1]
    sides, event = sides[known], event[known]
    quiet, earlier = (sides == 0) & ~event, sides < 0
    if quiet.sum() < 5:  # as with a stay in hospital, whose status marks those whose follow-up ended with it
        both = bool(earlier.any() and not earlier.all())
        return both and only_among(codes != _usual(codes[earlier]), ~earlier, 0.85), 0
    marked = codes != _usual(codes[quiet])
    if marked[quiet].mean() > 0.15:
        return False, 0
    if earlier.any() and marked[earlier].mean() >= 0.85:
        return surprise(marked[quiet | earlier], earlier[quiet | earlier]) > UNLIKELY, 0
    if not event.any():
        return False, 0
    # The endpoint follows the event, as death follows a relapse, though some may reach it without one.
    marked, event = marked[quiet | event], event[quiet | event]
    follows = marked[event].mean() - marked[~event].mean() > 0.5
    return only_among(marked, event, 0.3), surprise(marked, event) * follows


def _usual(codes: np.ndarray) -> int:
    return int(np.bincount(codes).argmax())


def stem_of(name: Hashable) -> str:
    """Return what the names of a time and its status share: "dfs" of DFS_MONTHS and DFS_STATUS."""
    return _ROLE_WORDS.sub("", str(name).casefold())
