"""Among orders of equal cost, move toward a sort by a target: a number from 0 to 1 for each item."""

import numpy as np
from numba import njit

from fasrank.ordering.problem.store import Arcs

_REACH = 32  # the most neighbours that one move passes; they seldom cancel further out
_APART = 1e-12  # between the keys of successive items with one target: far above rounding, and far below 1 / n
_SHORT = 0.01  # a move stops short of the next neighbour by this share of the gap, to leave room for others
_MANY_ARCS = 2000  # with more, a quick solve can pay for only one of the two sweeps over the items
_PASSES = 8  # over the items of a matrix, at most


def approach_in_graph(arcs: Arcs, order: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return an order nearer to ``target``, at the same cost. The weights must be whole."""
    n, m = len(order), len(arcs[0])
    lists = np.zeros(n + 2, np.int64), np.empty((2 * m + _REACH + 1, 2), np.int64)
    keys = np.empty((2, n + _REACH + 1))
    _approach(*arcs, *lists, order, target, 2 if m <= _MANY_ARCS else 1, keys)
    return keys[0, :n].argsort(kind="stable")


@njit(cache=True, nogil=True)
def _list_neighbours(
    tail: np.ndarray, head: np.ndarray, weight: np.ndarray, start: np.ndarray, neighbour: np.ndarray
) -> None:
    """List at both ends of each arc the other end, and the weight, which is negative at the head."""
    for arc in range(len(tail)):
        start[tail[arc] + 2] += 1
        start[head[arc] + 2] += 1
    for item in range(2, len(start)):
        start[item] += start[item - 1]
    for arc in range(len(tail)):
        for item, other, margin in ((tail[arc], head[arc], weight[arc]), (head[arc], tail[arc], -weight[arc])):
            neighbour[start[item + 1], 0], neighbour[start[item + 1], 1] = other, margin
            start[item + 1] += 1


@njit(cache=True, nogil=True)
def _approach(
    tail: np.ndarray,
    head: np.ndarray,
    weight: np.ndarray,
    start: np.ndarray,
    neighbour: np.ndarray,
    order: np.ndarray,
    target: np.ndarray,
    sweeps: int,
    keys: np.ndarray,
) -> None:
    """Fill ``keys[0]`` with numbers to sort by. The ends of an arc never share one.

    First every arc keeps its direction: an item's key is halfway between the highest target on any path to it and the
    lowest on any path from it. Then single items move on, past neighbours whose arcs cancel.
    """
    _list_neighbours(tail, head, weight, start, neighbour)
    n, key, lowest = len(order), keys[0], keys[1]
    for item in range(n):
        key[item], lowest[item] = -1, 2
    for place in range(n):
        early, late = order[place], order[n - 1 - place]
        high, low = target[early], target[late]
        for slot in range(start[early], start[early + 1]):
            high = max(high, key[neighbour[slot, 0]])
        for slot in range(start[late], start[late + 1]):
            low = min(low, lowest[neighbour[slot, 0]])
        key[early], lowest[late] = high, low
    for place in range(n):
        key[order[place]] = (key[order[place]] + lowest[order[place]]) / 2 + _APART * place
    walls, margins = keys[1], neighbour[start[n] :, 0]  # scratch space
    for step in range(-n, (sweeps - 1) * n):
        item = order[-1 - step if step < 0 else step]  # from the last to the first, and then back
        sign = 1.0 if target[item] > key[item] else -1.0
        here, end, count = sign * key[item], sign * target[item], 0
        for slot in range(start[item], start[item + 1]):  # sorts the nearest neighbours on the way to the target
            wall = sign * key[neighbour[slot, 0]]
            if here < wall < end:
                k = count
                while k > 0 and walls[k - 1] > wall:
                    walls[k], margins[k] = walls[k - 1], margins[k - 1]
                    k -= 1
                walls[k], margins[k] = wall, neighbour[slot, 1]
                if count == _REACH:
                    end = walls[count]
                else:
                    count += 1
        walls[count], change = end, 0
        for k in range(count + 1):
            spot = walls[k] - _SHORT * (walls[k] - here)
            if change == 0 and here < spot < walls[k]:
                key[item] = sign * spot
            here, change = walls[k], change + margins[k]


def has_ties(matrix: np.ndarray, order: np.ndarray) -> bool:
    """Say whether some item can move a short way at no cost."""
    return _slide(matrix, order, np.zeros(len(order)), 0)


def approach_in_matrix(matrix: np.ndarray, order: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return an order nearer to ``target``, at the same cost."""
    order = order.copy()
    _slide(matrix, order, target, _PASSES)
    return order


@njit(cache=True, nogil=True)
def _slide(matrix: np.ndarray, order: np.ndarray, target: np.ndarray, passes: int) -> bool:
    """Move each item to the free place that suits the target best. With no passes, only say whether one is free."""
    n = len(order)
    for _ in range(max(passes, 1)):
        moved = False
        for source in range(n):
            item, best, best_gain = order[source], source, _APART
            for step in (-1, 1):
                change, gain, place, since_free = matrix.dtype.type(0), 0.0, source + step, 0
                while 0 <= place < n and since_free < _REACH:
                    other = order[place]
                    change += matrix[item, other] - matrix[other, item]
                    gain += step * (target[item] - target[other])
                    since_free += 1
                    if change == 0:
                        if passes == 0:
                            return True
                        since_free = 0
                        if gain > best_gain:
                            best, best_gain = place, gain
                    place += step
            step = 1 if best > source else -1
            for place in range(source, best, step):
                order[place] = order[place + step]
            order[best] = item
            moved |= best != source
        if not moved:
            break
    return False
