"""The greedy order of Eades, Lin and Smyth, filled from both ends.

Sources go to the front and sinks to the back. Failing those, the node whose out-weight and in-weight differ most goes
to the end that suits it; among equals, the one that pays least. (The original fills only the front by score.)
"""

from __future__ import annotations

import numpy as np
from numba import njit

from fasrank.ordering.heuristics.simd import prefetch
from fasrank.ordering.problem.component import Component, Dense, Sparse
from fasrank.ordering.problem.search import Search

_SLICE = 50_000  # nodes placed in one kernel call
_GONE = np.float32(-1)  # the priority of a node that has its place


def start_sparse(search: Search) -> None:
    """Offer the greedy order to the search of a sparse graph, where a sort by score is a poor start."""
    if isinstance(search.component, Sparse):
        search.offer(greedy_order(search.component))


def greedy_order(component: Component) -> np.ndarray:
    """Return the greedy order. It costs at most half of the total weight, and nothing on an acyclic graph."""
    if not isinstance(component, Dense):
        return _greedy_sparse(component)
    order = np.empty(component.n, np.int64)
    outgoing = np.maximum(component.margins, 0).sum(axis=1)
    _peel_matrix(component.margins, outgoing, outgoing - component.scores(), np.ones(component.n, np.bool_), order)
    return order


@njit(cache=True, nogil=True)
def _priority(outgoing: int, incoming: int) -> np.float32:
    paid = min(outgoing, incoming)
    return np.float32(abs(outgoing - incoming) + 1 / (1 + paid) if paid else np.inf)


@njit(cache=True, nogil=True)
def _peel_matrix(
    margins: np.ndarray, outgoing: np.ndarray, incoming: np.ndarray, waiting: np.ndarray, order: np.ndarray
) -> None:
    """Fill ``order``, using up each item's weights to and from the waiting items."""
    front, back = 0, len(order) - 1
    while front <= back:
        node, top = 0, _GONE
        for item in range(len(order)):
            priority = _priority(outgoing[item], incoming[item]) if waiting[item] else _GONE
            if priority > top:
                node, top = item, priority
        if outgoing[node] < incoming[node]:
            order[back], back = node, back - 1
        else:
            order[front], front = node, front + 1
        waiting[node] = False
        for item in range(len(order)):
            incoming[item] -= max(margins[node, item], 0)
            outgoing[item] += min(margins[node, item], 0)


def _greedy_sparse(graph: Sparse) -> np.ndarray:
    arcs = graph.out_start, graph.head, graph.weight, *graph.incoming
    left = np.empty((graph.n, 2), np.int64)  # each node's out-weight and in-weight, in one cache line
    tree = np.full(2 << max(graph.n - 1, 1).bit_length(), _GONE)  # 32 bits, to fit the cache
    order = np.empty(graph.n, np.int64)
    front, back = 0, graph.n - 1
    while front <= back:
        front, back = _peel_graph(*arcs, left, tree, order, front, back)
    return order


@njit(cache=True, nogil=True)
def _peel_graph(
    out_start: np.ndarray,
    head: np.ndarray,
    weight: np.ndarray,
    in_start: np.ndarray,
    in_tail: np.ndarray,
    in_weight: np.ndarray,
    left: np.ndarray,
    tree: np.ndarray,
    order: np.ndarray,
    front: int,
    back: int,
) -> tuple[int, int]:
    """Place a slice of nodes at ``front`` or ``back``; the first call also fills ``left`` and ``tree``.

    The leaves of ``tree`` are the nodes' priorities, and every other entry is the larger of its two children.
    """
    leaves = len(tree) // 2
    sides = (in_start, in_tail, in_weight), (out_start, head, weight)
    for node in range(len(order) if back - front + 1 == len(order) else 0):
        for side in range(2):
            start, ends, weights = sides[1 - side]
            left[node, side] = 0
            for arc in range(start[node], start[node + 1]):
                left[node, side] += weights[arc]
        _set_priority(tree, leaves + node, _priority(left[node, 0], left[node, 1]))
    for _ in range(min(_SLICE, back - front + 1)):
        slot = 1
        while slot < leaves:
            prefetch(tree, 16 * slot)
            slot = 2 * slot + (tree[2 * slot] < tree[slot])
        node = slot - leaves
        # Asking for everything at once lets the cache misses overlap.
        prefetch(head, out_start[node])
        for start, ends, weights in sides:
            prefetch(weights, start[node])
            for arc in range(start[node], start[node + 1]):
                prefetch(left, 2 * ends[arc])
                prefetch(tree, leaves + ends[arc])
                prefetch(tree, (leaves + ends[arc]) >> 1)
        if left[node, 0] < left[node, 1]:
            order[back], back = node, back - 1
        else:
            order[front], front = node, front + 1
        _set_priority(tree, slot, _GONE)
        for side in range(2):
            start, ends, weights = sides[side]
            for arc in range(start[node], start[node + 1]):
                other = ends[arc]
                if tree[leaves + other] != _GONE:
                    left[other, side] -= weights[arc]
                    _set_priority(tree, leaves + other, _priority(left[other, 0], left[other, 1]))
    return front, back


@njit(cache=True, nogil=True)
def _set_priority(tree: np.ndarray, slot: int, priority: np.float32) -> None:
    """Stop at the first ancestor that does not change: on average, after a few steps."""
    while slot > 0 and tree[slot] != priority:
        tree[slot] = priority
        priority = max(priority, tree[slot ^ 1])
        slot >>= 1
