"""Give new items a place in a fixed reference order, each one whatever the others are.

An item goes in the gap where the sum of its margins over everything before it is least. Within the gap, it stands
nearer to the neighbour against which its margin is smaller. Places are mid-rank shares of the reference in (0, 1),
with the front near 0.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fasrank.ordering.problem.factors import chunks

MAX_BLOCKS = 1024
_COARSE_GAPS = 64  # that a quick placing tries first; a sum is then within about 1e-4 of its least


@dataclass(frozen=True, eq=False)
class Placement:
    """The gaps of a reference order whose margins are ``A @ B.T``.

    Attributes
    ----------
    prefix : ndarray, shape (blocks + 1, K)
        For each gap, the sum of the rows of ``B`` before it.
    passed : ndarray, shape (blocks + 1,)
        For each gap, the number of items before it.

    Examples
    --------
    >>> x = np.array([3.0, 2.0, 1.0, 0.0])  # margins x[i] - x[j]
    >>> placement = Placement.from_blocks(np.column_stack([np.ones(4), -x]), np.ones(4))
    >>> placement.place(np.array([[3.0, 1.0], [1.5, 1.0]]))
    array([0.125, 0.5  ])
    """

    prefix: np.ndarray
    passed: np.ndarray

    @classmethod
    def from_blocks(cls, sums: np.ndarray, sizes: np.ndarray) -> Placement:
        """Build one from each block's sum of rows of ``B`` and its number of items, first block to last."""
        return cls(np.vstack([np.zeros(sums.shape[1]), sums.cumsum(axis=0)]), np.append(0.0, sizes.cumsum()))

    def place(self, A: np.ndarray) -> np.ndarray:
        """Return the place of each row of ``A``. It does not depend on the other rows, to the last bit."""
        places, sizes = np.empty(len(A)), np.diff(self.passed)
        columns, largest = np.ascontiguousarray(self.prefix.T), np.abs(self.prefix).max(axis=0)
        for chunk in chunks(len(A), max(self.prefix.shape)):
            rows = np.ascontiguousarray(A[chunk], dtype=np.float64)
            gap = self._best_gaps(rows, rows @ columns, largest)
            left, right = np.maximum(gap - 1, 0), np.minimum(gap, len(sizes) - 1)
            here = self.prefix[gap]
            behind = _dots(rows, self.prefix[left] - here) / sizes[left]
            ahead = _dots(rows, self.prefix[right + 1] - here) / sizes[right]
            places[chunk] = _within_gaps(self.passed, gap, behind, ahead)
        return places

    def place_quickly(self, A: np.ndarray) -> np.ndarray:
        """Do as `place`, but try a few gaps and then only those around the best. Rounding depends on the other rows."""
        blocks, sizes = len(self.prefix) - 1, np.diff(self.passed)
        stride = -(-blocks // _COARSE_GAPS)
        coarse = np.append(np.arange(0, blocks, stride), blocks)
        nearest = coarse[(A @ self.prefix[coarse].T.astype(A.dtype)).argmin(axis=1)]
        gap, (behind, ahead) = np.empty(len(A), np.int64), np.empty((2, len(A)))
        for centre in np.unique(nearest):
            some, window = np.flatnonzero(nearest == centre), np.arange(centre - stride, centre + stride + 1)
            sums = A[some] @ (self.prefix[np.clip(window, 0, blocks)] - self.prefix[centre]).T.astype(A.dtype)
            gap[some] = np.clip(window[1 + sums[:, 1:-1].argmin(axis=1)], 0, blocks)
            each, best = np.arange(len(some)), gap[some] - window[0]
            least = sums[each, best]
            behind[some], ahead[some] = sums[each, best - 1] - least, sums[each, best + 1] - least
        behind /= sizes[np.maximum(gap - 1, 0)]
        ahead /= sizes[np.minimum(gap, blocks - 1)]
        return _within_gaps(self.passed, gap, behind, ahead)

    def _best_gaps(self, rows: np.ndarray, sums: np.ndarray, largest: np.ndarray) -> np.ndarray:
        """Return the gap of each row's least sum. Mutates ``sums``.

        A matrix product rounds differently with the number of rows, so sums that are too close to call are redone.
        """
        each, gap = np.arange(len(rows)), sums.argmin(axis=1)
        reach = sums[each, gap] + np.abs(rows) @ largest * (4 * len(largest) * np.finfo(np.float64).eps)
        sums[each, gap] = np.inf
        close = np.flatnonzero(sums.min(axis=1) <= reach)
        if len(close):
            sums[close, gap[close]] = -np.inf
            row, candidate = np.nonzero(sums[close] <= reach[close, None])
            redone = np.full((len(close), sums.shape[1]), np.inf)
            redone[row, candidate] = _dots(rows[close[row]], self.prefix[candidate])
            gap[close] = redone.argmin(axis=1)
        return gap


def place_by_margins(margins: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """Return each row's place among anchors, whatever the other rows are.

    Parameters
    ----------
    margins : ndarray, shape (rows, anchors)
        Positive where the row should precede the anchor. The anchors stand in their reference order.
    counts : ndarray, shape (anchors,), optional
        How many items each anchor stands for.
    """
    n_rows, n_anchors = margins.shape
    sizes = np.ones(n_anchors) if counts is None else np.asarray(counts, dtype=np.float64)
    passed, places = np.append(0.0, sizes.cumsum()), np.empty(n_rows)
    for chunk in chunks(n_rows, n_anchors):
        padded = np.pad(np.asarray(margins[chunk], dtype=np.float64), ((0, 0), (1, 1)), constant_values=1.0)
        sums = (padded[:, :-1] * np.append(0.0, sizes)).cumsum(axis=1)
        each, gap = np.arange(len(sums)), sums.argmin(axis=1)
        # A row that ties with the anchors after its gap takes the middle of their run.
        tied_until = ((padded[:, 1:] != 0) & (np.arange(n_anchors + 1) >= gap[:, None])).argmax(axis=1)
        untied = _within_gaps(passed, gap, -padded[each, gap], padded[each, gap + 1])
        places[chunk] = np.where(tied_until > gap, (passed[gap] + passed[tied_until]) / (2 * passed[-1]), untied)
    return places


def block_starts(B: np.ndarray, order: np.ndarray, weights: np.ndarray, max_blocks: int) -> np.ndarray:
    """Cut an order into blocks of like weight, but not between equal rows; return where each block starts."""
    starts = np.arange(len(order))
    if len(order) > max_blocks:
        share = (weights.cumsum() - weights) * (max_blocks / weights.sum())
        starts = np.flatnonzero(np.diff(share.astype(np.int64), prepend=-1))
    inside_run = (starts > 0) & (B[order[starts]] == B[order[starts - 1]]).all(axis=1)
    for k in np.flatnonzero(inside_run & (np.diff(starts, append=len(order)) > 1)):
        rows = B[order[starts[k] : starts[k + 1] if k + 1 < len(starts) else None]]
        run = (rows != rows[0]).any(axis=1).argmax()
        starts[k], inside_run[k] = starts[k] + run, run == 0
    return starts[~inside_run]


def _dots(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return row-wise dot products, each summed in the same way however many there are."""
    return (rows * others).sum(axis=1)


def _within_gaps(passed: np.ndarray, gap: np.ndarray, behind: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """Return places between the middles of two blocks, from the margins by which rows trail one and lead the other."""
    middles = np.concatenate([[0.0], (passed[:-1] + passed[1:]) / (2 * passed[-1]), [1.0]])
    behind = np.where(gap == 0, 1.0, np.maximum(behind, 0.0))
    ahead = np.where(gap == len(passed) - 1, 1.0, np.maximum(ahead, 0.0))
    share = np.divide(behind, behind + ahead, out=np.full(len(gap), 0.5), where=behind + ahead > 0)
    return middles[gap] + share * (middles[gap + 1] - middles[gap])
