"""The routes for a cohort that is too large for its matrix. Each has an order, and a sampled bound, at any moment."""

from abc import ABC, abstractmethod

import numpy as np

from fasrank.ordering.backends import Backend
from fasrank.ordering.low_rank.factored import positions
from fasrank.ordering.low_rank.sampling import SampledBound
from fasrank.ordering.problem.checks import check_settings
from fasrank.ordering.solve import needs_no_matrix
from fasrank.pairs.rows import spread
from fasrank.ranker.anchored import AnchoredOrder
from fasrank.ranker.cohort import MergedCohort
from fasrank.system import clock

ANCHOR_LIMIT = 3000  # above this many distinct subjects, margins that are not of low rank go through anchors
_ESTIMATING = 1000  # subjects enough to estimate the expected C-index, from a matrix of 8 MB
_ESTIMATING_IN_A_HURRY = 300  # at a tenth of the cost
_BOUND_SHARE = 0.2  # of a time limit, for the samples behind the bound


class LargeSearch(ABC):
    """Orders the groups of a cohort within a time limit.

    Attributes
    ----------
    hurried : bool
        Whether `result` should rather be quick than precise.
    """

    def __init__(self, cohort: MergedCohort, time_limit: float | None, seed: int) -> None:
        check_settings(time_limit, seed)
        self._cohort, self._seed = cohort, seed
        self._limit = np.inf if time_limit is None else time_limit
        self._began, self.hurried = clock.start(timed=time_limit is not None), self._limit < np.inf
        self._bound = SampledBound(self._margins, cohort.counts, seed)

    @property
    def seconds(self) -> float:
        """The time so far."""
        return clock.now() - self._began

    def run(self) -> None:
        """Take the samples, which need no order, and then improve the order until it is final or time is up."""
        self._bound.collect(self._began + _BOUND_SHARE * self._limit if self.hurried else None)
        self._improve()

    def result(self, pairs: float) -> tuple[np.ndarray, float, float]:
        """Return the order so far, with its forward margin and the most to gain for each comparable pair."""
        order, n = self._order(), len(self._cohort.group)
        gain = per_pair(self._bound.gap(positions(order)) * n * (n - 1) / 2, pairs)
        return order, self._mean_margin(order, pairs), gain

    def _expired(self) -> bool:
        return self.seconds >= self._limit

    @abstractmethod
    def _margins(self, groups: np.ndarray) -> np.ndarray:
        """Return the margins between a few groups."""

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
        super().__init__(cohort, time_limit, seed)
        self._groups = cohort.factored()
        self._best: tuple[np.ndarray, float] | None = None

    def _margins(self, groups: np.ndarray) -> np.ndarray:
        return self._groups.margins(groups)

    def _improve(self) -> None:
        for best in self._groups.improving_orders(self._seed, self._expired):
            self._best = best

    def _order(self) -> np.ndarray:
        return self._best[0] if self._best else self._groups.by_score

    def _mean_margin(self, order: np.ndarray, pairs: float) -> float:
        return per_pair(self._best[1] if self._best else self._groups.score(order), pairs)


class _ByAnchors(LargeSearch):
    def __init__(self, cohort: MergedCohort, time_limit: float | None, seed: int) -> None:
        super().__init__(cohort, time_limit, seed)
        self._anchored = AnchoredOrder(cohort)

    def _margins(self, groups: np.ndarray) -> np.ndarray:
        return self._cohort.group_margins(groups)

    def _improve(self) -> None:
        self._anchored.improve(self._seed, self._expired)

    def _order(self) -> np.ndarray:
        return self._anchored.order()

    def _mean_margin(self, order: np.ndarray, pairs: float) -> float:
        """Estimate it from subjects spread evenly along the order."""
        cohort, size = self._cohort, _ESTIMATING_IN_A_HURRY if self.hurried else _ESTIMATING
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
