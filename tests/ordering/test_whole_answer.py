"""Constraints, the choice among ties, minimal cuts and earlier rankings, for every backend."""

import itertools
import pickle
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

import fasrank
from fasrank import Tournament
from fasrank.ordering.backends import BACKENDS

EXACT = {"auto", "ilp", "dp", "cpsat", "pulp"}
WEIGHTS = {
    "whole": lambda rng, shape: rng.integers(0, 5, shape),
    "few": lambda rng, shape: rng.integers(1, 3, shape) * (rng.random(shape) < 0.3),
    "huge": lambda rng, shape: (10**16 + rng.integers(0, 3, shape)) * rng.integers(0, 2, shape),
    "floats": lambda rng, shape: rng.random(shape),
    "mixed": lambda rng, shape: 10 ** rng.uniform(-9, 15, shape) * (rng.random(shape) < 0.6),
}


class Reversed:
    def solve(self, tournament, *, time_limit, seed):
        return np.arange(tournament.n)[::-1]


def random_pairs(rng, n, count):
    hidden = rng.permutation(n)
    return [tuple(hidden[np.sort(rng.choice(n, 2, replace=False))].tolist()) for _ in range(count)]


def obeys(ranking, before):
    place = {item: k for k, item in enumerate(ranking)}
    return all(place[first] < place[second] for first, second in before)


def least_cost(weights, before):
    orders = np.array(list(itertools.permutations(range(len(weights)))))
    place = orders.argsort(axis=1)
    orders = orders[np.all([place[:, first] < place[:, second] for first, second in before], axis=0)]
    earlier, later = np.triu_indices(len(weights), 1)
    return weights[orders[:, later], orders[:, earlier]].sum(axis=1).min().item()


def named_arcs(rng, n, m, weight=lambda rng: int(rng.integers(1, 3))):
    return [(f"n{u}", f"n{v}", weight(rng)) for u, v in rng.integers(n, size=(m, 2))]


@pytest.mark.parametrize("backend", [*BACKENDS, Reversed()], ids=[*BACKENDS, "own"])
@pytest.mark.parametrize("kind", WEIGHTS)
def test_constraints_hold_and_the_result_brackets_their_optimum(backend, kind):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        weights, before = WEIGHTS[kind](rng, (7, 7)), random_pairs(rng, 7, 1 + seed)
        solution = fasrank.solve(scipy.sparse.csr_array(weights) if seed % 2 else weights, backend, before=before)
        optimum, slack = least_cost(weights, before), 1 if weights.dtype.kind == "i" else 1 + 1e-6
        assert obeys(solution.ranking, before)
        assert solution.lower_bound <= optimum * slack and optimum <= solution.cost * slack
        assert solution.status == "optimal" or backend not in EXACT
        assert solution.status == "feasible" or solution.cost <= optimum * slack


@pytest.mark.parametrize("backend", ["auto", "ilp", "cpsat", "pulp"])
def test_exact_methods_agree_with_the_table_under_constraints(backend, no_hand_over):
    rng = np.random.default_rng(0)
    weights, before = rng.integers(0, 30, (16, 16)), random_pairs(rng, 16, 12)
    solution = fasrank.solve(weights, backend, before=before)
    assert obeys(solution.ranking, before)
    assert (solution.cost, solution.status) == (fasrank.solve(weights, "dp", before=before).cost, "optimal")


def test_constraints_hold_where_the_weights_leave_no_room():
    ring = Tournament.from_edges([("a", "b", 2**61), ("b", "c", 2**61 - 1), ("c", "a", 1)])
    solution = fasrank.solve(ring, before=[("c", "a")])
    assert obeys(solution.ranking, [("c", "a")])
    assert solution.lower_bound <= 2**61 - 1 <= solution.cost
    assert (solution.status == "optimal") == (solution.lower_bound == solution.cost)


@pytest.mark.parametrize("n", [7, 5200])
@pytest.mark.parametrize("form", ["crossings", "curves"])
def test_constraints_hold_without_a_given_matrix(form, n):
    rng = np.random.default_rng(1)
    if form == "curves":
        problem = Tournament.from_curves(1 - rng.dirichlet(np.ones(4), n).cumsum(axis=1)[:, :-1])
    else:
        problem = Tournament.from_crossings(n, np.arange(5 * n) % n, rng.integers(n, size=5 * n))
    before = random_pairs(rng, n, 5)
    solution = fasrank.solve(problem, time_limit=None if n == 7 else 0.1, before=before)
    assert obeys(solution.ranking, before)
    if n == 7:
        assert (solution.cost, solution.status) == (pytest.approx(least_cost(problem.to_dense(), before)), "optimal")


def test_contradictory_constraints_name_their_cycle():
    problem = Tournament.from_edges(zip("abcd", "bcde", strict=True))
    with pytest.raises(fasrank.Infeasible, match="'b' before 'd' before 'c' before 'b'") as caught:
        fasrank.solve(problem, before=iter([("a", "b"), ("b", "d"), ("d", "c"), ("c", "b")]))
    assert pickle.loads(pickle.dumps(caught.value)).cycle == ["b", "d", "c"]
    with pytest.raises(fasrank.Infeasible, match="'a' before 'a'"):
        fasrank.solve(problem, before=[("a", "a")])
    with pytest.raises(ValueError, match="'z', which is not an item"):
        fasrank.solve(problem, before=[("a", "z")])
    with pytest.raises(ValueError, match="list of pairs"):
        fasrank.solve(problem, before=("ab", "cd"))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("form", ["arcs", "matrix", "thin matrix"])
