"""Rows as finders hand them over: their entries end to end, their keys, and the growing arrays that hold them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from fasrank.system.arrays import joined_ranges

ENTRY = np.dtype([("column", "u4"), ("coef", "i4")])


class Rows(NamedTuple):
    """New rows: row k has ``entries[start[k]:start[k + 1]]``."""

    start: np.ndarray
    rhs: np.ndarray
    entries: np.ndarray


def with_room(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    """Return ``array``, or a longer zeroed one that starts with its first ``used`` records."""
    if needed <= len(array):
        return array
    longer = np.zeros(needed + needed // 2 + 1000, array.dtype)
    if used:
        longer[:used].view(np.uint8)[:] = array[:used].view(np.uint8)  # far quicker than field by field
    return longer


def entries_of(entries: np.ndarray, start: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return the entries of the rows with these starts and sizes, end to end."""
    return entries[joined_ranges(start, size)]


def row_keys(new: Rows) -> np.ndarray:
    """Return a hash of each row, whatever the order of its entries. A collision can only lose a row, which is safe."""
    return _keys(*new)


@njit(cache=True, nogil=True)
def _keys(start: np.ndarray, rhs: np.ndarray, entries: np.ndarray) -> np.ndarray:
    keys = np.empty(len(start) - 1, np.uint64)
    for i in range(len(keys)):
        keys[i] = np.uint64(2 * rhs[i] + 1) * np.uint64(0x94D049BB133111EB)
        for k in range(start[i], start[i + 1]):
            mixed = np.uint64(1024 * np.int64(entries[k].column) + entries[k].coef) * np.uint64(0x9E3779B97F4A7C15)
            keys[i] += (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return keys
