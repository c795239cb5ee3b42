"""A cohort in order of risk, and how it gets there."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.ordering.low_rank.factored import members_in
from fasrank.ordering.low_rank.sampling import CONFIDENCE
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Interrupted, OnInterrupt, Solution
from fasrank.ordering.solve import solve
from fasrank.ranker.cohort import MergedCohort
from fasrank.ranker.groups import groups_of
from fasrank.ranker.large import large_search, per_pair
from fasrank.survival.covariates import CovariateReport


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
        ranked through anchors, it is estimated on 1,000 of the subjects, or on fewer if time is short.
    max_gain : float
        The most that any other order could add to it.
    confidence : float
        That of ``max_gain``: 1 if it is proved, and 0.95 if the cohort is so large that it comes from random samples.
    report : CovariateReport
        The values imputed in the cohort, and its new categories.
    index : pandas.Index
        The labels of the cohort's rows.
    """

    rank: np.ndarray
    solution: Solution
    expected_c: float
    max_gain: float
    confidence: float
    report: CovariateReport
    index: pd.Index
    _cut_points: np.ndarray
    _probability: Callable[[], np.ndarray]

    @cached_property
    def probability(self) -> np.ndarray:
        """The chance of the event by the horizon. Unlike the rank, it does not depend on the other subjects.

        It is computed on first use, since a model of pairs compares each subject with dozens of others for it.
        """
        return self._probability()

    @cached_property
    def group(self) -> np.ndarray:
        """Where the probability falls among the ranker's ``cut_points_``: by default "low", "middle" or "high"."""
        return groups_of(self.probability, self._cut_points)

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
        sampled = f" with {self.confidence:.0%} confidence" * (self.confidence < 1)
        return f"Ranking({len(self.rank):,} subjects, max_gain={self.max_gain:.2g}{sampled})"


class CohortFacts(NamedTuple):
    """The fields of a `Ranking` that are known before the cohort is ordered."""

    report: CovariateReport
    index: pd.Index
    cut_points: np.ndarray


class RankingInterrupted(Interrupted):
    """Raised on Ctrl-C while a cohort is being ordered. ``ranking`` holds the best one so far."""

    def __init__(self, ranking: Ranking) -> None:
        super().__init__(ranking.solution)
        self.ranking = ranking


class _CohortTournament(Tournament):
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
    pairs, subjects = cohort.comparable_pairs(), _CohortTournament(cohort, known.index)

    def ranking(solution: Solution, mean_margin: float, max_gain: float, confidence: float) -> Ranking:
        order = solution.order
        sizes = cohort.counts[order]
        rank = (sizes.cumsum() - (sizes - 1) / 2)[positions(order)][cohort.group]
        solution = replace(solution, order=members_in(order, cohort.group), tournament=subjects)
        return Ranking(rank, solution, 0.5 + mean_margin / 2, max_gain, confidence, *known, cohort.probability)

    def judged(solution: Solution) -> Ranking:
        if search is not None:
            return ranking(solution, *search.judge(solution.order, pairs), CONFIDENCE)
        assert solution.cost is not None
        score, slack = solution.tournament.total_weight - 2 * solution.cost, solution.cost - solution.lower_bound
        return ranking(solution, per_pair(score, pairs), per_pair(slack, pairs), 1.0)

    search = large_search(cohort, settings["backend"], settings["time_limit"], settings["seed"])
    try:
        if search is None:
            return judged(solve(cohort.merged(), **settings))
        with OnInterrupt(lambda: search.solution(subjects, in_a_hurry=True)):
            search.run()
            return judged(search.solution(subjects))
    except Interrupted as stop:
        raise RankingInterrupted(judged(stop.solution)) from None
