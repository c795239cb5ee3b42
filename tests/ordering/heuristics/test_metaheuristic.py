import csv
import threading

import numpy as np
import pytest

import fasrank
from fasrank.ordering.heuristics import metaheuristic
from fasrank.ordering.heuristics.budget import Budget
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.population import Population
from fasrank.ordering.problem.component import Dense, Sparse
from fasrank.ordering.problem.search import Search
from fasrank.simulate.instances import planted
from fasrank.system.clock import now


def random_graph(n, degree):
    rng = np.random.default_rng(0)
    return Sparse.from_arcs(n, *rng.integers(n, size=(2, degree * n)), rng.integers(1, 9, degree * n))


@pytest.fixture(params=["matrix", "windows", "thin graph", "large graph"])
def component(request, random_weights, cohort_weights):
    if request.param.endswith("graph"):
        return random_graph(900, 2) if request.param == "thin graph" else random_graph(6000, 8)
    weights = random_weights(150) if request.param == "matrix" else cohort_weights
    return Dense(weights - weights.T)


def local_optimum(component):
    return descend(component, Search(component).order)


def test_fixed_work_gives_one_order_on_any_number_of_threads(component):
    searches = [Search(component, seed=3, n_jobs=n_jobs) for n_jobs in (1, 3)]
    for search in searches:
        metaheuristic.improve(search, effort=0.15)
    assert np.array_equal(searches[0].order, searches[1].order)
    assert searches[0].cost < component.cost(local_optimum(component))


def test_a_timed_search_on_threads_improves_and_leaves_none_running(component):
    metaheuristic.improve(Search(component), effort=0.01)  # loads the kernels
    before, search = threading.active_count(), Search(component, deadline=now() + 0.5, n_jobs=2)
    metaheuristic.improve(search)
    assert sorted(search.order) == list(range(component.n))
    assert search.cost < component.cost(local_optimum(component))
    assert threading.active_count() == before


def test_the_search_ends_once_it_reaches_the_bound():
    tournament, optimum = planted(300)
    weights = tournament.to_dense()
    search = Search(Dense(weights - weights.T), deadline=now() + 3600, n_jobs=2)
    search.raise_bound(optimum - np.minimum(weights, weights.T).sum() // 2)
    metaheuristic.improve(search)
    assert search.closed


@pytest.mark.parametrize("density", [1, 0.25])
def test_it_matches_the_subset_table(random_weights, density):
    for seed in range(6):
        weights = random_weights(20, density, seed=seed) ** 2
        assert fasrank.solve(weights, "metaheuristic").cost == fasrank.solve(weights, "dp").cost


@pytest.mark.parametrize(
    "file", ["lolib/IO/N-usa79", "lolib/RandA2/N-t2d100.01", "lolib/MB/N-r100a2", "iscas/s1423.d", "iscas/s5378.d"]
)
def test_it_reaches_published_optima(shared, file):
    with (shared / "instances/known.csv").open() as table:
        optimum = next(int(row["best_cost"]) for row in csv.DictReader(table) if row["file"] == file)
    tournament = fasrank.read_instance(shared / "instances" / file, unweighted=file.startswith("iscas"))
    assert fasrank.solve(tournament, "metaheuristic").cost == optimum


def test_a_population_keeps_the_best_orders_that_lie_apart():
    population, order = Population(6), np.arange(6)
    near, far = np.array([1, 0, 2, 3, 4, 5]), order[::-1]
    for member, cost in [(order, 10), (far, 30), (near, 20)]:
        population.add(member, cost, size=3, apart=2)
    assert population.costs.tolist() == [10, 30]
    population.add(near, 5, size=3, apart=2)
    assert population.costs.tolist() == [5, 30]
    population.add(order, 10, size=2, apart=0)
    assert population.costs.tolist() == [5, 10]


def test_a_failing_task_stops_the_budget():
    budget = Budget(Search(random_graph(50, 3), n_jobs=2), 1.0, fixed=10, most=10)

    def wait():
        while not budget.expired():
            threading.Event().wait(0.001)

    with pytest.raises(ZeroDivisionError):
        list(budget.results([lambda: 1 / 0, wait, wait]))
    assert budget.progress == 1
