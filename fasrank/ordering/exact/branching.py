"""The bookkeeping of a search tree: which node comes next, and which column to split it on."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np
from numba import njit

from fasrank.ordering.exact.rows import with_room

FREE = -1  # in place of a fixed column's value

_MOST_BYTES = 100_000_000  # of open nodes; depth first needs fewer nodes in all, but raises the bound in rare steps
_LEAST_MOVE = 0.05  # of x: a rise that comes with less is mostly noise
_LEAST_RISE = 1e-3  # of what a node lacks, so that a product with one idle child still ranks the other
_CLOSING = 4.0  # what a child that closes is worth, in lacks: such splits give a path where others give a tree
_PRIOR = 0.5  # trials' worth of the usual rate, with which every column starts
_FADE, _USUAL_FADE = 0.9, 0.999  # of a column's record and of the whole record, at each trial


class Node(NamedTuple):
    """The orders that agree with ``fixed``, and the state of their relaxation."""

    fixed: np.ndarray  # each column's value, or FREE, as are the columns that were added later
    rows: np.ndarray  # numbers in the pool
    duals: np.ndarray
    point: np.ndarray  # as `summarise` gives it
    bound: int  # what these duals prove
    proved: int  # the best of that and the ancestors' bounds
    estimate: float  # of the relaxation's optimum
    eta: float
    repeats: int = 0  # times that it has been tightened without a split
    number: int = 0  # in the record of the proof, if one is kept

    @property
    def n_bytes(self) -> int:
        return self.fixed.nbytes + self.rows.nbytes + self.duals.nbytes + self.point.nbytes


@njit(cache=True, nogil=True)
def summarise(columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a node's rows, which are keyed by their numbers, its duals, and its point.

    The point holds x, the reduced costs, and the columns' pull: the rise from fixing one grows a little more slowly
    than its load.
    """
    numbers, duals = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        numbers[i], duals[i] = rows[i].key, rows[i].dual
    point = np.empty((3, len(columns)), np.float32)
    for e in range(len(columns)):
        root = np.sqrt(np.float32(columns[e].load + 1))
        point[0, e], point[1, e], point[2, e] = columns[e].x, columns[e].reduced, root * np.sqrt(root)
    return numbers, duals, point


class Frontier:
    """Open nodes, least bound first; depth first while they would take too much memory."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Node]] = []
        self._stack: list[tuple[int, int, Node]] = []  # each with the least bound at or below it
        self._ticket = count(0, -1)

    def __len__(self) -> int:
        return len(self._heap) + len(self._stack)

    def add(self, node: Node) -> None:
        """Among equals, the last to be added comes out first."""
        if self._stack or len(self._heap) * node.n_bytes > _MOST_BYTES:
            self._stack.append((min(node.proved, self._stack[-1][0]) if self._stack else node.proved, 0, node))
        else:
            heapq.heappush(self._heap, (node.proved, next(self._ticket), node))

    def pop(self) -> Node:
        return (self._stack.pop() if self._stack else heapq.heappop(self._heap))[2]

    def least_bound(self, default: int) -> int:
        return min([entry[0] for entry in self._stack[-1:] + self._heap[:1]], default=default)


def best_trial(rises: list[float], lack: float) -> int:
    """Return the k for which ``rises[2 * k]`` and ``rises[2 * k + 1]`` have the largest product."""
    lack = max(lack, 1.0)
    worth = [_CLOSING if rise >= lack else max(rise / lack, _LEAST_RISE) for rise in rises]
    return max(range(len(rises) // 2), key=lambda k: worth[2 * k] * worth[2 * k + 1])


class PseudoCosts:
    """For each column and value, how the bound has risen on fixing it, for each unit of its pull and of its move."""

    def __init__(self) -> None:
        self._seen = np.zeros(0, [("rate", "f8", 2), ("count", "f8", 2)])
        self._usual = np.ones(2)  # the same two sums, over all columns

    def record(self, node: Node, trials: np.ndarray, rises: np.ndarray) -> None:
        _record(self._seen, self._usual, node.point, trials, rises)

    def candidates(self, node: Node, most: int) -> np.ndarray:
        """Return up to ``most`` free columns, the most promising first."""
        self._seen = with_room(self._seen, len(self._seen), len(node.fixed))
        return _candidates(self._seen, self._usual, node.point, node.fixed, most)


@njit(cache=True)  # too short to be worth giving up the interpreter's lock
def _record(seen: np.ndarray, usual: np.ndarray, point: np.ndarray, trials: np.ndarray, rises: np.ndarray) -> None:
    for k in range(len(trials)):
        e = trials[k]
        for value in range(2):
            rate = max(rises[2 * k + value], 0.0) / (max(abs(value - point[0, e]), _LEAST_MOVE) * point[2, e])
            seen[e].rate[value] = _FADE * seen[e].rate[value] + rate
            seen[e].count[value] = _FADE * seen[e].count[value] + 1
            usual[0], usual[1] = _USUAL_FADE * usual[0] + rate, _USUAL_FADE * usual[1] + 1


@njit(cache=True, nogil=True, error_model="numpy")
def _candidates(seen: np.ndarray, usual: np.ndarray, point: np.ndarray, fixed: np.ndarray, most: int) -> np.ndarray:
    best, scores, found = np.empty(most + 1, np.int64), np.empty(most + 1), 0
    prior = _PRIOR * usual[0] / usual[1]
    for e in range(len(fixed)):
        moves = point[0, e] * (1 - point[0, e])
        if fixed[e] != FREE or (found == most and moves < 0.01):
            continue
        score = (moves + 1e-9) * point[2, e] * point[2, e]
        for value in range(2):
            score *= (seen[e].rate[value] + prior) / (seen[e].count[value] + _PRIOR)
        place = found
        while place and scores[place - 1] < score:
            best[place], scores[place] = best[place - 1], scores[place - 1]
            place -= 1
        best[place], scores[place] = e, score
        found = min(found + 1, most)
    return best[:found]
