"""Small jobs on arrays of indices and flags that NumPy has no call for."""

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
