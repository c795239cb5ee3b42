"""Find the columns that were filled in during follow-up: by when they have a value, or by a registry's name."""

from collections.abc import Hashable, Iterator
from itertools import product
from math import log

import numpy as np

from fasrank.survival.association import UNLIKELY, surprise
from fasrank.system.names import squeezed

STATUS_LEVELS = 4  # a column with more codes is no status
_MIN_VALUES = 10
_MOST_FILLED = 0.9  # a time that nearly everyone has, and that never passes their own, may be their entry
_SLIP = 30  # values that chance would put past the time, for each one that is past it
_SLIP_OF_DATE = 5  # fewer will do for a date, since one that follows the start is seldom known at the start
_EARLY = 0.1  # of the follow-up: so soon after the start, a date may belong to the work-up
_PAST_THE_END = 0.1  # the share of dates that may be slips
_VISITORS = 30  # with fewer values, a group of low risk can look like those who reached a visit
_THIN = 0.2  # drop-outs come at most this often, beside the censoring at the end of a study
_SKIPPED = 0.3  # subjects who were due a test and have no value, for each one who has
_CHANCE = log(20)  # a `surprise` that calls for no explanation
_DAYS = (1, 7, 365.25 / 12, 365.25)  # in each unit that the time may have
_REGISTRY_FIELDS = frozenset(
    squeezed(name)
    for name in (
        *("TUMOR_STATUS", "PERSON_NEOPLASM_CANCER_STATUS", "NEW_TUMOR_EVENT_AFTER_INITIAL_TREATMENT"),
        *("TREATMENT_OUTCOME_FIRST_COURSE", "PRIMARY_THERAPY_OUTCOME_SUCCESS", "VITAL_STATUS", "DAYS_TO_DEATH"),
        *("DAYS_TO_LAST_FOLLOWUP", "DAYS_LAST_FOLLOWUP"),
        *(f"{endpoint}_{part}" for endpoint in ("OS", "DFS", "DSS", "PFS", "RFS") for part in ("STATUS", "MONTHS")),
    )
)


def is_follow_up_field(name: Hashable) -> bool:
    """Tell whether TCGA and cBioPortal give this name to something that they record after the diagnosis."""
    return isinstance(name, str) and squeezed(name) in _REGISTRY_FIELDS


def falls_in_follow_up(values: np.ndarray, time: np.ndarray) -> bool:
    """Only some subjects have a value, and it never passes their own time, though it would often pass another's."""
    known = ~np.isnan(values)
    if not _MIN_VALUES <= known.sum() <= _MOST_FILLED * len(known):
        return False
    return _past_by_chance(values, time) > UNLIKELY + _SLIP * _slips(values, time)


def never_passes(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """The value never passes a subject's time, though a predictor, however strong, would often pass the censored's."""
    needed = UNLIKELY + _SLIP * _slips(values, time)
    return needed < len(time) and _past_by_chance(values[~event], time[~event]) > needed


def dated_in_follow_up(dates: np.ndarray, starts: np.ndarray, time: np.ndarray) -> bool:
    """The days from some row of `starts` to the dates fall in follow-up, in one of the usual units of time.

    Dates before the start, such as of an earlier cancer, do not excuse the others.
    """
    if np.isnan(dates).mean() < 1 - _MOST_FILLED:
        return False
    for start, days in product(starts[np.isnan(starts).mean(axis=1) < 1 - _MOST_FILLED], _DAYS):
        since = np.where(dates >= start, (dates - start) / days, np.nan)
        if _past_by_chance(since, time) > UNLIKELY + _SLIP_OF_DATE * _slips(since, time):
            return True
    return False


def follows_start(days: np.ndarray, time: np.ndarray) -> bool:
    """The days from the declared start lie well inside follow-up. A planned date would often lie past its end."""
    known = ~np.isnan(days)
    days, time = days[known], time[known]
    return len(days) >= _MIN_VALUES and np.mean(days > _EARLY * time) > 0.5 and np.mean(days > time) <= _PAST_THE_END


def _past_by_chance(values: np.ndarray, time: np.ndarray) -> float:
    """Return how many of the values would pass the time of a subject drawn at random."""
    return float(np.searchsorted(np.sort(time), values[~np.isnan(values)]).sum() / max(len(time), 1))


def _slips(values: np.ndarray, time: np.ndarray) -> int:
    return int(np.count_nonzero((values > time) | (values < 0)))


def needs_long_follow_up(filled: np.ndarray, time: np.ndarray, event: np.ndarray) -> bool:
    """Nobody who left before some time has a value, as with a measurement at a later visit.

    A test that only the first recruits had is also empty for all who were censored early. But those are no thin tail
    of drop-outs, and the early events have a value.
    """
    if filled.all():
        return False
    visit = _visit(filled, time)
    if visit is not None and surprise(filled[event], time[event] >= visit) > UNLIKELY:
        return True
    censored = time[~event]  # the event may not have ended the visits
    if (visit := _visit(filled[~event], censored)) is None:
        return False
    early, late = censored[censored < visit], censored[censored >= visit]
    return bool(len(early) * np.ptp(late) < _THIN * len(late) * np.ptp(early))


def _visit(filled: np.ndarray, time: np.ndarray) -> float | None:
    """Return the time at which the share that is `filled` jumps from nothing. With a low risk it would only creep."""
    if filled.sum() < _VISITORS:
        return None
    for visit in np.quantile(time[filled], [0, 0.01], method="lower"):  # a few may have come early
        late = time >= visit
        if late.all() or surprise(filled, late) < UNLIKELY + log(len(time)):  # the cut was chosen among so many
            continue
        usual = filled[late].mean()
        next_ones = np.argsort(time[late], kind="stable")[: int(_VISITORS / usual)]
        if filled[~late].mean() <= 0.1 * usual and filled[late][next_ones].mean() > usual / 2:
            return float(visit)
    return None


def filled_by_baseline(filled: np.ndarray, baseline: np.ndarray, event: np.ndarray) -> bool:
    """A range of some row of `baseline` says who has a value, and within it the gaps tell nothing of the event.

    So it is with a test that only the latest recruits had, or only those with a high score.
    """
    return any(
        (due & ~filled).sum() <= _SKIPPED * filled.sum() and surprise(filled[due], event[due]) < _CHANCE
        for due in ranges_around(filled, baseline)
    )


def ranges_around(marked: np.ndarray, baseline: np.ndarray) -> Iterator[np.ndarray]:
    """Yield, for each row of `baseline` that has many values beyond it, who is in the range of the `marked`."""
    for values in baseline[~np.isnan(baseline[:, marked]).any(axis=1)]:
        inside = (values >= values[marked].min()) & (values <= values[marked].max())
        if len(np.unique(values[~inside & ~np.isnan(values)])) >= _MIN_VALUES / 2:  # a mere flag may be a leak too
            yield inside


def goes_with(values: np.ndarray, filled: np.ndarray) -> bool:
    """The column says who is `filled` in another, or marks some of those few, or has values for just those."""
    known = ~np.isnan(values)
    codes = np.unique(values[known])
    marks = [values == code for code in codes] if len(codes) <= STATUS_LEVELS else []
    few = len(codes) == 2 and filled.mean() < 0.5
    if few and any(filled[mark].all() and surprise(mark, filled) > UNLIKELY for mark in marks):
        return True
    return 0 < filled.mean() < 1 and any(
        mark[filled].mean() > (0.5 if mark is known else 0.9)
        and mark[~filled].mean() <= 0.02
        and surprise(mark, filled) > UNLIKELY
        for mark in (known, *marks)
    )
