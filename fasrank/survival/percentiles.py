"""Percentiles of many columns with gaps. NumPy's own takes such columns one at a time."""

import numpy as np

SAMPLE = 1000  # subjects enough for a percentile that is shown with two digits
_MEDIAN_SAMPLE = 20_000  # subjects enough for the median of a column that has no gaps
_BLOCK = 256  # subjects who are copied together: a table stored by rows is turned three times as fast as in one step


class Ordered:
    """The sorted values of each column of a table, given as columns x subjects with NaN for a gap.

    Attributes
    ----------
    values : ndarray of shape (columns, subjects)
        The gaps come last.
    counts : ndarray of shape (columns,)
        The values that are no gaps.
    """

    def __init__(self, values: np.ndarray) -> None:
        self.values = _copied(values)
        self.values.sort(axis=1)
        self.counts = np.full(len(values), values.shape[1])
        gaps = np.isnan(self.values[:, -1])
        self.counts[gaps] -= np.count_nonzero(np.isnan(self.values[gaps]), axis=1)
        self._starts = np.arange(len(values)) * values.shape[1]

    def at(self, ranks: np.ndarray) -> np.ndarray:
        """Return the values of these ranks, which count from 0 and have a last axis over the columns."""
        return self.values.take(self._starts + ranks)

    def sizes_at(self, ranks: np.ndarray) -> np.ndarray:
        """Do as `at` for the absolute values, without sorting again.

        The smallest sizes are a run of the sorted values. Bisection finds where it starts, and an end is the largest.
        """
        first, last = np.zeros_like(ranks), np.maximum(self.counts - 1 - ranks, 0) * (self.values[:, 0] < 0)
        while (searching := first < last).any():
            middle = (first + last) // 2
            later = searching & (-self.at(middle) > self.at(middle + ranks + searching))
            first, last = np.where(later, middle + 1, first), np.where(later, last, middle)
        return np.maximum(-self.at(first), self.at(first + ranks))

    def medians(self) -> np.ndarray:
        """Return each column's median."""
        return (self.at(np.maximum(self.counts - 1, 0) // 2) + self.at(self.counts // 2)) / 2


def ranks_of(shares: list[float], counts: np.ndarray) -> np.ndarray:
    """Return shares x columns: the rank of each percentile among so many values."""
    return np.outer(np.array(shares), np.maximum(counts - 1, 0)).round().astype(np.intp)


def sampled(values: np.ndarray) -> np.ndarray:
    """Return all columns of at most `SAMPLE` subjects, who are the same in each call."""
    n = values.shape[1]
    return values if n <= SAMPLE else values[:, np.sort(np.random.default_rng(0).choice(n, SAMPLE, replace=False))]


def medians(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Return the median of each column. It is exact for those with `gaps`, and for all in a table of usual size."""
    # A partition at one place is several times as fast as a sort, or as NumPy's median, which partitions at three.
    sample = _copied(values[:, :: 1 + values.shape[1] // _MEDIAN_SAMPLE])
    middle, odd = divmod(sample.shape[1], 2)
    sample.partition(middle, axis=1)
    found = (sample[:, : middle + odd].max(axis=1) + sample[:, middle]) / 2
    found[gaps] = Ordered(values[gaps]).medians()
    return found


def _copied(values: np.ndarray) -> np.ndarray:
    """Return a copy in which each column's values lie together."""
    copy = np.empty(values.shape)
    for start in range(0, values.shape[1], _BLOCK):
        copy[:, start : start + _BLOCK] = values[:, start : start + _BLOCK]
    return copy
