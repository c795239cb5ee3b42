"""The one-pass methods, each against the property that it is known for."""

import networkx as nx
import numpy as np
import pytest

import fasrank
from fasrank import Tournament
from fasrank.ordering.heuristics.greedy import greedy_order
from fasrank.ordering.heuristics.kwiksort import kwiksort_order
from fasrank.ordering.heuristics.local_ratio import local_ratio_order
from fasrank.ordering.problem.component import Dense, Sparse


def tournament(n, seed):
    """A ranking with a fifth of its pairs upset."""
    rng = np.random.default_rng(seed)
    upset, number = np.triu(rng.random((n, n)) < 0.2, 1), rng.permutation(n)
    return ((np.triu(~upset, 1)) | upset.T).astype(np.int64)[np.ix_(number, number)]


def digraph(component):
    return nx.from_numpy_array(np.maximum(component.to_dense().margins, 0), create_using=nx.DiGraph)


@pytest.mark.parametrize("method", [greedy_order, local_ratio_order])
def test_an_acyclic_graph_costs_nothing(form, random_weights, method):
    number = np.random.default_rng(0).permutation(70)
    component = form(np.triu(random_weights(70, 0.2))[np.ix_(number, number)])
    assert component.cost(method(component)) == 0


def test_greedy_peels_sources_sinks_and_then_the_largest_score(form, random_weights):
    for seed in range(10):
        component = form(random_weights(40, 0.15, 9, seed))
        paid, waiting, front, back = np.maximum(component.to_dense().margins, 0), list(range(40)), [], []
        while waiting:
            out, into = paid[np.ix_(waiting, waiting)].sum(axis=1), paid[np.ix_(waiting, waiting)].sum(axis=0)
            cost = np.minimum(out, into)
            k = np.lexsort((cost, np.where(cost == 0, -np.inf, -abs(out - into))))[0]
            (back if out[k] < into[k] else front).append(waiting.pop(k))
        assert greedy_order(component).tolist() == front + back[::-1]


def test_greedy_meets_the_bound_of_eades_lin_and_smyth(form, random_weights):
    for seed in range(20):
        component = form(random_weights(30, 0.25, 1, seed))
        assert nx.is_weakly_connected(digraph(component))
        assert component.cost(greedy_order(component)) <= component.n_arcs / 2 - component.n / 6


def test_greedy_is_level_with_igraph_on_a_graph_of_several_slices():
    igraph = pytest.importorskip("igraph")
    n, rng = 3000, np.random.default_rng(0)
    part = Sparse.from_arcs(n, *rng.integers(n, size=(2, 8 * n)), np.ones(8 * n))
    removed = igraph.Graph(n, np.column_stack([part.tail, part.head]), directed=True).feedback_arc_set(
        part.weight.tolist(), method="eades"
    )
    shift = n * np.arange(20).repeat(part.n_arcs)
    copies = Sparse.from_arcs(
        20 * n, np.tile(part.tail, 20) + shift, np.tile(part.head, 20) + shift, np.tile(part.weight, 20)
    )
    order = greedy_order(copies)
    assert np.array_equal(np.sort(order), np.arange(20 * n))
    assert copies.cost(order) <= 20 * part.weight[removed].sum()


def test_borda_sorts_by_score_and_is_within_five_times_the_optimum(brute_force):
    for seed in range(20):
        weights = tournament(7, seed)
        solution = fasrank.solve(weights, "borda")
        assert (np.diff(weights.sum(axis=1)[solution.order]) <= 0).all()
        assert solution.cost <= 5 * brute_force(Dense(weights - weights.T))


def test_kwiksort_is_within_three_times_the_optimum_on_average(form, brute_force):
    for seed in range(8):
        component = form(tournament(7, seed))
        costs = [component.cost(kwiksort_order(component, draw)) for draw in range(60)]
        assert np.mean(costs) <= 3 * brute_force(component)


def test_kwiksort_gives_a_path_through_a_tournament_that_depends_on_the_seed(form):
    weights = tournament(90, 0)
    orders = [kwiksort_order(form(weights), seed) for seed in range(5)]
    for order in orders:
        assert sorted(order) == list(range(90))
        assert weights[order[:-1], order[1:]].all()
    assert len({tuple(order) for order in orders}) == 5


def test_kwiksort_is_the_same_in_both_forms(random_weights):
    weights = random_weights(120, 0.05)
    matrix = Dense(weights - weights.T)
    assert np.array_equal(kwiksort_order(matrix, 3), kwiksort_order(matrix.to_sparse(), 3))


@pytest.mark.parametrize(("n", "density", "top"), [(70, 1, 100), (130, 0.03, 1), (130, 0.05, 100)])
def test_local_ratio_removes_no_arc_that_could_be_put_back(random_weights, n, density, top):
    for seed in range(3):
        weights = random_weights(n, density, top, seed) * (1 - np.eye(n, dtype=int))
        solution = fasrank.solve(Tournament(weights), "local_ratio")
        kept = nx.from_numpy_array(weights, create_using=nx.DiGraph)
        kept.remove_edges_from(solution.feedback_arcs)
        assert solution.feedback_arcs
        assert all(nx.has_path(kept, head, tail) for tail, head, _ in solution.feedback_arcs)


def test_local_ratio_is_within_the_longest_cycle_times_the_optimum(form, random_weights, brute_force):
    for seed in range(30):
        component = form(random_weights(7, 0.5, 30, seed) ** 3)
        longest = max(map(len, nx.simple_cycles(digraph(component))), default=0)
        assert component.cost(local_ratio_order(component)) <= longest * brute_force(component)


def test_local_ratio_cuts_one_shared_arc_rather_than_the_lightest_of_each_cycle(form):
    weights = np.zeros((12, 12), np.int64)
    weights[0, 1], weights[1, 2:], weights[2:, 0] = 3, 2, 2
    assert form(weights).cost(local_ratio_order(form(weights))) == 3


def test_local_ratio_gives_up_when_the_time_is_over(form, random_weights):
    assert local_ratio_order(form(random_weights(30)), lambda: True) is None
