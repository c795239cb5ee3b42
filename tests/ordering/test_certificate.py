"""What the solver proves, the checker verifies."""

import json
import pickle
from itertools import pairwise

import numpy as np
import pytest

import fasrank
from fasrank import Tournament, check_certificate, make_certificate
from fasrank.ordering.exact import small_proofs
from fasrank.ordering.exact.record import Record
from fasrank.ordering.exact.tree import Tree
from fasrank.system.spool import Spool


def certified(problem, backend="ilp", **settings):
    solution = fasrank.solve(problem, backend, options={"certificate": True}, **settings)
    return solution, json.loads(json.dumps(make_certificate(solution)))


def rules(certificate):
    return [step["rule"] for step in certificate["steps"]]


def instance(kind, rng, unit=1):
    if kind == "matrix":
        return Tournament(rng.integers(0, 9, (28, 28)) * unit)
    if kind == "twins":
        items = rng.integers(0, 16, 32)
        return Tournament(rng.integers(0, 9, (16, 16))[np.ix_(items, items)] * unit)
    if kind == "drawing":
        return Tournament.from_crossings(60, *rng.integers(0, 60, (2, 200)))
    labels = [f"item {k}" for k in rng.permutation(90)]
    return Tournament.from_arcs(90, *rng.integers(0, 90, (2, 230)), rng.integers(1, 4, 230) * unit, labels)


@pytest.mark.parametrize("backend", ["auto", "ilp"])
@pytest.mark.parametrize("kind", ["matrix", "twins", "graph", "drawing"])
@pytest.mark.parametrize("unit", [1, 10**14 + 1, 0.1, "uneven"])
@pytest.mark.parametrize("constrained", [False, True])
def test_every_optimum_is_verified(backend, kind, unit, constrained):
    rng = np.random.default_rng(len(backend))
    problem = instance(kind, rng, 1 if unit == "uneven" else unit)
    if unit == "uneven":
        tail, head, weight = problem.arcs()
        problem = Tournament.from_arcs(problem.n, tail, head, weight * 1e-9 * rng.lognormal(0, 2, len(tail)))
    chain = [problem.labels[item] for item in rng.permutation(problem.n)[: 6 * constrained]]
    before = list(pairwise(chain))
    solution, certificate = certified(problem, backend, before=before)
    verdict = check_certificate(problem, certificate, before)
    assert solution.status == "optimal" and verdict.optimal and set(verdict.before) == set(before)
    assert float(verdict.cost) == pytest.approx(fasrank.solve(problem, "ilp", before=before).cost, rel=1e-6)


@pytest.mark.parametrize(("n", "optimum"), [(11, 20), (19, 64)])
def test_a_paley_tournament_whose_tree_would_be_vast_is_verified_by_a_table(n, optimum):
    weights = np.isin((np.arange(n) - np.arange(n)[:, None]) % n, np.arange(1, n) ** 2 % n)
    certificate = certified(weights)[1]
    assert "table" in rules(certificate) and check_certificate(weights, certificate) == (optimum, optimum, True)


@pytest.mark.parametrize("unit", [1, 0.1, "uneven"])
def test_many_small_components_share_their_steps(monkeypatch, unit):
    monkeypatch.setattr(small_proofs, "_AT_ONCE", 50)
    rng = np.random.default_rng(0)
    sizes = rng.integers(3, 20, 120)
    first, size = (sizes.cumsum() - sizes).repeat(3 * sizes), sizes.repeat(3 * sizes)
    tail, head = first + rng.integers(0, size, (2, len(size)))
    scale = 10.0 ** -(first % 14) if unit == "uneven" else unit
    problem = Tournament.from_arcs(sizes.sum(), tail, head, rng.integers(1, 9, len(tail)) * scale)
    solution, certificate = certified(problem)
    verdict = check_certificate(problem, certificate)
    assert verdict.optimal and float(verdict.cost) == pytest.approx(fasrank.solve(problem, "dp").cost, rel=1e-9)
    assert solution.lower_bound == pytest.approx(float(verdict.lower_bound), rel=1e-9)
    assert "table" in rules(certificate) and rules(certificate).count("component") < (100 if unit == "uneven" else 30)


def test_a_full_disk_does_not_stop_the_proof(monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Spool, "append", full)
    weights = np.random.default_rng(1).integers(0, 100, (32, 32))
    solution = fasrank.solve(weights, "ilp", options={"certificate": True})
    assert solution.status == "optimal"
    with pytest.raises(OSError, match="No space left"):
        make_certificate(solution)


def test_threads_write_the_same_proof_and_a_solution_can_be_pickled():
    weights = np.random.default_rng(1).integers(0, 100, (32, 32))
    solution, certificate = certified(weights, n_jobs=2)
    assert rules(certificate).count("leaf") > 1 and "cuts" in rules(certificate)
    assert certificate == certified(weights, n_jobs=1)[1] == make_certificate(pickle.loads(pickle.dumps(solution)))
    assert check_certificate(weights, certificate).optimal


@pytest.mark.parametrize("where", [(Tree, "_plans"), (Record, "_write_leaf")])
def test_ctrl_c_in_the_tree_leaves_a_true_certificate(monkeypatch, where):
    weights, real, calls = np.random.default_rng(0).integers(0, 100, (48, 48)), getattr(*where), iter(range(999))

    def interrupted(*arguments):
        if next(calls) == 6:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(*where, interrupted)
    with pytest.raises(fasrank.Interrupted) as stop:
        certified(weights)
    solution = stop.value.solution
    verdict = check_certificate(weights, make_certificate(solution))
    assert verdict.cost == solution.cost and not verdict.optimal
    assert verdict.lower_bound >= solution.lower_bound or where[0] is Record


def test_items_are_matched_by_name():
    problem = instance("graph", np.random.default_rng(0))
    tail, head, weight = problem.arcs()
    reordered = Tournament.from_arcs(90, 89 - tail, 89 - head, weight, problem.labels[::-1])
    assert check_certificate(reordered, certified(problem)[1]).optimal


def test_constraints_are_never_assumed_silently():
    ring = Tournament.from_edges([("a", "b", 3), ("b", "c", 2), ("c", "a", 4)])
    certificate = certified(ring, before=[("b", "c")])[1]
    with pytest.warns(UserWarning, match="1 constraint: 'b' before 'c'"):
        assert check_certificate(ring, certificate) == (3, 3, True)
    with pytest.raises(ValueError, match="assumes 'b' before 'c'"):
        check_certificate(ring, certificate, before=[])
    with pytest.raises(ValueError, match="breaks one of the constraints given"):
        check_certificate(ring, certified(ring)[1], before=[("b", "c")])


def test_parallel_floats_that_tie_when_rounded_do_not_spoil_a_proof():
    for ends in ([0, 0, 1], [1, 1, 0]), ([1, 1, 0], [0, 0, 1]):
        problem = Tournament.from_arcs(2, *ends, [0.1, 0.2, 0.1 + 0.2])
        assert check_certificate(problem, certified(problem)[1]).optimal


def test_a_heavy_loop_does_not_pass_off_an_initial_order_as_optimal():
    problem = Tournament.from_arcs(2, [0, 0], [0, 1], [1e23, 0.5])
    solution, certificate = certified(problem, initial_order=[1, 0])
    assert solution.ranking == [0, 1] and check_certificate(problem, certificate).optimal


@pytest.mark.parametrize("weights", [np.zeros((0, 0)), np.zeros((3, 3)), np.triu(np.ones((4, 4)))])
def test_no_cycle_needs_no_proof(weights):
    assert check_certificate(weights, certified(weights, "greedy")[1]) == (0, 0, True)
