"""The greedy order of Eades, Lin and Smyth: peel off sinks, sources, and else the node of highest score."""

from __future__ import annotations

import numpy as np
from numba import njit

from fasrank.ordering.component import Component, Dense, Sparse
from fasrank.ordering.heuristics.lanes import prefetch

_SLICE = 50_000  # nodes placed in one kernel call
_FREE = np.iinfo(np.int64).max  # the priority of a source or a sink
_GONE = np.iinfo(np.int64).min


def greedy_order(component: Component) -> np.ndarray:
    """Return the greedy order. It costs at most half of the total weight, and nothing on an acyclic graph."""
    if not isinstance(component, Dense):
        return _greedy_sparse(component)
    order = np.empty(component.n, np.int64)
    leads = component.margins > 0
    _peel_matrix(component.margins, component.scores(), leads.sum(axis=1), leads.sum(axis=0), order)
    return order


@njit(cache=True, nogil=True)
def _peel_matrix(
    margins: np.ndarray, score: np.ndarray, n_out: np.ndarray, n_in: np.ndarray, order: np.ndarray
) -> None:
    """Fill ``order`` from both ends, using up the scores and the counts of arcs."""
    n = len(order)
    front, back = 0, n - 1
    while front <= back:
        node, top = 0, _GONE
        for item in range(n):
            if score[item] > _GONE:
                priority = _FREE if n_out[item] == 0 or n_in[item] == 0 else score[item]
                if priority > top:
                    node, top = item, priority
        if n_out[node] == 0:
            order[back] = node
            back -= 1
        else:
            order[front] = node
            front += 1
        score[node] = _GONE
        for item in range(n):
            margin = margins[node, item]
            score[item] += margin if score[item] > _GONE else 0
            n_in[item] -= margin > 0
            n_out[item] -= margin < 0


def _greedy_sparse(graph: Sparse) -> np.ndarray:
    in_start, in_tail, in_weight = graph.incoming
    left = np.empty((graph.n, 2), np.int64)  # each node's out-weight and in-weight, in one cache line
    for side, (start, weight) in enumerate([(graph.out_start, graph.weight), (in_start, in_weight)]):
        left[:, side] = np.diff(np.concatenate([[0], np.cumsum(weight)])[start])
    leaves = 1 << max(graph.n - 1, 1).bit_length()
    tree = np.full(2 * leaves, _GONE)
    tree[leaves : leaves + graph.n] = np.where((left[:, 0] > 0) & (left[:, 1] > 0), left[:, 0] - left[:, 1], _FREE)
    while leaves := leaves // 2:
        tree[leaves : 2 * leaves] = np.maximum(tree[2 * leaves : 4 * leaves : 2], tree[2 * leaves + 1 : 4 * leaves : 2])
    order = np.empty(graph.n, np.int64)
    front, back = 0, graph.n - 1
    while front <= back:
        arcs = graph.out_start, graph.head, graph.weight, in_start, in_tail, in_weight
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
    """Place a slice of nodes at ``front`` or ``back``. Each entry of ``tree`` is the larger priority of its children."""
    leaves = len(tree) // 2
    for _ in range(min(_SLICE, back - front + 1)):
        slot = 1
        while slot < leaves:
            slot = 2 * slot + (tree[2 * slot] < tree[slot])
        node = slot - leaves
        # Asking for everything at once lets the cache misses overlap.
        prefetch(in_tail, in_start[node])
        prefetch(in_weight, in_start[node])
        prefetch(weight, out_start[node])
        for side in range(2):
            start, ends = (in_start, in_tail) if side else (out_start, head)
            for arc in range(start[node], start[node + 1]):
                prefetch(left, 2 * ends[arc])
                prefetch(tree, leaves + ends[arc])
                prefetch(tree, (leaves + ends[arc]) >> 1)
        if left[node, 0] == 0:
            order[back] = node
            back -= 1
        else:
            order[front] = node
            front += 1
        _set_priority(tree, slot, _GONE)
        for side in range(2):
            start, ends, weights = (out_start, head, weight) if side else (in_start, in_tail, in_weight)
            for arc in range(start[node], start[node + 1]):
                other = ends[arc]
                if tree[leaves + other] > _GONE:
                    left[other, side] -= weights[arc]
                    outgoing, incoming = left[other, 0], left[other, 1]
                    _set_priority(tree, leaves + other, outgoing - incoming if outgoing and incoming else _FREE)
    return front, back


@njit(cache=True, nogil=True)
def _set_priority(tree: np.ndarray, slot: int, priority: int) -> None:
    """Stop at the first ancestor that does not change: on average, after two steps."""
    while slot > 0 and tree[slot] != priority:
        tree[slot] = priority
        priority = max(priority, tree[slot ^ 1])
        slot >>= 1
