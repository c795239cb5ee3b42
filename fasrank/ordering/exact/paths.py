"""The shortest-path search that finds the rows behind a cut, and its heap."""

from typing import Any

import numpy as np
from numba import njit

_STATE = np.dtype([("distance", "f8"), ("via", "i4"), ("seen", "i4"), ("before", "i4"), ("used", "i4")])

_SLICE = 2_000_000  # arcs followed in one call
_LINK = 0.003  # the least length of a link, so that short walks are preferred
_LONGEST_WALK = 100


def odd_walks(
    by_column: tuple[np.ndarray, np.ndarray],
    by_row: tuple[np.ndarray, np.ndarray],
    price: np.ndarray,
    parity: np.ndarray,
    off: np.ndarray,
    longest: float,
    most: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Find up to ``most`` closed walks from column to column through rows, of odd parity and shorter than ``longest``.

    A step through a row is as long as its ``price`` less the ``off`` of its two columns. Return the walk and the row
    of every step, and the work done.
    """
    sources = np.flatnonzero(np.diff(by_column[0]) > 1)
    sources = sources[np.argsort(-off[sources], kind="stable")]
    size = 2 * int((np.diff(by_row[0]) ** 2).sum()) + 3
    heap, steps = (np.empty(size), np.empty(size, np.int32)), np.empty((2, most * _LONGEST_WALK), np.int64)
    states = np.zeros(2 * len(off), _STATE)
    count, work = _odd_walks(sources, *by_column, *by_row, price, parity, off, longest, most, states, *heap, steps)
    return steps[0, :count], steps[1, :count], work


@njit(cache=True, nogil=True)
def _odd_walks(
    sources: np.ndarray,
    column_start: np.ndarray,
    column_rows: np.ndarray,
    row_start: np.ndarray,
    row_columns: np.ndarray,
    price: np.ndarray,
    parity: np.ndarray,
    off: np.ndarray,
    longest: float,
    most: int,
    states: np.ndarray,
    keys: np.ndarray,
    waiting: np.ndarray,
    steps: np.ndarray,
) -> tuple[int, int]:
    """State 2e + p is column e reached with parity p. A walk closes where both states of a column have been reached."""
    walks = count = work = 0
    for source in sources:
        if walks == most or work > _SLICE:
            break
        if states[2 * source].used:
            continue
        stamp, best, meeting = source + 1, longest, np.int32(-1)
        keys[1], waiting[1], size = 0.0, 2 * source, np.int64(1)
        states[2 * source].distance, states[2 * source].seen = 0.0, stamp
        while size and 2 * keys[1] < best:
            distance, u = keys[1], waiting[1]
            size = _pop(keys, waiting, size)
            if distance > states[u].distance:
                continue
            for k in range(column_start[u >> 1], column_start[(u >> 1) + 1]):
                row = column_rows[k]
                work += row_start[row + 1] - row_start[row]
                for m in range(row_start[row], row_start[row + 1]):
                    column = row_columns[m]
                    link = price[row] - off[u >> 1] - off[column]
                    further = distance + _LINK + (link if link > 0 else 0.0)
                    v = np.int32(2 * column + ((u & 1) ^ parity[row]))
                    state, twin = states[v], states[v ^ 1]
                    if column != u >> 1 and further < best and (state.seen != stamp or further < state.distance):
                        state.seen, state.distance, state.via, state.before = stamp, further, row, u
                        size = _push(keys, waiting, size, further, v)
                        if twin.seen == stamp and further + twin.distance < best:
                            best, meeting = further + twin.distance, v
        for half in range(2 if meeting >= 0 else 0):
            at = meeting ^ half
            while at != 2 * source and count < (walks + 1) * _LONGEST_WALK:  # any rows give a valid cut
                steps[0, count], steps[1, count] = walks, states[at].via
                states[at & ~1].used = 1
                count, at = count + 1, states[at].before
        walks += int(meeting >= 0)
    return count, work


@njit(cache=True, nogil=True)
def _push(keys: np.ndarray, values: np.ndarray, size: Any, key: float, value: Any) -> Any:
    """Add to a binary heap that starts at index 1; return its new size."""
    slot = size + 1
    while slot > 1 and keys[slot >> 1] > key:
        keys[slot], values[slot] = keys[slot >> 1], values[slot >> 1]
        slot >>= 1
    keys[slot], values[slot] = key, value
    return size + 1


@njit(cache=True, nogil=True)
def _pop(keys: np.ndarray, values: np.ndarray, size: Any) -> Any:
    """Remove the heap's least key; return its new size."""
    key, value, slot = keys[size], values[size], 1
    while 2 * slot < size:
        child = 2 * slot + (keys[2 * slot + 1] < keys[2 * slot])
        if keys[child] >= key:
            break
        keys[slot], values[slot] = keys[child], values[child]
        slot = child
    keys[slot], values[slot] = key, value
    return size - 1
