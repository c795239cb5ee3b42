"""Sums over the risk sets of a Cox model, with Efron's rule for ties."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from fasrank.losses.newton import gram

_SAFE_RANGE = 500  # of scores: the exponential of minus this is still far from underflow
_DECISIVE_GAP = 50  # between scores: rounding hides whoever is outweighed by its exponential


class RiskSums:
    """Sums over those at risk at each event, where everyone is at risk from the start.

    With the rows in `order` (by stratum, latest first, and at a shared time the censored first), the risk set at
    `times[g]` is the rows before ``edges[g + 1]``. Efron's rule takes a `share` of an event's tied `group` out.
    """

    def __init__(
        self, time: np.ndarray, event: np.ndarray, weight: np.ndarray, ties: str, strata: np.ndarray | None = None
    ) -> None:
        if ties not in ("efron", "breslow"):
            raise ValueError(f"ties must be 'efron' or 'breslow', got {ties!r}.")
        self.order = latest_first(time, event)
        if strata is not None:
            self.order = self.order[np.argsort(strata[self.order], kind="stable")]
        self.weight, failed = weight[self.order], event[self.order]
        self.observed, self.events = self.weight * failed, np.flatnonzero(failed)
        rows = self.order[self.events]
        times = time[rows]
        strata = np.zeros(len(rows), dtype=np.intp) if strata is None else strata[rows]
        self.first = np.flatnonzero(np.append(True, (times[1:] != times[:-1]) | (strata[1:] != strata[:-1])))
        size = np.append(self.first[1:], len(times)) - self.first
        self.times, self.strata = times[self.first], strata[self.first]
        self.edges = np.append(0, self.events[self.first] + size)
        self.group = np.repeat(np.arange(len(size)), size)
        self.event_weight = self.by_event(self.by_group(self.weight[self.events]) / size)
        self.efron = ties == "efron" and len(size) < len(times)
        self.share = (np.arange(len(times)) - self.first[self.group]) / size[self.group] if self.efron else np.zeros(0)
        # For each row, the first group at whose time it may be at risk.
        self.joins = np.repeat(np.arange(len(size) + 1), np.append(self.edges[1:], len(time)) - self.edges)

    def by_group(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each event over the events that share a time."""
        return values if len(values) == len(self.first) else np.add.reduceat(values, self.first)

    def by_event(self, values: np.ndarray) -> np.ndarray:
        """Give each event the value of its group."""
        return values if len(values) == len(self.group) else values[self.group]

    def ever_at_risk(self) -> np.ndarray:
        """Mark the rows that are in some risk set."""
        return self.joins < len(self.times)

    def rescale(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """Return scores that are safe to exponentiate, and what was taken off those of each risk set.

        Where an outlier enters and outweighs everyone before it by far more than rounding can show, narrowing
        that gap changes no ratio, and keeps the earlier risk sets from underflowing.
        """
        highest = score.max()
        if highest - score.min() < _SAFE_RANGE:
            return score - highest, highest
        peak = np.maximum.accumulate(score)[self.edges[1:] - 1]
        shift = np.cumsum(np.maximum(np.diff(peak, prepend=peak[0]) - _DECISIVE_GAP, 0))
        shift += peak[-1] - shift[-1]
        return np.minimum(score - np.append(shift, 0)[self.joins], 0), shift

    def at_risk(self, hazard: np.ndarray) -> np.ndarray:
        """Return, for each event, the total `hazard` of its risk set."""
        total = self.by_event(self._totals(hazard))
        return total - self.share * self.by_event(self.by_group(hazard[self.events])) if self.efron else total

    def exposure(self, jumps: np.ndarray) -> np.ndarray:
        """Return, for each row, the total of the `jumps` of the events at which it was at risk."""
        exposure = self._exposure(self.by_group(jumps))
        if self.efron:
            exposure[self.events] -= self.by_event(self.by_group(jumps * self.share))
        return exposure

    def squared_means(
        self, design: np.ndarray, hazard: np.ndarray, at_risk: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function from a weight for each event to the sum of m·mᵀ, with m the mean row of the risk set."""
        # Each group is scaled by its first event's total, since the square of a small total would underflow.
        scale = at_risk[self.first, None]
        totals = self._row_totals(design, hazard)
        totals /= scale
        if not self.efron:
            return lambda weight: gram(totals, self.by_group(weight), totals)
        runs = np.append(self.first, len(at_risk))
        tied = csr_array((hazard[self.events], self.events, runs), (len(scale), len(hazard))) @ design / scale

        def summed(weight: np.ndarray) -> np.ndarray:
            weight = weight * (scale[self.group, 0] / at_risk) ** 2
            cross = gram(totals, self.by_group(weight * self.share), tied)
            squares = gram(totals, self.by_group(weight), totals)
            return squares + gram(tied, self.by_group(weight * self.share**2), tied) - cross - cross.T

        return summed

    def _totals(self, hazard: np.ndarray) -> np.ndarray:
        return np.cumsum(hazard)[self.edges[1:] - 1]

    def _row_totals(self, design: np.ndarray, hazard: np.ndarray) -> np.ndarray:
        # As a sparse product, the sums over runs of rows take one pass and no copy of the design.
        totals = csr_array((hazard, np.arange(len(hazard)), self.edges), (len(self.times), len(hazard))) @ design
        return np.cumsum(totals, axis=0, out=totals)

    def _exposure(self, jumps: np.ndarray) -> np.ndarray:
        return np.append(np.cumsum(jumps[::-1])[::-1], 0)[self.joins]


def latest_first(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Return the rows by falling time, with the censored first at a shared time."""
    # Non-negative floats sort as their bits do, and the sign bit leaves room for the event in one key.
    return np.argsort((~np.asarray(time, dtype=np.float64).view(np.uint64) << np.uint64(1)) | event)
