"""Make the feedback arcs a minimal set: turn forward each backward arc that closes no cycle with the forward ones."""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.tournament import Arcs


def minimal_in_graph(arcs: Arcs, order: np.ndarray, stop: Callable[[int], bool]) -> np.ndarray:
    """Return such an order, in which each forward arc still is one. Heavy arcs are tried first, until ``stop``."""
    tail, head, weight = arcs
    position = positions(order)
    backward = np.flatnonzero(position[head] < position[tail])
    if not len(backward):
        return order
    from fasrank.ordering.problem.paths import Paths

    backward = backward[np.argsort(-weight[backward], kind="stable")]
    paths = Paths(tail, head, order)
    paths.restore(tail[backward], head[backward], stop)
    return paths.order


def minimal_in_matrix(matrix: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Do as `minimal_in_graph` for a matrix in which most items have an arc to the next few."""
    order = order.copy()
    _restore(matrix > 0, order, np.empty((2, len(order)), np.int64))
    return order


@njit(cache=True, nogil=True)
def _restore(has_arc: np.ndarray, order: np.ndarray, work: np.ndarray) -> None:
    """From the last item to the first, let each be passed by the later ones that it does not reach, if one wants to.

    A run of items with an arc from each to the next reaches all that follows in it, so the scan skips a last such run.
    """
    n, reached, apart = len(order), work[0], work[1]
    chained = n - 1  # the last run starts here
    for first in range(n - 2, -1, -1):
        item = order[first]
        if chained == first + 1 and has_arc[item, order[chained]]:
            chained = first
            continue
        reached[0], n_reached, n_apart, passing = item, 1, 0, 0
        for place in range(first + 1, n):
            other, k = order[place], n_reached - 1
            while k >= 0 and not has_arc[reached[k], other]:
                k -= 1
            if k >= 0:
                reached[n_reached] = other
                n_reached += 1
                if place >= chained:
                    break
            else:
                apart[n_apart] = other
                n_apart += 1
                if has_arc[other, item]:
                    passing, end = n_apart, place + 1
        if passing:
            for k in range(end - first):
                order[first + k] = apart[k] if k < passing else reached[k - passing]
            chained = max(chained, min(end, n - 1))
            while chained > first and has_arc[order[chained - 1], order[chained]]:
                chained -= 1
