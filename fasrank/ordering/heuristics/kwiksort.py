"""Ailon, Charikar and Newman's quicksort: a random pivot, with the items that beat it before it and the rest after."""

from __future__ import annotations

import numpy as np
from numba import njit

from fasrank.ordering.heuristics.neighbours import neighbours
from fasrank.ordering.problem.component import Component, Dense, score_order


def kwiksort_order(component: Component, seed: int) -> np.ndarray:
    """Return the order for one draw of pivots. An item that ties with the pivot goes by its score."""
    n = component.n
    if isinstance(component, Dense):
        rows = np.arange(n + 1) * n, np.empty(0, np.int32), component.margins.reshape(-1)
    else:
        rows = tuple(neighbours(component))  # type: ignore[assignment]
    order = score_order(component)
    _partition(*rows, np.random.default_rng(seed).random(n), order, np.zeros((3, n), np.int64))
    return order


@njit(cache=True, nogil=True)
def _partition(
    start: np.ndarray, other: np.ndarray, margin: np.ndarray, draws: np.ndarray, order: np.ndarray, work: np.ndarray
) -> None:
    """Sort ``order`` by stable partitions. An empty ``other`` says that ``margin`` holds whole rows of a matrix."""
    ends, later, scattered = work[0], work[1], work[2]  # ends[k] closes the unsorted stretch that starts at k
    ends[0], first, drawn = len(order), 0, 0
    while first < len(order):
        end = ends[first]
        if end - first < 2:
            first += 1
            continue
        middle = first + int(draws[drawn] * (end - first))
        pivot, drawn = order[middle], drawn + 1
        arcs = range(start[pivot], start[pivot + 1] if len(other) else 0)
        for arc in arcs:
            scattered[other[arc]] = margin[arc]
        row = scattered if len(other) else margin[start[pivot] :]
        split, n_later = first, 0
        for place in range(first, end):
            item = order[place]
            if row[item] > 0 or (row[item] == 0 and place > middle):
                later[n_later], n_later = item, n_later + 1
            elif place != middle:
                order[split], split = item, split + 1
        for arc in arcs:
            scattered[other[arc]] = 0
        order[split], ends[first], ends[split] = pivot, split, split
        for k in range(n_later):
            order[split + 1 + k] = later[k]
        if n_later:
            ends[split + 1] = end
