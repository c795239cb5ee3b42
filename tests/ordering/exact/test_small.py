import numpy as np
import pytest

import fasrank
from fasrank import Tournament
from fasrank.ordering.exact import small
from fasrank.ordering.problem.split import split_tournament


def graph(seed, n, n_arcs, heaviest, scale=1):
    rng = np.random.default_rng(seed)
    return Tournament.from_arcs(n, *rng.integers(0, n, (2, n_arcs)), scale * rng.integers(1, heaviest + 1, n_arcs))


@pytest.mark.parametrize(("heaviest", "scale"), [(1, 1), (4, 1), (1000, 1), (9, 2**50), (30, 0.37)])
def test_the_kernel_agrees_with_the_table_of_subsets(heaviest, scale):
    proved = 0
    for seed in range(200):
        tournament = graph(seed, 13, 20 + seed % 90, heaviest, scale)
        optimum = pytest.approx(fasrank.solve(tournament, "dp").cost, rel=1e-12)
        if found := small.tiny_optimum(tournament):
            assert tournament.cost(found[0]) == optimum and found[1] == optimum
        small.settle_small(split := split_tournament(tournament), None)
        if not len(split.cyclic):
            assert tournament.cost(split.items) == optimum and split.unavoidable == optimum
            proved += bool(found)
    assert proved > 180


@pytest.mark.parametrize("heaviest", [1, 100])
def test_the_kernel_agrees_with_the_prover_at_its_largest(heaviest, request):
    graphs = [graph(seed, small.MAX_ITEMS, 100 + 2 * seed, heaviest) for seed in range(40)]
    costs = [fasrank.solve(tournament, "ilp").cost for tournament in graphs]
    request.getfixturevalue("no_hand_over")
    assert costs == [fasrank.solve(tournament, "ilp").cost for tournament in graphs]


@pytest.mark.parametrize("tuning", [small.SmallTuning(work=40), small.SmallTuning(most_cycles=4)])
@pytest.mark.parametrize("dense", [False, True])
def test_what_the_kernel_gives_up_on_is_left_to_the_backend(tuning, dense, monkeypatch):
    monkeypatch.setattr(small, "TUNING", tuning)
    blocks = [graph(seed, 10, 20 + 3 * seed, 9).to_dense() for seed in range(20)]
    weights = np.kron(np.triu(np.ones((20, 20), int), 1), np.eye(10, dtype=int))
    for k, block in enumerate(blocks):
        weights[10 * k : 10 * k + 10, 10 * k : 10 * k + 10] = block
    tournament = Tournament(weights) if dense else Tournament.from_arcs(200, *Tournament(weights).arcs())
    split = split_tournament(tournament)
    n_cyclic = len(split.cyclic)
    small.settle_small(split, None)
    assert 0 < len(split.cyclic) < n_cyclic
    solution = fasrank.solve(tournament, "ilp")
    assert solution.cost == solution.lower_bound == sum(fasrank.solve(block, "dp").cost for block in blocks)


def test_floats_that_rounding_would_blur_are_not_settled_wrongly():
    arcs = [(0, 1, 3e-9), (1, 2, 1e-9), (2, 0, 2e-9), (2, 3, 1e30), (3, 0, 5e-10)]
    assert fasrank.solve(Tournament.from_edges(arcs), "ilp").feedback_arcs == [(1, 2, 1e-9)]
