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


@pytest.mark.parametrize("time_limit", [None, 60])
def test_ranges_in_a_sparse_graph_are_the_ranks_that_cost_nothing_more(time_limit):
    n, rng = 11, np.random.default_rng(1)
    for _ in range(6):
        weights = (rng.random((n, n)) < 0.22) * (1 - np.eye(n, dtype=int))
        members = np.arange(2**n)[:, None] >> np.arange(n) & 1
        paid = (1 - members) @ weights  # by an item that comes next after a subset
        ahead, behind = np.full((2, 2**n), np.inf)
        ahead[0] = behind[-1] = 0
        steps = [(subset, item) for subset in range(2**n) for item in range(n) if not subset >> item & 1]
        for subset, item in steps:
            ahead[subset | 1 << item] = min(ahead[subset | 1 << item], ahead[subset] + paid[subset, item])
        for subset, item in reversed(steps):
            behind[subset] = min(behind[subset], behind[subset | 1 << item] + paid[subset, item])
        ranks = [[] for _ in range(n)]
        for subset, item in steps:
            if ahead[subset] + paid[subset, item] + behind[subset | 1 << item] == behind[0]:
                ranks[item].append(subset.bit_count() + 1)
        ranges = fasrank.rank_ranges(weights, time_limit).sort_index()
        assert ranges.to_numpy().tolist() == [[min(seen), max(seen), True] for seen in ranks]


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
