"""The minimum of a quadratic with an L1 penalty: the inner step of a lasso fit."""

import numpy as np
from numba import njit
from scipy.linalg.lapack import dposv

_ROUNDS = 20  # an unfinished step still goes downhill, so more would only delay the next
_SWEEPS = 50  # in each round: enough to find the zeros


def lasso_step(
    hessian: np.ndarray, gradient: np.ndarray, theta: np.ndarray, lasso: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Return the step d that minimises gradient·d + d·hessian·d / 2 + Σ lasso·|theta + d|, and whether it was reached.

    Coordinate descent soon finds which coefficients are zero, but crawls along correlated columns. So it alternates
    with an exact solve for the others, which stops where one of them would change sign.
    """
    hessian, gradient, point = np.ascontiguousarray(hessian), gradient.copy(), theta.copy()
    for _ in range(_ROUNDS):
        if _descend(hessian, gradient, point, lasso, _SWEEPS):
            return point - theta, True
        free = np.flatnonzero(point)
        if not len(free):
            continue
        _, move, singular = dposv(hessian[np.ix_(free, free)], -(gradient + lasso * np.sign(point))[free])
        if not singular:
            crossing = (lasso[free] > 0) & (point[free] * move < 0)
            move *= (-point[free][crossing] / move[crossing]).min(initial=1.0)
            point[free] += move
            gradient += move @ hessian[free]
    return point - theta, False


@njit(cache=True, nogil=True)
def _descend(hessian: np.ndarray, gradient: np.ndarray, point: np.ndarray, lasso: np.ndarray, sweeps: int) -> bool:
    """Run sweeps of coordinate descent, and return whether the last one moved nothing.

    `gradient` is the quadratic's at `point`, and both are mutated. Assumes a symmetric `hessian` with a
    positive diagonal. O(sweeps·size²).
    """
    for _ in range(sweeps):
        largest = 0.0
        for j in range(len(point)):
            free = point[j] - gradient[j] / hessian[j, j]
            threshold = lasso[j] / hessian[j, j]
            change = max(free - threshold, 0.0) + min(free + threshold, 0.0) - point[j]
            if change != 0.0:
                point[j] += change
                largest = max(largest, abs(change))
                for k in range(len(point)):
                    gradient[k] += change * hessian[j, k]
        if largest < 1e-11:
            return True
    return False
