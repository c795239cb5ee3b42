"""Find short cycles in a graph whose nodes are numbered by a good order, so that most arcs point forward.

One sweep along such an order settles every path of forward arcs, and each further sweep lets a path take one more
backward arc. That needs no heap, so the distances from several sources move together as one vector. A cycle is looked
for from its first node only, which is the head of a backward arc.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from fasrank.ordering.exact.rows import ENTRY, Rows
from fasrank.ordering.heuristics.simd import SOURCES, shorten
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import group

_ONE = 2**29  # a length of 1 in whole numbers; the sum of three fits 32 bits
_SLICE = 5_000_000  # steps between two looks at the clock


@dataclass(frozen=True)
class SearchTuning:
    """How far a search goes. Most violated cycles are short, so it starts narrow and widens when few are left."""

    first_reach: int = 64  # nodes past the last backward arc of a batch
    first_sweeps: int = 2  # which lets a cycle have two backward arcs
    growth: int = 4  # of both
    few: float = 0.05  # cycles for each backward arc


TUNING = SearchTuning()


class CycleSearch:
    """The searches on one graph. One that is stopped goes on from about the same place in the next call."""

    def __init__(self, graph: Sparse) -> None:
        self._graph, self._next = graph, 0
        self._incoming = group(graph.n, graph.head, graph.tail, np.arange(graph.n_arcs))
        backward = np.flatnonzero(graph.tail > graph.head)
        self._backward = backward[np.argsort(graph.head[backward], kind="stable")]
        self._reach, self._sweeps = TUNING.first_reach, TUNING.first_sweeps

    def run(self, length: np.ndarray, longest: float, stop: Callable[[int, int], bool]) -> Rows:
        """Return cycles shorter than ``longest``, at most one for each backward arc; none only if there is none.

        After each slice, ``stop`` is given its steps and the count of cycles so far, and may end the search.
        """
        graph, limit = self._graph, int(longest * _ONE)
        whole = (length * _ONE).astype(np.int32) + 1
        closing = self._backward[whole[self._backward] < limit]
        distance, waiting = np.empty((graph.n, SOURCES), np.int32), np.zeros(graph.n, np.bool_)
        start, entries = np.zeros(len(closing) + 1, np.int64), np.empty(4 * len(whole) + 32 * len(closing), ENTRY)
        resume, count = min(self._next, len(closing)), 0
        for done, end in ((resume, len(closing)), (0, resume)):
            swept = 0
            while done < end:
                done, swept, count, steps = _search(
                    graph.out_start, graph.tail, graph.head, *self._incoming, whole, limit, self._reach, self._sweeps,
                    closing[:end], distance, waiting, start, entries, done, swept, count,
                )  # fmt: skip
                if stop(steps, count):
                    self._next = done
                    return Rows(start[: count + 1], np.ones(count, np.int64), entries[: start[count]])
        if count < TUNING.few * len(self._backward) and self._sweeps <= graph.n:
            self._reach, self._sweeps = TUNING.growth * self._reach, TUNING.growth * self._sweeps
            if count == 0:
                return self.run(length, longest, stop)
        return Rows(start[: count + 1], np.ones(count, np.int64), entries[: start[count]])


@njit(cache=True, nogil=True)
def _search(
    out_start: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
    in_start: np.ndarray,
    in_tail: np.ndarray,
    in_arc: np.ndarray,
    length: np.ndarray,
    limit: int,
    reach: int,
    sweeps: int,
    closing: np.ndarray,
    distance: np.ndarray,
    waiting: np.ndarray,
    start: np.ndarray,
    entries: np.ndarray,
    done: int,
    swept: int,
    count: int,
) -> tuple[int, int, int, int]:
    """Close cycles with the arcs ``closing[done:]``, which are sorted by head. Each head of a batch has a lane.

    Return the arcs done, the sweeps made for the next batch, the count of cycles, and the steps taken.
    """
    steps, sources, radius = 0, np.empty(SOURCES, np.int32), np.empty(SOURCES, np.int32)
    while done < len(closing) and steps < _SLICE:
        end, lanes, low, high = done, 0, np.int64(head[closing[done]]), 0
        radius[:] = 0
        for arc in closing[done:]:
            if lanes == 0 or head[arc] != sources[lanes - 1]:
                if lanes == SOURCES:
                    break
                sources[lanes], lanes = head[arc], lanes + 1
            radius[lanes - 1] = max(radius[lanes - 1], limit - length[arc])
            end, high = end + 1, max(high, tail[arc] + 1)
        high = min(high + reach, len(waiting))
        if swept == 0:
            # Distances start at the most that could close a cycle, so that longer paths are never followed.
            for node in range(low, high):
                waiting[node] = False
                for lane in range(SOURCES):
                    distance[node, lane] = radius[lane]
            for lane in range(lanes):
                distance[sources[lane], lane], waiting[sources[lane]] = 0, True
        again, followed = _sweep(out_start, head, length, distance, waiting, low, high)
        swept, steps = swept + 1, steps + followed
        if again and swept < sweeps:
            continue
        lane = 0
        for arc in closing[done:end]:
            lane += head[arc] != sources[lane]
            if distance[tail[arc], lane] + length[arc] < limit and start[count] + high - low <= len(entries):
                hops, followed = _trace(
                    in_start, in_tail, in_arc, length, limit, distance, lane, low, high, tail[arc], arc,
                    entries[start[count] :],
                )  # fmt: skip
                start[count + 1] = start[count] + hops
                count, steps = count + (hops > 0), steps + followed
        done, swept = end, 0
    return done, swept, count, steps


@njit(cache=True, nogil=True)
def _sweep(
    start: np.ndarray,
    head: np.ndarray,
    length: np.ndarray,
    distance: np.ndarray,
    waiting: np.ndarray,
    low: np.int64,
    high: int,
) -> tuple[bool, int]:
    """Follow the arcs of the waiting nodes in ``range(low, high)``; say whether any waits again, and count steps."""
    again, steps = False, (high - low) // 2
    for node in range(np.uint64(low), np.uint64(high)):
        if waiting[node]:
            waiting[node] = False
            steps += 4 + start[node + np.uint64(1)] - start[node]
            for arc in range(np.uint64(start[node]), np.uint64(start[node + np.uint64(1)])):
                other = np.uint32(head[arc])
                if np.uint64(other - low) < np.uint64(high - low):
                    changed = shorten(distance, node, other, length[arc])
                    waiting[other] |= changed
                    again |= changed & bool(other < node)
    return again, int(steps)


@njit(cache=True, nogil=True)
def _trace(
    start: np.ndarray,
    tail: np.ndarray,
    arcs: np.ndarray,
    length: np.ndarray,
    limit: int,
    distance: np.ndarray,
    lane: int,
    low: np.int64,
    high: int,
    node: int,
    closing: int,
    cycle: np.ndarray,
) -> tuple[int, int]:
    """Walk from ``node`` down the distances to the source, and write the cycle; count its arcs and the steps.

    Its arcs are then lengthened until it is no longer short, so that the next cycles take other ways and do not all
    compete for the same arcs. If that has happened to every way from ``node``, the count is 0.
    """
    cycle[0].column, cycle[0].coef = closing, 1
    hops, steps, total = 1, 0, np.int64(length[closing])
    while distance[node, lane] > 0:
        here, best, chosen = distance[node, lane], limit - total, np.int64(-1)
        steps += start[node + 1] - start[node]
        for slot in range(np.uint64(start[node]), np.uint64(start[node + 1])):
            other = np.uint32(tail[slot])
            if low <= other < high and distance[other, lane] < here:
                through = distance[other, lane] + length[np.uint64(arcs[slot])]
                if through < best:
                    best, chosen = through, np.int64(slot)
        if chosen < 0:
            return 0, steps
        cycle[hops].column, cycle[hops].coef = arcs[chosen], 1
        node, hops, total = tail[chosen], hops + 1, total + length[arcs[chosen]]
    for k in range(hops // 2):
        cycle[k].column, cycle[hops - 1 - k].column = cycle[hops - 1 - k].column, cycle[k].column
    for k in range(hops):
        length[cycle[k].column] += (_ONE - total) // hops
    return hops, steps
