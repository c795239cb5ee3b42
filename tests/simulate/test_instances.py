import csv
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from fasrank import read_instance, solve
from fasrank.simulate import Wheel, instances

FOLDER = Path(__file__).resolve().parents[2] / "instances"


@pytest.mark.parametrize("arcs", [None, 0, 7, 30])
@pytest.mark.parametrize("seed", range(3))
def test_the_planted_optimum_is_that_of_brute_force(arcs, seed):
    tournament, optimum = instances.planted(6, arcs, seed=seed)
    weights = tournament.to_dense()
    assert min(np.tril(weights[np.ix_(order, order)]).sum() for order in permutations(range(6))) == optimum
    assert arcs is None or len(tournament.arcs()[0]) == arcs


def test_a_random_graph_has_distinct_arcs_and_no_loops():
    assert np.array_equal(instances.random(7, 42, max_weight=1).to_dense(), 1 - np.eye(7))
    assert set(instances.random(30, max_weight=2).to_dense().ravel()) == {0, 1, 2}


def test_a_cohort_holds_its_models_margins():
    weights = instances.cohort(20, seed=3).to_dense()
    assert np.allclose(weights - weights.T, Wheel().margins(Wheel().sample(20, seed=3)[0]))


def test_the_shipped_instances_have_their_stated_optima():
    rows = list(csv.DictReader((FOLDER / "optima.csv").read_text().splitlines()))
    assert sorted(row["file"] for row in rows) == sorted(f"graphs/{file.name}" for file in FOLDER.glob("graphs/*"))
    for row in rows:
        solution = solve(read_instance(FOLDER / row["file"]), "ilp", n_jobs=1)
        assert (solution.status, solution.cost) == ("optimal", pytest.approx(float(row["optimum"]), rel=1e-6))


def test_igraph_agrees_with_the_smaller_shipped_optima():
    igraph = pytest.importorskip("igraph")
    optima = {row["file"]: row["optimum"] for row in csv.DictReader((FOLDER / "optima.csv").read_text().splitlines())}
    for file in ("graphs/random_12.lolib", "graphs/random_30.edges"):
        tail, head, weight = read_instance(FOLDER / file).arcs()
        graph = igraph.Graph(list(zip(tail.tolist(), head.tolist(), strict=True)), directed=True)
        assert weight[graph.feedback_arc_set(weight.tolist(), method="ip")].sum() == int(optima[file])
