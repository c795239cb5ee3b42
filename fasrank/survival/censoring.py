"""The Kaplan-Meier curve of the censoring time, from which inverse-probability weights and the horizon come."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


def horizon(time: np.ndarray, event: np.ndarray, tau: float | None = None, weight: np.ndarray | None = None) -> float:
    """Return the time before which a first failure decides a pair. Every fit and every score uses this rule.

    Parameters
    ----------
    time, event : ndarray of shape (n,)
        As returned by `split_outcome`, with at least one event.
    tau : float, optional
        The user's horizon, which is checked. By default, the last time at which a tenth of the subjects would still
        be followed or, if no event comes before that, just after the last event.
    weight : ndarray of shape (n,), optional
        Positive sample weights.
    """
    first = time[event].min()
    if not ((time > first) | ((time == first) & ~event)).any():
        raise NoComparablePair(
            "Nobody is known to outlive an event, so no pair is comparable. Check the times and events."
        )
    if tau is None:
        return automatic_horizon(time, event, weight)
    if not (isinstance(tau, Real) and tau > 0):
        raise ValueError(f"{option('tau').rstrip('=')} must be a positive time after the first event, got {tau!r}.")
    if tau <= first:
        raise NoComparablePair(
            f"There is no event before the horizon {tau:g}. "
            f"Leave {option('tau')} out, or give a time after the first event, at {first:g}."
        )
    return float(tau)


def automatic_horizon(time: np.ndarray, event: np.ndarray, weight: np.ndarray | None = None) -> float:
    """Return the default of `horizon`, also for a model that needs no comparable pair."""
    followed = CensoringCurve(time, event, weight).last_well_followed()
    return followed if followed > time[event].min() else float(np.nextafter(time[event].max(), np.inf))
