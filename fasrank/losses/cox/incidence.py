"""Aalen and Johansen's product, for many subjects whose hazards are multiples of two baselines."""

import numpy as np
from numba import njit

_BLOCK = 512  # subjects who go through the steps together, and stay in the processor's cache


def product_limit(
    own: np.ndarray, other: np.ndarray, jumps: np.ndarray, starts: np.ndarray, stops: np.ndarray, event_free: bool
) -> np.ndarray:
    """Return each subject's incidence, or chance of being `event_free`, after each of the rising `stops`.

    Subject i is free of events before step `starts[i]`. At step k the two hazards are ``own[i] * jumps[k, 0]`` and
    ``other[i] * jumps[k, 1]``. Where those add up to more than 1, they share a certain event.
    """
    curves = np.empty((len(own), len(stops)))
    for first in range(0, len(own), _BLOCK):
        rows = slice(first, first + _BLOCK)
        _multiply(own[rows], other[rows], jumps, starts[rows], stops, event_free, curves[rows])
    return curves


@njit(cache=True, nogil=True, error_model="numpy")
def _multiply(
    own: np.ndarray,
    other: np.ndarray,
    jumps: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    event_free: bool,
    curves: np.ndarray,
) -> None:
    """Fill `curves`. O(subjects·steps)."""
    free, incidence, done = np.ones(len(own)), np.zeros(len(own)), 0
    for column in range(len(stops)):
        for step in range(done, stops[column]):
            own_jump, other_jump = jumps[step, 0], jumps[step, 1]
            for i in range(len(own)):
                exposed = free[i] if step >= starts[i] else 0.0
                total = own[i] * own_jump + other[i] * other_jump
                exposed /= total if total > 1.0 else 1.0
                incidence[i] += exposed * own[i] * own_jump
                free[i] -= exposed * total
        done = stops[column]
        for i in range(len(own)):
            curves[i, column] = min(max(free[i] if event_free else incidence[i], 0.0), 1.0)