def test_each_cut_closes_a_cycle(backend, form):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        n, m = 14, 70 if form == "matrix" else 34
        arcs = named_arcs(rng, n, m, lambda rng: int(rng.integers(3)))
        problem = Tournament.from_edges(arcs)
        if form != "arcs":
            problem, arcs = Tournament(problem.to_dense(), problem.labels), [arc for arc in arcs if arc[2]]
        before = [(problem.labels[u], problem.labels[v]) for u, v in random_pairs(rng, problem.n, seed // 2)]
        solution = fasrank.solve(problem, backend, before=before)
        kept = nx.DiGraph(arc[:2] for arc in arcs if obeys(solution.ranking, [arc[:2]]))
        kept.add_edges_from(before)
        kept.add_nodes_from(problem.labels)
        assert all(nx.has_path(kept, head, tail) for tail, head, _ in solution.feedback_arcs)
        assert solution.cost == sum(weight for *_, weight in solution.feedback_arcs)


@pytest.mark.parametrize("backend", ["borda", "kwiksort", "greedy"])
@pytest.mark.parametrize("density", [0.03, 0.5])
def test_each_cut_closes_a_cycle_in_a_larger_matrix(backend, density):
    rng = np.random.default_rng(0)
    weights = rng.random((150, 150)) < density
    order = fasrank.solve(weights, backend).order
    arcs = weights[np.ix_(order, order)]
    reaches = np.isfinite(scipy.sparse.csgraph.shortest_path(np.triu(arcs, 1)))
    assert reaches[np.triu(arcs.T, 1)].all()


def test_local_search_ends_in_a_local_optimum_though_cuts_were_dropped():
    for seed in range(10):
        weights = np.random.default_rng(seed).random((80, 80)) < 0.05
        order = fasrank.solve(weights, "local_search").order
        margins = (weights.astype(int) - weights.T)[np.ix_(order, order)]
        assert np.triu(margins).cumsum(axis=1).min() >= 0 >= np.tril(margins)[:, ::-1].cumsum(axis=1).max()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("weight", [lambda rng: 1, lambda rng: rng.choice([0.1, 0.2, 0.3])], ids=["whole", "floats"])
def test_the_order_of_the_rows_changes_nothing(backend, weight):
    rng = np.random.default_rng(2)
    arcs = named_arcs(rng, 15 if backend in ("dp", "cpsat", "pulp") else 70, 130, weight)
    first, second = (Tournament.from_edges([arcs[k] for k in rng.permutation(len(arcs))]) for _ in range(2))
    assert fasrank.solve(first, backend).ranking == fasrank.solve(second, backend).ranking
    frame = pd.DataFrame(first.to_dense(), first.labels, first.labels)
    assert fasrank.solve(frame, backend).ranking == fasrank.solve(frame.iloc[::-1], backend).ranking


@pytest.mark.parametrize("backend", ["auto", "ilp"])
def test_an_optimal_order_of_real_matches_is_close_to_a_ridge_fit(backend, shared):
    games = pd.read_csv(shared / "graphs/matches/internationals_2022.csv")
    problem = Tournament.from_edges(games, items=("home_team", "away_team"), scores=("home_score", "away_score"))
    winner, loser, _ = problem.arcs()
    X = np.eye(problem.n)[winner] - np.eye(problem.n)[loser]
    fit = LogisticRegression(C=1, fit_intercept=False).fit(np.vstack([X, -X]), np.repeat([1, 0], len(X)))
    solution = fasrank.solve(problem, backend)
    assert solution.status == "optimal"
    assert spearmanr(-fit.coef_[0], solution.order.argsort()).statistic >= 0.95


@pytest.mark.parametrize("backend", ["auto", "ilp", "dp"])
def test_an_earlier_ranking_keeps_its_cuts_when_items_come_and_go(backend):
    ring = [("a", "b"), ("b", "c"), ("c", "a"), ("a", "x"), ("a", "y")]
    problem = Tournament.from_edges([*ring, ("y", "new"), ("new", "x")])
    for earlier, cut in (["abcxy", "ca"], ["bcaxy", "ab"], ["cabxy", "bc"]):
        solution = fasrank.solve(problem, backend, initial_order=["gone", *earlier])
        assert (solution.feedback_arcs, solution.status) == ([(*cut, 1)], "optimal")
        assert fasrank.solve(Tournament.from_edges(ring), backend, initial_order=list(earlier)).ranking == list(earlier)


def test_whole_number_labels_are_not_taken_for_indices():
    problem = Tournament.from_edges([(2, 0, 5), (0, 1, 4), (1, 2, 1)])
    solution = fasrank.solve(problem)
    with warnings.catch_warnings(action="error"):
        assert problem.cost(solution.ranking) == problem.cost(solution.order) == 1
        assert fasrank.solve(problem, time_limit=0, initial_order=solution.ranking).ranking == [2, 0, 1]
        assert Tournament.from_edges([(3, 1), (1, 2)]).cost([3, 1, 2]) == 0
    with pytest.warns(UserWarning, match="read as item indices"):
        problem.cost([2, 0, 1])
    assert solution.to_frame().to_dict("list") == {"item": [2, 0, 1], "rank": [1, 2, 3]}
