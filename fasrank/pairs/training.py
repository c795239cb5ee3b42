"""The training data as every model of margins sees it: one matrix, one horizon, one time grid, one set of weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fasrank.pairs.weights import FollowUp
from fasrank.survival.curves import quantile_times
from fasrank.survival.groups import held_out

GRID_SIZE = 32  # steps of each curve; the rank of the margins and the time to fit grow with it


@dataclass(frozen=True, eq=False)
class Training:
    """Subjects in order of time, and at a shared time the events first.

    Attributes
    ----------
    X : ndarray of shape (n, p)
        Standardised covariates.
    sources : ndarray of shape (p,)
        The table's column that each covariate comes from, counted from 0; a category's indicators share one.
    time, event : ndarray of shape (n,)
    tau : float
        The horizon: only a first failure before it decides a pair.
    follow_up : FollowUp
        Each subject's chance of being still uncensored.
    groups : ndarray of shape (n,)
        Rows with the same number stay in one fold.
    """

    X: np.ndarray
    sources: np.ndarray
    time: np.ndarray
    event: np.ndarray
    tau: float
    follow_up: FollowUp
    groups: np.ndarray
    seed: int = 0
    n_jobs: int = 1

    @cached_property
    def failed(self) -> np.ndarray:
        """Who is seen to fail before the horizon."""
        return self.event & (self.time < self.tau)

    @cached_property
    def grid(self) -> np.ndarray:
        """Event times that cut the failures into equal shares. The last is the last failure before the horizon."""
        return quantile_times(self.time[self.failed], GRID_SIZE)

    @cached_property
    def steps(self) -> np.ndarray:
        """The number of steps of the grid at which each subject is at risk; a censoring rounds to the nearest."""
        step = np.searchsorted(self.grid, self.time)
        failures = self.time[self.failed]
        middles = failures[np.searchsorted(failures, self.grid, side="right") - 1 - self._failures_in_step // 2]
        return step + (self.failed | (self.time >= np.append(middles, np.inf)[step]))

    @cached_property
    def hazard(self) -> np.ndarray:
        """The share of those at risk who fail at each step, kept a little below 1."""
        at_risk = np.bincount(self.steps, minlength=len(self.grid) + 1)[:0:-1].cumsum()[::-1]
        return self._failures_in_step / (at_risk + 0.5)

    @cached_property
    def residuals(self) -> np.ndarray:
        """Each subject's failures less those expected if the covariates did not matter."""
        return self.failed - np.append(0.0, self.hazard.cumsum())[self.steps]

    @cached_property
    def _failures_in_step(self) -> np.ndarray:
        return np.bincount(np.searchsorted(self.grid, self.time[self.failed]))

    @cached_property
    def tie_chance(self) -> np.ndarray:
        """For each step of the grid, the chance that two failures in it are at the very same time."""
        times, counts = np.unique(self.time[self.failed], return_counts=True)
        tied = np.bincount(np.searchsorted(self.grid, times), counts * (counts - 1.0))
        return tied / np.maximum(self._failures_in_step * (self._failures_in_step - 1.0), 1)

    @cached_property
    def first_later(self) -> np.ndarray:
        """For each subject, the first row that is known to outlive them if they fail; all later rows do too."""
        failures_then = np.bincount(first := np.searchsorted(self.time, self.time), self.event)
        return first + failures_then[first].astype(np.int64)

    def subset(self, rows: np.ndarray) -> Self:
        """Return the subjects that a mask, or rising indices, select."""
        chosen = {"X": self.X[rows], "time": self.time[rows], "event": self.event[rows]}
        return replace(self, follow_up=self.follow_up.subset(rows), groups=self.groups[rows], **chosen)

    def held_out(self, count: int, enough: int) -> Iterator[np.ndarray]:
        """Yield masks of subjects to hold out, from `count` folds, until ``enough`` failures were held out."""
        return held_out(self.failed, self.groups, count, enough, self.seed)

    def folds(self, count: int, enough: int) -> list[tuple[Self, Self]]:
        """Return the training and the held-out subjects of each of those folds."""
        return [(self.subset(~held), self.subset(held)) for held in self.held_out(count, enough)]
