import numpy as np
import pytest

import fasrank
from fasrank.ordering.exact.reductions import Reduction
from fasrank.ordering.problem.component import Sparse


def optimum(graph):
    return fasrank.solve(graph.to_dense().margins.clip(0), "dp").cost


@pytest.mark.parametrize("heaviest", [1, 3, 50])
def test_reducing_keeps_the_optimum_and_orders_carry_over(heaviest):
    shrunk = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        n, m = 12, 14 + seed % 14
        graph = Sparse.from_arcs(n, rng.integers(0, n, m), rng.integers(0, n, m), rng.integers(1, heaviest + 1, m))
        reduction = Reduction(graph, expired=bool)
        small, shrunk = reduction.graph, shrunk + n - reduction.graph.n
        assert optimum(small) + reduction.paid == optimum(graph)
        order = rng.permutation(small.n)
        assert graph.cost(reduction.lift(order)) == small.cost(order) + reduction.paid
        order = rng.permutation(n)
        assert graph.cost(reduction.lift(reduction.project(order))) <= graph.cost(order)
    assert shrunk > 300


def test_a_long_ring_loses_its_lightest_arc_without_a_matrix():
    n = 200_000
    weight = np.random.default_rng(0).integers(2, 1000, n)
    weight[1234] = 1
    solution = fasrank.solve(fasrank.Tournament.from_arcs(n, np.arange(n), (np.arange(n) + 1) % n, weight), "ilp")
    assert (solution.feedback_arcs, solution.status) == ([(1234, 1235, 1)], "optimal")


@pytest.mark.parametrize("scale", [1, 0.37])
def test_sparse_optima_agree_with_igraph(scale):
    igraph = pytest.importorskip("igraph")
    for seed in range(12):
        rng = np.random.default_rng(seed)
        ends, weight = rng.integers(0, 120, (260, 2)), scale * rng.integers(1, 2 + 3 * seed, 260)
        removed = igraph.Graph(120, ends.tolist(), directed=True).feedback_arc_set(weight.tolist(), method="ip")
        solution = fasrank.solve(fasrank.Tournament.from_arcs(120, *ends.T, weight), "ilp")
        assert solution.status == "optimal"
        assert solution.cost == pytest.approx(weight[removed].sum(), rel=1e-9)
