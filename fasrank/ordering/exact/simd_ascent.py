"""The ascent of `ascent.py` on many nodes of a tree at once: one set of rows, and a lane of each vector for each node.

Nothing here is trusted. It proposes duals, and `relaxation.exact_bound` says what they prove. Costs and duals are held
multiplied by the lane's eta. Packed row 0 is empty, and ``slot_of`` is 0 for a row of the pool that is not packed.
"""

import numpy as np
from numba import njit

from fasrank.ordering.exact.ascent import LARGEST_DUAL, OVERSHOOT
from fasrank.ordering.exact.branching import FREE
from fasrank.ordering.exact.vectors import LANES, any_above, larger, load, smaller, spread, store

PACKED = np.dtype([("step", "f4"), ("rhs", "f4"), ("end", "u4"), ("number", "u4")])
TERM = np.dtype([("column", "u4"), ("coef", "f4")])

_Z, _X, _X_SUM, _COST = range(4)  # in ``of_columns``
_DUAL, _START, _CHANGE_SUM = range(3)  # in ``of_rows``
_HELD = 1e30  # a cost that keeps a fixed column at its value
_REACH = 64.0  # a dual is held as at most this, which keeps its changes precise; so it can fall by no more
_ASLEEP, _NAP = 0.003, 4  # a row whose dual moves less than this in every lane is visited in one of so many sweeps
_LONG_OVERSHOOT = 1.9  # more of a long row's columns are stuck at a bound, so its dual can move further
_TERM_PRICE = 0.1  # of the least violation, for each term past three: a long row must be worth its sweeps


@njit(cache=True, nogil=True)
def _clip(z: np.ndarray) -> np.ndarray:
    return smaller(larger(z, spread(0)), spread(1))


@njit(cache=True, nogil=True, error_model="numpy")
def _pack(numbers: np.ndarray, pool: tuple, space: tuple, count: int) -> int:
    """Append those of the pool's rows ``numbers`` that are not yet packed, with no duals; return the new count."""
    rows, entries, _ = pool
    slot_of, packed, terms, _, of_rows = space
    duals, starts, sums = of_rows[_DUAL], of_rows[_START], of_rows[_CHANGE_SUM]
    for number in numbers:
        if slot_of[number]:
            continue
        row, at, norm = rows[number], packed[count - 1].end, 0
        for k in range(row.size):
            entry = entries[row.start + k]
            terms[at + k].column, terms[at + k].coef = entry.column, entry.coef
            norm += entry.coef * entry.coef
        new = packed[count]
        new.step = (_LONG_OVERSHOOT if row.size > 3 else OVERSHOOT) / norm
        new.rhs, new.end, new.number = row.rhs, at + row.size, number
        store(duals, count, spread(_REACH * row.equal))
        store(starts, count, load(duals, count))
        store(sums, count, spread(0))
        slot_of[number] = count
        count += 1
    return count


@njit(cache=True, nogil=True)
def pack_violated(pool: tuple, space: tuple, count: int, least: float) -> tuple[int, int]:
    """Pack the pool's recent rows that lack more than ``least`` in some lane; return the count and the terms read."""
    rows, entries, recent = pool
    slot_of, x = space[0], space[3][_X]
    found, n_found, work = np.empty(len(recent), np.int64), 0, 0
    for number in recent:
        if slot_of[number] == 0:
            row = rows[number]
            lack = spread(row.rhs)
            for k in range(np.uint64(row.start), np.uint64(row.start + row.size)):
                lack = lack - spread(entries[k].coef) * load(x, entries[k].column)
            found[n_found] = number
            n_found += any_above(lack, spread(least * (1 + _TERM_PRICE * (row.size - 3))))
            work += row.size
    return _pack(found[:n_found], pool, space, count), work


@njit(cache=True, nogil=True)
def enter(state: tuple, eta: float, trials: np.ndarray, first: int, pool: tuple, space: tuple, count: int) -> int:
    """Put a node in the empty lanes from ``first`` on, and return the new count of rows.

    Two lanes fix each of ``trials`` at 0 and at 1; with no trials, the node takes one lane.
    """
    fixed, numbers, duals, point = state
    slot_of, _, _, of_columns, of_rows = space
    mask = np.empty((1, LANES), np.float32)
    for lane in range(LANES):
        mask[0, lane] = first <= lane < first + max(2 * len(trials), 1)
    z, x, cost, chosen = of_columns[_Z], of_columns[_X], of_columns[_COST], load(mask, 0)
    for e in range(len(fixed)):
        reduced = eta * point[1, e] if fixed[e] == FREE else _HELD * (1 - 2 * fixed[e])
        store(x, e, load(x, e) + chosen * spread(point[0, e]))
        store(cost, e, load(cost, e) + chosen * spread(reduced))
        store(z, e, load(z, e) + chosen * spread(point[0, e] - reduced))
    for k in range(len(trials)):
        z[trials[k], first + 2 * k], z[trials[k], first + 2 * k + 1] = -_HELD, _HELD
    count, held, starts = _pack(numbers, pool, space, count), of_rows[_DUAL], of_rows[_START]
    for k in range(len(numbers)):
        slot = slot_of[numbers[k]]
        store(held, slot, load(held, slot) + chosen * spread(min(eta * abs(duals[k]), _REACH)))
        store(starts, slot, load(held, slot))
    return count


