"""A quick bound for a sparse graph: take cycles, shortest first, and give each the least weight left on its arcs.

No arc gives out more than its weight, and every order reverses an arc of each cycle, so the values add up to a bound.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from fasrank.ordering.exact.rows import ENTRY, with_room
from fasrank.ordering.heuristics.simd import prefetch
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import group, offsets, strong_components

_CLOSED = 255  # the mark of a source that has no short cycle left, which later searches pass over
_LAST_BALL = 252  # balls are numbered in one byte, so that the nodes' marks stay in the cache
_SLICE = 2_000_000  # arcs followed in one call


@dataclass(frozen=True)
class PackingTuning:
    """Work is in the prover's units."""

    fewest_arcs: int = 10_000  # on a smaller graph, the ascent gets as far in the time that this takes
    growth: float = 1.2  # of the longest cycle allowed, from pass to pass: nearly the shortest is good enough
    step_work: int = 7  # what it costs to follow an arc
    pass_work: int = 60  # for each arc, to set up a pass


TUNING = PackingTuning()


class Packing(NamedTuple):
    """Cycle k is ``nodes[start[k]:start[k + 1]]``, and has the value ``values[k]``."""

    start: np.ndarray
    nodes: np.ndarray
    values: np.ndarray

    def entries(self, graph: Sparse) -> np.ndarray:
        """Return the cycles as the entries of rows, whose columns are the arcs of ``graph``."""
        start, tail = self.start, self.nodes.astype(np.int64)
        head = np.roll(tail, -1)
        head[start[1:] - 1] = tail[start[:-1]]
        entries = np.ones(len(tail), ENTRY)
        entries["column"] = graph.arc_numbers(tail, head)
        return entries


class GreedyPacking:
    """A packing of cycles in ``graph``, which is valid at every stage of `grow`.

    Attributes
    ----------
    total : int
        The sum of the values: no order costs less.
    """

    def __init__(self, graph: Sparse) -> None:
        self._graph, self._left, self.total = graph, graph.weight.copy(), 0
        # Each cycle uses up an arc, so there are no more cycles than arcs.
        self._start, self._values = np.zeros(graph.n_arcs + 1, np.int64), np.zeros(graph.n_arcs, np.int64)
        self._nodes, self._count = np.zeros(0, np.int32), 0

    def grow(self) -> Iterator[int]:
        """Take cycles until none is left, and yield the work of each slice."""
        longest = 3
        while len(arcs := self._arcs_on_cycles()):
            yield TUNING.pass_work * len(arcs)
            yield from self._take_up_to(longest, arcs)
            longest = max(longest + 1, int(TUNING.growth * longest))

    def packing(self) -> Packing:
        """Return the cycles so far."""
        start = self._start[: self._count + 1]
        return Packing(start, self._nodes[: start[-1]], self._values[: self._count])

    def _arcs_on_cycles(self) -> np.ndarray:
        arcs = np.flatnonzero(self._left)
        tail, head = self._graph.tail[arcs], self._graph.head[arcs]
        part, _ = strong_components(offsets(tail, self._graph.n), head)
        return arcs[part[tail] == part[head]]

    def _take_up_to(self, longest: int, arcs: np.ndarray) -> Iterator[int]:
        """Make one pass over the nodes, for the cycles of at most ``longest`` of ``arcs``."""
        n, m = self._graph.n, len(arcs)
        tail, head, left = self._graph.tail[arcs], self._graph.head[arcs], self._left[arcs]
        out_start = offsets(tail, n)
        in_start, in_tail, in_arc = group(n, head, tail, np.arange(m))
        start = np.concatenate([out_start[:-1], m + in_start]).astype(np.uint32)
        other, twin = np.concatenate([head, in_tail]).view(np.uint32), np.empty(2 * m, np.uint32)
        twin[m:], twin[in_arc] = in_arc, np.arange(m, 2 * m)
        degree = np.minimum(np.diff(out_start), np.diff(in_start))
        sources = np.argsort(degree, kind="stable")[np.count_nonzero(degree == 0) :]  # hubs have arcs to spare
        marks, via, queues = np.zeros(n, np.uint8), np.empty(n, np.uint32), np.empty((2, n), np.uint32)
        sizes, values, found = np.empty(m, np.int64), np.empty(m, np.int64), np.empty(m + n, np.uint32)
        done = ball = 0
        while done < len(sources):
            done, ball, count, filled, steps = _take_cycles(
                start, other, twin, left, sources, done, longest, marks, via, ball, queues, sizes, values, found
            )
            self._keep(sizes[:count], tail[found[:filled]], values[:count])
            yield TUNING.step_work * steps
        self._left[arcs] = left

    def _keep(self, sizes: np.ndarray, nodes: np.ndarray, values: np.ndarray) -> None:
        first, last, used = self._count, self._count + len(sizes), int(self._start[self._count])
        self._nodes = with_room(self._nodes, used, used + len(nodes))
        self._nodes[used : used + len(nodes)] = nodes
        self._start[first + 1 : last + 1], self._values[first:last] = used + sizes.cumsum(), values
        self._count, self.total = last, self.total + int(values.sum())


