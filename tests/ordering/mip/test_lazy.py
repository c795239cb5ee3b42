import os
import signal
import threading
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

import fasrank
from fasrank.ordering.exact.rounds import Pace
from fasrank.ordering.mip import lazy
from fasrank.ordering.mip.program import Finding
from fasrank.ordering.problem.component import Dense, Sparse
from fasrank.ordering.problem.search import Search

SOLVERS = [("cpsat", None), ("pulp", None), ("pulp", {"solver": "highs"})]
each_solver = pytest.mark.parametrize(("backend", "options"), SOLVERS, ids=["cpsat", "cbc", "highs"])

KINDS = {
    "ties": lambda rng, n: rng.integers(0, 2, (n, n)),
    "weighted": lambda rng, n: rng.integers(0, 1000, (n, n)),
    "near ties": lambda rng, n: 10**15 * rng.integers(0, 2, (n, n)) + rng.integers(0, 3, (n, n)),
    "mixed whole": lambda rng, n: (10 ** rng.uniform(0, 16, (n, n))).astype(np.int64),
    "mixed floats": lambda rng, n: 10 ** rng.uniform(-9, 15, (n, n)),
    "tiny floats": lambda rng, n: 1e-9 * rng.random((n, n)),
}


@pytest.fixture
def unaided(monkeypatch):
    """Give the MIP solver a poor start: one step of dual ascent, and no local search."""
    monkeypatch.setattr(lazy, "TUNING", replace(lazy.TUNING, rounds=1, pace=Pace(1, 1e-3)))
    monkeypatch.setattr(lazy, "_improve_start", lambda search: None)
    monkeypatch.setattr("fasrank.ordering.exact.rounds.descend", lambda component, order, expired: order)
    monkeypatch.setattr(lazy, "descend", lambda component, order, expired: order)


@pytest.fixture(scope="module")
def hard():
    return np.random.default_rng(0).integers(0, 100, (48, 48))


def busy_descendants():
    time.sleep(0.05)
    return [child for child in psutil.Process().children(recursive=True) if "cbc" in child.name()]


@each_solver
@pytest.mark.parametrize("kind", KINDS)
def test_proves_what_the_subset_table_proves(backend, options, kind, unaided):
    for seed in range(3):
        weights = KINDS[kind](np.random.default_rng(seed), 8 + seed)
        solution, optimum = fasrank.solve(weights, backend, options=options), fasrank.solve(weights, "dp").cost
        assert solution.status == "optimal"
        if isinstance(optimum, int):
            assert solution.lower_bound == solution.cost == optimum
        else:
            assert solution.lower_bound <= optimum * (1 + 1e-14)
            assert solution.cost == pytest.approx(optimum, rel=1e-6)


EASY = {
    "a triangle": [[0, 1, 0], [0, 0, 2], [3, 0, 0]],
    "a ring that reductions dissolve": fasrank.Tournament.from_arcs(99, range(99), np.roll(range(99), 1)),
    "a matrix that the ascent proves": np.triu(np.full((30, 30), 9), 1) + 20 * np.eye(30, k=-29),
    "fractions": np.random.default_rng(0).random((9, 9)),
    "long costs": KINDS["near ties"](np.random.default_rng(0), 9),
}


@pytest.mark.parametrize("kind", EASY)
def test_a_solver_that_fails_is_an_error_however_easy_the_problem(kind):
    with pytest.raises(ValueError, match="The MIP solver failed"):
        fasrank.solve(EASY[kind], "pulp", options={"path": "false"})


@pytest.mark.parametrize("backend", ["cpsat", "pulp"])
@pytest.mark.parametrize("kind", EASY)
def test_no_bound_comes_from_anything_but_the_solver(backend, kind, monkeypatch):
    monkeypatch.setattr(lazy, "findings", lambda worker, program, hint, settings, stop: [Finding(0, hint)])
    with pytest.warns(UserWarning, match="ended without a proof"):
        solution = fasrank.solve(EASY[kind], backend)
    assert (solution.status, solution.lower_bound) == ("feasible", fasrank.solve(EASY[kind], "borda").lower_bound)


