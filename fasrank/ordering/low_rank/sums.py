"""Sums over the rows of a factor, in a given order. Each is taken in float64, and none copies the factor."""

import numpy as np
from numba import njit


def net_score(A: np.ndarray, B: np.ndarray, order: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return the sum of the margins ``(A @ B.T)[i, j]`` over all pairs with i before j in ``order``.

    ``order[k]`` stands for ``weights[k]`` items, by default one.
    """
    weights = np.ones(len(order)) if weights is None else weights
    before, terms = np.zeros((2, A.shape[1]))
    _add_score(as_factor(A), as_factor(B), *_indexing(order, weights), before, terms)
    return float(terms.sum())


def linked_score(B: np.ndarray, links: np.ndarray, order: np.ndarray, weights: np.ndarray) -> float:
    """Return `net_score` for the margins Σ ``links[k] * (B[i, k] * B[j, k + 1] - B[i, k + 1] * B[j, k])``."""
    before, terms = np.zeros(B.shape[1]), np.zeros(len(links))
    _add_linked_score(as_factor(B), *_indexing(order, weights), before, terms)
    return float((links * terms).sum())


def block_sums(factor: np.ndarray, order: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the weighted sum of the rows ``factor[order]`` in each block."""
    sums = np.zeros((len(starts), factor.shape[1]))
    _add_blocks(as_factor(factor), *_indexing(order, weights), np.append(starts, len(order)), sums)
    return sums


def as_factor(factor: np.ndarray) -> np.ndarray:
    """Return a factor as the kernels read it: row by row, in float64 unless it is float32."""
    return np.ascontiguousarray(factor, np.float32 if factor.dtype == np.float32 else np.float64)


def _indexing(order: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(order, np.int64), np.ascontiguousarray(weights, np.float64)


@njit(cache=True, nogil=True)
def _add_score(
    A: np.ndarray, B: np.ndarray, order: np.ndarray, weights: np.ndarray, before: np.ndarray, terms: np.ndarray
) -> None:
    """Add each column's part of the score to ``terms``, and the rows of ``A`` to ``before``."""
    for place in range(len(order)):
        a, b, weight = A[order[place]], B[order[place]], weights[place]
        for k in range(len(terms)):
            terms[k] += weight * before[k] * b[k]
            before[k] += weight * a[k]


@njit(cache=True, nogil=True)
def _add_linked_score(
    B: np.ndarray, order: np.ndarray, weights: np.ndarray, before: np.ndarray, terms: np.ndarray
) -> None:
    """Add each link's part of the score to ``terms``, and the rows of ``B`` to ``before``."""
    for place in range(len(order)):
        b, weight = B[order[place]], weights[place]
        for k in range(len(terms)):
            terms[k] += weight * (before[k] * b[k + 1] - before[k + 1] * b[k])
        for k in range(len(before)):
            before[k] += weight * b[k]


@njit(cache=True, nogil=True)
def _add_blocks(
    factor: np.ndarray, order: np.ndarray, weights: np.ndarray, edges: np.ndarray, sums: np.ndarray
) -> None:
    """Add to each row of ``sums`` the weighted rows of ``factor[order]`` between two of the ``edges``."""
    for block in range(len(sums)):
        total = sums[block]
        for place in range(edges[block], edges[block + 1]):
            row, weight = factor[order[place]], weights[place]
            for k in range(len(total)):
                total[k] += weight * row[k]
