"""Cox's partial likelihood for a lasso, which uses few of a table's columns."""

import numpy as np
from numba import njit

from fasrank.losses.cox.likelihood import PartialLikelihood
from fasrank.losses.cox.risk_sums import RiskSums
from fasrank.losses.newton import columns, submatrix

_BLOCK = 2048  # rows whose deviations stay in the processor's cache until they are squared


class SparsePartialLikelihood(PartialLikelihood):
    """A `PartialLikelihood` on rows in their given order. It sorts and keeps only the columns that come into use.

    Everyone must be at risk from the start.
    """

    def __init__(self, design: np.ndarray, sums: RiskSums) -> None:
        super().__init__(np.ascontiguousarray(design), sums)
        self._held, self._columns = np.zeros(design.shape[1], dtype=bool), np.empty((len(design), 0))

    def _score(self, theta: np.ndarray) -> np.ndarray:
        self._hold(theta != 0)
        return self._columns @ theta[self._held] if self._held.any() else np.zeros(len(self.design))

    def _gradient(self, residual: np.ndarray) -> np.ndarray:
        unsorted = np.empty_like(residual)
        unsorted[self.sums.order] = residual
        return unsorted @ self.design

    def _hessian(self, mask: np.ndarray, hazard: np.ndarray, at_risk: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Sum the risk sets' variances by Welford's rule, which takes one product of matrices in place of two."""
        if self.sums.efron:  # its risk sets do not grow by whole rows
            return super()._hessian(mask, hazard, at_risk, expected)
        self._hold(mask)
        width = self._columns.shape[1]
        total, mean, joined = np.zeros((width, width)), np.zeros(width), 0.0
        buffer = np.empty((min(_BLOCK, len(hazard)), width))
        for start in range(0, len(hazard), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = buffer[: len(hazard) - start]
            joined = _deviations(self._columns[rows], hazard[rows], expected[rows], joined, mean, block)
            total += block.T @ block
        return submatrix(total, mask[self._held])

    def _sorted_columns(self, mask: np.ndarray) -> np.ndarray:
        self._hold(mask)
        return columns(self._columns, mask[self._held])

    def _hold(self, mask: np.ndarray) -> None:
        if (mask & ~self._held).any():
            self._held = mask.copy()
            self._columns = np.empty((len(self.design), np.count_nonzero(mask)))
            _gather(self.design, self.sums.order, np.flatnonzero(mask), self._columns)


@njit(cache=True, nogil=True)
def _gather(design: np.ndarray, rows: np.ndarray, chosen: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with the given rows and `chosen` columns of `design`, in one pass."""
    for i in range(len(rows)):
        row = design[rows[i]]
        for j in range(len(chosen)):
            out[i, j] = row[chosen[j]]


@njit(cache=True, nogil=True, error_model="numpy")
def _deviations(
    design: np.ndarray, hazard: np.ndarray, expected: np.ndarray, joined: float, mean: np.ndarray, out: np.ndarray
) -> float:
    """Fill `out` with each row's weighted distance from the `mean` of those before it, and return the new `joined`.

    `joined` is the total hazard of the earlier rows. `mean` is mutated. O(rows·columns).
    """
    for i in range(len(design)):
        total = joined + hazard[i]
        share = hazard[i] / total if total > 0 else 0.0
        scale = np.sqrt(max(expected[i], 0.0) * (1 - share))
        for j in range(len(mean)):
            distance = design[i, j] - mean[j]
            out[i, j] = scale * distance
            mean[j] += share * distance
        joined = total
    return joined
