import ast
import json
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import fasrank
from fasrank import Tournament, check_certificate, make_certificate
from fasrank.ordering import verify

RING = [("a", "b", 3), ("b", "c", 2), ("c", "a", 4), ("c", "d", 1), ("d", "d", 5), ("b", "a", 1)]
VERSION_1 = """{"format": "fasrank-certificate", "version": 1, "cost": "8", "lower_bound": "8",
"solver": {"backend": "ilp", "status": "optimal", "lower_bound": 8},
"items": ["a", "b", "c", "d"], "order": [2, 0, 1, 3], "denominator": 2, "cycles": [[[0, 1, 2], 4]]}"""


def certified(problem, backend="ilp"):
    solution = fasrank.solve(problem, backend, options={"certificate": True})
    return solution, json.loads(json.dumps(make_certificate(solution)))


@pytest.mark.parametrize("edges", [RING, RING[::-1]])
def test_version_1_opens_whatever_the_order_of_the_instance(edges):
    assert check_certificate(Tournament.from_edges(edges), json.loads(VERSION_1)) == (8, 8, True)


@pytest.mark.parametrize("unit", [1, 6, 0.1])
def test_no_multipliers_prove_more_than_the_optimum(unit):
    rng, n_verified = np.random.default_rng(0), 0
    for _ in range(150):
        arcs = [(i, j, weight * unit) for i, j, weight in rng.integers(0, 4, (9, 3)).tolist()]
        costs = {
            order: sum(Fraction(weight) for i, j, weight in arcs if order.index(i) >= order.index(j))
            for order in permutations(range(4))
        }
        order = tuple(rng.permutation(4).tolist())
        cycles = [(rng.permutation(4)[: rng.integers(2, 5)].tolist(), int(rng.integers(0, 8))) for _ in range(2)]
        verdict = verify.evaluate(arcs, order, cycles, 3 if unit >= 1 else 30)
        assert verdict.lower_bound <= min(costs.values()) <= verdict.cost == costs[order]
        assert not verdict.optimal or verdict.cost == min(costs.values())
        n_verified += verdict.optimal
    assert n_verified


@pytest.mark.parametrize("backend", ["auto", "ilp"])
@pytest.mark.parametrize("unit", [1, 10**12 + 1, 1e-9 / 3])
@pytest.mark.parametrize("sparse", [False, True])
def test_a_proof_by_multipliers_is_verified(backend, unit, sparse):
    rng = np.random.default_rng(0)
    weights = (np.triu(rng.integers(0, 60, (30, 30))) + rng.integers(0, 40, (30, 30))) * unit
    arcs = (*rng.integers(0, 60, (2, 110)), rng.integers(1, 40, 110) * unit)
    problem = Tournament.from_arcs(60, *arcs) if sparse else weights
    solution, certificate = certified(problem, backend)
    verdict = check_certificate(problem, certificate)
    assert verdict.optimal
    assert float(verdict.cost) == pytest.approx(solution.cost, rel=1e-12)


def test_a_proof_that_needs_more_than_cycles_is_not_verified():
    # The Paley tournament on 11 items needs 20 arcs, and its 55 arcs pack at most 55/3 cycles.
    weights = np.isin((np.arange(11) - np.arange(11)[:, None]) % 11, [1, 3, 4, 5, 9])
    solution, certificate = certified(weights)
    assert solution.status == "optimal"
    assert check_certificate(weights, certificate) == (20, 19, False)


def test_a_heavy_component_does_not_excuse_a_gap_in_a_light_one():
    arcs = [(k + start, (k + 1) % 3 + start, weight) for start, weight in ((0, 1e12), (3, 0.5)) for k in range(3)]
    assert not verify.evaluate(arcs, range(6), [([0, 1, 2], 2 * 10**12)], 2).optimal
    assert verify.evaluate(arcs, range(6), [([0, 1, 2], 2 * 10**12), ([3, 4, 5], 1)], 2).optimal


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cost": "7"}, "claims the cost 7"),
        ({"order": [0, 1, 2, 3]}, "claims the cost 8"),
        ({"order": [0, 1, 2, 3], "cost": "10", "lower_bound": "10"}, "claims the lower_bound 10"),
        ({"order": [0, 1, 2, 3], "cost": "10", "lower_bound": "10", "cycles": [[[0, 1, 2], 8]]}, "lower_bound 10"),
        ({"cycles": []}, "claims the lower_bound 8"),
        ({"cycles": [[[2, 1, 0], 4]]}, "claims the lower_bound 8"),
        ({"cycles": [[[0, 1, 2], -4]]}, "value of cycle 0"),
        ({"cycles": [[[0, 1, 2], 4.0]]}, "value of cycle 0"),
        ({"cycles": [[[0], 4]]}, "cycle 0 is not"),
        ({"cycles": [[[0, 1, -2], 4]]}, "cycle 0 is not"),
        ({"cycles": None}, "no list of cycles"),
        ({"denominator": -2}, "denominator"),
        ({"order": [2, 0, 1, 1]}, "each item once"),
        ({"items": ["a", "b", "c", "e"]}, "not this instance's"),
        ({"cost": "8e0"}, "not like"),
        ({"version": 2}, "upgrade fasrank"),
        ({"format": "other"}, "not a fasrank certificate"),
    ],
)
def test_a_tampered_certificate_fails(change, message):
    with pytest.raises(ValueError, match=message):
        check_certificate(Tournament.from_edges(RING), json.loads(VERSION_1) | change)


def test_a_changed_instance_fails():
    with pytest.raises(ValueError, match="claims the lower_bound 8, but on this instance that is 7"):
        check_certificate(Tournament.from_edges([("a", "b", 2), *RING[1:]]), json.loads(VERSION_1))


@pytest.mark.parametrize("weights", [np.zeros((0, 0)), np.zeros((3, 3)), np.triu(np.ones((4, 4)))])
def test_no_cycle_needs_no_multipliers(weights):
    assert check_certificate(weights, certified(weights, "greedy")[1]) == (0, 0, True)


def test_the_verifier_imports_nothing_from_the_package():
    nodes = list(ast.walk(ast.parse(Path(verify.__file__).read_text(encoding="utf-8"))))
    assert not [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) and "fasrank" in ast.dump(node)]
