"""The comparable pairs, and their weights, under delayed entry, competing risks, case weights and strata."""

import numpy as np

from fasrank.metrics.censoring_weights import followed_at
from fasrank.metrics.counting import risk_ranks
from fasrank.metrics.inputs import Scored
from fasrank.metrics.spans import SpannedPairs, Spans, WeighedPairs
from fasrank.survival.censoring import ObservationCurve
from fasrank.survival.design import Observed


def comparable_pairs(scored: Scored, counted: np.ndarray, inverse: np.ndarray, convention: str) -> list[WeighedPairs]:
    """Pair the `counted` events with those of their stratum who are at risk, and those who had another cause before.

    `inverse` is 1/K at each subject's own time, or 1 for Harrell's C.
    """
    (time, event, _, entry, competing), risks, strata = scored
    n, ranks, events = len(time), risk_ranks(risks, convention), np.flatnonzero(counted)
    # Each distinct time has two places: one for its events, and the next for whatever else happens then.
    # The strata lie one after another, so that no span reaches into another stratum.
    steps = 2 * risk_ranks(time if entry is None else np.append(time, entry), "default")[0].astype(np.int64) + 2
    length = steps.max() + 4
    origin = np.zeros(n, dtype=np.int64) if strata is None else strata * length
    leaves = origin + steps[:n] + ~event
    enters = origin + 1 if entry is None else origin + steps[n:] + 1

    at_risk = SpannedPairs(events, leaves[events], Spans(np.arange(n), enters, leaves), ranks)
    kinds = [WeighedPairs(at_risk, inverse**2, np.ones(n))]
    if competing is not None:
        others = np.flatnonzero(competing & (inverse > 0))
        spans = Spans(others, leaves[others], origin[others] + length)
        kinds.append(WeighedPairs(SpannedPairs(events, leaves[events], spans, ranks), inverse, inverse))
    return kinds


def inverse_chances(scored: Scored, train: Observed | None, convention: str) -> tuple[np.ndarray, float | None]:
    """Return 1/K at each subject's time, 0 where K is 0 or has not started, and a start that leaves out an event."""
    observed, _, strata = scored
    if observed.entry is not None:
        curve = ObservationCurve(train or observed)
        return curve.inverse(observed.time), curve.start if (
            observed.time[observed.ended] < curve.start
        ).any() else None
    if strata is None or train is not None or convention != "r":
        followed = followed_at(observed.time, train or observed, convention)
    else:  # R gives each stratum its own curve, if it has two events
        followed, order = np.ones(len(strata)), np.argsort(strata)
        for rows in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
            if observed.event[rows].sum() >= 2:
                followed[rows] = followed_at(observed.time[rows], observed.subset(rows), convention)
    return np.divide(1, followed, out=np.zeros(len(followed)), where=followed > 0), None
