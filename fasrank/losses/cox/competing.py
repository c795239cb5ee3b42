"""Competing risks by cause-specific Cox models: one for the event of interest, and one for all other causes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fasrank.losses.cox.fit import CoxFit, fit_cox, log_difference, rows_by_stratum, steps_of
from fasrank.losses.cox.likelihood import CoxInference
from fasrank.losses.penalised import PenalisedFit
from fasrank.survival.sample import Sample
from fasrank.system.arrays import row_dots

_MOST_STEPS = 4000  # each costs time for each subject; joining the rest moves an incidence by about 0.001
_LOG_LIMIT = 300  # of a hazard ratio or a jump, so that their product stays finite
ANY_STRATUM = -1  # the code of the strata's mean baseline


@dataclass(frozen=True)
class CompetingFit:
    """Two Cox models. `estimate` and `inference` are those of the event of interest, and `other` is the rest's.

    `jumps[k]` holds the rise of their two baseline hazards in `strata[k]` at `times[k]`, sorted as in `CoxFit`.
    """

    estimate: PenalisedFit
    inference: CoxInference | None
    other: PenalisedFit
    strata: np.ndarray
    times: np.ndarray
    jumps: np.ndarray

    def survival(
        self, Z: np.ndarray, times: np.ndarray, entry: np.ndarray | None = None, strata: np.ndarray | None = None
    ) -> np.ndarray:
        """Return one minus the cumulative incidence, given no event by `entry`, of shape (n, len(times))."""
        return 1 - self.incidence(Z, times, entry, strata)

    def incidence(
        self, Z: np.ndarray, times: np.ndarray, entry: np.ndarray | None = None, strata: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the chance of the event of interest by each time, given no event by `entry`."""
        return self._curves(Z, times, entry, strata, event_free=False)

    def event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the chance of no event of any cause."""
        return self._curves(Z, times, None, None, event_free=True)

    def _curves(
        self, Z: np.ndarray, times: np.ndarray, entry: np.ndarray | None, strata: np.ndarray | None, event_free: bool
    ) -> np.ndarray:
        from fasrank.losses.cox.incidence import product_limit  # a plain outcome does not pay for loading Numba

        scores = (row_dots(Z, fit.slopes[0]) for fit in (self.estimate, self.other))
        own, other = (np.exp(np.clip(score, -_LOG_LIMIT, _LOG_LIMIT)) for score in scores)
        entry = np.full(len(Z), -np.inf) if entry is None else entry
        rising, position = np.unique(times, return_inverse=True)
        curves = np.empty((len(Z), len(rising)))
        for stratum, rows in rows_by_stratum(strata):
            steps = steps_of(self.strata, stratum)
            starts, stops = (np.searchsorted(self.times[steps], at, side="right") for at in (entry[rows], rising))
            curves[rows] = product_limit(own[rows], other[rows], self.jumps[steps], starts, stops, event_free)
        return curves[:, position]


def fit_causes(
    sample: Sample, alpha: float | str, l1_ratio: float = 0.0, ties: str = "efron", names: Sequence[str] | None = None
) -> CoxFit | CompetingFit:
    """Fit Cox's model under all the designs of a sample. The other arguments are as in `fit_cox`."""

    def fit(event: np.ndarray, about: str = "") -> CoxFit:
        settings: dict[str, Any] = {"alpha": alpha, "l1_ratio": l1_ratio, "ties": ties, "names": names, "about": about}
        return fit_cox(sample.Z, sample.time, event, sample.weight, sample.entry, strata=sample.strata, **settings)

    own = fit(sample.event)
    if sample.competing is None or not sample.competing.any():
        return own
    other = fit(sample.competing, about="In the model of the competing events: ")

    sizes = [1.0] if sample.strata is None else np.bincount(sample.strata, sample.weight) / sample.weight.sum()
    steps = {stratum: _joint_steps(own, other, stratum) for stratum in range(len(sizes))}
    if sample.strata is not None:
        times, group = np.unique(np.concatenate([times for times, _ in steps.values()]), return_inverse=True)
        parts = np.concatenate([size * jumps for size, (_, jumps) in zip(sizes, steps.values(), strict=True)])
        steps = {ANY_STRATUM: (times, np.column_stack([np.bincount(group, part) for part in parts.T]))} | steps
    all_times, all_jumps = zip(*(_joined(*step) for step in steps.values()), strict=True)
    codes = np.repeat(list(steps), [len(times) for times in all_times])
    return CompetingFit(
        own.estimate, own.inference, other.estimate, codes, *map(np.concatenate, (all_times, all_jumps))
    )


def _joint_steps(own: CoxFit, other: CoxFit, stratum: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the times of a stratum's events of any cause, and the rise of each baseline at them."""
    times = np.union1d(*(fit.times[steps_of(fit.strata, stratum)] for fit in (own, other)))
    logs = np.column_stack([fit.baseline(np.append(-np.inf, times), stratum) for fit in (own, other)])
    return times, np.exp(np.minimum(log_difference(logs[1:], logs[:-1]), _LOG_LIMIT))


def _joined(times: np.ndarray, jumps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join neighbouring steps if there are too many, so that none holds much of the events or of the hazard."""
    if len(times) <= _MOST_STEPS:
        return times, jumps
    hazard = np.cumsum(jumps.sum(axis=1))
    level = np.floor((hazard / hazard[-1] + np.linspace(0, 1, len(times))) * _MOST_STEPS / 2)
    starts = np.flatnonzero(np.diff(level, prepend=-1))
    return times[starts], np.add.reduceat(jumps, starts)
