"""From curves on the time grid to curves at any time."""

from collections.abc import Callable

import numpy as np

from fasrank.pairs.rows import in_chunks
from fasrank.pairs.training import Training
from fasrank.survival.curves import quantile_times
from fasrank.survival.risk_sets import sum_at_risk

_MAX_TIMES = 1000  # at which a curve may drop, so that a model's size does not grow with its table


class PooledHazard:
    """The shape in time that all subjects' hazards share between the grid's times, and past the last of them.

    Within a step, a subject's cumulative hazard rises in proportion to the Nelson-Aalen one. Past the grid, it is
    the subject's hazard over the grid's later half times a baseline, which is Breslow's among those still at risk.
    `profiles` gives the curves on the grid for rows of covariates.
    """

    def __init__(self, training: Training, profiles: Callable[[np.ndarray], np.ndarray]) -> None:
        times, jumps = training.jumps
        if (late := times > training.grid[-1]).any():
            rows = np.flatnonzero(training.time >= times[late][0])
            left, rates = training.observed.subset(rows), _late_rates(in_chunks(profiles, training.X[rows]))
            mean_rate = sum_at_risk(left, times[late], left.weight * rates) / sum_at_risk(left, times[late])
            jumps = np.append(jumps[~late], jumps[late] / mean_rate)
        self._times = np.union1d(quantile_times(training.time[training.event], _MAX_TIMES), training.grid)
        self._levels = np.append(0.0, jumps.cumsum()[np.searchsorted(times, self._times)])
        self._at_grid = self._at(np.append(-np.inf, training.grid))

    def survival(self, profiles: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return at any times the curves that have the given values on the grid."""
        wanted, knots = self._at(times), self._at_grid
        step, share = np.divmod(np.interp(wanted, knots, np.arange(len(knots))), 1)
        step = step.astype(np.int64)
        hazards = _hazards(profiles, np.append(step, np.minimum(step + 1, len(knots) - 1)))
        before, total = np.split(hazards, 2)
        total -= before
        total *= share[:, None]
        total += before
        if (wanted > knots[-1]).any():
            total += np.outer(np.maximum(wanted - knots[-1], 0), _late_rates(profiles))
        return np.exp(-total).T

    def rises_after_grid(self, times: np.ndarray) -> np.ndarray:
        """Say for each time whether there is any hazard between the grid's end and it."""
        return self._at(times) > self._at_grid[-1]

    def _at(self, times: np.ndarray) -> np.ndarray:
        return self._levels[np.searchsorted(self._times, times, side="right")]


def _hazards(profiles: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return steps x subjects: the cumulative hazards after these numbers of steps of the grid."""
    distinct, position = np.unique(steps, return_inverse=True)
    hazards = -np.log(np.maximum(profiles.T[distinct - 1], np.finfo(np.float64).tiny))
    hazards[distinct == 0] = 0
    return hazards[position]


def _late_rates(profiles: np.ndarray) -> np.ndarray:
    middle, last = _hazards(profiles, np.array([profiles.shape[1] // 2, profiles.shape[1]]))
    return np.maximum(last - middle, 1e-9)
