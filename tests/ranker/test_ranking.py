from copy import copy
from itertools import permutations

import numpy as np
import pytest

import fasrank
from fasrank import PairwiseRanker, concordance, outcome
from fasrank.ordering.solve import DENSE_LIMIT
from fasrank.pairs import PairLogistic
from fasrank.ranker.large import ANCHOR_LIMIT
from fasrank.simulate import ProportionalHazards, Wheel


class TrueWheel:
    """A curve model that needs no base class."""

    def fit(self, X, y):
        pass

    def predict_survival(self, X, times):
        return Wheel().survival(X, times)


@pytest.fixture(scope="module")
def wheel_ranker():
    return PairwiseRanker(TrueWheel()).fit(*Wheel().sample(1000))


def forward_sum(margins, order):
    return np.triu(margins[np.ix_(order, order)]).sum()


def test_with_twins_the_order_is_the_best_of_all_permutations(wheel_ranker):
    cohort = Wheel().sample(5, seed=3)[0][[0, 1, 2, 3, 4, 1, 1]]
    ranking, margins = wheel_ranker.rank(cohort), wheel_ranker.margins(cohort)
    assert ranking.solution.cost > 0
    best = max(forward_sum(margins, order) for order in permutations(range(7)))
    assert forward_sum(margins, ranking.solution.order) == pytest.approx(best)
    assert (ranking.max_gain, ranking.confidence) == (pytest.approx(0, abs=1e-6), 1)


@pytest.mark.parametrize("model", ["additive", "logistic"])
@pytest.mark.parametrize("whole_times", [False, True])
def test_the_expected_c_is_the_one_observed_on_fresh_data(model, whole_times):
    X, y = ProportionalHazards().sample(7000, censoring=0)
    time = y["time"] / np.median(y["time"])
    y = outcome(np.ceil(time) if whole_times else time, y["event"])
    ranking = PairwiseRanker(model, tau=3).fit(X[:5000], y[:5000]).rank(X[5000:])
    assert ranking.expected_c == pytest.approx(concordance(y[5000:], ranking.risk, tau=3).estimate, abs=0.015)


def test_a_large_cohort_of_curves_is_ordered_without_a_matrix(wheel_ranker):
    cohort = Wheel().sample(DENSE_LIMIT + 500, seed=1)[0]
    cohort[:50] = cohort[50:100]
    ranking = wheel_ranker.rank(cohort)
    assert (ranking.solution.cost, ranking.solution.gap, ranking.solution.status) == (None, None, "feasible")
    assert 0 < ranking.max_gain < 3e-3
    assert repr(ranking).endswith("with 95% confidence)")
    assert Wheel().oracle(cohort[::10]).expected_c(ranking.risk[::10]) > 0.615
    np.testing.assert_array_equal(ranking.rank[:50], ranking.rank[50:100])
    np.testing.assert_array_equal(wheel_ranker.rank(cohort[::-1]).rank[::-1], ranking.rank)


@pytest.mark.parametrize(("model", "tolerance"), [("additive", 1e-4), (PairLogistic(True, alpha=3.0), 3e-3)])
def test_the_routes_for_large_cohorts_come_close_to_the_dense_one(monkeypatch, model, tolerance):
    ranker, cohort = PairwiseRanker(model).fit(*Wheel().sample(500)), Wheel().sample(600, seed=1)[0]
    dense = copy(ranker).set_params(backend="local_search").rank(cohort)
    for limit in ("ranker.large.ANCHOR_LIMIT", "ordering.solve.DENSE_LIMIT"):
        monkeypatch.setattr(f"fasrank.{limit}", 100)
    large, margins = ranker.rank(cohort), ranker.margins(cohort)
    assert large.solution.cost is None
    assert dense.expected_c - large.expected_c < min(tolerance, large.max_gain)
    assert (large.confidence, large.max_gain < 0.01) == (0.95, True)
    ratio = forward_sum(margins, large.solution.order) / forward_sum(margins, dense.solution.order)
    assert (large.expected_c - 0.5) / (dense.expected_c - 0.5) == pytest.approx(ratio)
    np.testing.assert_array_equal(ranker.rank(cohort[::-1]).rank[::-1], large.rank)


def test_anchors_keep_a_linear_models_exact_order():
    ranker = PairwiseRanker(PairLogistic(alpha=1.0)).fit(*ProportionalHazards().sample(100))
    cohort = ProportionalHazards().sample(ANCHOR_LIMIT + 1, seed=1)[0]
    np.testing.assert_array_equal(ranker.rank(cohort).solution.order, np.argsort(-cohort @ ranker.coefficients_))


def test_a_large_cohort_of_few_distinct_rows_is_solved_with_a_bound(wheel_ranker):
    ranking = wheel_ranker.rank(np.tile(Wheel().sample(6, seed=3)[0], (20_000, 1)))
    assert (ranking.solution.status, len(set(ranking.rank))) == ("optimal", 6)


def test_ctrl_c_carries_the_ranking_so_far(wheel_ranker):
    class Impatient:
        def solve(self, tournament, *, time_limit, seed):
            raise KeyboardInterrupt

    with pytest.raises(fasrank.Interrupted) as stop:
        copy(wheel_ranker).set_params(backend=Impatient()).rank(np.tile(Wheel().sample(30)[0], (2, 1)))
    assert sorted(stop.value.solution.order) == list(range(60))
    assert stop.value.ranking.risk.mean() == pytest.approx(0.5)
