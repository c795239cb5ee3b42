"""The rows of a sparse component: on any cycle, at least one arc points backward."""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.component import Sparse
from fasrank.ordering.exact.relaxation import ENTRY, Relaxation, Rows
from fasrank.ordering.graph import group, positions
from fasrank.ordering.heuristics.greedy import greedy_order

_NODE = np.dtype([("distance", "f8"), ("via", "i4"), ("seen", "i4"), ("closes", "i4"), ("closing", "i4")])
_HOP = 1e-6  # the most that one arc adds to a path's length, so that ties go to short paths with weight to spare
_FIRST_REACH = 256  # nodes that one search may settle; more once searches of this size find too little
_SLICE = 2_000_000  # arcs followed between two looks at the clock


class Cycles:
    """Finds violated cycles by shortest paths, with items numbered by a good order.

    A cycle is looked for from its first item only, so searches start at the heads of backward arcs and never go back.
    """

    def __init__(self, component: Sparse, order: np.ndarray, relaxation: Relaxation) -> None:
        self.items, self.relaxation, self.n = order, relaxation, component.n
        place = positions(order).astype(np.int32)
        self._start, self._head, weight = group(self.n, place[component.tail], place[component.head], component.weight)
        self._tail = np.arange(self.n, dtype=np.int32).repeat(np.diff(self._start))
        relaxation.add_columns(self._tail, self._head, weight)
        backward = np.flatnonzero(self._tail > self._head)
        self.typical = float(weight[backward].mean())
        self._back = group(self.n, self._head[backward], self._tail[backward], backward)
        self._reach = _FIRST_REACH

    def violated(self, tolerance: float, expired: Callable[[], bool]) -> Rows:
        """Return, for each backward arc, the shortest cycle that it closes, if the point violates it."""
        lp = self.relaxation
        spare = np.maximum(lp.columns["reduced"], 0) / (self.typical * 2.0**lp.shift)
        length = lp.columns["x"] + _HOP / (1 + 4 * spare)
        n_backward = len(self._back[1])
        nodes = np.zeros(self.n, _NODE)
        heap = np.empty(len(length) + 2), np.empty(len(length) + 2, np.int32)
        start, entries = np.zeros(n_backward + 1, np.int64), np.empty(4 * len(length) + 32 * n_backward, ENTRY)
        source = count = cut_short = 0
        while source < self.n and not (source and expired()):
            source, count, stopped, work = _search(
                self._start, self._tail, self._head, length, *self._back, 1 - tolerance, self._reach,
                nodes, *heap, start, entries, source, count,
            )  # fmt: skip
            cut_short += stopped
            lp.work += 20 * work
        if cut_short > 2 * count:
            self._reach *= 4
            if count == 0 and not expired():
                return self.violated(tolerance, expired)
        return Rows(start[: count + 1], np.ones(count, np.int64), entries[: start[count]])

    def rounded(self) -> np.ndarray:
        """Return a greedy order of the arcs that the point keeps; a topological one if they hold no cycle."""
        kept = ((1 - self.relaxation.columns["x"]) ** 3 * 1024).astype(np.int64)
        arcs = kept > 0
        return self.items[greedy_order(Sparse(self.n, self._tail[arcs], self._head[arcs], kept[arcs]))]


@njit(cache=True, nogil=True)
def _search(
    out_start: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
    length: np.ndarray,
    back_start: np.ndarray,
    back_tail: np.ndarray,
    back_arc: np.ndarray,
    longest: float,
    reach: int,
    nodes: np.ndarray,
    keys: np.ndarray,
    waiting: np.ndarray,
    start: np.ndarray,
    entries: np.ndarray,
    first: int,
    count: int,
) -> tuple[int, int, int, int]:
    """Run Dijkstra's search from each node from ``first`` on, and append cycles shorter than ``longest``.

    Return the next node, the count of cycles, the searches that ran out of ``reach``, and the arcs followed.
    ``seen`` and ``closes`` hold the source plus 1, so that nothing needs clearing between searches.
    """
    work = stopped = 0
    for source in range(first, len(nodes)):
        if work > _SLICE:
            return source, count, stopped, work
        stamp, wanted, radius = source + 1, 0, 0.0
        for k in range(back_start[source], back_start[source + 1]):
            room = longest - length[back_arc[k]]
            if room > 0:
                nodes[back_tail[k]].closes, nodes[back_tail[k]].closing = stamp, back_arc[k]
                wanted += 1
                radius = room if room > radius else radius
        keys[1], waiting[1], size, settled = 0.0, source, 1, 0
        nodes[source].distance = 0.0
        while size and wanted:
            distance, u = keys[1], waiting[1]
            size = pop(keys, waiting, size)
            if distance > nodes[u].distance:
                continue
            if nodes[u].closes == stamp:
                wanted -= 1
                arc, end = nodes[u].closing, start[count]
                if distance + length[arc] < longest and end + len(nodes) <= len(entries):
                    hops, v = 1, u
                    while v != source:
                        hops, v = hops + 1, tail[nodes[v].via]
                    for k in range(end + hops - 1, end - 1, -1):
                        entries[k].column, entries[k].coef = arc, 1
                        arc = nodes[tail[arc]].via
                    count += 1
                    start[count] = end + hops
            settled += 1
            if settled > reach:
                stopped += 1
                break
            work += out_start[u + 1] - out_start[u]
            for arc in range(out_start[u], out_start[u + 1]):
                node, further = nodes[head[arc]], distance + length[arc]
                if head[arc] > source and further < radius and (node.seen != stamp or further < node.distance):
                    node.seen, node.distance, node.via = stamp, further, arc
                    size = push(keys, waiting, size, further, head[arc])
    return len(nodes), count, stopped, work


@njit(cache=True, nogil=True)
def push(keys: np.ndarray, values: np.ndarray, size: int, key: float, value: int) -> int:
    """Add to a binary heap that starts at index 1; return its new size."""
    slot = size + 1
    while slot > 1 and keys[slot >> 1] > key:
        keys[slot], values[slot] = keys[slot >> 1], values[slot >> 1]
        slot >>= 1
    keys[slot], values[slot] = key, value
    return size + 1


@njit(cache=True, nogil=True)
def pop(keys: np.ndarray, values: np.ndarray, size: int) -> int:
    """Remove the heap's least key; return its new size."""
    key, value, slot = keys[size], values[size], 1
    while 2 * slot < size:
        child = 2 * slot + (keys[2 * slot + 1] < keys[2 * slot])
        if keys[child] >= key:
            break
        keys[slot], values[slot] = keys[child], values[child]
        slot = child
    keys[slot], values[slot] = key, value
    return size - 1
