"""The best way to start an order with each set of items, for the sets that an optimal order can start with.

Among optimal orders, take one with the fewest inversions of the item numbers. Nothing improves it, or keeps its cost
with fewer inversions. So a prefix is dropped if that can be done by moving its newest item to any earlier place or to
the very end, or by moving the whole prefix to the end. The last rule alone drops about half of all sets, which caps
the memory; with a tight cost limit, a few thousand are left.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fasrank.ordering.exact.subsets.packing import TrianglePacking

_SLICE = 1 << 16  # prefixes extended in one kernel call
_FIRST_CAPACITY, _MAX_GROWTH = 1 << 13, 1 << 21
_MAX_SLOTS = 1 << 24  # more than the sets of any one size among 26 items
_NEXT, _LAYER_END, _SIZE, _SLOT_MASK, _LEAST_REFUSED = range(5)  # what the kernel keeps between calls
_MEMBERS, _PARENT, _ITEM_AND_INVERSIONS = range(3)  # the columns of a prefix
_ITEM_BITS = 5
_NO_PACKING = TrianglePacking(0, np.zeros(1 << _ITEM_BITS, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64))


class SubsetTable:
    """A breadth-first pass over prefixes, run in slices.

    Attributes
    ----------
    order : ndarray or None
        After a pass, an optimal order if there is one within the limit.
    least_cost : int
        After a pass, the cost of that order, or else a lower bound above the limit.
    size : int
        The number of sets that the pass visited.
    """

    def __init__(self, margins: NDArray[np.int64], packing: TrianglePacking = _NO_PACKING) -> None:
        n_sets = 1 << len(margins)
        capacity = min(n_sets + len(margins), _FIRST_CAPACITY)
        self._margins, self._packing = margins, packing
        self._prefixes = np.empty((capacity, 3), np.int32)
        self._costs = np.empty(capacity, np.int64)
        self._slots = np.empty(min(n_sets, _MAX_SLOTS), np.int32)

    def start(self, limit: int) -> None:
        """Begin a pass over the prefixes of orders that may cost ``limit`` or less."""
        self._limit = limit
        self._cursor = np.array([0, 0, 1, 0, 2**63 - 1], np.int64)
        self._prefixes[0] = 0
        self._costs[0] = self._packing.total

    def advance(self) -> bool:
        """Do a slice of the pass, and return whether it has ended."""
        n = len(self._margins)
        work = np.empty((2, n), np.int64)
        length = _extend(
            self._margins, *self._packing[1:], self._limit, self._prefixes, self._costs, self._slots, self._cursor, work
        )
        following, _, self.size, _, refused = self._cursor.tolist()
        self.order = work[0, ::-1].copy() if length == n else None
        self.least_cost = int(self._costs[self.size - 1]) if length == n else refused
        if self.size + n > len(self._costs):
            capacity = self.size + min(self.size, _MAX_GROWTH)
            self._prefixes.resize((capacity, 3), refcheck=False)
            self._costs.resize(capacity, refcheck=False)
        return following == self.size


@njit(cache=True, nogil=True)
def _extend(
    margins: NDArray[np.int64],
    start: NDArray[np.int64],
    triangle: NDArray[np.int64],
    share: NDArray[np.int64],
    limit: int,
    prefixes: NDArray[np.int32],
    costs: NDArray[np.int64],
    slots: NDArray[np.int32],
    cursor: NDArray[np.int64],
    work: NDArray[np.int64],
) -> int:
    """Extend the next prefixes in the queue by one item each way, keeping the best prefix for each set.

    A prefix's cost counts every backward arc into it, plus the packing's bound on the other items. ``slots`` is a
    hash table of the sets that are one item longer. Returns the length of the last prefix taken, whose items are
    left in ``work[0]``, newest first.
    """
    n, length = len(margins), 0
    for v in range(n):
        work[1, v] = 0
        for u in range(n):
            work[1, v] += margins[v, u]
    for node in range(cursor[_NEXT], cursor[_NEXT] + _SLICE):
        if node == cursor[_SIZE] or cursor[_SIZE] + n > len(costs):
            break
        cursor[_NEXT] = node + 1
        if node == cursor[_LAYER_END]:
            cursor[_LAYER_END] = cursor[_SIZE]
            n_slots = 1
            while n_slots < len(slots) and n_slots < n * (cursor[_SIZE] - node) + 1:
                n_slots *= 2
            cursor[_SLOT_MASK] = n_slots - 1
            for slot in range(n_slots):
                slots[slot] = 0

        placed, ancestor = np.int64(prefixes[node, _MEMBERS]), node
        length = cut = cut_inversions = 0
        while ancestor:
            u = prefixes[ancestor, _ITEM_AND_INVERSIONS] & ((1 << _ITEM_BITS) - 1)
            work[0, length] = u
            cut += work[1, u]
            cut_inversions += n - 1 - 2 * u
            length += 1
            ancestor = prefixes[ancestor, _PARENT]

        n_smaller = -1
        for v in range(n):
            if placed >> v & 1:
                continue
            n_smaller += 1
            if _improves(-cut - work[1, v], 2 * v + 1 - n - cut_inversions):
                continue
            saving, undone, passed = 0, 0, 0
            while passed < length and not _improves(saving, undone):
                saving += margins[v, work[0, passed]]
                undone += 1 if v < work[0, passed] else -1
                passed += 1
            if _improves(saving, undone) or _improves(saving - work[1, v], 2 * n_smaller + length + 1 - n):
                continue

            cost = costs[node]
            for t in range(start[v], start[v + 1]):
                cost -= share[t] * ((triangle[t] & placed) == 0)
            for u in range(n):
                cost += max(0, -margins[v, u]) * (~placed >> u & 1)
            if cost > limit:
                if cost < cursor[_LEAST_REFUSED]:
                    cursor[_LEAST_REFUSED] = cost
                continue

            members = placed | 1 << v
            tag = ((prefixes[node, _ITEM_AND_INVERSIONS] >> _ITEM_BITS) + n_smaller) << _ITEM_BITS | v
            slot = (members * 0x1E3779B97F >> 24) & cursor[_SLOT_MASK]
            while slots[slot] and prefixes[slots[slot], _MEMBERS] != members:
                slot = (slot + 1) & cursor[_SLOT_MASK]
            child = slots[slot]
            if not child:
                child = slots[slot] = cursor[_SIZE]
                cursor[_SIZE] += 1
            elif not _improves(costs[child] - cost, prefixes[child, _ITEM_AND_INVERSIONS] - tag):
                continue
            costs[child] = cost
            prefixes[child, _MEMBERS] = members
            prefixes[child, _PARENT] = node
            prefixes[child, _ITEM_AND_INVERSIONS] = tag
    return length


@njit(cache=True, nogil=True)
def _improves(saving: int, inversions_undone: int) -> bool:
    return saving > 0 or (saving == 0 and inversions_undone > 0)
