import numpy as np
import pytest

import fasrank
from fasrank.ordering.low_rank.factored import improving_orders, order_factored
from fasrank.ordering.low_rank.sums import net_score
from fasrank.ordering.problem.factors import curve_factors


def random_curves(n, n_times=8, seed=0):
    """Curves with a few sharp drops, which cross and make many cycles."""
    return 1 - np.random.default_rng(seed).dirichlet(np.full(n_times + 1, 0.2), n).cumsum(axis=1)[:, :-1]


def margins_of(S):
    F = -np.diff(S, prepend=1.0)
    return F @ S.T - S @ F.T


def test_the_factors_give_the_margins_of_the_curves():
    S = random_curves(40)
    A, B = curve_factors(S)
    np.testing.assert_allclose(A @ B.T, margins_of(S), atol=1e-14)


def test_the_score_is_the_sum_over_ordered_pairs():
    S, order = random_curves(700, n_times=400), np.random.default_rng(0).permutation(700)  # more than one chunk
    expected = np.triu(margins_of(S)[np.ix_(order, order)]).sum()
    assert net_score(*curve_factors(S), order) == pytest.approx(expected, rel=1e-10)


def test_comes_within_1e_4_of_the_dense_solver():
    n = 1300
    A, B = curve_factors(random_curves(n))
    dense = fasrank.solve(fasrank.Tournament.from_factors(A, B), "local_search").order
    scores = [net_score(A, B, order) / (n * (n - 1)) for order in improving_orders(A, B, 0)]
    assert scores == sorted(scores)
    assert scores[0] + 1e-3 < scores[-1] > net_score(A, B, dense) / (n * (n - 1)) - 1e-4


def test_curves_that_never_cross_are_sorted_by_hazard():
    hazard = np.random.default_rng(0).permutation(np.geomspace(0.01, 5, 6000))
    solution = fasrank.solve(fasrank.Tournament.from_curves(np.exp(-np.outer(hazard, np.linspace(0.1, 1, 10)))))
    np.testing.assert_array_equal(solution.order, np.argsort(-hazard))
    assert (solution.cost, solution.status) == (None, "feasible")


def test_twins_stay_together_and_the_order_of_the_rows_does_not_matter():
    rng = np.random.default_rng(0)
    curves, kind = random_curves(150), rng.integers(0, 150, 2000)
    rankings = [rows[order_factored(*curve_factors(curves[rows]), 3)] for rows in (kind, rng.permutation(kind))]
    np.testing.assert_array_equal(*rankings)
    assert np.count_nonzero(np.diff(rankings[0])) == len(set(kind)) - 1


@pytest.mark.parametrize("S", [np.ones((0, 3)), np.ones((1, 3)), np.ones((5, 1)), np.zeros((5, 2)), random_curves(2)])
def test_degenerate_cohorts(S):
    assert sorted(order_factored(*curve_factors(S), 0)) == list(range(len(S)))


def test_with_no_time_it_sorts_by_score():
    S = random_curves(300)
    order = order_factored(*curve_factors(S), 0, expired=lambda: True)
    np.testing.assert_array_equal(order, np.argsort(-margins_of(S).sum(axis=1)))


@pytest.mark.parametrize(
    ("S", "message"),
    [
        ([1.0, 0.5], "a row for each subject"),
        (np.ones((3, 0)), "a column for each time"),
        ([[1, 0.5], [0.9, np.nan]], r"S\[1, 1\] is nan"),
        ([[90, 50]], r"S\[0, 0\] is 90"),
        ([[0.5, -0.1]], r"S\[0, 1\] is -0.1"),
        ([[1, 0.5], [0.2, 0.7]], "row 1 rises from 0.2 to 0.7 at column 1"),
    ],
)
def test_bad_curves_are_named(S, message):
    with pytest.raises(ValueError, match=message):
        curve_factors(S)
