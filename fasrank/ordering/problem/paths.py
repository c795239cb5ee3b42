"""Paths from the head of a backward arc to its tail: to show the cycle that it closes, or to learn that there is none.

Each search is breadth first from both ends, and keeps to the arcs that point forward, and so to the items between.
Items are ordered by keys that leave wide gaps, so that some can move without shifting all the others.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba import njit
from numba.extending import register_jitable

from fasrank.ordering.problem.graph import offsets, positions

_SLICE = 500_000  # steps between two looks at the clock
_KEY, _MARK, _PARENT = range(3)  # what is held of an item, side by side since a search reads them together
_START, _END = range(2)  # of an item's list of neighbours
_index = cast(Callable[[int], int], np.int64)  # so that a kernel has one signature


class Paths:
    """Searches among the arcs that have been added so far. There is room for the arcs ``tail -> head``."""

    def __init__(self, tail: np.ndarray, head: np.ndarray, order: np.ndarray) -> None:
        n = len(order)
        self._items, self._searches, self._gap = np.zeros((n, 3), np.int64), 0, 2**60 // (n + 1)
        self._items[:, _KEY] = positions(order) * self._gap
        # Side 0 lists the heads of each item's arcs, and side 1 the tails.
        self._spans = np.stack([offsets(end, n)[:-1] for end in (tail, head)])[:, :, None].repeat(2, axis=2)
        self._lists = self._spans, np.empty((2, len(tail)), np.int32), self._items, np.empty((2, n), np.int64)

    @classmethod
    def of(cls, tail: np.ndarray, head: np.ndarray, order: np.ndarray) -> "Paths":
        """Return the searches among all these arcs, whichever way they point."""
        paths = cls(tail, head, order)
        _add_all(*paths._lists[:2], tail, head)
        return paths

    def order(self) -> np.ndarray:
        return self._items[:, _KEY].argsort(kind="stable")

    def cycle(self, tail: int, head: int, forward: bool = True) -> list[int]:
        """Return the items of a shortest cycle that opens with this arc, or none.

        Without ``forward``, its other arcs may point either way.
        """
        if tail == head:
            return [tail]
        self._searches += 1
        last, first, _ = _meet(*self._lists, tail, head, self._searches, forward)
        if last < 0:
            return []
        outward, inward = [last], [first]
        for path, end in ((outward, head), (inward, tail)):
            while path[-1] != end:
                path.append(self._items.item(path[-1], _PARENT))
        return [tail, *reversed(outward), *inward[:-1]]

    def add_acyclic(self, tail: np.ndarray, head: np.ndarray, added: np.ndarray) -> tuple[int, int, int]:
        """Add each of the first few arcs that closes no cycle, mark it as ``added``, and make it point forward.

        Return the number of arcs that were tried, the steps taken, and those of them that went into finding cycles.
        """
        count, steps, wasted, is_cramped = _add_acyclic(*self._lists, tail, head, added, self._searches, self._gap)
        self._searches += count + 1
        if is_cramped:
            self._items[:, _KEY] = positions(self.order()) * self._gap
        return count, steps + is_cramped * len(self._items), wasted


@register_jitable
def _add(spans: np.ndarray, other: np.ndarray, tail: int, head: int) -> None:
    other[0, spans[0, tail, _END]], other[1, spans[1, head, _END]] = head, tail
    spans[0, tail, _END] += 1
    spans[1, head, _END] += 1


@njit(cache=True, nogil=True)
def _add_all(spans: np.ndarray, other: np.ndarray, tail: np.ndarray, head: np.ndarray) -> None:
    for arc in range(len(tail)):
        _add(spans, other, tail[arc], head[arc])


@njit(cache=True, nogil=True)
def _meet(
    spans: np.ndarray,
    other: np.ndarray,
    items: np.ndarray,
    queue: np.ndarray,
    tail: int,
    head: int,
    search: int,
    forward: bool,
) -> tuple[int, int, int]:
    """Search outward from ``head`` (side 0) and inward from ``tail`` (side 1). A side's mark is ``2 * search + side``.

    Return the ends of the arc on which the sides meet, and the steps taken. If one side runs out, the first two are
    ``-1 - side`` and the number of items in its queue.
    """
    items[head, _MARK], items[tail, _MARK] = 2 * search, 2 * search + 1
    queue[0, 0], queue[1, 0] = head, tail
    first, last, n_arcs = 0, 1, spans[0, head, _END] - spans[0, head, _START]  # the frontier whose turn it is
    waiting = 0, 1, spans[1, tail, _END] - spans[1, tail, _START]
    side = steps = 0
    while first < last:
        if n_arcs > waiting[2]:
            (first, last, n_arcs), waiting, side = waiting, (first, last, n_arcs), 1 - side
        sign, mark = 1 - 2 * side, 2 * search + side
        limit, size, steps, n_arcs = sign * items[head if side else tail, _KEY], last, steps + n_arcs + 1, 0
        for slot in range(first, last):
            node = queue[side, slot]
            here = sign * items[node, _KEY]
            for arc in range(spans[side, node, _START], spans[side, node, _END]):
                found = _index(other[side, arc])
                there = sign * items[found, _KEY]
                if (forward and (there > limit or there <= here)) or items[found, _MARK] == mark:
                    continue
                if items[found, _MARK] == mark ^ 1:
                    return (found, node, steps) if side else (node, found, steps)
                items[found, _MARK], items[found, _PARENT], queue[side, size] = mark, node, found
                size += 1
                n_arcs += spans[side, found, _END] - spans[side, found, _START]
        first, last = last, size
    return -1 - side, last, steps


@njit(cache=True, nogil=True)
def _add_acyclic(
    spans: np.ndarray,
    other: np.ndarray,
    items: np.ndarray,
    queue: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    added: np.ndarray,
    searches: int,
    gap: int,
) -> tuple[int, int, int, bool]:
    """Where there is no path, the side that ran out moves as one past the other end of the arc.

    The last value says whether the slice ended because there was no room between the keys for that.
    """
    steps = wasted = 0
    for arc in range(len(tails)):
        if steps > _SLICE:
            return arc, steps, wasted, False
        tail, head = _index(tails[arc]), _index(heads[arc])
        if tail == head:
            continue
        backward = items[head, _KEY] <= items[tail, _KEY]
        if backward:
            met, size, spent = _meet(spans, other, items, queue, tail, head, searches + arc + 1, backward)
            steps += spent
            if met >= 0:
                wasted += spent
                continue
            side = -1 - met
            if not _move(spans[side], other[side], items, queue[side, :size], head if side else tail, side, gap):
                return arc, steps, wasted, True
        _add(spans, other, tail, head)
        added[arc] = True
    return len(tails), steps, wasted, False


@register_jitable
def _move(
    spans: np.ndarray, other: np.ndarray, items: np.ndarray, moving: np.ndarray, past: int, side: int, gap: int
) -> bool:
    """Put the ``moving`` items, in their order, between ``past`` and the nearest neighbour beyond it, if they fit."""
    sign = 1 - 2 * side
    wall, size = sign * items[past, _KEY], len(moving)
    room = min(gap * (size + 1), 2**61 - wall)
    for node in moving:
        for arc in range(spans[node, _START], spans[node, _END]):
            distance = sign * items[other[arc], _KEY] - wall
            if distance > 0:
                room = min(room, distance)
    if room <= size:
        return False
    stride = size
    while stride > 1:  # Shell's sort, as NumPy's would take a second to compile
        stride = max(stride * 5 // 11, 1)
        for slot in range(stride, size):
            node = moving[slot]
            while slot >= stride and sign * items[moving[slot - stride], _KEY] > sign * items[node, _KEY]:
                moving[slot] = moving[slot - stride]
                slot -= stride
            moving[slot] = node
    for slot in range(size):
        items[moving[slot], _KEY] = sign * (wall + (slot + 1) * (room // (size + 1)))
    return True
