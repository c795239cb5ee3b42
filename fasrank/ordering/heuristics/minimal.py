"""Make the feedback arcs a minimal set: turn forward each backward arc that closes no cycle with the forward ones."""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.store import Arcs


def minimal_in_graph(arcs: Arcs, order: np.ndarray, stop: Callable[[int], bool]) -> np.ndarray:
    """Return such an order, in which each forward arc still is one. Heavy arcs are tried first, until ``stop``."""
    tail, head, weight = arcs
    position = positions(order)
    backward = np.flatnonzero(position[head] < position[tail])
    if not len(backward):
        return order
    from fasrank.ordering.problem.acyclic import keep_acyclic

    backward = backward[np.argsort(-weight[backward], kind="stable")]
    tried = np.append(np.flatnonzero(position[head] > position[tail]), backward)
    return keep_acyclic(tail[tried], head[tried], order, stop)


def minimal_in_matrix(matrix: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Do as `minimal_in_graph` for a matrix."""
    n, order = len(order), order.copy()
    heads = np.zeros((n + 1, n // 64 + 1), np.int64)  # a row of bits for each item, and one of scratch space
    heads.view(np.uint8)[:n, : (n + 7) // 8] = np.packbits(matrix > 0, axis=1, bitorder="little")
    _restore(heads, order, np.empty((2, n), np.int64))
    return order


@njit(cache=True, nogil=True)
def _has(bits: np.ndarray, row: int, item: int) -> bool:
    return bits[row, item >> 6] >> (item & 63) & 1 == 1


@njit(cache=True, nogil=True)
def _restore(heads: np.ndarray, order: np.ndarray, work: np.ndarray) -> None:
    """From the last item to the first, let each be passed by the later ones that it does not reach, if one wants to.

    A run of items with an arc from each to the next reaches all that follows in it, so the scan skips a last such run.
    """
    n, reached, apart = len(order), work[0], work[1]
    chained = n - 1  # the last run starts here
    for first in range(n - 2, -1, -1):
        item = order[first]
        if chained == first + 1 and _has(heads, item, order[chained]):
            chained = first
            continue
        n_reached = n_apart = passing = 0
        heads[n] = 0  # the heads of all that is reached
        for place in range(first, n):
            other = order[place]
            if place == first or _has(heads, n, other):
                for word in range(heads.shape[1]):
                    heads[n, word] |= heads[other, word]
                reached[n_reached] = other
                n_reached += 1
                if place >= chained:
                    break
            else:
                apart[n_apart] = other
                n_apart += 1
                if _has(heads, other, item):
                    passing, end = n_apart, place + 1
        if passing:
            for k in range(end - first):
                order[first + k] = apart[k] if k < passing else reached[k - passing]
            chained = max(chained, min(end, n - 1))
            while chained > first and _has(heads, order[chained - 1], order[chained]):
                chained -= 1