@njit(cache=True, nogil=True)
def _take_cycles(
    start: np.ndarray,
    other: np.ndarray,
    twin: np.ndarray,
    left: np.ndarray,
    sources: np.ndarray,
    done: int,
    longest: int,
    marks: np.ndarray,
    via: np.ndarray,
    ball: int,
    queues: np.ndarray,
    sizes: np.ndarray,
    values: np.ndarray,
    arcs: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """Grow a ball forward and one backward from each source in turn, and take a cycle wherever they touch.

    Node v's outgoing arcs are in the slots from ``start[v]``, and its incoming ones in those from ``start[n + v]``.
    An arc's number is that of its outgoing slot, and ``twin`` joins its two slots. Return how many sources are done,
    the last ball's number, the counts of cycles and of their arcs, and the steps taken.
    """
    n = len(marks)
    count = filled = steps = 0
    first, last = np.zeros(2, np.int64), np.zeros(2, np.int64)
    while done < len(sources) and steps < _SLICE and filled + n <= len(arcs):
        source, count_before, blocked = sources[done], count, False
        if ball == _LAST_BALL:
            for v in range(n):
                marks[v] = _CLOSED if marks[v] == _CLOSED else 0
            ball = 0
        ball += 2
        for side in range(2):
            queues[side, 0], first[side], last[side] = source, 0, 1
        for length in range(1, longest + 1):
            side = length - 1 if length <= 2 else int(last[1] - first[1] < last[0] - first[0])
            queue, ends, mine, theirs = queues[side], start[side * n :], ball + side, ball + 1 - side
            size, grow, end = np.uint64(last[side]), length < longest, last[side]
            marks[source] = mine
            for place in range(first[side], end):
                prefetch(ends, queue[min(place + 12, end - 1)])
                prefetch(other, ends[queue[min(place + 6, end - 1)]])
                low, high = np.uint64(ends[queue[place]]), np.uint64(ends[queue[place] + np.uint64(1)])
                steps += 2 + int(np.int64(high - low))
                for slot in range(low, high):
                    node = other[slot]
                    if marks[node] == theirs:
                        hops = 0
                        if filled + n <= len(arcs):
                            link = twin[slot] if side else np.uint32(slot)
                            hops = _trace(other, twin, left, via, source, link, arcs, filled)
                        steps += length
                        blocked |= hops == 0
                        if hops:
                            sizes[count], values[count] = hops, _pay(other, twin, left, arcs[filled : filled + hops])
                            count, filled = count + 1, filled + hops
                    elif grow and marks[node] < ball:
                        marks[node], via[node], queue[size] = mine, slot, node
                        size += np.uint64(1)
            first[side], last[side] = end, size
            if end == last[side]:
                break
        if not (blocked and count > count_before):
            marks[source], done = _CLOSED, done + 1
    return done, ball, count, filled, steps


@njit(cache=True, nogil=True)
def _trace(
    other: np.ndarray,
    twin: np.ndarray,
    left: np.ndarray,
    via: np.ndarray,
    source: int,
    link: np.uint32,
    cycle: np.ndarray,
    at: int,
) -> int:
    """Write the cycle through ``link``, an arc from the forward ball to the backward one; count its arcs.

    Return 0 if one of them has been used up since the balls were grown.
    """
    end, arc = at, link
    while True:
        if left[arc] == 0:
            return 0
        cycle[end], end = arc, end + 1
        if other[twin[arc]] == source:
            break
        arc = via[other[twin[arc]]]
    for k in range((end - at) // 2):
        cycle[at + k], cycle[end - 1 - k] = cycle[end - 1 - k], cycle[at + k]
    arc = link
    while other[arc] != source:
        arc = twin[via[other[arc]]]
        if left[arc] == 0:
            return 0
        cycle[end], end = arc, end + 1
    return end - at


@njit(cache=True, nogil=True)
def _pay(other: np.ndarray, twin: np.ndarray, left: np.ndarray, cycle: np.ndarray) -> int:
    """Take the least weight left on ``cycle`` from all its arcs, and return it."""
    value = left[cycle[0]]
    for arc in cycle:
        value = min(value, left[arc])
    for arc in cycle:
        left[arc] -= value
        if left[arc] == 0:  # both slots now lead back to their own node, so searches pass over them
            other[arc], other[twin[arc]] = other[twin[arc]], other[arc]
    return value
