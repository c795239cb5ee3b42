import numpy as np
import pytest

from fasrank.ordering.heuristics import cooling, dense_chain
from fasrank.ordering.heuristics.anneal import anneal, window_width
from fasrank.ordering.heuristics.cooling import Cooling, Scales
from fasrank.ordering.heuristics.dense_chain import DenseChain
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.merge import merge
from fasrank.ordering.heuristics.sparse_chain import SparseChain
from fasrank.ordering.problem.component import Dense, Sparse
from fasrank.simulate.instances import planted


def test_scales_describe_the_backward_arcs(form):
    weights = np.zeros((4, 4), np.int64)
    weights[0, 1], weights[1, 2], weights[3, 0], weights[3, 2] = 9, 9, 3, 1
    assert Scales.of(form(weights), np.arange(4)) == Scales(total=4, mean=2, heavy=2.5, length=2.5)
    assert Scales.of(form(weights), np.array([3, 0, 1, 2])) is None


def test_a_timed_schedule_cools_fully_in_its_time_whatever_the_first_guess(monkeypatch):
    scales, clock = Scales(100, 10, 20, 5), [0.0]
    monkeypatch.setattr(cooling, "now", lambda: clock[0])
    coldest = np.concatenate(list(Cooling(scales, 50).slices(7)))[-1]
    for guess in (300, 3000):
        clock[0], temperatures = 0.0, []
        for part in Cooling(scales, guess, seconds=1.0).slices(40):
            temperatures.extend(part)
            clock[0] += len(part) / 1000
        assert len(temperatures) == pytest.approx(1000, abs=2)
        assert (np.diff(temperatures) < 0).all()
        assert temperatures[-1] == pytest.approx(coldest)


@pytest.mark.parametrize("top", [1, 100, 2**54])
def test_each_chain_finds_the_optimum_of_a_small_matrix(random_weights, brute_force, top):
    for seed in range(5):
        weights, rng = random_weights(8, 0.7, top, seed), np.random.default_rng(seed)
        matrix = Dense(weights - weights.T)
        scales = Scales.of(matrix, np.arange(8))
        for chain in (DenseChain(matrix.margins, scales), SparseChain(matrix.to_sparse(), scales)):
            runs = [chain.run(np.arange(8), Cooling(scales, 200), rng) for _ in range(4)]
            assert min(map(matrix.cost, runs)) == brute_force(matrix)


def test_a_sweep_that_runs_out_of_moves_still_ends_on_an_order(random_weights, monkeypatch):
    monkeypatch.setattr(dense_chain, "_MOVES", 1)
    weights = random_weights(33)
    matrix = Dense(weights - weights.T)
    scales = Scales.of(matrix, np.arange(33))
    order = DenseChain(matrix.margins, scales).run(np.arange(33), Cooling(scales, 5), np.random.default_rng(0))
    assert order.tolist() == list(range(33))  # no move is spare, so each item is taken in its turn


@pytest.mark.parametrize(("n", "density"), [(90, 1), (900, 0.006)])
def test_annealing_beats_descent_and_repeats_itself(form, random_weights, best_move, n, density):
    component = form(random_weights(n, density))
    start = descend(component, np.arange(n))
    order = anneal(component, start, 100, seed=1)
    assert component.cost(order) < component.cost(start)
    assert best_move(component, order) == 0
    assert np.array_equal(anneal(component, start, 100, seed=1), order)
    assert component.cost(anneal(component, order, 1, seed=2)) <= component.cost(order)
    assert np.array_equal(anneal(component, start, 100, 1, lambda: True), start)


def test_arcs_too_heavy_to_turn_do_not_drown_the_others(form, random_weights):
    weights = random_weights(80, top=9)
    costs = []
    for heavy in (10**6, 10**17):
        weights[np.arange(0, 20, 2), np.arange(1, 20, 2)] = heavy
        start = descend(form(weights), np.arange(80))
        costs.append(form(weights).cost(anneal(form(weights), start, 100, seed=0)))
    assert costs[0] == costs[1] < form(weights).cost(start)


def test_a_nearly_transitive_matrix_is_annealed_in_windows(cohort_weights):
    matrix = Dense(cohort_weights - cohort_weights.T)
    start = descend(matrix, np.argsort(-matrix.scores()))
    assert window_width(matrix, Scales.of(matrix, start)) < matrix.n / 2
    assert matrix.cost(anneal(matrix, start, 60, seed=0)) < 0.99 * matrix.cost(start)


def test_hubs_find_their_place_in_a_large_graph():
    graph, optimum = planted(25_000, arcs=100_000, max_weight=1)
    tail, head, weight = graph.arcs()
    rng = np.random.default_rng(0)
    component = Sparse.from_arcs(25_000, tail, head, weight)
    order = anneal(component, np.arange(25_000), 60, seed=0)
    assert component.cost(order) < 1.05 * optimum
    # A new node that agrees with this order, and has more arcs than a turn can weigh, need cost nothing.
    early, late = rng.choice(order[:5000], 500), rng.choice(order[-5000:], 500)
    hub = np.full(500, 25_000)
    grown = Sparse.from_arcs(25_001, np.r_[tail, early, hub], np.r_[head, hub, late], np.r_[weight, np.ones(1000)])
    start = np.r_[25_000, order]
    scales = Scales.of(grown, start)
    assert grown.cost(SparseChain(grown, scales).run(start, Cooling(scales, 4, heat=0.01), rng)) <= component.cost(
        order
    )


def test_merging_takes_the_better_half_of_each_order(form, random_weights):
    weights = np.zeros((40, 40), np.int64)
    weights[:20, :20], weights[20:, 20:], weights[:20, 20:] = random_weights(20), random_weights(20, seed=1), 1
    component, poor = form(weights), np.arange(40)
    good = descend(component, poor)
    good = np.r_[good[good < 20], good[good >= 20]]
    first, second = np.r_[good[:20], poor[20:]], np.r_[poor[:20], good[20:]]
    assert component.cost(merge(component, first, second)) <= component.cost(good)
    assert component.cost(good) < min(component.cost(first), component.cost(second))


def test_a_merged_order_is_never_worse_than_either(form, random_weights):
    rng = np.random.default_rng(0)
    for seed in range(100):
        component = form(random_weights(25, 0.15, seed=seed))
        old, new = np.argsort(np.arange(25) + 2 * rng.normal(size=(2, 25)))
        merged = merge(component, old, new)
        assert sorted(merged) == list(range(25))
        assert component.cost(merged) <= min(component.cost(old), component.cost(new))
