"""The linear relaxation, with a dual solution in whole numbers from which the bound follows exactly.

A column is an arc, and its x in [0, 1] says how far the arc points backward. A row says ``sum(coef * x) >= rhs``.
For any duals >= 0, no order costs less than ``sum(rhs * dual) + sum(min(reduced, 0))``, where a column's reduced
cost is its weight less ``sum(coef * dual)``. A row that has become an equation may have a dual of
either sign. Weights, duals and the bound are counted in units of ``2**-shift``.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from fasrank.ordering.exact.rows import ENTRY, Rows, row_keys, with_room

COLUMN = np.dtype(
    [("weight", "i8"), ("reduced", "i8"), ("load", "f8"), ("x", "f8"), ("tail", "i4"), ("head", "i4"),
     ("slot", "i4"), ("fixed", "?")], align=True,
)  # fmt: skip
ROW = np.dtype(
    [("start", "i8"), ("dual", "i8"), ("key", "u8"), ("size", "i4"), ("rhs", "i2"), ("idle", "i1"), ("equal", "?")]
)

_COST_BITS = 55
_LOAD_LIMIT = 0.99 * 2.0**63
_LOW_HALF = 2**32 - 1
_CACHED_ENTRIES = 1_000_000  # that stay in a processor's cache; a column counts as three


class Snapshot(NamedTuple):
    """All that rounds of ascent change."""

    x: np.ndarray
    fixed: np.ndarray
    rows: bytes
    entries: bytes


def exact_bound(columns: np.ndarray, rows: np.ndarray, entries: np.ndarray) -> tuple[int, float]:
    """Set reduced costs and loads. Return the bound that the duals prove, given the fixed columns, and the error."""
    while True:
        high, low, error, load = _evaluate(columns, rows, entries)
        if load < _LOAD_LIMIT:
            return (high << 32) + low, error
        rows["dual"] >>= 1  # a reduced cost may have overflowed; any duals give a valid bound


class Relaxation:
    """The relaxation of a component that has an order of cost ``cost``. It starts with no columns and no rows.

    Attributes
    ----------
    ceiling : int
        Heavier arcs get this weight, since no better order reverses them.
    bound : int
        The bound from the present duals, given the fixed columns; set by ``evaluate``.
    error : float
        How far x and the duals are from complementary, in the bound's units; set by ``evaluate``.
    work : int
        What has been spent on this relaxation, roughly in nanoseconds.
    """

    def __init__(self, cost: int) -> None:
        self.shift = max(_COST_BITS - cost.bit_length(), 0)
        self.ceiling = 2 * cost + 1 if self.shift else cost + 1
        self.column_store = np.zeros(0, COLUMN)
        self._rows, self._entries = np.zeros(0, ROW), np.zeros(0, ENTRY)
        self.n_columns = self.n_rows = self.n_entries = 0
        self.bound, self.error, self.work = 0, np.inf, 0

    @property
    def columns(self) -> np.ndarray:
        return self.column_store[: self.n_columns]

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: self.n_rows]

    @property
    def entries(self) -> np.ndarray:
        return self._entries[: self.n_entries]

    @property
    def is_large(self) -> bool:
        """Whether the rows and columns have outgrown a processor's cache."""
        return self.n_entries + 3 * self.n_columns > _CACHED_ENTRIES

    def spend(self, work: int) -> None:
        """Count ``work`` that visits the rows and columns, which is slower when they are large."""
        self.work += 3 * work if self.is_large else work

    def add_columns(self, tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> None:
        first, self.n_columns = self.n_columns, self.n_columns + len(tail)
        self.column_store = with_room(self.column_store, first, self.n_columns)
        new = self.columns[first:]
        new["tail"], new["head"] = tail, head
        new["weight"] = new["reduced"] = np.minimum(weight, self.ceiling) << self.shift

    def add_rows(self, new: Rows, patience: int = 1) -> int:
        """Drop rows whose dual was 0 for more than ``patience`` calls, add the unseen ones of ``new``; count those."""
        most = self.n_rows + len(new.rhs)
        self._rows = with_room(self._rows, self.n_rows, most)
        self._entries = with_room(self._entries, self.n_entries, self.n_entries + len(new.entries))
        table = np.zeros(2 << most.bit_length(), np.uint64)
        self.n_rows, self.n_entries, added = _merge(
            self._rows, self.n_rows, self._entries, *new, row_keys(new), table, patience
        )
        return added

    def evaluate(self) -> None:
        """Work out the reduced costs and the bound, in exact arithmetic."""
        self.bound, self.error = exact_bound(self.columns, self.rows, self._entries)
        self.spend(15 * self.n_entries + 20 * self.n_columns)  # with the other passes that go with it in a round

    def rounded_up(self, bound: int) -> int:
        """Return ``bound`` in the component's own whole numbers."""
        return -(-bound >> self.shift)

    def goal(self, target: int) -> int:
        """Return the least bound that rounds up to ``target``."""
        return ((target - 1) << self.shift) + 1

    def fix_columns(self, cost: int) -> bool:
        """Fix what every order cheaper than ``cost`` has in common; return False if there can be no such order."""
        room = min(((cost - 1) << self.shift) - self.bound, 2**63 - 1)
        return _fix(self.columns, self.rows, self._entries, room)

    def save(self) -> Snapshot:
        columns = self.columns
        x = columns["x"].astype(np.float32)
        return Snapshot(x, columns["fixed"].copy(), self.rows.tobytes(), self.entries.tobytes())

    def restore(self, saved: Snapshot) -> None:
        for name, values in (("x", saved.x), ("fixed", saved.fixed)):
            field = self.columns[name]
            field[: len(values)], field[len(values) :] = values, 0
        self.n_rows, self.n_entries = len(saved.rows) // ROW.itemsize, len(saved.entries) // ENTRY.itemsize
        self.rows.view(np.uint8)[:] = np.frombuffer(saved.rows, np.uint8)
        self.entries.view(np.uint8)[:] = np.frombuffer(saved.entries, np.uint8)
        self.evaluate()


@njit(cache=True, nogil=True)
def _merge(
    rows: np.ndarray,
    n_rows: int,
    entries: np.ndarray,
    new_start: np.ndarray,
    new_rhs: np.ndarray,
    new_entries: np.ndarray,
    new_keys: np.ndarray,
    table: np.ndarray,
    patience: int,
) -> tuple[int, int, int]:
    """Compact the rows in place and append new ones; return the counts of rows, entries and added rows.

    Rows are told apart by their keys, in ``table``.
    """
    kept = filled = added = 0
    mask = np.uint64(len(table) - 1)
    for i in range(n_rows + len(new_rhs)):
        if i < n_rows:
            old = rows[i]
            source, first, size = entries, old.start, old.size
            key, rhs, dual, equal = old.key, old.rhs, old.dual, old.equal
            idle = 0 if dual or equal else old.idle + 1
            if idle > patience:
                continue
        else:
            source, first = new_entries, new_start[i - n_rows]
            size, key, rhs = new_start[i - n_rows + 1] - first, new_keys[i - n_rows], new_rhs[i - n_rows]
            dual, idle, equal = 0, 0, False
        slot = (key >> np.uint64(24)) & mask
        while table[slot] != 0 and table[slot] != key:
            slot = (slot + np.uint64(1)) & mask
        if table[slot] != 0:
            continue
        table[slot] = key
        row = rows[kept]
        row.start, row.size, row.key, row.rhs = filled, size, key, rhs
        row.dual, row.idle, row.equal = dual, idle, equal
        for k in range(size):
            entries[filled + k] = source[first + k]
        kept += 1
        filled += size
        added += i >= n_rows
    return kept, filled, added


@njit(cache=True, nogil=True)
def _evaluate(columns: np.ndarray, rows: np.ndarray, entries: np.ndarray) -> tuple[int, int, float, float]:
    """Set reduced costs and loads. Return the bound's high and low 32 bits, the error, and the largest load.

    The halves are summed apart so that neither can overflow. A load is a float that no reduced cost exceeds.
    """
    high = low = 0
    error = heaviest = 0.0
    for e in range(len(columns)):
        column = columns[e]
        column.reduced = column.weight
        column.load = column.weight
    for i in range(len(rows)):
        row = rows[i]
        if row.dual:
            high += row.rhs * (row.dual >> 32)
            low += row.rhs * (row.dual & _LOW_HALF)
            slack = -1.0 * row.rhs
            for k in range(row.start, row.start + row.size):
                column, coef = columns[entries[k].column], entries[k].coef
                column.reduced -= coef * row.dual
                column.load += abs(1.0 * coef * row.dual)
                slack += coef * column.x
            error += abs(row.dual * slack)
    for e in range(len(columns)):
        column = columns[e]
        reversed_ = column.x > 0.5 if column.fixed else column.reduced < 0
        high += reversed_ * (column.reduced >> 32)
        low += reversed_ * (column.reduced & _LOW_HALF)
        error += column.reduced * (column.x - reversed_)
        if column.load > heaviest:
            heaviest = column.load
    return high, low, error, heaviest


@njit(cache=True, nogil=True)
def _fix(columns: np.ndarray, rows: np.ndarray, entries: np.ndarray, room: int) -> bool:
    """Fix columns whose other value would add more than ``room`` to the bound, and those that a row then forces.

    Likewise a row in which a slack of 1 would add more than that becomes an equation.
    Return False if some row can no longer be met.
    """
    for e in range(len(columns)):
        column = columns[e]
        if not column.fixed and abs(column.reduced) > room:
            column.fixed = True
            column.x = column.reduced < 0
    for i in range(len(rows)):
        row = rows[i]
        row.equal |= row.dual > room
        most = least = -np.int64(row.rhs)
        for k in range(row.start, row.start + row.size):
            column, coef = columns[entries[k].column], entries[k].coef
            most += coef * (column.x > 0.5 if column.fixed else coef > 0)
            least += coef * (column.x > 0.5 if column.fixed else coef < 0)
        if most < 0 or (row.equal and least > 0):
            return False
        if most > least and (most == 0 or (row.equal and least == 0)):
            for k in range(row.start, row.start + row.size):
                column = columns[entries[k].column]
                if not column.fixed:
                    column.fixed = True
                    column.x = (entries[k].coef > 0) == (most == 0)
    return True
