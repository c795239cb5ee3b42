"""Who is at risk when, and the curves that follow from that alone: Kaplan-Meier's and Aalen-Johansen's."""

import numpy as np
from numpy.typing import ArrayLike

from fasrank.survival.design import Observed


def sum_at_risk(observed: Observed, times: ArrayLike, values: np.ndarray | None = None) -> np.ndarray:
    """Sum `values`, by default the weights, over the subjects with entry < t ≤ time, for each of the `times` t."""
    values, times = observed.weight if values is None else values, np.asarray(times, dtype=np.float64)

    def reaching(ends: np.ndarray, *terms: np.ndarray) -> np.ndarray:
        order = np.argsort(ends)
        first = np.searchsorted(ends[order], times)
        return np.array([np.append(term[order][::-1].cumsum()[::-1], 0.0)[first] for term in terms])

    if observed.entry is None:
        return reaching(observed.time, values)[0]
    # Counting tells an empty risk set from the rounding error of a difference.
    sums, counts = reaching(observed.time, values, values != 0) - reaching(observed.entry, values, values != 0)
    return np.where(counts > 0, sums, 0.0)


class RiskSets:
    """The weighted numbers at risk and leaving, at each distinct time.

    Attributes
    ----------
    times : ndarray
        The distinct times at which someone leaves, ascending.
    at_risk, events, competing, censored : ndarray
        At each of them.

    Examples
    --------
    >>> from fasrank.survival.outcome import outcome, read_outcome
    >>> sets = RiskSets(read_outcome(outcome([1, 2, 3, 4], [2, 1, 0, 1], competing=[2])))
    >>> float(sets.incidence(2)), float(sets.event_free(2))
    (0.25, 0.5)
    """

    def __init__(self, observed: Observed) -> None:
        self.times, group = np.unique(observed.time, return_inverse=True)
        kinds = observed.event, observed.ended & ~observed.event, ~observed.ended
        self.events, self.competing, self.censored = (np.bincount(group, observed.weight * kind) for kind in kinds)
        self.at_risk = np.maximum(sum_at_risk(observed, self.times), self.events + self.competing + self.censored)

    def share(self, leaving: np.ndarray) -> np.ndarray:
        """Divide a number at each time, such as `events`, by the number at risk; 0 where there is nobody."""
        return np.divide(leaving, self.at_risk, out=np.zeros(len(self.times)), where=self.at_risk > 0)

    def event_free(self, t: ArrayLike) -> np.ndarray:
        """Return Kaplan-Meier's chance of no event of any cause by each time t."""
        return self._free()[self._passed(t)]

    def incidence(self, t: ArrayLike) -> np.ndarray:
        """Return Aalen-Johansen's chance of the event of interest by each time t; with one cause, 1 − Kaplan-Meier."""
        return np.append(0.0, np.cumsum(self._free()[:-1] * self.share(self.events)))[self._passed(t)]

    def _free(self) -> np.ndarray:
        return np.append(1.0, np.cumprod(1 - self.share(self.events + self.competing)))

    def _passed(self, t: ArrayLike) -> np.ndarray:
        return np.searchsorted(self.times, np.asarray(t), side="right")
