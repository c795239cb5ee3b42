"""The comparable pairs, and their weights, under delayed entry, competing risks, case weights and strata."""

import numpy as np

from fasrank.metrics.censoring_weights import followed_at
from fasrank.metrics.inputs import Scored
from fasrank.metrics.spans import Spans
from fasrank.survival.censoring import ObservationCurve
from fasrank.survival.design import Observed


def comparable_pairs(observed: Observed, counted: np.ndarray, inverse: np.ndarray) -> list[Spans]:
    """Pair the `counted` events with those who are at risk, and with those who had another cause before.

    `inverse` is 1/K at each subject's own time, or 1 for Harrell's C.
    """
    time, event, _, entry, competing = observed
    entered = np.full(len(time), -np.inf) if entry is None else entry
    kinds = [Spans(entered, time, event, counted * inverse**2, np.ones(len(time)))]
    if competing is not None:
        kinds.append(Spans(time, np.where(competing, np.inf, time), event, counted * inverse, competing * inverse))
    return kinds


def inverse_chances(scored: Scored, train: Observed | None, convention: str) -> tuple[np.ndarray, float | None]:
    """Return 1/K at the time of each event, 0 where K is 0 or has not started, and a start that leaves out an event."""
    observed, _, strata = scored
    if observed.entry is not None:
        curve, inverse = ObservationCurve(train or observed), np.zeros(len(observed.time))
        ended = np.flatnonzero(observed.ended)
        ended = ended[np.argsort(observed.time[ended])]  # times in order are much faster to look up
        inverse[ended] = curve.inverse(observed.time[ended])
        return inverse, curve.start if observed.time[ended[0]] < curve.start else None
    if strata is None or train is not None or convention != "r":
        followed = followed_at(observed.time, train or observed, convention)
    else:  # R gives each stratum its own curve, if it has two events
        followed, order = np.ones(len(strata)), np.argsort(strata)
        for rows in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
            if observed.event[rows].sum() >= 2:
                followed[rows] = followed_at(observed.time[rows], observed.subset(rows), convention)
    return np.divide(1, followed, out=np.zeros(len(followed)), where=followed > 0), None
