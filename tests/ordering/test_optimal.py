"""All optimal orders, and the ranges of ranks, against brute force."""

import itertools

import numpy as np
import pytest

import fasrank
from fasrank import Tournament


def brute_force(weights, before):
    orders = np.array(list(itertools.permutations(range(len(weights)))))
    for first, second in before:
        orders = orders[(orders == first).argmax(axis=1) < (orders == second).argmax(axis=1)]
    earlier, later = np.triu_indices(len(weights), 1)
    costs = weights[orders[:, later], orders[:, earlier]].sum(axis=1)
    return orders[costs == costs.min()]


@pytest.mark.parametrize("unit", [1, 0.1, 1 / 3, 10**15])
@pytest.mark.parametrize("density", [0.15, 0.5, 1])
def test_orders_and_ranges_equal_brute_force(unit, density):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        n = 3 + seed % 4
        weights = rng.integers(0, 4, (n, n)) * (rng.random((n, n)) < density)
        hidden = rng.permutation(n).tolist()
        before = [(hidden[0], hidden[1]), (hidden[1], hidden[-1])][: seed % 3]
        labels = list("gfedcb"[:n])
        problem, pairs = Tournament(weights * unit, labels), [(labels[u], labels[v]) for u, v in before]
        orders = brute_force(weights, before)
        assert sorted(fasrank.optimal_orders(problem, pairs)) == sorted(np.array(labels)[orders].tolist())
        ranges, ranks = fasrank.rank_ranges(problem, before=pairs).loc[labels], orders.argsort(axis=1) + 1
        assert ranges.to_dict("list") == {
            "best": ranks.min(axis=0).tolist(),
            "worst": ranks.max(axis=0).tolist(),
            "proved": [True] * n,
        }


def test_no_items_have_one_order():
    assert list(fasrank.optimal_orders(np.zeros((0, 0)))) == [[]]
    assert fasrank.rank_ranges(np.zeros((0, 0))).empty


def test_a_real_league_has_300_optimal_orders_that_span_the_ranges(shared):
    league = fasrank.read_instance(shared / "graphs/matches/england_2018.csv")
    orders, ranges = list(fasrank.optimal_orders(league)), fasrank.rank_ranges(league)
    assert len(orders) == len(set(map(tuple, orders))) == 300
    for team, (best, worst, proved) in ranges.iterrows():
        ranks = [order.index(team) + 1 for order in orders]
        assert (best, worst, proved) == (min(ranks), max(ranks), True)


def test_a_range_that_time_leaves_open_is_not_called_proved():
    ranges = fasrank.rank_ranges(np.random.default_rng(0).integers(0, 99, (90, 90)), time_limit=0.2)
    assert not ranges["proved"].any()
    assert (ranges["best"] <= ranges["worst"]).all()
