"""Demetrescu and Finocchi's local-ratio method: wear down cycles until none is left, then put back what fits."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.heuristics.descent import Expired
from fasrank.ordering.problem.acyclic import keep_acyclic
from fasrank.ordering.problem.component import Component, Dense, Sparse, score_order
from fasrank.ordering.problem.graph import positions

_SLICE = 5_000_000  # steps between two looks at the clock
_DONE = -2
_UNSEEN = -1


def local_ratio_order(component: Component, expired: Expired = None) -> np.ndarray | None:
    """Return an order in which every backward arc closes a cycle with forward ones; None if time ran out too soon.

    Its cost is at most the optimum times the length of the longest cycle.
    """

    def stop(_: int = 0) -> bool:
        return expired is not None and expired()

    graph = component.to_sparse()
    left, order = graph.weight.copy(), np.empty(graph.n, np.int64)
    work = np.stack([graph.out_start[:-1], np.full(graph.n, _UNSEEN), np.zeros(graph.n, np.int64)])
    state = 0, 0, graph.n
    while state[2] > 0:
        state = _wear_cycles(graph.out_start, graph.head, left, work, order, *state)
        if stop():
            return None
    # Heavy arcs go back first; among equals, those that the scores agree with most.
    rank = positions(score_order(component))
    worn = np.flatnonzero(left == 0)
    worn = worn[np.lexsort((rank[graph.tail[worn]] - rank[graph.head[worn]], -graph.weight[worn]))]
    arcs = np.concatenate([np.flatnonzero(left), worn])
    if not isinstance(component, Dense):
        return keep_acyclic(graph.tail[arcs], graph.head[arcs], order, stop)
    return _keep_by_closure(graph, arcs, stop)


@njit(cache=True, nogil=True)
def _wear_cycles(
    start: np.ndarray,
    head: np.ndarray,
    left: np.ndarray,
    work: np.ndarray,
    order: np.ndarray,
    root: int,
    size: int,
    unplaced: int,
) -> tuple[int, int, int]:
    """Search depth first, taking each cycle's least weight off all its arcs in ``left``; return where to resume.

    A node with no arc left to an open node takes the last free place in ``order``.
    """
    cursor, depth, path = work[0], work[1], work[2]
    steps = 0
    while unplaced > 0 and steps < _SLICE:
        steps += 1
        if size == 0:
            while depth[root] == _DONE:
                root += 1
            path[0], depth[root], size = root, 0, 1
        node = path[size - 1]
        arc = cursor[node]
        if arc == start[node + 1]:
            size, unplaced = size - 1, unplaced - 1
            depth[node], order[unplaced] = _DONE, node
        elif left[arc] == 0 or depth[head[arc]] == _DONE:
            cursor[node] += 1
        elif depth[head[arc]] == _UNSEEN:
            path[size], depth[head[arc]] = head[arc], size
            size += 1
        else:
            first, weakest = depth[head[arc]], size - 1
            for k in range(size - 1, first - 1, -1):
                if left[cursor[path[k]]] <= left[cursor[path[weakest]]]:
                    weakest = k
            least = left[cursor[path[weakest]]]
            for k in range(first, size):
                left[cursor[path[k]]] -= least
                if k > weakest:
                    depth[path[k]] = _UNSEEN
            steps += size - first
            size = weakest + 1
    return root, size, unplaced


def _keep_by_closure(graph: Sparse, arcs: np.ndarray, stop: Callable[[], bool]) -> np.ndarray | None:
    """Keep each arc that closes no cycle. With a row of bits for what each item reaches, most arcs cost one look."""
    items = np.arange(graph.n)
    reach = np.zeros((graph.n, graph.n // 64 + 1), np.int64)
    reach[items, items // 64] = 1 << items % 64
    tail, head, done = graph.tail[arcs], graph.head[arcs], 0
    while done < len(arcs):
        done = _close(tail, head, reach, done)
        if stop():
            return None
    return np.argsort(-np.bitwise_count(reach.view(np.uint64)).sum(axis=1, dtype=np.int64), kind="stable")


@njit(cache=True, nogil=True)
def _close(tail: np.ndarray, head: np.ndarray, reach: np.ndarray, first: int) -> int:
    """Add a slice of arcs from ``first`` on to the transitive closure ``reach``, and return where to resume."""
    steps = 0
    for arc in range(first, len(tail)):
        if steps > _SLICE:
            return arc
        u, v = tail[arc], head[arc]
        if (reach[u, v >> 6] >> (v & 63) | reach[v, u >> 6] >> (u & 63)) & 1:
            continue
        steps += len(reach)
        for item in range(len(reach)):
            if reach[item, u >> 6] >> (u & 63) & ~(reach[item, v >> 6] >> (v & 63)) & 1:
                for word in range(reach.shape[1]):
                    reach[item, word] |= reach[v, word]
    return len(tail)
