"""What `solve` accepts, refuses and reports."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import fasrank
from fasrank import Tournament
from fasrank.ordering.problem.graph import offsets, strong_components

CYCLE = np.array([[9, 3, 0], [0, 9, 2], [1, 0, 9]])


def test_every_form_of_a_problem_gives_one_answer():
    frame = pd.DataFrame(CYCLE, index=list("abc"), columns=list("abc"))
    graph = nx.DiGraph([("a", "b", {"weight": 3}), ("b", "c", {"weight": 2}), ("c", "a")])
    rows = pd.DataFrame({"from": list("abc"), "to": list("bca"), "weight": [3, 2, 1]})
    for problem in (frame, frame[["c", "a", "b"]], frame.astype("Int64"), graph, Tournament.from_edges(rows)):
        solution = fasrank.solve(problem)
        assert (solution.ranking, solution.feedback_arcs) == (["a", "b", "c"], [("c", "a", 1)])
    for problem in (CYCLE.tolist(), CYCLE.astype(np.float32), scipy.sparse.csc_matrix(CYCLE), np.asfortranarray(CYCLE)):
        solution = fasrank.solve(problem)
        assert (solution.ranking, solution.cost, type(solution.cost)) == ([0, 1, 2], 1, int)


def test_a_multigraph_keeps_its_loops_parallel_arcs_and_lone_nodes():
    graph = nx.MultiDiGraph([("a", "b"), ("a", "b"), ("b", "a"), ("c", "c")])
    graph.add_node("lone")
    solution = fasrank.solve(graph)
    assert sorted(solution.ranking) == ["a", "b", "c", "lone"]
    assert sorted(solution.feedback_arcs) == [("b", "a", 1), ("c", "c", 1)]


def test_probabilities_become_margins():
    tournament = Tournament.from_probabilities([[np.nan, 0.75], [0.25, np.nan]])
    assert tournament.to_dense().tolist() == [[0, 0.5], [0, 0]]


def test_a_tournament_does_not_follow_later_edits():
    weights = CYCLE.copy()
    tournament = Tournament(weights)
    weights[2, 0] = 100
    assert fasrank.solve(tournament).cost == 1


def test_a_light_cycle_among_huge_arcs_is_still_proved():
    weights = np.triu(np.full((30, 30), 1e15), 1)
    weights[10, 11], weights[11, 12], weights[10, 12], weights[12, 10] = 3e-9, 2e-9, 0, 1e15
    weights[0, 29], weights[29, 0] = 0, 1e-9
    solution = fasrank.solve(weights)
    assert (solution.cost, solution.status) == (pytest.approx(3e-9, rel=1e-12), "optimal")


def test_strong_components_match_networkx_and_come_in_order():
    for seed in range(30):
        graph = nx.gnm_random_graph(40, 30 + 2 * seed, seed=seed, directed=True)
        tail, head = np.array(sorted(graph.edges), dtype=np.int32).T.copy()
        label, count = strong_components(offsets(tail, 40), head)
        found = {frozenset(np.flatnonzero(label == k).tolist()) for k in range(count)}
        assert found == set(map(frozenset, nx.strongly_connected_components(graph)))
        assert (label[tail] <= label[head]).all()


@pytest.mark.parametrize(
    ("problem", "settings", "message"),
    [
        (np.ones((2, 3)), {}, r"square matrix.*\(2, 3\)"),
        ([[0, 1], [2]], {}, "regular table"),
        ([["a", "b"], ["c", "d"]], {}, "real numbers"),
        ([[0, np.nan], [1, 0]], {}, "row 0, column 1 is missing"),
        ([[0, 1], [np.inf, 0]], {}, "row 1, column 0 is infinite"),
        (scipy.sparse.csr_array([[0, 1], [-2, 0]]), {}, "arc 1 -> 0 is negative"),
        ([[0, 2**62], [1, 0]], {}, r"2\*\*62"),
        ([[0, 10**30], [1, 0]], {}, r"2\*\*62"),
        (pd.DataFrame(CYCLE, index=list("abc"), columns=list("abd")), {}, "must name the same items"),
        (scipy.sparse.coo_array((10**9, 10**9)), {}, "at most 200,000,000 items"),
        (np.random.default_rng(0).random((27, 27)), {"backend": "dp"}, "at most 26"),
        (CYCLE, {"backend": "simplex"}, "no backend named 'simplex'.*ilp"),
        (CYCLE, {"options": {"solver": "CBC"}}, "no option 'solver'"),
        (CYCLE, {"time_limit": -1}, "time limit"),
        (CYCLE, {"seed": 0.5}, "seed"),
        (CYCLE, {"n_jobs": 0}, "n_jobs"),
        (CYCLE, {"initial_order": [0, 1, 1]}, "lacks item 2"),
    ],
)
def test_bad_input_is_named(problem, settings, message):
    with pytest.raises(ValueError, match=message):
        fasrank.solve(problem, **settings)


def test_an_undirected_graph_is_refused():
    with pytest.raises(TypeError, match="undirected"):
        fasrank.solve(nx.path_graph(3))


class ByName:
    def solve(self, tournament, *, time_limit, seed):
        return np.argsort(tournament.labels)[::-1]


def test_an_own_backend_orders_each_component_and_is_not_believed():
    solution = fasrank.solve(
        Tournament.from_edges([("a", "b", 3), ("b", "c", 2), ("c", "a", 1), ("c", "z", 5)]), ByName()
    )
    assert (solution.ranking, solution.cost) == (["c", "b", "a", "z"], 5)
    assert (solution.backend, solution.status) == ("ByName", "feasible")


def test_an_own_backend_must_return_a_permutation():
    class Lazy:
        def solve(self, tournament, *, time_limit, seed):
            return [0]

    with pytest.raises(ValueError, match=r"Lazy\.solve must list each item"):
        fasrank.solve(CYCLE, Lazy())


def test_the_progress_line_goes_to_standard_error(capsys):
    fasrank.solve(CYCLE, progress=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert "cost 1   bound 1   gap 0.000%" in err


def test_a_solution_pickles():
    solution = fasrank.solve(CYCLE)
    assert pickle.loads(pickle.dumps(solution)).to_dict() == solution.to_dict()
