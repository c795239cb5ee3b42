"""An instance's weights as exact whole numbers, in each form that it can be given in."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numba import njit

_BLOCK = 2**18  # pairs at a time, which keeps memory small
_SAFE_TOTAL = 1.5 * 2**62  # if whole weights add up to less, int64 holds every sum and difference of them
_MOST_INTERLEAVED = 500_000_000  # pairs of a drawing's items whose crossings are counted: about a minute's work

Pairs = tuple[np.ndarray, np.ndarray]


class Weights(ABC):
    """``weight(tail, head) * unit`` is paid unless ``tail`` comes before ``head``.

    Attributes
    ----------
    is_whole : bool
        False if the weights are doubles, which count at their exact values.
    most_arcs : int
        No more pairs than this carry weight.
    has_parallel_arcs : bool
    """

    has_parallel_arcs = False

    def __init__(self, n: int, values: np.ndarray, most_arcs: int) -> None:
        self.n, self.most_arcs, self.is_whole = n, most_arcs, values.dtype.kind == "i"
        if self.is_whole:
            self.unit, self._fits = Fraction(1), np.abs(values).sum(dtype=float) < _SAFE_TOTAL
        else:
            self._exponent = int(np.frexp(values.min(where=values > 0, initial=1.0))[1])
            self.unit = Fraction(2) ** (self._exponent - 53)

    def _exact(self, values: np.ndarray) -> np.ndarray:
        """Return multiples of ``unit``: as int64 where that is safe, and else as Python's integers."""
        if self.is_whole:
            return values.astype(np.int64 if self._fits else object)
        mantissa, exponent = np.frexp(values.astype(np.float64))
        return np.ldexp(mantissa, 53).astype(np.int64).astype(object) << (exponent - self._exponent).clip(0)

    @abstractmethod
    def weight(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def backward(self, order: np.ndarray) -> Iterator[Pairs]:
        """Yield the tails and heads of the pairs that ``order`` pays for, each pair once."""


class Matrix(Weights):
    def __init__(self, matrix: np.ndarray) -> None:
        super().__init__(len(matrix), matrix, matrix.size)
        self._matrix = matrix

    def weight(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        return self._exact(self._matrix[tail, head])

    def backward(self, order: np.ndarray) -> Iterator[Pairs]:
        place, rows = order.argsort(), _BLOCK // (self.n + 1) + 1
        for first in range(0, self.n, rows):
            block = slice(first, first + rows)
            tail, head = np.nonzero((place[block, None] >= place) & (self._matrix[block] != 0))
            yield first + tail, head


class Arcs(Weights):
    """Parallel arcs add up, and a loop is always paid."""

    def __init__(self, n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> None:
        super().__init__(n, weight, len(weight))
        keys, pair = np.unique(tail.astype(np.int64) * n + head, return_inverse=True)
        self.pairs, self.has_parallel_arcs = np.divmod(keys, max(n, 1)), len(keys) < len(weight)
        exact = self._exact(weight)
        self._keys, self._sums = np.append(keys, n * n), np.zeros(len(keys) + 1, exact.dtype)  # n * n ends a search
        np.add.at(self._sums, pair, exact)

    def weight(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        keys = tail * self.n + head
        found = self._keys.searchsorted(keys)
        return self._sums[np.where(self._keys[found] == keys, found, -1)]

    def backward(self, order: np.ndarray) -> Iterator[Pairs]:
        place, (tail, head) = order.argsort(), self.pairs
        paid = place[tail] >= place[head]
        yield tail[paid], head[paid]


class Drawing(Weights):
    """Edge k joins ``item[k]`` to the fixed point ``top[k]`` on another line. A pair pays for its edges that cross."""

    def __init__(self, n: int, item: np.ndarray, top: np.ndarray) -> None:
        super().__init__(n, np.array([len(item) ** 2]), min(n * n, _MOST_INTERLEAVED))
        self._start = np.append(0, np.bincount(item, minlength=n).cumsum())
        self._top = top[np.lexsort((top, item))].astype(np.int64)

    def weight(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        return self._exact(_crossings(self._start, self._top, np.ascontiguousarray(tail), np.ascontiguousarray(head)))

    def backward(self, order: np.ndarray) -> Iterator[Pairs]:
        order = order[np.diff(self._start)[order] > 0]
        low, high = self._top[self._start[order]], self._top[self._start[order + 1] - 1]
        ends = np.minimum.accumulate(low[::-1])[::-1].searchsorted(high)  # from there on, none starts left of its end
        place = np.arange(len(order), dtype=np.int32)
        if (ends - place).clip(0).sum() > _MOST_INTERLEAVED:
            raise ValueError(f"A certificate can cover at most {_MOST_INTERLEAVED:,} pairs whose edges interleave.")
        rows = min(16 * _BLOCK // (self.n + 1) + 1, 256)  # few entries of a block cross, so it can be larger
        for first in range(0, len(order), rows):
            block = slice(first, first + rows)
            others = slice(first, max(ends[block].max(), first + 1))
            crossing = (high[block, None] > low[others]) & (place[block, None] < place[others])
            head, tail = np.divmod(np.flatnonzero(crossing), crossing.shape[1])
            yield order[first + tail], order[first + head]


@njit(cache=True, nogil=True, boundscheck=True)
def _crossings(start: np.ndarray, top: np.ndarray, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
    """For each pair, count the edges of the tail that end to the left of each edge of the head."""
    counts = np.zeros(len(tail), np.int64)
    for k in range(len(tail)):
        first, last = start[tail[k]], start[tail[k] + 1]
        left = first
        for edge in range(start[head[k]], start[head[k] + 1]):
            while left < last and top[left] < top[edge]:
                left += 1
            counts[k] += left - first
    return counts
