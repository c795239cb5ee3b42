"""The chance of being under observation, from which inverse-probability weights and the horizon come."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.survival.design import Observed
from fasrank.survival.risk_sets import RiskSets, sum_at_risk
from fasrank.system.options import option

HORIZON_FLOOR = 0.1  # the automatic horizon keeps every pair's weight 1/G² at or below 100


class NoComparablePair(ValueError):
    """Nobody is known to outlive an event before the horizon, so no order is better than another."""


class CensoringCurve:
    """G(t) = P(C > t). At a shared time, events leave the risk set before censorings do.

    Parameters
    ----------
    time, event : array-like of shape (n,)
        As returned by `split_outcome`.
    sample_weight : array-like of shape (n,), optional
        How many subjects each row stands for.

    Attributes
    ----------
    times : ndarray
        The distinct times at which someone is censored, ascending.
    hazard : ndarray
        At each of `times`, the share censored of those still at risk once that time's events have left.

    Examples
    --------
    >>> curve = CensoringCurve([1, 2, 3], [True, False, True])
    >>> float(curve.before(2)), float(curve.at(2))
    (1.0, 0.5)
    """

    def __init__(self, time: ArrayLike, event: ArrayLike, sample_weight: ArrayLike | None = None) -> None:
        distinct, group = np.unique(np.asarray(time, dtype=np.float64), return_inverse=True)
        weight = np.ones(len(group)) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        leaving = np.bincount(group, weight, len(distinct))
        censored = np.bincount(group, weight * ~np.asarray(event, dtype=bool), len(distinct))
        steps = censored > 0
        self.times = distinct[steps]
        leaving_later = np.append(np.cumsum(leaving[:0:-1])[::-1], 0.0)
        self.hazard = censored[steps] / (censored + leaving_later)[steps]
        self._levels = np.concatenate(([1.0], np.cumprod(1 - self.hazard)))
        followed = distinct[leaving > 0]
        self._last_time = float(followed[-1]) if len(followed) else 0.0

    def at(self, t: ArrayLike) -> NDArray[np.float64]:
        """Return G(t), carried forward past the last time."""
        return self._levels[np.searchsorted(self.times, np.asarray(t), side="right")]

    def before(self, t: ArrayLike) -> NDArray[np.float64]:
        """Return G(t−), the probability of still being followed just before t."""
        return self._levels[np.searchsorted(self.times, np.asarray(t), side="left")]

    def last_well_followed(self) -> float:
        """Return the last observed time τ with G(τ−) ≥ 0.1."""
        # The allowance keeps a product that is exactly 0.1 on paper from falling short by rounding.
        below = np.flatnonzero(self._levels[1:] < HORIZON_FLOOR - 1e-12)
        return float(self.times[below[0]]) if len(below) else self._last_time


class ObservationCurve:
    """K(t) = P(entry < t ≤ C), the chance of being under observation at t. Without delayed entry it is G(t−).

    With it, K is the number at risk over the chance of no event before t. That fixes it only up to a factor, so it
    is 1 where most subjects are at risk, and may be larger later. Events of every cause are events.

    Attributes
    ----------
    start : float
        The first time with K ≥ 0.1, or minus infinity without delayed entry. Weighted pairs leave out whoever had
        an event before it, so they describe those who were free of events until then.
    """

    def __init__(self, observed: Observed) -> None:
        self._observed, self.start = observed, -np.inf
        if observed.entry is None:
            self._censoring = CensoringCurve(observed.time, observed.ended, observed.weight)
            return
        sets = RiskSets(observed)
        ending = sets.share(sets.events + sets.competing)
        # A risk set that dies out before others enter would put the curve at 0 for good.
        logs = np.append(0.0, np.log1p(-np.where(ending < 1 - 1e-9, ending, 0.5)).cumsum())
        peak = int(np.argmax(sets.at_risk * (1 - 1e-12 * np.arange(len(ending)))))  # the first of equals, if rounded
        self._times, self._per_subject = sets.times, np.exp(np.minimum(logs[peak] - logs, 300)) / sets.at_risk[peak]
        enough = sets.times[sets.at_risk * self._per_subject[:-1] >= HORIZON_FLOOR - 1e-12]
        self.start, self._end = float(enough[0]), float(enough[-1])

    def at(self, t: ArrayLike) -> NDArray[np.float64]:
        """Return K(t)."""
        if self._observed.entry is None:
            return self._censoring.before(t)
        return sum_at_risk(self._observed, t) * self._per_subject[np.searchsorted(self._times, np.asarray(t))]

    def inverse(self, t: ArrayLike) -> NDArray[np.float64]:
        """Return 1/K(t), or 0 before `start` and where K is 0.

        An event at t weighs ``inverse(t)**2`` against a subject still at risk, and ``inverse(t) * inverse(s)``
        against one who had a competing event at s ≤ t.
        """
        chance = np.where(np.asarray(t) >= self.start, self.at(t), 0.0)
        return np.divide(1, chance, out=np.zeros(chance.shape), where=chance > 0)

    def last_well_followed(self) -> float:
        """Return the last observed time with K ≥ 0.1."""
        return self._censoring.last_well_followed() if self._observed.entry is None else self._end


def horizon(observed: Observed, tau: float | None = None) -> float:
    """Return the time before which a first failure decides a pair. Every fit and every score uses this rule.

    Parameters
    ----------
    observed : Observed
        As returned by `read_outcome`, with at least one event.
    tau : float, optional
        The user's horizon, which is checked. By default, the last time at which a tenth of the subjects would still
        be followed or, if no event comes before that, just after the last event.
    """
    observed = _counted(observed)
    time, event = observed.time, observed.event
    first = time[event].min()
    if not ((time > first) | ((time == first) & ~event) | (observed.ended & ~event)).any():
        raise NoComparablePair(
            "Nobody is known to outlive an event, so no pair is comparable. Check the times and events."
        )
    if tau is None:
        return automatic_horizon(observed)
    if not (isinstance(tau, Real) and tau > 0):
        raise ValueError(f"{option('tau').rstrip('=')} must be a positive time after the first event, got {tau!r}.")
    if tau <= first:
        raise NoComparablePair(
            f"There is no event before the horizon {tau:g}. "
            f"Leave {option('tau')} out, or give a time after the first event, at {first:g}."
        )
    return float(tau)


def automatic_horizon(observed: Observed) -> float:
    """Return the default of `horizon`, also for a model that needs no comparable pair."""
    observed = _counted(observed)
    followed, failures = ObservationCurve(observed).last_well_followed(), observed.time[observed.event]
    return followed if followed > failures.min() else float(np.nextafter(failures.max(), np.inf))


def _counted(observed: Observed) -> Observed:
    return observed if observed.weight.all() else observed.subset(observed.weight > 0)
