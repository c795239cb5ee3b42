"""The greedy packing and the search for short cycles, against SciPy and against their own definitions."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

import fasrank
from fasrank.ordering.exact import greedy_packing, short_cycles
from fasrank.ordering.exact.greedy_packing import GreedyPacking, PackingTuning
from fasrank.ordering.exact.rounds import Rounds
from fasrank.ordering.exact.short_cycles import CycleSearch
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.search import Search


def random_graph(n, m, seed, heaviest=1):
    rng = np.random.default_rng(seed)
    return Sparse.from_arcs(n, *rng.integers(n, size=(2, m)), rng.integers(1, heaviest, m, endpoint=True))


def weight_left(graph, packing):
    """Pay for the cycles from a table of the arcs; an arc that does not exist goes below zero."""
    left = Counter(
        dict(zip(zip(graph.tail.tolist(), graph.head.tolist(), strict=True), graph.weight.tolist(), strict=True))
    )
    for (first, last), value in zip(pairwise(packing.start), packing.values.tolist(), strict=True):
        nodes = packing.nodes[first:last].tolist()
        assert value > 0 and len(set(nodes)) == len(nodes) >= 3
        for arc in pairwise(nodes + nodes[:1]):
            left[arc] -= value
    return left


@pytest.mark.parametrize(("n", "m"), [(12, 50), (60, 1200), (700, 1100), (700, 4000)])
@pytest.mark.parametrize("heaviest", [1, 50, 10**14])
def test_the_packing_fits_the_weights_and_leaves_no_cycle(n, m, heaviest):
    graph = random_graph(n, m, n + heaviest, heaviest)
    greedy = GreedyPacking(graph)
    list(greedy.grow())
    left = weight_left(graph, greedy.packing())
    assert min(left.values()) == 0
    assert greedy.total == sum(greedy.packing().values.tolist()) > 0
    tail, head = np.transpose(list(+left))
    assert connected_components(csr_array((np.ones(len(tail)), (tail, head)), (n, n)), connection="strong")[0] == n


def test_short_cycles_are_taken_before_a_long_one_that_would_block_them():
    ring = [(k, (k + 1) % 5) for k in range(5)]
    triangles = [arc for k in range(5) for arc in (((k + 1) % 5, 5 + k), (5 + k, k))]
    greedy = GreedyPacking(Sparse.from_arcs(10, *np.transpose(ring + triangles), np.ones(15)))
    list(greedy.grow())
    assert greedy.total == 5


def test_the_relaxation_starts_at_the_bound_of_the_packing(monkeypatch):
    monkeypatch.setattr(greedy_packing, "TUNING", PackingTuning(fewest_arcs=0))
    rounds = Rounds(Search(random_graph(300, 2000, 0, 9)))
    list(rounds.pack())
    assert rounds.lp.bound == rounds.search.bound << rounds.lp.shift > 0


@pytest.mark.parametrize("backend", ["auto", "ilp"])
@pytest.mark.parametrize("seconds", [0.03, 0.3])
def test_a_certificate_holds_the_whole_bound_of_a_large_graph(backend, seconds):
    graph = random_graph(3000, 20_000, 0, 9)
    problem = fasrank.Tournament.from_arcs(graph.n, graph.tail, graph.head, graph.weight)
    solution = fasrank.solve(problem, backend, time_limit=seconds, options={"certificate": True})
    verdict = fasrank.check_certificate(problem, fasrank.make_certificate(solution))
    assert np.ceil(float(verdict.lower_bound)) >= solution.lower_bound


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_short_cycles_just_when_there_are_some(monkeypatch, seed):
    monkeypatch.setattr(short_cycles, "TUNING", short_cycles.SearchTuning(first_reach=1, first_sweeps=1))
    graph = random_graph(150, 250 + 60 * seed, seed)
    length = np.random.default_rng(seed).uniform(0.01, 0.2, graph.n_arcs)
    distance = dijkstra(csr_array((length, (graph.tail, graph.head)), (graph.n, graph.n)))
    length *= 0.5 / (distance[graph.head, graph.tail] + length).min()  # the shortest cycle now has length 1/2
    length = length.clip(max=1)
    for longest in (0.499, 0.501, 0.99):
        rows = CycleSearch(graph).run(length, longest, lambda steps, count: False)
        assert (len(rows.rhs) > 0) == (longest > 0.5)
        for first, last in pairwise(rows.start):
            arcs = rows.entries["column"][first:last]
            assert np.array_equal(graph.head[arcs], np.roll(graph.tail[arcs], -1))
            assert len(set(arcs)) == len(arcs) and length[arcs].sum() < longest
