"""What every backend promises."""

import _thread
import itertools
import threading
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
import scipy.sparse
from numba import njit

import fasrank
from fasrank import Tournament
from fasrank.ordering.backends import BACKENDS
from fasrank.ordering.exact import dp

EXACT = {"auto", "ilp", "dp", "cpsat", "pulp"}
IMPROVING = EXACT | {"local_search", "metaheuristic"}
ANYTIME = ["auto", "ilp", "cpsat", "pulp", "metaheuristic"]

every_backend = pytest.mark.parametrize("backend", BACKENDS)


def exact_cost(weights, order):
    return sum(Fraction(weights[i, j].item()) for j, i in itertools.combinations(order, 2))


def brute_force(weights):
    orders = np.array(list(itertools.permutations(range(len(weights)))))
    earlier, later = np.triu_indices(len(weights), 1)
    costs = weights[orders[:, later], orders[:, earlier]].sum(axis=1)
    return min(exact_cost(weights, order) for order in orders[costs <= costs.min() * (1 + 1e-12)][:50])


WEIGHTS = {
    "small": lambda rng, shape: rng.integers(0, 10, shape),
    "ties": lambda rng, shape: rng.integers(0, 2, shape),
    "zeros": lambda rng, shape: rng.integers(1, 99, shape) * (rng.random(shape) < 0.3),
    "huge": lambda rng, shape: 10**15 + rng.integers(0, 3, shape) - 10**15 * rng.integers(0, 2, shape),
    "floats": lambda rng, shape: rng.random(shape),
    "tiny": lambda rng, shape: 1e-9 * rng.random(shape),
    "mixed": lambda rng, shape: 10 ** rng.uniform(-9, 15, shape) * (rng.random(shape) < 0.6),
    "few arcs": lambda rng, shape: rng.integers(1, 9, shape) * (rng.random(shape) < 0.1),
}
LARGER_SIZES = {"small": 20, "ties": 19, "zeros": 21, "huge": 16, "floats": 18, "tiny": 17, "mixed": 19, "few arcs": 22}


@njit(cache=True)
def textbook_dp(weights):
    """Return an optimal order by the recurrence over every subset, with nothing pruned."""
    n = len(weights)
    low_bits = n // 2
    # What an item pays for standing after a set, tabled for each half of the set's bits.
    paid = np.zeros((2, 1 << (n - low_bits), n), weights.dtype)
    for other in range(n):
        half, bit = (0, other) if other < low_bits else (1, other - low_bits)
        for members in range(1 << bit):
            for item in range(n):
                paid[half, members | 1 << bit, item] = paid[half, members, item] + weights[item, other]
    best, last = np.zeros(1 << n, weights.dtype), np.full(1 << n, -1, np.int8)
    for members in range(1, 1 << n):
        for item in range(n):
            if members >> item & 1:
                rest = members ^ 1 << item
                cost = best[rest] + paid[0, rest & (1 << low_bits) - 1, item] + paid[1, rest >> low_bits, item]
                if last[members] < 0 or cost < best[members]:
                    best[members], last[members] = cost, item
    order, members = np.empty(n, np.int64), (1 << n) - 1
    for place in range(n - 1, -1, -1):
        order[place] = last[members]
        members ^= 1 << order[place]
    return order


@cache
def larger_problem(kind):
    """Return one matrix of this kind, and its optimum."""
    weights = WEIGHTS[kind](np.random.default_rng(0), (LARGER_SIZES[kind],) * 2)
    return weights, exact_cost(weights, textbook_dp(weights))


def check_result(weights, optimum, backend, sparse):
    original = weights.copy()
    solution = fasrank.solve(scipy.sparse.csr_array(weights) if sparse else weights, backend)
    cost = exact_cost(weights, solution.order)
    assert sorted(solution.order) == list(range(len(weights)))
    assert np.array_equal(weights, original)
    assert solution.backend == backend
    assert solution.status == "optimal" or backend not in EXACT
    if weights.dtype.kind == "i":
        assert type(solution.cost) is type(solution.lower_bound) is int
        assert solution.lower_bound <= optimum <= solution.cost == cost
        assert (solution.status == "optimal") == (solution.lower_bound == cost)
    else:
        unavoidable = exact_cost(np.minimum(weights, weights.T), range(len(weights)))
        assert solution.cost == pytest.approx(float(cost), rel=1e-14)
        assert solution.lower_bound <= optimum * (1 + 1e-13)
        assert solution.status == "feasible" or cost - optimum <= 1e-6 * (cost - unavoidable)


@every_backend
@pytest.mark.parametrize("kind", WEIGHTS)
def test_result_brackets_the_brute_force_optimum(backend, kind):
    for seed in range(4):
        weights = WEIGHTS[kind](np.random.default_rng(seed), (4 + seed,) * 2)
        check_result(weights, brute_force(weights), backend, sparse=seed % 2)


