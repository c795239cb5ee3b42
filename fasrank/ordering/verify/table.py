"""The least cost of a small graph, from a table with an entry for every set of nodes that can come first."""

import numpy as np
from numba import njit

from fasrank.ordering.verify.fields import require

_MOST_NODES = 26  # the table then takes 0.5 GB and a few seconds
_SAFE_TOTAL = 1.5 * 2**62  # no entry exceeds the total weight, so below this none overflows


def least_cost(tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> int:
    """No two arcs may join the same pair."""
    n = int(max(tail.max(initial=0), head.max(initial=0))) + 1
    require(n <= _MOST_NODES and weight.sum(dtype=float) < _SAFE_TOTAL, "a part is too large for a table")
    matrix, half = np.zeros((n, n), np.int64), n // 2
    matrix[head, tail] = weight
    # To follow a set, a node pays for its arcs into that set. They are summed for each half of the nodes apart.
    low, high = (
        (np.arange(1 << len(rows))[:, None] >> np.arange(len(rows)) & 1) @ rows for rows in np.split(matrix, [half])
    )
    return _fill(low, high, half, np.zeros(1 << n, np.int64))


@njit(cache=True, nogil=True)
def _fill(low: np.ndarray, high: np.ndarray, half: int, least: np.ndarray) -> int:
    for nodes in range(1, len(least)):
        into_low, into_high, best = low[nodes & (1 << half) - 1], high[nodes >> half], 2**63 - 1
        for last in range(low.shape[1]):
            if nodes >> last & 1:
                best = min(best, least[nodes ^ 1 << last] + into_low[last] + into_high[last])
        least[nodes] = best
    return least[-1]
