"""Find sets of rows whose halved sum is violated, as short closed walks of odd parity (Caprara and Fischetti).

The nodes are the fractional columns. A row links two of its odd ones, and the link is as long as the row's slack plus
the distances of its other odd columns from their nearer bounds. Lengths are whole numbers of 1 / `_UNIT`.
"""

import numpy as np
from numba import njit

_UNIT = 256
_LINK = np.dtype([("tail", "i4"), ("state", "i4"), ("length", "i4"), ("row", "i4")])
_STATE = np.dtype([("distance", "i4"), ("seen", "i4"), ("via", "i4"), ("before", "i4")])
_FRACTIONAL = 0.02
_ENDS = 4  # of a row's columns, the most fractional ones, that it may link
_LONGEST_WALK = 100
_NEAR = 6  # within 1 / this of the limit from a source with no odd walk, a column has no good one either


def odd_walks(
    x: np.ndarray, rows: np.ndarray, entries: np.ndarray, limits: tuple[float, ...], most: int, budget: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Find up to ``most`` walks that are shorter than each of the rising ``limits`` in turn, in about ``budget`` steps.

    Return the walk and the row of every step, and the steps taken. A column on one walk starts no other.
    """
    links = np.empty(_ENDS * (_ENDS - 1) * len(rows), _LINK)
    links = links[: _list_links(x, rows, entries, int(limits[-1] * _UNIT), links)]
    links = links[np.argsort(links["tail"] * np.int64(_UNIT) + links["length"], kind="stable")]
    start = np.searchsorted(links["tail"], np.arange(len(x) + 1, dtype=np.int32))
    sources = np.flatnonzero(np.diff(start) > 1)
    sources = sources[np.argsort(abs(x[sources] - 0.5), kind="stable")]
    used, steps = np.zeros(len(x), np.bool_), np.empty((2, most * _LONGEST_WALK), np.int64)
    queue = np.empty((2, 2 * len(links) + 2), np.int32)
    count, work = 0, 5 * len(links)
    for limit in limits:
        states = np.zeros(2 * len(x), _STATE)
        count, work = _search(
            sources, start, links, int(limit * _UNIT), most, budget, states, used, queue, steps, count, work
        )
    return steps[0, :count], steps[1, :count], work


@njit(cache=True, nogil=True)
def _list_links(x: np.ndarray, rows: np.ndarray, entries: np.ndarray, limit: int, links: np.ndarray) -> int:
    """Write each link shorter than ``limit`` in both directions, and count them. ``state`` is 2 * head + parity."""
    ends, offs, count = np.empty(_ENDS + 1, np.int64), np.empty(_ENDS + 1), 0
    for i in range(len(rows)):
        row = rows[i]
        slack, rounding, parity, n_ends = -1.0 * row.rhs, 0.0, np.int64(row.rhs), 0
        for k in range(row.start, row.start + row.size):
            column, coef = entries[k].column, entries[k].coef
            slack += coef * x[column]
            if coef & 1:
                off = min(x[column], 1 - x[column])
                rounding += off
                parity += x[column] > 0.5
                if off > _FRACTIONAL:
                    place = n_ends
                    while place and offs[place - 1] < off:
                        ends[place], offs[place] = ends[place - 1], offs[place - 1]
                        place -= 1
                    ends[place], offs[place] = column, off
                    n_ends = min(n_ends + 1, _ENDS)
        for a in range(n_ends):
            for b in range(n_ends):
                length = 1 + int(_UNIT * (max(slack, 0.0) + rounding - offs[a] - offs[b]))  # short walks are preferred
                if a != b and length < limit:
                    link = links[count]
                    link.tail, link.state, link.length, link.row = ends[a], 2 * ends[b] + (parity & 1), length, i
                    count += 1
    return count


@njit(cache=True, nogil=True)
def _search(
    sources: np.ndarray,
    start: np.ndarray,
    links: np.ndarray,
    limit: int,
    most: int,
    budget: int,
    states: np.ndarray,
    used: np.ndarray,
    queue: np.ndarray,
    steps: np.ndarray,
    count: int,
    work: int,
) -> tuple[int, int]:
    """Append to ``steps`` the shortest odd walk through each unused source, by Dijkstra's search with buckets.

    State 2e + p is column e reached with parity p. A walk closes where both states of a column have been reached.
    """
    walks, stamp = steps[0, count - 1] + 1 if count else 0, 0
    buckets, spent = np.empty(_UNIT, np.int32), np.zeros(len(used), np.bool_)
    near = np.zeros(len(used), np.bool_)
    for source in sources:
        if walks == most or work > budget:
            break
        if used[source] or near[source]:
            continue
        stamp, best, meeting, size, distance = stamp + 1, limit, -1, 2, 0
        for k in range(limit):
            buckets[k] = 0
        buckets[0], queue[0, 1], queue[1, 1] = 1, 2 * source, 0  # an entry is a state, and the next in its bucket
        states[2 * source].distance, states[2 * source].seen = 0, stamp
        while 2 * distance < best:
            entry = buckets[distance]
            if entry == 0:
                distance += 1
                continue
            u, buckets[distance] = queue[0, entry], queue[1, entry]
            if states[u].distance < distance:
                continue
            for k in range(start[u >> 1], start[(u >> 1) + 1]):
                further, v = distance + links[k].length, links[k].state ^ (u & 1)
                if further >= best:
                    break
                work += 1
                state, twin = states[v], states[v ^ 1]
                if (state.seen != stamp or further < state.distance) and not spent[v >> 1]:
                    state.seen, state.distance, state.via, state.before = stamp, further, links[k].row, u
                    queue[0, size], queue[1, size], buckets[further] = v, buckets[further], size
                    size += 1
                    if twin.seen == stamp and further + twin.distance < best:
                        best, meeting = further + twin.distance, v
        work += 20
        spent[source] = meeting < 0  # no short odd walk passes through it
        for entry in range(1, size if meeting < 0 else 0):
            near[queue[0, entry] >> 1] |= states[queue[0, entry]].distance * _NEAR < limit
        for half in range(2 if meeting >= 0 else 0):
            at = meeting ^ half
            while at != 2 * source and count < (walks + 1) * _LONGEST_WALK:  # any rows give a valid cut
                steps[0, count], steps[1, count] = walks, states[at].via
                used[at >> 1] = True
                count, at = count + 1, states[at].before
        used[source] |= meeting >= 0
        walks += meeting >= 0
    return count, work
