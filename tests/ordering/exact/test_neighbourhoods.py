from dataclasses import replace

import numpy as np
import pytest

import fasrank
from fasrank.ordering.exact import neighbourhoods
from fasrank.ordering.exact.neighbourhoods import solve_neighbourhoods
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.search import Search


def local_optimum(n, m, heaviest):
    rng = np.random.default_rng(n)
    graph = Sparse.from_arcs(n, *rng.integers(n, size=(2, m)), rng.integers(1, heaviest, m, endpoint=True))
    return Search(graph, descend(graph, rng.permutation(n)))


@pytest.mark.parametrize("heaviest", [1, 100, 10**14])
def test_steps_grow_until_they_reach_the_optimum_and_claim_no_bound(monkeypatch, heaviest):
    monkeypatch.setattr(neighbourhoods, "TUNING", replace(neighbourhoods.TUNING, first_size=5, drift_sweeps=0))
    search = local_optimum(120, 360, heaviest)
    graph, first = search.component, search.cost
    solve_neighbourhoods(search, graph)
    proved = fasrank.solve(fasrank.Tournament.from_arcs(graph.n, graph.tail, graph.head, graph.weight), "ilp")
    assert first > search.cost == proved.cost
    assert search.bound == 0


def test_a_count_of_work_repeats_exactly():
    searches = [local_optimum(1000, 5000, 9) for _ in range(2)]
    first = searches[0].cost
    for search in searches:
        solve_neighbourhoods(search, search.component, work=100_000_000)
    assert np.array_equal(searches[0].order, searches[1].order)
    assert searches[0].cost < 0.95 * first
