"""Insertion moves, each to the item's best place, until none improves the order."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.heuristics.neighbours import neighbours
from fasrank.ordering.problem.component import Component, Dense, Sparse
from fasrank.ordering.problem.graph import positions

Expired = Callable[[], bool] | None

_DENSE_SLICE = 10_000_000  # matrix entries read between two looks at the clock
_SPARSE_SLICE = 1_000_000  # arcs
_SPACING = 1 << 30  # between the keys of successive nodes


def descend(component: Component, order: np.ndarray, expired: Expired = None) -> np.ndarray:
    """Return an order, no worse than ``order``, that no move of a single item improves.

    ``expired`` is polled between slices of work; once it is true, the order reached so far is returned.
    """
    order = np.array(order, dtype=np.int64)
    if expired is not None and expired():
        return order
    if not isinstance(component, Dense):
        return _descend_sparse(component, order, expired)
    position = positions(order)
    item = settled = 0
    while settled < component.n:
        item, settled = _insert_items(component.margins, order, position, item, settled, _DENSE_SLICE)
        if expired is not None and expired():
            break
    return order


@njit(cache=True, nogil=True)
def _insert_items(
    margins: np.ndarray, order: np.ndarray, position: np.ndarray, item: int, settled: int, work: int
) -> tuple[int, int]:
    """Move items in turn from ``item`` on; return the next one, and how many in a row are known to be at their best."""
    n = len(order)
    while settled < n and work > 0:
        source = target = position[item]
        best = 0
        for step, end in ((-1, -1), (1, n)):
            change = 0
            for place in range(source + step, end, step):
                change += step * margins[item, order[place]]
                if change < best:
                    best, target = change, place
        step = 1 if target > source else -1
        for place in range(source, target, step):
            order[place] = order[place + step]
            position[order[place]] = place
        order[target], position[item] = item, target
        settled = 1 if best < 0 else settled + 1
        item = (item + 1) % n
        work -= n
    return item, settled


def _descend_sparse(graph: Sparse, order: np.ndarray, expired: Expired) -> np.ndarray:
    """Nodes hold widely spaced keys, so that a move changes one key and wakes only the node's neighbours."""
    start, other, margin = neighbours(graph)
    scratch = np.empty((2, np.diff(start).max(initial=0) + 1), np.int64)
    awake = np.ones(graph.n, np.bool_)
    while True:
        key = positions(order) * _SPACING
        crowded = np.zeros(graph.n, np.bool_)
        node = 0
        while awake.any():
            node = _insert_nodes(start, other, margin, key, awake, crowded, scratch[0], scratch[1], node, _SPARSE_SLICE)
            if expired is not None and expired():
                return np.argsort(key, kind="stable")
        order = np.argsort(key, kind="stable")
        if not crowded.any():
            return order
        awake = crowded


@njit(cache=True, nogil=True)
def _insert_nodes(
    start: np.ndarray,
    other: np.ndarray,
    margin: np.ndarray,
    key: np.ndarray,
    awake: np.ndarray,
    crowded: np.ndarray,
    keys: np.ndarray,
    margins: np.ndarray,
    resume: int,
    work: int,
) -> int:
    """Move the awake nodes from ``resume`` on, and return where to resume next.

    The ends of an arc never share a key. A node with a gap too narrow to enter is marked as crowded, to be looked at
    again once the keys are spread out.
    """
    for node in range(resume, len(key)):
        if not awake[node]:
            continue
        if work <= 0:
            return node
        awake[node] = False
        first, degree = start[node], start[node + 1] - start[node]
        work -= degree
        current = 0
        for k in range(degree):
            keys[k], margins[k] = key[other[first + k]], margin[first + k]
            current += margins[k] * (keys[k] < key[node])
        if degree == 0:
            continue
        _sort_by_key(keys, margins, degree)
        keys[degree] = keys[degree - 1] + 2 * _SPACING
        best, low, high, cost = 0, keys[0] - 2 * _SPACING, keys[0], 0
        for k in range(degree):
            cost += margins[k]
            if keys[k + 1] - keys[k] < 2:
                crowded[node] = True
            elif cost < best:
                best, low, high = cost, keys[k], keys[k + 1]
        if best < current:
            key[node] = (low + high) // 2
            for k in range(degree):
                awake[other[first + k]] = True
    return 0


@njit(cache=True, nogil=True)
def _sort_by_key(keys: np.ndarray, values: np.ndarray, size: int) -> None:
    """Shell sort: an insertion sort on the short lists of most nodes, and still quick on a hub's."""
    gap = size
    while gap > 1:
        gap = 1 if gap < 32 else (gap * 4 // 11) | 1
        for k in range(gap, size):
            key, value = keys[k], values[k]
            slot = k
            while slot >= gap and keys[slot - gap] > key:
                keys[slot], values[slot] = keys[slot - gap], values[slot - gap]
                slot -= gap
            keys[slot], values[slot] = key, value
