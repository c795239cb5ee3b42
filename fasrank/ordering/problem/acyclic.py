"""Take arcs one by one, and keep each that closes no cycle with those kept before."""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import positions

_SLICE = 5_000_000  # steps between two looks at the clock


def keep_acyclic(graph: Sparse, arcs: np.ndarray, order: np.ndarray, stop: Callable[[int], bool]) -> np.ndarray:
    """Return an order in which the kept ones of ``arcs`` (indices, by priority) point forward.

    It is made by repairing ``order``, so a good one saves work. After each slice ``stop`` is given the steps that
    the slice took; once it is true, the remaining arcs are passed over.
    """
    order, kept = order.copy(), np.zeros(graph.n_arcs, np.bool_)
    position, work = positions(order), np.zeros((2, graph.n), np.int64)
    done = 0
    while done < len(arcs):
        done, steps = _add_arcs(graph.out_start, graph.tail, graph.head, arcs, done, kept, order, position, work)
        if stop(steps):
            break
    return order


@njit(cache=True, nogil=True)
def _add_arcs(
    start: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
    arcs: np.ndarray,
    first: int,
    kept: np.ndarray,
    order: np.ndarray,
    position: np.ndarray,
    work: np.ndarray,
) -> tuple[int, int]:
    """For a backward arc, move all that its head reaches to just behind its tail, unless that includes the tail."""
    seen, queue = work[0], work[1]
    steps = 0
    for k in range(first, len(arcs)):
        if steps > _SLICE:
            return k, steps
        u, v = tail[arcs[k]], head[arcs[k]]
        low, high = position[v], position[u]
        seen[v], queue[0] = k + 1, v
        size = np.int64(low < high)
        while size and seen[u] != k + 1:
            size -= 1
            node = queue[size]
            steps += start[node + 1] - start[node]
            for arc in range(start[node], start[node + 1]):
                if kept[arc] and seen[head[arc]] != k + 1 and position[head[arc]] <= high:
                    seen[head[arc]], queue[size] = k + 1, head[arc]
                    size += 1
        if seen[u] == k + 1:
            continue
        kept[arcs[k]] = True
        for place in range(low, high + 1):
            node = order[place]
            if seen[node] == k + 1:
                queue[size] = node
                size += 1
            else:
                order[place - size], position[node] = node, place - size
            steps += 1
        for moved in range(size):
            order[high + 1 - size + moved], position[queue[moved]] = queue[moved], high + 1 - size + moved
    return len(arcs), steps
