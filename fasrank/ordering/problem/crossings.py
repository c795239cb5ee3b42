"""The weights of one-sided crossing minimisation, worked out from the edges when they are needed.

Items stand on one line, and each has edges to some of the tops, which stand in a fixed order on another. ``W[i, j]``
is the number of crossings between the edges of i and those of j when j comes first.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from fasrank.ordering.problem.graph import keys_of, offsets, strong_components
from fasrank.system.arrays import joined_ranges
from fasrank.system.memory import require_memory
from fasrank.system.options import option

MAX_OVERLAPS = 250_000_000  # pairs of items; they take seconds and 1.2 GB to compare
_QUICK_PAIRS, _QUICK_WORK = 50_000_000, 1_000_000_000  # overlaps, and their edges, that take about a second
_SLICE = 50_000_000  # edges visited in one kernel call, so that Ctrl-C is heard


class Overlaps(NamedTuple):
    """The items that have edges, by their first top. Two overlap if their edges cross whichever comes first.

    The k-th overlaps those after it up to ``end[k]``. From ``clear[k]`` on, it crosses them only by coming second.
    """

    items: np.ndarray
    end: np.ndarray
    clear: np.ndarray
    pairs: np.ndarray  # how many later ones each overlaps
    work: np.ndarray  # and how many edges those have


class Components(NamedTuple):
    """Each item's strong component, their number, and the crossings that every order has."""

    label: np.ndarray
    number: int
    unavoidable: int


