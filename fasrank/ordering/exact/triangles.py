"""The rows of a dense component: of the three arcs around any triangle, at least one points backward."""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.rows import ENTRY, Rows
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.graph import adjacency, keys_of

_ONE = 1 << 28  # x = 1 in the int32 matrix, in which scans vectorise
_NUDGE = 256  # the most that a reduced cost adds there, so that ties go to arcs with weight to spare
_LONG_ARC, _PARTS = 100, 3  # a long arc needs many triangles, so it takes one from each part of its span
_NEW_ROWS, _MANY_ROWS = 600_000, 4_000_000  # in one call; and the count from which a tenth as many are added
_SLICE = 100_000_000  # matrix entries read between two looks at the clock


class Triangles:
    """Finds violated triangles, with items numbered by a good order so that the search stays near the diagonal.

    A pair gets a column only once a row holds it; until then it keeps its preferred direction.
    """

    patience = 1  # rounds for which a row with no dual is kept

    def __init__(self, component: Dense, order: np.ndarray, relaxation: Relaxation) -> None:
        self.margins, self.items, self.relaxation = component.margins, order, relaxation
        n, self._next = component.n, 0
        # ahead[i, j] is _ONE * (P(i before j) - 1/2); column_of[i, j], for i < j, is the pair's column plus 1.
        self._ahead, self._column_of = np.zeros((n, n), np.int32), np.zeros((n, n), np.int32)
        self._reach = np.arange(n, dtype=np.int32).repeat(2).reshape(n, 2)
        self.typical = component.cost(order) / max(_fill_ahead(self.margins, order, self._ahead), 1)
        index = np.arange(n, dtype=np.int32)
        start, head = adjacency((self._ahead > 0) & (index[:, None] > index))
        tail = keys_of(start)
        self._column_of[head, tail] = np.arange(1, len(tail) + 1)
        self._add_columns(tail, head)

    def _add_columns(self, tail: np.ndarray, head: np.ndarray) -> None:
        self.relaxation.add_columns(tail, head, self.margins[self.items[tail], self.items[head]])

    def violated(self, tolerance: float, expired: Callable[[], bool]) -> Rows:
        """Return, for each pair that is at least partly against the numbering, its most violated triangle.

        A call that finds too many, or runs out of time, stops; the next goes on from there.
        """
        lp = self.relaxation
        _update(lp.columns, self._ahead, self._reach, self.typical * 2.0**lp.shift)
        most = _NEW_ROWS if lp.n_rows < _MANY_ROWS else _NEW_ROWS // 10
        found = np.empty((min(_PARTS * lp.n_columns, most) + _PARTS, 3), np.int32)
        left, count = lp.n_columns, 0
        while left and count <= len(found) - _PARTS:
            first = self._next % lp.n_columns
            last = min(first + left, lp.n_columns)
            self._next, count, work = _scan(
                lp.columns, self._ahead, self._reach, int(tolerance * _ONE), first, last, found, count
            )
            left -= self._next - first
            lp.work += work // 5
            if expired():
                break
        if not left:
            self._next = 0
        entries, rhs = np.empty(3 * count, ENTRY), np.empty(count, np.int64)
        fresh = np.empty((2, 2 * count), np.int32)
        n_fresh = _state(found[:count], lp.columns, self._column_of, entries, rhs, fresh)
        if n_fresh:
            self._add_columns(fresh[0, :n_fresh], fresh[1, :n_fresh])
        return Rows(np.arange(0, 3 * count + 1, 3), rhs, entries)

    def rounded(self, expired: Callable[[], bool]) -> np.ndarray:
        """Return the items sorted by how many others they precede, at the point last given to ``violated``."""
        return self.items[np.argsort(-self._ahead.sum(axis=1, dtype=np.int64), kind="stable")]


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_ahead(margins: np.ndarray, items: np.ndarray, ahead: np.ndarray) -> int:
    """Give each pair its preferred direction, and a tied pair that of the numbering. Count the backward arcs."""
    backward = 0
    for i in range(len(items)):
        row, top = margins[items[i]], 1
        for j in range(len(items)):
            top = row[j] if row[j] > top else top
        for j in range(len(items)):
            margin = row[items[j]]
            backward += margin > 0 and j < i
            ahead[i, j] = _ONE // 2 if margin > 0 or (margin == 0 and i < j) else -_ONE // 2
            ahead[i, j] += np.int32(_NUDGE * (margin / (abs(margin) + top / 8)))
        ahead[i, i] = 0
    return backward


