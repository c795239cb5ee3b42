"""A cohort in order of risk, and how it gets there."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.ordering.low_rank.factored import net_score
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Interrupted, Solution
from fasrank.ordering.solve import needs_no_matrix, solve
from fasrank.pairs.reference import Anchors, in_best_order
from fasrank.pairs.rows import spread
from fasrank.ranker.cohort import MergedCohort
from fasrank.survival.covariates import CovariateReport
from fasrank.system.clock import now

ANCHOR_LIMIT = 3000  # above this many distinct subjects, margins that are not of low rank go through anchors
_ESTIMATING = 1000  # subjects enough to estimate the expected C-index, from a matrix of 8 MB


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """The result of `PairwiseRanker.rank`. Its arrays keep the cohort's row order.

    Attributes
    ----------
    rank : ndarray
        1 is the highest risk. Twins share the mean of their ranks.
    solution : Solution
        Its ``order`` indexes the cohort's rows.
    expected_c : float
        The C-index that the fitted model expects of this order, which is no measure of accuracy. For a large cohort
        ranked through anchors, it is estimated on 1,000 of the subjects.
    max_gain : float or None
        The most that any other order could add to it; None if the cohort was too large for a bound.
    report : CovariateReport
        The values imputed in the cohort, and its new categories.
    index : pandas.Index
        The labels of the cohort's rows.
    probability : ndarray
        The chance of the event by the horizon. Unlike the rank, it does not depend on the other subjects.
    group : ndarray of str
        Where that falls among the ranker's ``cut_points_``: by default "low", "middle" or "high".
    """

    rank: np.ndarray
    solution: Solution
    expected_c: float
    max_gain: float | None
    report: CovariateReport
    index: pd.Index
    probability: np.ndarray
    group: np.ndarray

    @property
    def risk(self) -> np.ndarray:
        """Mid-rank percentiles in (0, 1), higher for an earlier event. They are not probabilities."""
        return 1 - (self.rank - 0.5) / len(self.rank)

    def to_frame(self) -> pd.DataFrame:
        """Return the columns ``rank``, ``risk``, ``probability`` and ``group``, under the cohort's index.

        Returns
        -------
        DataFrame
        """
        columns = {"rank": self.rank, "risk": self.risk, "probability": self.probability, "group": self.group}
        return pd.DataFrame(columns, index=self.index)

    def __repr__(self) -> str:
        gain = "" if self.max_gain is None else f", max_gain={self.max_gain:.2g}"
        return f"Ranking({len(self.rank):,} subjects{gain})"


class CohortFacts(NamedTuple):
    """The fields of a `Ranking` that are known before the cohort is ordered."""

    report: CovariateReport
    index: pd.Index
    probability: np.ndarray
    group: np.ndarray


class RankingInterrupted(Interrupted):
    """Raised on Ctrl-C while a cohort is being ordered. ``ranking`` holds the best one so far."""

    def __init__(self, ranking: Ranking) -> None:
        super().__init__(ranking.solution)
        self.ranking = ranking


class _Subjects(Tournament):
    """The tournament of a cohort's rows, twins apart. Its matrix is built only if someone asks for it."""

    def __init__(self, cohort: MergedCohort, index: pd.Index) -> None:
        self._set_items(len(index), index if index.is_unique and not index.equals(pd.RangeIndex(len(index))) else None)
        self._cohort = cohort

    def to_dense(self) -> np.ndarray:
        if self._matrix is None:
            self._matrix = np.maximum(self._cohort.margins(), 0)
        return self._matrix


def rank_cohort(cohort: MergedCohort, known: CohortFacts, **settings: Any) -> Ranking:
    """Order a cohort by the route that suits its size. The settings are those of `solve`."""
    size, backend = len(cohort.counts), settings["backend"]
    pairs = cohort.model.comparable_pairs(cohort.profiles, cohort.counts)
    subjects = _Subjects(cohort, known.index)

    def ranking(solution: Solution, order: np.ndarray, mean_margin: float, slack: float | None) -> Ranking:
        sizes = cohort.counts[order]
        rank = (sizes.cumsum() - (sizes - 1) / 2)[np.argsort(order)][cohort.group]
        solution = replace(solution, order=cohort.subjects_in(order), tournament=subjects)
        return Ranking(rank, solution, 0.5 + mean_margin / 2, slack, *known)

    if not cohort.low_rank and backend == "auto" and size > ANCHOR_LIMIT:
        began = now()
        anchors = Anchors(cohort.model, in_best_order(cohort.model, cohort.canonical_rows(), settings["seed"]))
        places = anchors.place(cohort.model, cohort.profiles)
        order = np.argsort(places, kind="stable")
        solution = Solution(order, None, 0.0, "feasible", "auto", now() - began, [], subjects)
        return ranking(solution, order, _sampled_mean_margin(cohort, order), None)

    factored = cohort.low_rank and needs_no_matrix(size, backend)
    tournament = Tournament.from_factors(*cohort.factors()) if factored else cohort.merged()

    def from_solution(solution: Solution) -> Ranking:
        if tournament.factors is not None:
            groups = cohort.group[solution.order]
            order = groups[np.sort(np.unique(groups, return_index=True)[1])]
            score = net_score(*tournament.factors, cohort.subjects_in(order))
            return ranking(solution, order, _per_pair(score, pairs), None)
        assert solution.cost is not None
        score, slack = tournament.total_weight - 2 * solution.cost, solution.cost - solution.lower_bound
        return ranking(solution, solution.order, _per_pair(score, pairs), _per_pair(slack, pairs))

    try:
        return from_solution(solve(tournament, **settings))
    except Interrupted as stop:
        raise RankingInterrupted(from_solution(stop.solution)) from None


def _sampled_mean_margin(cohort: MergedCohort, order: np.ndarray) -> float:
    """Estimate the forward margins' sum for each comparable pair, from subjects spread evenly along the order."""
    groups = np.repeat(order, cohort.counts[order])[spread(len(cohort.group), _ESTIMATING)]
    profiles = cohort.profiles[groups]
    pairs = cohort.model.comparable_pairs(profiles, np.ones(len(groups)))
    return _per_pair(np.triu(cohort.model.margins(profiles, profiles), 1).sum(), pairs)


def _per_pair(total: float, pairs: float) -> float:
    return float(total / pairs) if pairs > 0 else 0.0
