"""The rows that the nodes of a tree share. Each holds at every node, and keeps its number for good."""

from typing import NamedTuple

import numpy as np

from fasrank.ordering.exact.relaxation import ROW, Relaxation
from fasrank.ordering.exact.rows import Rows, entries_of, row_keys, with_room


class PoolView(NamedTuple):
    """The pool at one moment, which later additions leave as it is. ``recent`` are the rows worth checking."""

    rows: np.ndarray
    entries: np.ndarray
    recent: np.ndarray


class Pool:
    """Starts with ``lp``'s rows, under the same numbers. A row is recent until ``memory`` nodes have not used it."""

    def __init__(self, lp: Relaxation, memory: int) -> None:
        self._rows, self._entries = lp.rows.copy(), lp.entries.copy()
        self._number = dict(zip(lp.rows["key"].tolist(), range(lp.n_rows), strict=True))
        self._last_used, self._clock, self._memory = np.zeros(lp.n_rows, np.int64), 0, memory
        self.view = PoolView(self._rows, self._entries, np.arange(lp.n_rows))

    def use(self, numbers: np.ndarray) -> None:
        """Note that one more node has duals on these rows."""
        self._clock += 1
        self._last_used[numbers] = self._clock

    def add(self, new: Rows) -> int:
        """Add rows, and count those that were not recent."""
        keys, n_rows, n_entries = row_keys(new), len(self.view.rows), len(self.view.entries)
        keys, first = np.unique(keys, return_index=True)
        numbers = np.array([self._number.setdefault(key, len(self._number)) for key in keys.tolist()], np.int64)
        fresh = first[numbers >= n_rows]
        rows = np.zeros(len(fresh), ROW)
        rows["rhs"], rows["size"] = new.rhs[fresh], np.diff(new.start)[fresh]
        rows["start"] = n_entries + rows["size"].cumsum() - rows["size"]
        entries = entries_of(new.entries, new.start[fresh], rows["size"])
        all_rows, all_entries = n_rows + len(rows), n_entries + len(entries)
        self._rows = with_room(self._rows, n_rows, all_rows)
        self._entries = with_room(self._entries, n_entries, all_entries)
        self._last_used = with_room(self._last_used, n_rows, all_rows)
        self._rows[n_rows:all_rows], self._entries[n_entries:all_entries] = rows, entries
        missed = np.count_nonzero((numbers >= n_rows) | (self._last_used[numbers] < self._clock - self._memory))
        self._last_used[numbers] = self._clock
        recent = np.flatnonzero(self._last_used[:all_rows] >= self._clock - self._memory)
        self.view = PoolView(self._rows[:all_rows], self._entries[:all_entries], recent)
        return int(missed)