@njit(cache=True, nogil=True, error_model="numpy")
def _update(columns: np.ndarray, ahead: np.ndarray, reach: np.ndarray, typical: float) -> None:
    """Copy the point into ``ahead``, and widen each item's ``reach`` to the farthest items that it is swapped with."""
    for e in range(len(columns)):
        column = columns[e]
        i, j = column.tail, column.head
        level = np.int32((0.5 - column.x) * _ONE + _NUDGE * (column.reduced / (abs(column.reduced) + typical)))
        if level != ahead[i, j]:
            ahead[i, j], ahead[j, i] = level, -level
        if i < j:
            i, j, level = j, i, -level
        if level > _NUDGE - _ONE // 2:
            reach[i, 0] = j if j < reach[i, 0] else reach[i, 0]
            reach[j, 1] = i if i > reach[j, 1] else reach[j, 1]


@njit(cache=True, nogil=True)
def _scan(
    columns: np.ndarray,
    ahead: np.ndarray,
    reach: np.ndarray,
    least: int,
    first: int,
    last: int,
    found: np.ndarray,
    count: int,
) -> tuple[int, int, int]:
    """Append cycles i -> j -> k -> i to ``found`` for a range of columns; return the next one, the count and the work.

    Each violated triangle has an arc i -> j against the numbering, whose k lies between them or within their reach.
    """
    work = 0
    for e in range(first, last):
        if work > _SLICE or count > len(found) - _PARTS:
            return e, count, work
        i, j = columns[e].tail, columns[e].head
        if i < j:
            i, j = j, i
        if ahead[i, j] <= _NUDGE - _ONE // 2:
            continue
        parts = _PARTS if i - j > _LONG_ARC else 1
        for part in range(parts):
            low = reach[j, 0] if part == 0 else j + (i - j) * part // parts
            high = reach[i, 1] + 1 if part == parts - 1 else j + (i - j) * (part + 1) // parts
            from_j, from_i = ahead[j, low:high], ahead[i, low:high]
            best = np.int32(-2 * _ONE)
            for k in range(high - low):
                through = np.int32(from_j[k] - from_i[k])
                best = through if through > best else best
            work += high - low + 200
            if ahead[i, j] + best <= _ONE // 2 + 3 * _NUDGE + least:
                continue
            where = np.int32(0)
            for k in range(high - low):
                mark = np.int32(k) if np.int32(from_j[k] - from_i[k]) == best else np.int32(0)
                where = mark if mark > where else where
            found[count, 0], found[count, 1], found[count, 2] = i, j, low + where
            count += 1
    return last, count, work


@njit(cache=True, nogil=True)
def _state(
    found: np.ndarray,
    columns: np.ndarray,
    column_of: np.ndarray,
    entries: np.ndarray,
    rhs: np.ndarray,
    fresh: np.ndarray,
) -> int:
    """Write the cycles as rows. Pairs that need a new column, all of which point forward, are counted in ``fresh``."""
    n_fresh = 0
    for t in range(len(found)):
        rhs[t] = 1
        for side in range(3):
            i, j = found[t, side], found[t, (side + 1) % 3]
            low, high = (i, j) if i < j else (j, i)
            if column_of[low, high] == 0:
                fresh[0, n_fresh], fresh[1, n_fresh] = low, high
                n_fresh += 1
                column_of[low, high] = len(columns) + n_fresh
            e = column_of[low, high] - 1
            along = i == (columns[e].tail if e < len(columns) else low)
            entries[3 * t + side].column, entries[3 * t + side].coef = e, 1 if along else -1
            rhs[t] -= not along  # against its column, an arc is backward by 1 - x
    return n_fresh
