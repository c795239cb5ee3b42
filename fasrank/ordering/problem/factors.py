"""Margins held as two thin factors, ``A @ B.T``: those of survival curves, and how to walk through their rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fasrank.ordering.problem.checks import numeric_array
from fasrank.system.memory import require_memory

_CURVE_TOLERANCE = 1e-6  # allows for curves that were computed in float32
_CHUNK_VALUES = 1 << 17  # a chunk of float64 stays in the processor's cache


def chunks(n_rows: int, width: int) -> Iterator[slice]:
    """Cut the rows of a factor into slices that fit the cache."""
    step = max(_CHUNK_VALUES // max(width, 1), 64)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def curve_factors(S: Any) -> tuple[np.ndarray, np.ndarray]:
    """Factor the margins of survival curves.

    Parameters
    ----------
    S : array, shape (n, K)
        ``S[i, k] = P(T_i > t_k)`` on one rising grid of times, whose last is the horizon.

    Returns
    -------
    A, B : ndarray, shape (n, K + 1)
        ``(A @ B.T)[i, j]`` is the probability that i fails in an earlier step of the grid than j, less the reverse.

    Examples
    --------
    >>> A, B = curve_factors([[0.5, 0.0], [1.0, 0.5]])
    >>> float(A[0] @ B[1])
    0.75
    """
    S = numeric_array(S, "The survival curves")
    if S.ndim != 2 or S.shape[1] == 0:
        raise ValueError(f"The survival curves need a row for each subject and a column for each time, got {S.shape}.")
    n, n_times = S.shape
    require_memory(16 * n * (n_times + 1), f"Ordering {n:,} curves at {n_times:,} times")
    # With B = [1, S], the margin telescopes to the sum over k of B[i, k - 1] B[j, k] - B[i, k] B[j, k - 1].
    A, B = np.empty((n, n_times + 1)), np.empty((n, n_times + 1))
    for chunk in chunks(n, n_times):
        a, b = A[chunk], B[chunk]
        b[:, 0], b[:, 1:] = 1.0, S[chunk]
        _check_curves(b, chunk.start)
        a[:, 0], a[:, 1:] = 0.0, b[:, :-1]
        a[:, :-1] -= b[:, 1:]
    return A, B


def _check_curves(curves: np.ndarray, first_row: int) -> None:
    """Check curves that have a column of ones in front."""
    if np.diff(curves).max() <= _CURVE_TOLERANCE and curves[:, -1].min() >= -_CURVE_TOLERANCE:
        return
    if len(faults := np.argwhere(~(np.abs(curves - 0.5) <= 0.5 + _CURVE_TOLERANCE))):
        i, k = faults[0]
        raise ValueError(
            f"S[{first_row + i}, {k - 1}] is {curves[i, k]}. Give probabilities of survival, from 0 to 1, at each time."
        )
    i, k = np.argwhere(np.diff(curves) > _CURVE_TOLERANCE)[0]
    raise ValueError(
        f"The survival curve in row {first_row + i} rises from {curves[i, k]} to {curves[i, k + 1]} at column {k}. "
        "Give S[i, k] = P(T_i > t_k), with a row for each subject and the times in rising order."
    )
