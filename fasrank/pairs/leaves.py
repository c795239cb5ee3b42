"""Read the trees of `fasrank.pairs.trees` for many subjects at once."""

from collections.abc import Sequence

import numpy as np
from numba import njit

_TOGETHER = 4  # trees whose leaves are added in one sweep over the totals, which would otherwise bound the speed


def leaf_totals(columns: np.ndarray, trees: Sequence[tuple[np.ndarray, ...]]) -> np.ndarray:
    """Return for each subject the sum of the curves of their leaves. ``columns`` is covariates x subjects."""
    n, size = columns.shape[1], trees[0][3].shape[1]
    total, rows = np.zeros((n, size)), np.empty(n, np.uint32)
    for start in range(0, len(trees), _TOGETHER):
        leaves, curves = np.zeros((_TOGETHER, n), np.uint32), [np.zeros((1, size), np.float32)] * _TOGETHER
        for k, (feature, child, cut, own) in enumerate(trees[start : start + _TOGETHER]):
            _find_leaves(columns, feature, child, cut, leaves[k], rows, np.zeros((len(feature), 2), np.uint64))
            curves[k] = own
        _add_curves(leaves, curves[0], curves[1], curves[2], curves[3], total)
    return total


@njit(cache=True, nogil=True)
def _find_leaves(
    columns: np.ndarray,
    feature: np.ndarray,
    child: np.ndarray,
    cut: np.ndarray,
    leaves: np.ndarray,
    rows: np.ndarray,
    spans: np.ndarray,
) -> None:
    """Fill ``leaves`` with each subject's leaf. ``rows`` and the zeroed ``spans`` are scratch.

    Each node parts its span of ``rows`` between its children, with no branch that depends on a subject. Indices are
    unsigned, since Numba tests a signed one for being negative.
    """
    for i in range(len(rows)):
        rows[i] = i
    spans[0, 1] = len(rows)
    for node in range(len(feature)):
        start, stop, below = spans[node, 0], spans[node, 1], child[node]
        if feature[node] < 0:
            for q in range(start, stop):
                leaves[rows[q]] = below
            continue
        column, threshold, middle = columns[feature[node]], cut[node], start
        for q in range(start, stop):
            subject = rows[q]
            rows[q], rows[middle] = rows[middle], subject
            middle += np.uint64(column[subject] <= threshold)
        spans[below, 0], spans[below, 1] = start, middle
        spans[below + 1, 0], spans[below + 1, 1] = middle, stop


@njit(cache=True, nogil=True)
def _add_curves(
    leaves: np.ndarray, first: np.ndarray, second: np.ndarray, third: np.ndarray, fourth: np.ndarray, total: np.ndarray
) -> None:
    """Add to each row of ``total`` the curves of that subject's leaves in four trees."""
    for i in range(len(total)):
        a, b, c, d = leaves[0, i], leaves[1, i], leaves[2, i], leaves[3, i]
        for k in range(total.shape[1]):
            total[i, k] += (first[a, k] + second[b, k]) + (third[c, k] + fourth[d, k])
