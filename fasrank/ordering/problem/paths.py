"""Paths from the head of a backward arc to its tail: to show the cycle that it closes, or to learn that there is none.

Each search is breadth first from both ends, and keeps to the arcs that point forward, and so to the items between.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.problem.graph import group, positions

_SLICE = 5_000_000  # steps between two looks at the clock
_MARK, _QUEUE, _PARENT = range(3)  # the rows of scratch space, for each of the two sides


class Paths:
    """Searches among the arcs ``tail -> head`` that point forward in ``order``."""

    def __init__(self, tail: np.ndarray, head: np.ndarray, order: np.ndarray) -> None:
        n, unused = len(order), np.zeros(len(tail), np.int64)
        sides = group(n, tail, head, unused), group(n, head, tail, unused)
        self.order = order.copy()
        self._position, self._work, self._searches = positions(order), np.zeros((2, 3, n), np.int64), 0
        self._start, self._other = (np.stack([side[k] for side in sides]) for k in (0, 1))

    def cycle(self, tail: int, head: int, forward: bool = True) -> list[int]:
        """Return the items of a shortest cycle that opens with this arc, or none.

        Without ``forward``, its other arcs may point either way.
        """
        if tail == head:
            return [tail]
        self._searches += 1
        lists = self._start, self._other, self._position, self._work
        last, first, _ = _meet(*lists, tail, head, self._searches, forward)
        if last < 0:
            return []
        outward, inward = [last], [first]
        for side, (path, end) in enumerate([(outward, head), (inward, tail)]):
            while path[-1] != end:
                path.append(self._work.item(side, _PARENT, path[-1]))
        return [tail, *reversed(outward), *inward[:-1]]

    def restore(self, tail: np.ndarray, head: np.ndarray, stop: Callable[[int], bool]) -> None:
        """Change ``order`` so that each of these arcs in turn points forward, if no forward arc must turn for it.

        After each slice ``stop`` is given the steps so far; once it is true, the remaining arcs are passed over.
        """
        lists = self._start, self._other, self._position, self._work
        tail, head = tail.astype(np.int64), head.astype(np.int64)
        done = total = 0
        while done < len(tail) and not (done and stop(total)):
            count, steps = _restore(*lists, self.order, tail[done:], head[done:], self._searches)
            done, total, self._searches = done + count, total + steps, self._searches + count


@njit(cache=True, nogil=True)
def _meet(
    start: np.ndarray,
    other: np.ndarray,
    position: np.ndarray,
    work: np.ndarray,
    tail: int,
    head: int,
    stamp: int,
    forward: bool,
) -> tuple[int, int, int]:
    """Search outward from ``head`` (side 0) and inward from ``tail`` (side 1), marking what is reached with ``stamp``.

    Return the ends of the arc on which the sides meet, or else -1 and the side that ran out; and the steps taken.
    """
    work[0, _MARK, head] = work[1, _MARK, tail] = stamp
    work[0, _QUEUE, 0], work[1, _QUEUE, 0] = head, tail
    first, last, n_arcs = 0, 1, start[0, head + 1] - start[0, head]  # the frontier of the side whose turn it is
    waiting = 0, 1, start[1, tail + 1] - start[1, tail]
    side = steps = 0
    while first < last:
        if n_arcs > waiting[2]:
            (first, last, n_arcs), waiting, side = waiting, (first, last, n_arcs), 1 - side
        sign, limit = 1 - 2 * side, position[head if side else tail]
        size, steps, n_arcs = last, steps + n_arcs + 1, 0
        for slot in range(first, last):
            node = work[side, _QUEUE, slot]
            for arc in range(start[side, node], start[side, node + 1]):
                found: int = np.int64(other[side, arc])  # type: ignore[assignment]
                if forward and not sign * position[node] < sign * position[found] <= sign * limit:
                    continue
                if work[1 - side, _MARK, found] == stamp:
                    return (found, node, steps) if side else (node, found, steps)
                if work[side, _MARK, found] != stamp:
                    work[side, _MARK, found], work[side, _PARENT, found], work[side, _QUEUE, size] = stamp, node, found
                    size += 1
                    n_arcs += start[side, found + 1] - start[side, found]
        first, last = last, size
    return -1, side, steps


@njit(cache=True, nogil=True)
def _restore(
    start: np.ndarray,
    other: np.ndarray,
    position: np.ndarray,
    work: np.ndarray,
    order: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    stamp: int,
) -> tuple[int, int]:
    """Work through a slice of the arcs; return their number and the steps taken.

    Where there is no path, the side that ran out moves as one past the other end of the arc.
    """
    steps = 0
    for k in range(len(tails)):
        if steps > _SLICE:
            return k, steps
        low, high = position[heads[k]], position[tails[k]]
        if low >= high:
            continue
        met, side, spent = _meet(start, other, position, work, tails[k], heads[k], stamp + k + 1, low < high)
        steps += spent
        if met >= 0:
            continue
        late, n_late = work[0, _QUEUE], 0
        for place in range(low, high + 1):
            node = order[place]
            if (work[side, _MARK, node] == stamp + k + 1) != side:
                late[n_late] = node
                n_late += 1
            else:
                order[place - n_late], position[node] = node, place - n_late
        for slot in range(n_late):
            order[high + 1 - n_late + slot], position[late[slot]] = late[slot], high + 1 - n_late + slot
        steps += high - low
    return len(tails), steps
