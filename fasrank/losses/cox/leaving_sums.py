"""Sums over risk sets that subjects also leave as time runs backward: at their entry, or where their stratum ends."""

import numpy as np
from numba import njit

from fasrank.losses.cox.risk_sums import RiskSums


class LeavingRiskSums(RiskSums):
    """`RiskSums` in which a row is at risk only on (entry, time], and only in its own stratum.

    Row i is in the risk sets from `joins[i]` up to, but not including, `leaves[i]`. Subtracting a large hazard would
    wipe out the small ones that stay, so every running sum carries its rounding error along.
    """

    def __init__(
        self,
        time: np.ndarray,
        event: np.ndarray,
        weight: np.ndarray,
        ties: str,
        entry: np.ndarray | None,
        strata: np.ndarray | None,
    ) -> None:
        super().__init__(time, event, weight, ties, strata)
        self.row_strata = np.zeros(len(time), dtype=np.intp) if strata is None else strata[self.order]
        self.sizes = np.bincount(self.row_strata)
        if entry is None:
            self.leaves = np.searchsorted(self.strata, self.row_strata, side="right")
        else:
            distinct = np.unique(self.times)
            span = len(distinct) + 1  # keys rise with the stratum, and within it fall with the time
            groups = self.strata * span - np.searchsorted(distinct, self.times, side="right")
            rows = self.row_strata * span - np.searchsorted(distinct, entry[self.order], side="right")
            self.leaves = np.searchsorted(groups, rows)
        self._leaving = np.argsort(self.leaves, kind="stable")
        self._leaving_edges = np.append(0, np.cumsum(np.bincount(self.leaves, minlength=len(self.times))))
        self._ones = np.ones((len(time), 1))

    def ever_at_risk(self) -> np.ndarray:
        return self.joins < self.leaves

    def rescale(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        score = np.where(self.ever_at_risk(), score, score.min())
        highest = np.full(len(self.sizes), -np.inf)
        np.maximum.at(highest, self.row_strata, score)
        return score - highest[self.row_strata], highest[self.strata]

    def _totals(self, hazard: np.ndarray) -> np.ndarray:
        return self._row_totals(self._ones, hazard)[:, 0]

    def _row_totals(self, design: np.ndarray, hazard: np.ndarray) -> np.ndarray:
        totals = np.empty((len(self.times), design.shape[1]))
        _sweep(np.ascontiguousarray(design), hazard, self.edges, self._leaving, self._leaving_edges, totals)
        return totals

    def _exposure(self, jumps: np.ndarray) -> np.ndarray:
        return _range_sums(np.ascontiguousarray(jumps), self.joins, self.leaves)


@njit(cache=True, nogil=True)
def _rounding_error(first: float, second: float) -> float:
    """Return exactly what the floating-point sum of two numbers lacks (Knuth's two-sum)."""
    total = first + second
    taken = total - first
    return (first - (total - taken)) + (second - taken)


@njit(cache=True, nogil=True)
def _sweep(
    design: np.ndarray,
    hazard: np.ndarray,
    edges: np.ndarray,
    leaving: np.ndarray,
    leaving_edges: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill `totals[g]` with the sum of hazard·row over risk set g. O(rows·columns).

    Rows ``edges[g]:edges[g + 1]`` join at g, and rows ``leaving[leaving_edges[g]:leaving_edges[g + 1]]`` leave.
    """
    total, error = np.zeros(design.shape[1]), np.zeros(design.shape[1])
    for g in range(len(totals)):
        joining = edges[g + 1] - edges[g]
        for k in range(joining + leaving_edges[g + 1] - leaving_edges[g]):
            row = edges[g] + k if k < joining else leaving[leaving_edges[g] + k - joining]
            signed = hazard[row] if k < joining else -hazard[row]
            for j in range(len(total)):
                term = signed * design[row, j]
                error[j] += _rounding_error(total[j], term)
                total[j] += term
        for j in range(len(total)):
            totals[g, j] = total[j] + error[j]


@njit(cache=True, nogil=True)
def _range_sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Return the sum of ``values[start:stop]`` for each start and stop. O(values + ranges)."""
    total, error, sums = np.zeros(len(values) + 1), np.zeros(len(values) + 1), np.zeros(len(starts))
    for k in range(len(values)):
        total[k + 1] = total[k] + values[k]
        error[k + 1] = error[k] + _rounding_error(total[k], values[k])
    for i in range(len(starts)):
        sums[i] = (total[stops[i]] - total[starts[i]]) + (error[stops[i]] - error[starts[i]])
    return sums
