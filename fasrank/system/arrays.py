"""Small jobs on arrays that NumPy has no call for."""

import numpy as np


def joined_ranges(start: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return ``range(start[k], start[k] + size[k])`` for each k, end to end.

    Examples
    --------
    >>> joined_ranges(np.array([7, 5, 0]), np.array([2, 0, 3])).tolist()
    [7, 8, 0, 1, 2]
    """
    return (start - size.cumsum() + size).repeat(size) + np.arange(size.sum())


def first_true(mask: np.ndarray) -> int | None:
    """Return the position of the first true value, if there is one."""
    return int(mask.argmax()) if mask.any() else None


def row_dots(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Return ``matrix @ vector``. Unlike a BLAS product, this rounds every row alike, so identical rows tie."""
    return np.einsum("ij,j->i", matrix, vector)


def all_whole(values: np.ndarray) -> bool:
    """Tell whether every value is a whole number. Case weights are then counts, and otherwise sampling weights."""
    return bool((values == np.rint(values)).all())


def mean_and_spread(values: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Return the weighted mean and standard deviation, or 1 for that of a constant."""
    mean = float(np.average(values, weights=weight))
    return mean, float(np.sqrt(np.average((values - mean) ** 2, weights=weight))) or 1.0
