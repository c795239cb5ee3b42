import importlib
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import fasrank
from fasrank import Tournament
from fasrank.ordering.backends import BACKENDS
from fasrank.ordering.problem import crossings


def drawing(seed, n=14, n_edges=30, spread=None):
    """Return random edges, among them parallel ones, and their weights by a count of every two edges."""
    rng = np.random.default_rng(seed)
    item = rng.integers(0, n, n_edges)
    top = rng.integers(0, 3 + seed % 20, n_edges) if spread is None else item + rng.integers(0, spread, n_edges)
    weights = np.zeros((n, n), np.int64)
    for i, a in zip(item, top, strict=True):
        for j, b in zip(item, top, strict=True):
            weights[i, j] += i != j and a < b
    return Tournament.from_crossings(n, item, top), Tournament(weights)


@pytest.mark.parametrize("spread", [None, 2, 7])
def test_a_drawing_behaves_as_its_matrix(spread, monkeypatch):
    monkeypatch.setattr(crossings, "_SLICE", 50)
    for seed in range(40):
        drawn, dense = drawing(seed, n_edges=seed, spread=spread)
        order = np.random.default_rng(seed).permutation(drawn.n)
        assert np.array_equal(drawn.to_dense(), dense.to_dense())
        assert np.array_equal(drawn.arcs(), dense.arcs())
        assert (drawn.cost(order), drawn.total_weight, drawn.is_integer) == (
            dense.cost(order),
            dense.total_weight,
            True,
        )
        assert drawn.feedback_arcs(order) == dense.feedback_arcs(order)


@pytest.mark.parametrize("spread", [None, 12])
def test_the_sweep_finds_the_strong_components_in_order(spread, monkeypatch):
    monkeypatch.setattr(crossings, "_SLICE", 50)
    cyclic = 0
    for seed in range(40):
        drawn, dense = drawing(seed, 30, 100, spread)
        weights, (label, number, unavoidable) = dense.to_dense(), drawn.crossings.components
        assert number == len(set(label)) == connected_components(weights > weights.T, connection="strong")[0]
        assert not (weights > weights.T)[label[:, None] > label].any()
        assert unavoidable == np.minimum(weights, weights.T).sum() // 2
        cyclic += number < 30
    assert cyclic > 5


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_backend_orders_a_drawing(backend):
    drawn, dense = drawing(19, 20, 80)
    solution, optimum = fasrank.solve(drawn, backend), fasrank.solve(dense, "dp").cost
    assert drawn.crossings.components.unavoidable < optimum
    assert solution.lower_bound <= optimum <= solution.cost == dense.cost(solution.order)
    assert solution.status == "optimal" or backend not in ("auto", "ilp", "dp", "cpsat", "pulp")


def test_a_long_drawing_is_proved_without_its_matrix():
    n = 200_000
    item = np.random.default_rng(0).permutation(n).repeat(2)
    solution = fasrank.solve(Tournament.from_crossings(n, item, np.arange(n).repeat(2) + [0, 2] * n), "ilp")
    assert (solution.cost, solution.status) == (n - 1, "optimal")


@pytest.mark.parametrize("time_limit", [None, 0.2])
def test_a_component_too_large_for_a_matrix_is_ordered_in_windows(time_limit, monkeypatch):
    drawn, dense = drawing(0, 150, 450, spread=40)
    optimal = fasrank.solve(drawn, "ilp")
    monkeypatch.setattr(importlib.import_module("fasrank.ordering.solve"), "DENSE_LIMIT", 10)
    solution = fasrank.solve(drawn, time_limit=time_limit)
    assert solution.status == "feasible" and 0 < solution.lower_bound < optimal.cost
    assert solution.cost == dense.cost(solution.order) == solution.history[-2].cost
    assert all(later.cost <= earlier.cost for earlier, later in pairwise(solution.history))
    assert time_limit or solution.cost < 1.002 * optimal.cost
    assert fasrank.solve(drawn, time_limit=time_limit, initial_order=optimal.order).cost == optimal.cost


def test_too_many_interleaving_pairs_are_refused_by_an_exact_backend():
    n = 30_000
    with pytest.raises(ValueError, match=r"pairs of items interleave.*backend='auto'"):
        fasrank.solve(Tournament.from_crossings(n, np.arange(2 * n) % n, np.arange(2 * n)), "ilp")


@pytest.mark.parametrize(("item", "top"), [([0, 1], [0]), ([2], [0]), ([-1], [0]), ([0], [0.5])])
def test_bad_edges_are_refused(item, top):
    with pytest.raises(ValueError, match="edge"):
        Tournament.from_crossings(2, item, top)
