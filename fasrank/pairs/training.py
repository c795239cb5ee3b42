"""The training data as every model of margins sees it: one matrix, one horizon, one time grid, one set of weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fasrank.pairs.weights import FollowUp
from fasrank.survival.curves import quantile_times
from fasrank.survival.design import Observed
from fasrank.survival.groups import held_out
from fasrank.survival.risk_sets import RiskSets

GRID_SIZE = 32  # steps of each curve; the rank of the margins and the time to fit grow with it
# An event among the first few entrants counts as one among this many, or it would ruin every curve.
_FEWEST_ENTERED = 10.0


@dataclass(frozen=True, eq=False)
class Training:
    """Subjects in order of time, and at a shared time the events first.

    Attributes
    ----------
    X : ndarray of shape (n, p)
        Standardised covariates.
    sources : ndarray of shape (p,)
        The table's column that each covariate comes from, counted from 0; a category's indicators share one.
    observed : Observed
        The outcome and its design. Its `time`, `event` and `weight` are attributes here too.
    tau : float
        The horizon: only a first failure before it decides a pair.
    follow_up : FollowUp
        Each subject's chance of being still uncensored.
    groups : ndarray of shape (n,)
        Rows with the same number stay in one fold.
    boldness : float
        By how much a blend asks a smooth model to stretch its score.
    care : float
        The share of its trees that a blend asks a forest to grow.
    """

    X: np.ndarray
    sources: np.ndarray
    observed: Observed
    tau: float
    follow_up: FollowUp
    groups: np.ndarray
    seed: int = 0
    n_jobs: int = 1
    boldness: float = 1.0
    care: float = 1.0

    @property
    def time(self) -> np.ndarray:
        return self.observed.time

    @property
    def event(self) -> np.ndarray:
        return self.observed.event

    @property
    def weight(self) -> np.ndarray:
        return self.observed.weight

    @cached_property
    def failed(self) -> np.ndarray:
        """Who is seen to fail before the horizon."""
        return self.event & (self.time < self.tau)

    @cached_property
    def grid(self) -> np.ndarray:
        """Event times that cut the failures into equal shares. The last is the last failure before the horizon."""
        return quantile_times(self.time[self.failed], GRID_SIZE)

    @cached_property
    def middles(self) -> np.ndarray:
        """The time of the middle failure in each step. Whoever is at risk then counts as at risk for the step."""
        return middle_times(self.time[self.failed], self.grid)

    def spans(self, observed: Observed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return `missed`, `steps` and `failed` for any subjects, on this grid."""
        time, failed = observed.time, observed.event & (observed.time <= self.grid[-1])
        step = np.searchsorted(self.grid, time)
        steps = step + (failed | (time >= np.append(self.middles, np.inf)[step]))
        if observed.entry is None:
            return np.zeros_like(steps), steps, failed
        return np.minimum(np.searchsorted(self.middles, observed.entry, side="right"), steps - failed), steps, failed

    @cached_property
    def _own_spans(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.spans(self.observed)

    @property
    def steps(self) -> np.ndarray:
        """The number of steps of the grid up to each subject's last; a censoring rounds to the nearest."""
        return self._own_spans[1]

    @property
    def missed(self) -> np.ndarray:
        """How many of those steps passed before each subject entered. Nobody misses the step in which they fail."""
        return self._own_spans[0]

    @cached_property
    def trials(self) -> np.ndarray:
        """Whether each subject is at risk at each step."""
        step = np.arange(len(self.grid))
        return (step >= self.missed[:, None]) & (step < self.steps[:, None])

    @cached_property
    def hazard(self) -> np.ndarray:
        """The share of those at risk who fail at each step, kept a little below 1."""
        failures = np.bincount(self.steps[self.failed] - 1, self.weight[self.failed])
        return failures / (np.einsum("i,ik->k", self.weight, self.trials) + 0.5)

    @cached_property
    def residuals(self) -> np.ndarray:
        """Each subject's failures less those expected if the covariates did not matter, times their weight."""
        expected = np.append(0.0, self.hazard.cumsum())
        return self.weight * (self.failed - (expected[self.steps] - expected[self.missed]))

    @cached_property
    def jumps(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct event times, and by how much minus the log of everyone's pooled curve rises at each."""
        sets = RiskSets(self.observed)
        at_risk = sets.at_risk + 0.5
        rising = slice(int(np.argmax(at_risk)))
        at_risk[rising] = np.maximum(at_risk[rising], min(_FEWEST_ENTERED, at_risk.max()))
        return sets.times[sets.events > 0], -np.log1p(-sets.events / at_risk)[sets.events > 0]

    @cached_property
    def exposure_ratio(self) -> np.ndarray:
        """For each step, the pooled hazard on the exact risk sets over that on the rounded ones."""
        times, jumps = self.jumps
        exact = np.bincount(np.searchsorted(self.grid, times), jumps)[: len(self.grid)]
        return exact / -np.log1p(-self.hazard)

    @cached_property
    def tie_chance(self) -> np.ndarray:
        """For each step of the grid, the chance that two failures in it are at the very same time."""
        times, counts = np.unique(self.time[self.failed], return_counts=True)
        tied = np.bincount(np.searchsorted(self.grid, times), counts * (counts - 1.0))
        failures = np.bincount(np.searchsorted(self.grid, times), counts)
        return tied / np.maximum(failures * (failures - 1.0), 1)

    @cached_property
    def first_later(self) -> np.ndarray:
        """For each subject, the first row that is known to outlive them if they fail; all later rows do too."""
        failures_then = np.bincount(first := np.searchsorted(self.time, self.time), self.event)
        return first + failures_then[first].astype(np.int64)

    def pair_weights(self, first: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the weight of each pair in which the failure ``first`` is seen to come first, and 0 for the others.

        The other subject is at risk then, or had a competing event before. The two arrays of rows broadcast.
        """
        seen, entry, competing = other >= self.first_later[first], self.observed.entry, self.observed.competing
        if entry is not None:
            seen = seen & (entry[other] < self.time[first])
        weight = np.where(seen, self.follow_up.inverse(other, first), 0.0)
        if competing is not None:
            weight = np.where(competing[other] & (other < first), self.follow_up.inverse(other, other), weight)
        return weight * (self.weight[first] * self.follow_up.inverse(first, first)) * self.weight[other]

    def subset(self, rows: np.ndarray) -> Self:
        """Return the subjects that a mask, or rising indices, select."""
        observed, follow_up = self.observed.subset(rows), self.follow_up.subset(rows)
        return replace(self, X=self.X[rows], observed=observed, follow_up=follow_up, groups=self.groups[rows])

    def of_one_cause(self) -> Self:
        """Return the subjects as the event's own hazard sees them, with competing events as censoring."""
        if self.observed.competing is None:
            return self
        return replace(self, observed=self.observed._replace(competing=None))

    def of_other_causes(self) -> Self:
        """Return them with the competing events as the event, and no horizon. At a shared time those come second."""
        time = np.where(self.event, np.nextafter(self.time, -np.inf), self.time)
        observed = Observed(time, self.observed.ended & ~self.event, self.weight, self.observed.entry)
        return replace(self, observed=observed, tau=np.inf).subset(np.lexsort((~observed.event, time)))

    def held_out(self, count: int, enough: int) -> Iterator[np.ndarray]:
        """Yield masks of subjects to hold out, from `count` folds, until ``enough`` failures were held out."""
        return held_out(self.failed, self.groups, count, enough, self.seed)

    def folds(self, count: int, enough: int) -> list[tuple[Self, Self]]:
        """Return the training and the held-out subjects of each of those folds."""
        return [(self.subset(~held), self.subset(held)) for held in self.held_out(count, enough)]


def middle_times(times: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return the middle one of the sorted times between each two knots, which are among them."""
    stops = np.searchsorted(times, knots, side="right")
    return times[stops - 1 - np.diff(stops, prepend=0) // 2]