class Crossings:
    """Item i's edges go to ``top[start[i]:start[i + 1]]``, which rise. The tops in use are numbered from 0."""

    def __init__(self, n: int, item: np.ndarray, top: np.ndarray) -> None:
        used, rank = np.unique(top, return_inverse=True)
        self.n, self._n_tops = n, len(used)
        self.start = offsets(item.astype(np.int32), n)
        self.top = np.sort(item.astype(np.int64) << 32 | rank) & (2**32 - 1)
        self.degree = np.diff(self.start)

    def take(self, items: np.ndarray) -> Crossings:
        """Return the problem on ``items`` alone."""
        degree = self.degree[items]
        edges = joined_ranges(self.start[items], degree)
        return Crossings(len(items), np.arange(len(items)).repeat(degree), self.top[edges])

    def count(self, order: np.ndarray) -> int:
        """Return the number of crossings when the items stand in ``order``."""
        return _count_crossings(self.start, self.top, order, np.zeros(self._n_tops + 1, np.int64))

    def total(self) -> int:
        """Return the sum of ``W``: two edges that share no end cross in just one of an order and its reverse."""
        return self.count(np.arange(self.n)) + self.count(np.arange(self.n)[::-1].copy())

    def mean_tops(self) -> np.ndarray:
        """Return each item's barycentre, which is a good key to sort by."""
        return np.bincount(keys_of(self.start), self.top, self.n) / self.degree.clip(1)

    def median_tops(self) -> np.ndarray:
        """Return each item's lower median top; a sort by it has about three times the least crossings at most."""
        return np.append(self.top, 0)[self.start[:-1] + (self.degree - 1) // 2]

    def matrix(self, items: np.ndarray, net: bool) -> np.ndarray:
        """Return ``W`` among ``items``; with ``net``, less its transpose."""
        n = len(items)
        matrix, step = np.empty((n, n), np.int64), _SLICE // (len(self.top) + n + 1) + 1
        for first in range(0, n, step):
            _fill_rows(self.start, self.top, items, first, net, self._scratch(), matrix[first : first + step])
        return matrix

    def backward_arcs(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the arcs that point backward in ``order``, sorted by tail."""
        most = min(self.count(order), self.n**2 // 2)
        require_memory(200 * most, f"A list of up to {most:,} feedback arcs")
        order = order[self.degree[order] > 0]
        low, high = self.top[self.start[order]], self.top[self.start[order + 1] - 1]
        ends = np.minimum.accumulate(low[::-1])[::-1].searchsorted(high)  # no later item starts left of this one's end
        below, arcs = self._scratch(), [np.zeros((3, 0), np.int64)]
        for place in np.flatnonzero(ends > np.arange(1, len(order) + 1)).tolist():
            later = slice(place + 1, ends[place])
            tails = order[later][low[later] < high[place]]
            counts = np.empty((2, len(tails)), np.int64)
            _count_pairs(self.start, self.top, order[place], tails, below, counts)
            arcs.append(np.stack([tails, np.full(len(tails), order[place]), counts[1]]))
        tail, head, weight = np.concatenate(arcs, axis=1)
        by_tail = np.lexsort((head, tail))
        return tail[by_tail], head[by_tail], weight[by_tail]

    @cached_property
    def overlaps(self) -> Overlaps:
        items = np.flatnonzero(self.degree)
        low, high = self.top[self.start[items]], self.top[self.start[items + 1] - 1]
        key = 2 * low + (high > low)  # an item with one top comes before the wider ones that start there
        by_key = key.argsort(kind="stable")
        items, wide, following = items[by_key], (high > low)[by_key], np.arange(1, len(items) + 1)
        clear = key[by_key].searchsorted(2 * high[by_key] + ~wide)
        end, edges = np.where(wide, clear, following), np.append(0, self.degree[items].cumsum())
        return Overlaps(items, end, clear, end - following, edges[end] - edges[following])

    def is_quick_to_compare(self) -> bool:
        return bool(self.overlaps.pairs.sum() <= _QUICK_PAIRS and self.overlaps.work.sum() <= _QUICK_WORK)

    @cached_property
    def components(self) -> Components:
        """Find the strong components, in time and memory that follow the number of overlapping pairs.

        A chain of extra nodes stands for all other arcs: link k leads to the k-th item and to the next link.
        """
        items, end, clear, pairs, work = self.overlaps
        n, first_pair = len(items), np.append(0, pairs.cumsum())
        if first_pair[-1] > MAX_OVERLAPS:
            raise ValueError(
                f"The edges of {first_pair[-1]:,} pairs of items interleave, and at most {MAX_OVERLAPS:,} pairs can be "
                f"compared. Use {option('backend', 'auto')}, which orders such a drawing window by window."
            )
        require_memory(5 * first_pair[-1], f"Comparing {first_pair[-1]:,} pairs of items whose edges interleave")
        sign, n_arcs = np.empty(first_pair[-1], np.int8), np.repeat([1, 2, 0], [n, n, 1])
        scratch, unavoidable = (self._scratch(), np.empty((2, n), np.int64)), 0
        for first, last in _slices(work):
            signs = sign[first_pair[first] :]
            unavoidable += _compare(self.start, self.top, items, end, first, last, *scratch, signs, n_arcs)
        start = np.append(0, n_arcs.cumsum())
        head, link = np.empty(start[-1], np.int32), np.arange(n, 2 * n)
        head[start[:n]], head[start[link]], head[start[link] + 1] = n + clear, link - n, link + 1
        _list_heads(end, sign, start[:n] + 1, head)
        found, rank = np.unique(strong_components(start, head)[0][:n], return_inverse=True)
        label, number = np.empty(self.n, np.int32), len(found) + self.n - n
        label[items], label[self.degree == 0] = rank, np.arange(len(found), number)
        return Components(label, number, unavoidable)

    def _scratch(self) -> np.ndarray:
        return np.empty(self._n_tops + 3, np.int64)


def _slices(work: np.ndarray) -> Iterator[tuple[int, int]]:
    cuts = np.flatnonzero(np.diff(work.cumsum() // _SLICE)) + 1
    return pairwise([0, *cuts.tolist(), len(work)])


@njit(cache=True, nogil=True)
def _count_crossings(start: np.ndarray, top: np.ndarray, order: np.ndarray, tree: np.ndarray) -> int:
    """Count, for each edge in turn, the earlier ones with a higher top. ``tree`` is a zeroed Fenwick tree."""
    crossings = 0
    for item in order:
        for edge in range(start[item], start[item + 1]):
            slot = top[edge] + 1
            while slot < len(tree):
                crossings += tree[slot]
                slot += slot & -slot
            slot = top[edge]
            while slot > 0:
                tree[slot] += 1
                slot -= slot & -slot
    return crossings


@njit(cache=True, nogil=True)
def _count_pairs(
    start: np.ndarray, top: np.ndarray, item: int, others: np.ndarray, below: np.ndarray, counts: np.ndarray
) -> None:
    """Set ``counts[:, k]`` to ``W[item, others[k]]`` and ``W[others[k], item]``. The item must have an edge.

    ``below`` is scratch space for the number of the item's tops left of each top, from just before its first.
    """
    edge, degree = start[item], start[item + 1] - start[item]
    origin = top[edge] - 1
    last = top[edge + degree - 1] + 1 - origin
    for place in range(last + 2):
        while edge < start[item + 1] and top[edge] < origin + place:
            edge += 1
        below[place] = edge - start[item]
    for k in range(len(others)):
        there = back = 0
        for edge in range(start[others[k]], start[others[k] + 1]):
            place = top[edge] - origin
            place = 0 if place < 0 else last if place > last else place
            there += below[place]
            back += degree - below[place + 1]
        counts[0, k], counts[1, k] = there, back


@njit(cache=True, nogil=True)
def _fill_rows(
    start: np.ndarray, top: np.ndarray, items: np.ndarray, first: int, net: bool, below: np.ndarray, rows: np.ndarray
) -> None:
    """Fill the rows of `Crossings.matrix` from ``first`` on."""
    counts = np.empty((2, len(items)), np.int64)
    for row in range(len(rows)):
        item = items[first + row]
        has_edges = start[item] < start[item + 1]
        if has_edges:
            _count_pairs(start, top, item, items, below, counts)
        for k in range(len(items)):
            rows[row, k] = counts[0, k] - net * counts[1, k] if has_edges else 0
        rows[row, first + row] = 0


@njit(cache=True, nogil=True)
def _compare(
    start: np.ndarray,
    top: np.ndarray,
    items: np.ndarray,
    end: np.ndarray,
    first: int,
    last: int,
    below: np.ndarray,
    counts: np.ndarray,
    sign: np.ndarray,
    n_arcs: np.ndarray,
) -> int:
    """List the ``sign`` of each overlapping pair's margin, count ``n_arcs`` by tail, and sum the lighter directions."""
    pair = unavoidable = 0
    for u in range(first, last):
        _count_pairs(start, top, items[u], items[u + 1 : end[u]], below, counts)
        for v in range(u + 1, end[u]):
            there, back = counts[0, v - u - 1], counts[1, v - u - 1]
            unavoidable += there if there < back else back
            sign[pair] = (there > back) - (there < back)
            n_arcs[u if there > back else v] += there != back
            pair += 1
    return unavoidable


@njit(cache=True, nogil=True)
def _list_heads(end: np.ndarray, sign: np.ndarray, cursor: np.ndarray, head: np.ndarray) -> None:
    pair = 0
    for u in range(len(end)):
        for v in range(u + 1, end[u]):
            if sign[pair]:
                tail = u if sign[pair] > 0 else v
                head[cursor[tail]] = u + v - tail
                cursor[tail] += 1
            pair += 1