@each_solver
def test_a_fine_tolerance_is_reached_digit_by_digit(backend, options):
    weights = np.random.default_rng(0).integers(0, 2**50, (9, 9))
    search = Search(Dense(weights - weights.T), options=options, tolerance=1e-13)
    fasrank.ordering.backends.load(backend).run(search)
    assert search.target <= search.bound <= fasrank.solve((weights - weights.T).clip(0), "dp").cost


@pytest.mark.parametrize("rounds", [1, 3, 6])
def test_no_bound_passes_the_optimum_while_orders_and_rows_change(rounds, monkeypatch):
    monkeypatch.setattr(lazy, "TUNING", replace(lazy.TUNING, rounds=rounds, pace=Pace(2, 1e-3)))
    monkeypatch.setattr(lazy, "_improve_start", lambda search: None)
    for seed in range(25):
        weights = KINDS["weighted"](np.random.default_rng(seed), 14)
        search = Search(Dense(weights - weights.T))
        fasrank.ordering.backends.load("cpsat").run(search)
        assert search.bound == search.cost == fasrank.solve((weights - weights.T).clip(0), "dp").cost


@pytest.mark.parametrize("backend", ["cpsat", "pulp"])
def test_a_sparse_graph_stays_sparse(backend, unaided, monkeypatch):
    rng = np.random.default_rng(0)
    graph = Sparse.from_arcs(24, *rng.integers(0, 24, (2, 80)), rng.integers(1, 9, 80))
    optimum = fasrank.solve(graph.to_dense().margins.clip(0), "dp").cost
    monkeypatch.delattr(Sparse, "to_dense")
    search = Search(graph)
    fasrank.ordering.backends.load(backend).run(search)
    assert search.bound == search.cost == optimum


@pytest.mark.parametrize("backend", ["cpsat", "pulp"])
def test_a_large_sparse_graph_costs_what_igraph_finds(backend):
    igraph = pytest.importorskip("igraph")
    rng = np.random.default_rng(0)
    arcs, weights = rng.integers(0, 150, (400, 2)), rng.integers(1, 20, 400)
    solution = fasrank.solve(fasrank.Tournament.from_arcs(150, *arcs.T, weights), backend)
    removed = igraph.Graph(150, arcs.tolist(), directed=True).feedback_arc_set(weights.tolist(), method="ip")
    assert solution.lower_bound == solution.cost == weights[removed].sum()


@each_solver
def test_the_same_seed_gives_the_same_order(backend, options, unaided):
    weights = KINDS["ties"](np.random.default_rng(1), 12)
    first, second = (fasrank.solve(weights, backend, options=options, seed=5).order for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("backend", ["cpsat", "pulp"])
def test_a_time_limit_stops_the_solver_and_keeps_a_bound(backend, hard):
    without_search = fasrank.solve(hard, "borda").lower_bound
    for seconds in (0.7, 2, 6, 20):  # a busy machine may not let the solver finish its first relaxation
        if (solution := fasrank.solve(hard, backend, time_limit=seconds)).lower_bound > without_search:
            break
    assert solution.status == "feasible"
    assert without_search < solution.lower_bound < solution.cost
    assert not busy_descendants()


def test_ctrl_c_kills_the_solver_and_keeps_the_result(hard):
    def interrupt_cbc():
        for _ in range(1000):
            if busy_descendants():
                break
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_cbc, daemon=True).start()
    with pytest.raises(fasrank.Interrupted) as interruption:
        fasrank.solve(hard, "pulp")
    assert interruption.value.solution.cost < fasrank.solve(hard, "borda").cost
    assert not busy_descendants()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"solver": "cbd"}, ValueError, "no solver named 'cbd'.*PULP_CBC_CMD"),
        ({"solver": object()}, TypeError, "by name"),
        ({"path": "/no/such/cbc"}, ValueError, "no program at the path"),
        ({"solver": "HiGHS", "path": "false"}, ValueError, "takes no path"),
        ({"gapRel": 0.1}, ValueError, "no option 'gapRel'"),
    ],
)
def test_bad_options_are_refused(options, error, message, unaided):
    with pytest.raises(error, match=message):
        fasrank.solve(KINDS["weighted"](np.random.default_rng(0), 9), "pulp", options=options)