@pytest.mark.parametrize("kind", WEIGHTS)
def test_the_textbook_dp_agrees_with_brute_force(kind):
    weights = WEIGHTS[kind](np.random.default_rng(0), (7, 7))
    assert exact_cost(weights, textbook_dp(weights)) == brute_force(weights)


@every_backend
@pytest.mark.parametrize("kind", WEIGHTS)
def test_each_backend_on_its_own_brackets_the_optimum_of_a_larger_problem(backend, kind, no_hand_over, monkeypatch):
    if backend != "dp":
        monkeypatch.delattr(dp, "SubsetTable")  # a hand-over would now fail
    check_result(*larger_problem(kind), backend, sparse=kind in ("zeros", "few arcs"))


@every_backend
@pytest.mark.parametrize(
    ("weights", "cost"),
    [(np.zeros((0, 0)), 0), ([[7]], 0), ([[0, 1], [5, 0]], 1), ([[0, 2], [2, 0]], 2), (np.zeros((6, 6)), 0)],
)
def test_trivial_problems_are_proved(backend, weights, cost):
    solution = fasrank.solve(weights, backend)
    assert sorted(solution.order) == list(range(len(weights)))
    assert (solution.cost, solution.lower_bound, solution.gap, solution.status) == (cost, cost, 0, "optimal")


@every_backend
@pytest.mark.parametrize(
    ("arcs", "optimum"),
    [
        pytest.param("ab1 bc1", 0, id="no cycle"),
        pytest.param("ab2 bc2 ca2 db1", 2, id="an arc on no cycle"),
        pytest.param("ab3 ba2 bc9 ca2", 3, id="not the cheapest arc of each cycle"),
        pytest.param("ab5 ba1", 1, id="both directions"),
        pytest.param("aa1 ab1", 1, id="a self-loop"),
        pytest.param("ab2 ab2 ba3", 3, id="parallel arcs"),
        pytest.param(f"ab{2**40 + 1} bc{2**40} ca{2**40 + 2}", 2**40, id="past 32 bits"),
        pytest.param("ab3e-9 bc1e-9 ca2e-9 cd1e6", 1e-9, id="tiny beside large"),
    ],
)
def test_worked_graphs(backend, arcs, optimum):
    solution = fasrank.solve(Tournament.from_edges((arc[0], arc[1], float(arc[2:])) for arc in arcs.split()), backend)
    assert solution.lower_bound <= optimum <= solution.cost
    assert solution.cost == sum(weight for _, _, weight in solution.feedback_arcs)
    assert ("d", "b", 1) not in solution.feedback_arcs
    if backend in EXACT:
        assert (solution.cost, solution.status) == (optimum, "optimal")


@every_backend
@pytest.mark.parametrize("density", [1, 0.09])
def test_a_seed_gives_one_order_on_any_number_of_threads(backend, density):
    rng = np.random.default_rng(1)
    n = 24 if backend == "dp" else 14 if backend in ("cpsat", "pulp") and density == 1 else 30
    weights = rng.integers(1, 4, (n, n)) * (rng.random((n, n)) < density)
    first, second = (fasrank.solve(weights, backend, seed=5, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert np.array_equal(first.order, second.order)
    assert first.lower_bound == second.lower_bound


@pytest.mark.parametrize("backend", sorted(IMPROVING))
def test_the_initial_order_is_kept_when_there_is_no_time(backend):
    weights = np.random.default_rng(2).integers(0, 50, (20, 20))
    best = fasrank.solve(weights, "dp")
    solution = fasrank.solve(weights, backend, time_limit=0, initial_order=best.order)
    assert (solution.cost, solution.status) == (best.cost, "feasible")


@pytest.mark.parametrize("backend", ANYTIME)
@pytest.mark.parametrize("density", [1, 0.02])
def test_a_time_limit_gives_the_best_so_far_and_its_history(backend, density):
    rng = np.random.default_rng(3)
    n = 90 if density == 1 else 400
    weights = rng.integers(1, 99, (n, n)) * (rng.random((n, n)) < density)
    solution = fasrank.solve(weights, backend, time_limit=0.3)
    seconds, costs, bounds = np.array(solution.history).T
    assert solution.status == "feasible"
    assert solution.history[-1][1:] == (solution.cost, solution.lower_bound)
    assert solution.cost == Tournament(weights).cost(solution.order)
    assert (np.diff(seconds) >= 0).all() and (np.diff(costs) <= 0).all() and (np.diff(bounds) >= 0).all()


@pytest.mark.parametrize("backend", ANYTIME)
def test_ctrl_c_carries_the_result(backend):
    weights = np.random.default_rng(4).integers(0, 99, (120, 120))
    fasrank.solve(weights, backend, time_limit=1)  # so that the signal does not land in the compiler
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt) as caught:
        fasrank.solve(weights, backend, time_limit=60)
    solution = caught.value.solution
    assert solution.lower_bound < solution.cost == Tournament(weights).cost(solution.order)
    assert solution.status == "feasible"
