"""Coordinate descent on a quadratic with an L1 penalty: the inner step of a lasso fit."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def descend(hessian: np.ndarray, gradient: np.ndarray, theta: np.ndarray, lasso: np.ndarray) -> bool:
    """Move `theta` to the minimum of the quadratic plus Σ lasso·|theta|, and return whether it got there.

    `gradient` is the quadratic's at `theta`, and both are mutated. Assumes a symmetric `hessian` with a
    positive diagonal. Stops after about 2e8 operations.
    """
    size = len(theta)
    for _ in range(20 + 200_000_000 // (size * size + 100)):
        largest = 0.0
        for j in range(size):
            free = theta[j] - gradient[j] / hessian[j, j]
            threshold = lasso[j] / hessian[j, j]
            change = max(free - threshold, 0.0) + min(free + threshold, 0.0) - theta[j]
            if change != 0.0:
                theta[j] += change
                largest = max(largest, abs(change))
                for k in range(size):
                    gradient[k] += change * hessian[j, k]
        if largest < 1e-10:
            return True
    return False
