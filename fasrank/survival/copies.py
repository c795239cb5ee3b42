"""Recognise a column that copies the event or the time, in whole or in part."""

from math import log, sqrt

import numpy as np

from fasrank.survival.association import MIN_ROWS, correlation, log_choose, only_among, rank_correlation
from fasrank.survival.design import Observed
from fasrank.survival.drop_out import DropOut

_MAX_CODES = 20  # with more, some grouping of the codes would fit any event
_GLANCE = 200  # rows that rule most columns out
_COPY = "is all but a copy of the event"
_DUE = 15  # endings that a group must be due before their absence counts; chance then explains 1 in 3 million
_SLIPS = 0.02  # of those due, which may still be there
_UNLIKE = 1.5  # the hazard ratio of a group's own way of ending, or its inverse, that shows it to be chosen by that
_STANDARD_ERRORS = 4


def tells_event(values: np.ndarray, event: np.ndarray) -> str | None:
    """Say how the column's values, or its being empty, tell who had the event."""
    known, rarer = ~np.isnan(values), min(event.sum(), (~event).sum())
    if not rarer:
        return None
    blurred = known.sum() >= 2 * MIN_ROWS and rarer >= 5 and abs(correlation(values, event)) > 0.97
    if blurred or _foretells(known, 2, event):
        return _COPY
    # A measurement with many values among the censored has no codes to examine.
    coded = len(np.unique(_glance(values[~event]))) <= _MAX_CODES
    distinct, codes = np.unique(np.where(known, values, np.inf), return_inverse=True) if coded else ((), known)
    if coded and _foretells(codes, len(distinct), event):
        return _COPY
    if only_among(known, event, 0):
        return "is filled in only for subjects who had the event"
    if only_among(known, ~event, 0.5):  # a smaller share may be a test that only the latest subjects had
        return "is filled in only for subjects who had no event"
    # "alive" or 0 stands for an empty cell.
    if len(distinct) > 2 and only_among(codes != np.bincount(codes[~event]).argmax(), event, 0.5):
        return "varies only among subjects who had the event"
    return None


def _glance(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _GLANCE]


def _foretells(codes: np.ndarray, n_codes: int, event: np.ndarray) -> bool:
    if n_codes > _MAX_CODES:
        return False
    events = np.bincount(codes, weights=event)
    errors = np.minimum(events, np.bincount(codes) - events).sum()
    rarer = min(event.sum(), (~event).sum())
    luck = log_choose(len(event), rarer) - log_choose(len(event), errors) - n_codes * log(2)
    return errors <= 0.1 * rarer and luck > log(1e5)


class Endings:
    """The events and the censorings that each subject is due, by the length of their follow-up alone.

    In a group that is truly immune, nobody has the event, and yet they are censored as the others are. A group that
    was marked by its ending is censored sooner, as those who died of another cause are, or later, as the living are.

    Parameters
    ----------
    time, event : ndarray of shape (n,)
    weight : ndarray of shape (n,)
        How many subjects each row of the sample stands for. It is the same for all events, and for all the censored.
    """

    def __init__(self, time: np.ndarray, event: np.ndarray, weight: np.ndarray) -> None:
        self._event, self._due = event, {}
        time = np.where(event, time, np.nextafter(time, np.inf))  # the censored were at risk of events at their time
        for ending in (True, False):
            others = event != ending
            expected = DropOut.before(np.inf, Observed(time, others, weight)).expected
            self._due[ending] = expected / weight[~others].max(initial=1)

    def chosen_by(self, marked: np.ndarray, ending: bool) -> bool:
        """Tell whether the `marked` were chosen from among those who had the event or, if not `ending`, had none."""
        ends, lacking = self._event == ending, self._due[not ending][marked].sum()
        if lacking < _DUE or (marked & ~ends).sum() > _SLIPS * lacking:
            return False
        seen, due, total = (marked & ends).sum(), self._due[ending][marked].sum(), ends.sum()
        within, without = seen * (total - due), due * (total - seen)
        if max(within, without) <= _UNLIKE * min(within, without):
            return False
        return bool(abs(seen - due) > _STANDARD_ERRORS * sqrt(due * max(1 - due / total, 0)))  # the log-rank test


def copies_time(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """A strong predictor foretells events, and a date of entry foretells censoring; only a copy foretells both."""
    known = ~np.isnan(values)
    values, time, event = values[known], time[known], event[known]
    if len(values) < MIN_ROWS:
        return False
    varied = len(np.unique(time[event]))
    if varied > _GLANCE and abs(rank_correlation(_glance(values[event]), _glance(time[event]))) < 0.7:
        return False
    among_events = abs(rank_correlation(values[event], time[event])) if varied > 2 else 1.0
    if among_events < 0.9:
        return False
    both_vary = min(varied, len(np.unique(time[~event]))) >= MIN_ROWS
    if both_vary and min(among_events, abs(rank_correlation(values[~event], time[~event]))) > 0.95:
        return True
    return abs(rank_correlation(values, time)) > 0.998 or bool(abs(correlation(values, time)) > 0.99)


def is_recruitment(dates: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """With hardly an event, the time is that from the date or year of entry to the end of the study."""
    return event.sum() < MIN_ROWS and bool(correlation(dates, time) < 0)


def ends_follow_up(dates: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """A late date of entry means a short follow-up. Only a late date of exit means a long one."""
    died, censored = (~np.isnan(dates) & group for group in (event, ~event))
    if min(died.sum(), censored.sum()) < 2 * MIN_ROWS:
        return False
    among_events, among_censored = (rank_correlation(dates[rows], time[rows]) for rows in (died, censored))
    censored_last = np.searchsorted(np.sort(dates[died]), dates[censored]).mean() / died.sum()
    return min(among_events, among_censored) > 0.6 or (censored_last > 0.95 and among_events > 0.2 > -among_censored)