@njit(cache=True, nogil=True)
def sweep(space: tuple, count: int, steps: int, summing: bool) -> None:
    """Sweep twice for each move of the centre. If ``summing``, add up the points and the duals' changes on the way."""
    _, packed, terms, of_columns, of_rows = space
    z, x, x_sum = of_columns[_Z], of_columns[_X], of_columns[_X_SUM]
    duals, starts, sums = of_rows[_DUAL], of_rows[_START], of_rows[_CHANGE_SUM]
    awake, n_awake, least = np.empty(count, np.uint32), 0, spread(_ASLEEP * _ASLEEP)
    one, two = np.uint64(1), np.uint64(2)  # unsigned indices spare Numba its test for negative ones
    for turn in range(2 * steps):
        full = turn % _NAP == 0
        visits = count - 1 if full else n_awake
        n_awake = 0 if full else n_awake
        for visit in range(visits):
            i = np.uint64(visit + 1) if full else np.uint64(awake[visit])
            row, old = packed[i], load(duals, i)
            at, end = np.uint64(packed[i - one].end), np.uint64(row.end)
            if end - at == 3:
                a, b, c = terms[at].column, terms[at + one].column, terms[at + two].column
                sa, sb, sc = spread(terms[at].coef), spread(terms[at + one].coef), spread(terms[at + two].coef)
                za, zb, zc = load(z, a), load(z, b), load(z, c)
                lack = spread(row.rhs) - sa * _clip(za) - sb * _clip(zb) - sc * _clip(zc)
                dual = larger(old + spread(row.step) * lack, spread(0))
                move = dual - old
                store(z, a, za + move * sa)
                store(z, b, zb + move * sb)
                store(z, c, zc + move * sc)
            else:
                lack = spread(row.rhs)
                for k in range(at, end):
                    lack = lack - spread(terms[k].coef) * _clip(load(z, terms[k].column))
                dual = larger(old + spread(row.step) * lack, spread(0))
                move = dual - old
                for k in range(at, end):
                    store(z, terms[k].column, load(z, terms[k].column) + move * spread(terms[k].coef))
            store(duals, i, dual)
            if full:
                awake[n_awake] = i
                n_awake += any_above(move * move, least)
        for j in range(1, count if summing and turn & 1 else 0):
            store(sums, j, load(sums, j) + (load(duals, j) - load(starts, j)))
        for e in range(len(z) if turn & 1 else 0):
            moved = _clip(load(z, e))
            store(z, e, load(z, e) + (moved - load(x, e)))
            store(x, e, moved)
            if summing:
                store(x_sum, e, load(x_sum, e) + moved)


@njit(cache=True, nogil=True, error_model="numpy")
def estimate(space: tuple, count: int, steps: int) -> np.ndarray:
    """Return for each lane how far the Lagrangian, at the mean of the summed steps, is above the bound it began with.

    This is much nearer to the relaxation's optimum than the duals' own bound is.
    """
    _, packed, terms, of_columns, of_rows = space
    x_sum, cost, sums = of_columns[_X_SUM], of_columns[_COST], of_rows[_CHANGE_SUM]
    total, whole = spread(0), spread(steps)
    for e in range(len(cost)):
        paid, saved = larger(load(cost, e), spread(0)), smaller(load(cost, e), spread(0))
        total = total + (paid * load(x_sum, e) + saved * (load(x_sum, e) - whole)) * whole
    for i in range(1, count):
        lack = spread(packed[i].rhs) * whole
        for k in range(packed[i - 1].end, packed[i].end):
            lack = lack - spread(terms[k].coef) * load(x_sum, terms[k].column)
        total = total + lack * load(sums, i)
    result = np.empty((1, LANES), np.float32)
    store(result, 0, total * spread(1 / (steps * steps)))
    return result[0]


@njit(cache=True, nogil=True, error_model="numpy")
def leave(
    state: tuple,
    eta: float,
    lane: int,
    steps: int,
    pool_rows: np.ndarray,
    space: tuple,
    count: int,
    columns: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, float, float]:
    """Write a lane's mean point to ``columns``, and its rows with duals to ``rows``, each with its number as its key.

    ``state`` is what it entered with, but for its trial being fixed. Return the count of those rows, and how far the
    point and the duals moved, squared, on one scale.
    """
    fixed, numbers, duals, point = state
    slot_of, packed, _, of_columns, of_rows = space
    share, unit, primal, dual = 1 / steps, 1 / eta, 0.0, 0.0
    for e in range(len(columns)):
        column = columns[e]
        column.fixed = fixed[e] != FREE
        column.x = fixed[e] if column.fixed else min(of_columns[_X_SUM, e, lane] * share, 1.0)
        move = column.x - (point[0, e] if e < point.shape[1] else 0.0)
        primal += move * move
    began, kept = np.zeros(count, np.int64), 0
    for k in range(len(numbers)):
        began[slot_of[numbers[k]]] = duals[k]
    for i in range(1, count):
        change, start = of_rows[_CHANGE_SUM, i, lane] * share, of_rows[_START, i, lane]
        dual += change * change / packed[i].step
        if of_rows[_DUAL, i, lane] == 0 and change <= -0.9 * start and start < _REACH:
            continue
        source, moved = pool_rows[packed[i].number], began[i]
        if abs(moved + change * unit) < LARGEST_DUAL:
            moved += np.int64(np.rint(change * unit))
        if moved > 0 or source.equal:
            row = rows[kept]
            row.start, row.size, row.rhs = source.start, source.size, source.rhs
            row.key, row.dual = packed[i].number, moved
            kept += 1
    return kept, primal, dual
