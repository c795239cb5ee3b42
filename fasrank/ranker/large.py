"""The routes for a cohort that is too large for its matrix. Each has an order, and a sampled bound, at any moment."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from fasrank.ordering.backends import Backend
from fasrank.ordering.low_rank import sampling
from fasrank.ordering.problem.checks import check_settings
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Solution
from fasrank.ordering.solve import needs_no_matrix
from fasrank.pairs.rows import spread
from fasrank.ranker.anchored import AnchoredOrder
from fasrank.ranker.cohort import MergedCohort
from fasrank.system import clock

ANCHOR_LIMIT = 3000  # above this many distinct subjects, margins that are not of low rank go through anchors
_ANCHORS = 60, 300  # the fewest and the most; each costs two calls of the model for each subject
_ESTIMATING = 100, 1000  # subjects behind the expected C-index; the most need a matrix of 8 MB
_STEP = 30, 300  # a step between two looks at the clock has this many subjects' pairs: at most 0.2 s of boosted trees
_TIMED = 40  # subjects whose pairs show how fast the model is
_BOUND_SHARE, _SIDE_SHARE = 0.2, 0.05  # of a time limit: for the samples behind the bound, and for each lesser job
_SECONDS_AFTER_CTRL_C = 0.3  # for the expected C-index


class LargeSearch(ABC):
    """Orders the groups of a cohort within a time limit. `margins` gives those between a few of the groups."""

    def __init__(
        self, cohort: MergedCohort, margins: Callable[[np.ndarray], np.ndarray], time_limit: float | None, seed: int
    ) -> None:
        check_settings(time_limit, seed)
        self._cohort, self._margins, self._seed = cohort, margins, seed
        self._limit = np.inf if time_limit is None else time_limit
        self._began, self._side_seconds = clock.start(timed=time_limit is not None), _SIDE_SHARE * self._limit
        self._bound = sampling.SampledBound(margins, cohort.counts, seed)
        self._pairs_per_second, self._finished = 0.0, False

    def run(self) -> None:
        """Find a first order, take the samples, and then improve the order until it is final or time is up."""
        groups, began = spread(len(self._cohort.counts), _TIMED), clock.now()
        self._pairs_per_second = self._margins(groups).size / max(clock.now() - began, 1e-9)
        self._start()
        seconds, tuning = _BOUND_SHARE * self._limit, sampling.TUNING
        size = self._affordable(seconds / tuning.samples, tuning.small_size, tuning.size)
        self._bound.collect(size, None if seconds == np.inf else clock.now() + seconds)
        self._improve()
        self._finished = not self._expired()

    def solution(self, tournament: Tournament, in_a_hurry: bool = False) -> Solution:
        """Return the best order of the groups so far. ``in_a_hurry`` makes `judge` quick and less precise."""
        if in_a_hurry:
            self._side_seconds = min(self._side_seconds, _SECONDS_AFTER_CTRL_C)
        return Solution(self._order(), None, 0.0, "feasible", "auto", clock.now() - self._began, [], tournament)

    def judge(self, order: np.ndarray, pairs: float) -> tuple[float, float]:
        """Return that order's forward margin, and the most that another could gain, for each comparable pair."""
        n, gap = len(self._cohort.group), self._bound.gap(positions(order), all_placed=self._finished)
        return self._mean_margin(order, pairs), per_pair(gap * n * (n - 1) / 2, pairs)

    def _expired(self) -> bool:
        return clock.now() - self._began >= (1 - _SIDE_SHARE) * self._limit

    def _affordable(self, seconds: float, fewest: int, most: int) -> int:
        """Return the number of subjects whose margins take so long; with no time limit, the most."""
        return most if seconds == np.inf else int(np.clip(np.sqrt(seconds * self._pairs_per_second), fewest, most))

    @abstractmethod
    def _start(self) -> None:
        """Find a first order, quickly."""

    @abstractmethod
    def _improve(self) -> None:
        """Improve the order until it is final or time is up."""

    @abstractmethod
    def _order(self) -> np.ndarray:
        """Return the best order so far."""

    @abstractmethod
    def _mean_margin(self, order: np.ndarray, pairs: float) -> float:
        """Return the sum of the forward margins, for each comparable pair."""


class _ByFactors(LargeSearch):
    def __init__(self, cohort: MergedCohort, time_limit: float | None, seed: int) -> None:
        self._groups = cohort.factored()
        super().__init__(cohort, self._groups.margins, time_limit, seed)
        self._best: tuple[np.ndarray, float] | None = None

    def _start(self) -> None:
        self._orders = self._groups.improving_orders(self._seed, self._expired)
        self._best = next(self._orders)

    def _improve(self) -> None:
        for best in self._orders:
            self._best = best

    def _order(self) -> np.ndarray:
        return self._best[0] if self._best else self._groups.by_score

    def _mean_margin(self, order: np.ndarray, pairs: float) -> float:
        return per_pair(self._best[1] if self._best else self._groups.score(order), pairs)


class _ByAnchors(LargeSearch):
    def __init__(self, cohort: MergedCohort, time_limit: float | None, seed: int) -> None:
        super().__init__(cohort, cohort.group_margins, time_limit, seed)
        self._anchored = AnchoredOrder(cohort)

    def _start(self) -> None:
        self._anchored.start(self._affordable(self._side_seconds, *_ANCHORS), self._seed)

    def _improve(self) -> None:
        self._anchored.improve(self._affordable(self._side_seconds, *_STEP) ** 2, self._expired)

    def _order(self) -> np.ndarray:
        return self._anchored.order()

    def _mean_margin(self, order: np.ndarray, pairs: float) -> float:
        """Estimate it from subjects spread evenly along the order."""
        cohort, size = self._cohort, self._affordable(self._side_seconds, *_ESTIMATING)
        groups = np.repeat(order, cohort.counts[order])[spread(len(cohort.group), size)]
        among = cohort.model.comparable_pairs(cohort.profiles(groups), np.ones(len(groups)))
        return per_pair(np.triu(cohort.group_margins(groups)).sum(), among)


def large_search(
    cohort: MergedCohort, backend: str | Backend, time_limit: float | None, seed: int
) -> LargeSearch | None:
    """Return the search for a large cohort, or None if the cohort gets its matrix."""
    size = len(cohort.counts)
    if cohort.model.factors(cohort.profiles(np.s_[:1])) is not None:
        return _ByFactors(cohort, time_limit, seed) if needs_no_matrix(size, backend) else None
    return _ByAnchors(cohort, time_limit, seed) if backend == "auto" and size > ANCHOR_LIMIT else None


def per_pair(total: float, pairs: float) -> float:
    """Divide by a number of pairs, which may be 0."""
    return float(total / pairs) if pairs > 0 else 0.0
