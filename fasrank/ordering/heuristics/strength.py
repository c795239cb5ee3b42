"""A plain score of strength: a Bradley-Terry fit, held in check by a drawn game against an average item."""

import numpy as np
from numba import njit

_PRIOR = 1.0  # wins, and losses, against the average item; about a ridge of 1/2 on the log scale
_FEWEST_SWEEPS, _MOST_SWEEPS = 2, 10  # more hardly change the order
_WORK = 40_000  # arcs over all sweeps: between those limits, a larger graph has fewer


def weakness(n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return each item's chance of losing to the average item, if an arc of mean weight counts as one win."""
    sweeps = min(max(_WORK // (len(tail) + 1), _FEWEST_SWEEPS), _MOST_SWEEPS)
    work = np.empty((3, n))
    _fit(tail, head, weight, sweeps, work)
    return work[0]


@njit(cache=True, nogil=True)
def _fit(tail: np.ndarray, head: np.ndarray, weight: np.ndarray, sweeps: int, work: np.ndarray) -> None:
    """Leave the result in ``work[0]``. Each sweep is Newman's (2023) update, for all items at once."""
    strength, won, lost = work[0], work[1], work[2]
    total = 0.0
    for arc in range(len(tail)):
        total += weight[arc]
    prior = _PRIOR * total / len(tail) if total > 0 else _PRIOR
    for item in range(len(strength)):
        strength[item] = 1
    for _ in range(sweeps):
        for item in range(len(strength)):
            won[item] = lost[item] = 1 / (1 + strength[item])
        for arc in range(len(tail)):
            winner, loser = tail[arc], head[arc]
            share = (winner != loser) * weight[arc] / (prior * (strength[winner] + strength[loser]))
            won[winner] += share * strength[loser]
            lost[loser] += share
        for item in range(len(strength)):
            strength[item] = won[item] / lost[item]
    for item in range(len(strength)):
        strength[item] = 1 / (1 + strength[item])
