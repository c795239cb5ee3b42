"""Zero-half cuts, among them the Möbius ladders.

Add some rows, and for each column whose coefficient comes out odd, its nearer bound. If the right side is odd, half
of the sum can be rounded up, and the point violates the result when the slacks add up to less than 1. Such sets are
found as odd cycles (Caprara and Fischetti): a row joins two of its fractional columns, and pays for rounding the rest.
"""

import numpy as np
from numba import njit

from fasrank.ordering.exact.cycles import pop, push
from fasrank.ordering.exact.relaxation import ENTRY, Relaxation, Rows
from fasrank.ordering.graph import group

_FRACTIONAL = 0.02
_MOST_SLACK = 0.9
_LINK = 0.003  # added for each row, so that short cuts are preferred
_MOST_TERMS = 200
_WORK = 5_000_000


def odd_cycle_cuts(lp: Relaxation, most: int) -> Rows:
    """Return up to ``most`` valid rows that the present point violates."""
    x = lp.columns["x"].copy()
    off = np.minimum(x, 1 - x)
    rows, column, coef = lp.rows, lp.entries["column"].astype(np.int32), lp.entries["coef"].astype(np.int64)
    owner = np.arange(lp.n_rows).repeat(rows["size"])
    odd = coef & 1
    slack = np.maximum(np.bincount(owner, coef * x[column], lp.n_rows) - rows["rhs"], 0)
    price = slack + np.bincount(owner, odd * off[column], lp.n_rows) + _LINK
    parity = (np.bincount(owner, odd * (x[column] > 0.5), lp.n_rows).astype(np.int64) + rows["rhs"]) & 1
    joins = (odd * off[column] > _FRACTIONAL) & (price[owner] - off[column] < _MOST_SLACK + 0.5)
    by_column = group(lp.n_columns, column[joins], owner[joins].astype(np.int32), owner[joins])[:2]
    by_row = group(lp.n_rows, owner[joins].astype(np.int32), column[joins], owner[joins])[:2]
    sources = np.flatnonzero(np.diff(by_column[0]) > 1)
    sources = sources[np.argsort(-off[sources], kind="stable")]
    start, rhs, entries = np.zeros(most + 1, np.int64), np.zeros(most, np.int64), np.empty(most * _MOST_TERMS, ENTRY)
    size = 2 * int(np.diff(by_row[0]) @ np.diff(by_row[0])) + 3
    count = _find(sources, *by_column, *by_row, price, parity, x, off, rows, lp.entries, np.empty(size), np.empty(size, np.int32), start, rhs, entries)
    return Rows(start[: count + 1], rhs[:count], entries[: start[count]])


@njit(cache=True, nogil=True)
def _find(sources, column_start, column_rows, row_start, row_columns, price, parity, x, off, rows, entries, keys, waiting, start, rhs, out):
    n = len(x)
    distance = np.zeros(2 * n); seen = np.zeros(2 * n, np.int64); via = np.zeros(2 * n, np.int64); before = np.zeros(2 * n, np.int64)
    total = np.zeros(n, np.int64); touched = np.zeros(len(entries) * 2 + 1, np.int64); used = np.zeros(n, np.int64)
    count = work = 0
    for source in sources:
        if count == len(rhs) or work > _WORK:
            break
        if used[source] > 0:
            continue
        stamp = source + 1
        keys[1], waiting[1], size = 0.0, 2 * source, 1
        distance[2 * source], seen[2 * source] = 0.0, stamp
        best, meet = _MOST_SLACK, -1
        while size:
            d, u = keys[1], waiting[1]
            size = pop(keys, waiting, size)
            if 2 * d >= best:
                break
            if d > distance[u]:
                continue
            for k in range(column_start[u >> 1], column_start[(u >> 1) + 1]):
                i = column_rows[k]
                for m in range(row_start[i], row_start[i + 1]):
                    e = row_columns[m]
                    work += 1
                    further = d + max(price[i] - off[u >> 1] - off[e], _LINK)
                    v = 2 * e + ((u & 1) ^ parity[i])
                    if e != u >> 1 and further < best and (seen[v] != stamp or further < distance[v]):
                        seen[v], distance[v], via[v], before[v] = stamp, further, i, u
                        size = push(keys, waiting, size, further, v)
                        if seen[v ^ 1] == stamp and further + distance[v ^ 1] < best:
                            best, meet = further + distance[v ^ 1], v
        if meet < 0:
            continue
        side = nt = 0
        for v in (meet, meet ^ 1):
            while v != 2 * source:
                row = rows[via[v]]
                side += row.rhs
                used[v >> 1] += 1
                for k in range(row.start, row.start + row.size):
                    if nt < len(touched):
                        touched[nt] = entries[k].column; nt += 1
                        total[entries[k].column] += entries[k].coef
                v = before[v]
        end = start[count]
        activity = 0.0; big = 0
        for t in range(nt):
            e = touched[t]
            c = total[e]; total[e] = 0
            if c & 1:
                if x[e] > 0.5:
                    c -= 1; side -= 1
                else:
                    c += 1
            if c != 0:
                big = max(big, abs(c))
                if end - start[count] < _MOST_TERMS:
                    out[end].column, out[end].coef = e, c // 2
                end += 1
                activity += c // 2 * x[e]
        if end - start[count] <= _MOST_TERMS and big <= 8 and activity < (side + 1) // 2 - 0.04 and nt < len(touched):
            rhs[count] = (side + 1) // 2
            count += 1
            start[count] = end
    return count
