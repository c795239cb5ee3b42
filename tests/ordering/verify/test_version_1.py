import json
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from fasrank import Tournament, check_certificate
from fasrank.io.certificates import open_certificate
from fasrank.ordering.verify.version_1 import evaluate

RING = [("a", "b", 3), ("b", "c", 2), ("c", "a", 4), ("c", "d", 1), ("d", "d", 5), ("b", "a", 1)]
VERSION_1 = """{"format": "fasrank-certificate", "version": 1, "cost": "8", "lower_bound": "8",
"solver": {"backend": "ilp", "status": "optimal", "lower_bound": 8},
"items": ["a", "b", "c", "d"], "order": [2, 0, 1, 3], "denominator": 2, "cycles": [[[0, 1, 2], 4]]}"""


def test_a_file_from_the_first_release_opens():
    problem = Tournament.from_edges([*RING, ("d", "e", 0.5), ("e", "f", 0.75), ("f", "d", 1.5)])
    with open_certificate(Path(__file__).with_name("written_by_0.1.0.json")) as certificate:
        assert certificate["version"] == 1
        cost, bound, optimal = check_certificate(problem, certificate)
    assert optimal and cost == 8.5 and bound == pytest.approx(8.5)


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
        verdict = evaluate(arcs, order, cycles, 3 if unit >= 1 else 30)
        assert verdict.lower_bound <= min(costs.values()) <= verdict.cost == costs[order]
        assert not verdict.optimal or verdict.cost == min(costs.values())
        n_verified += verdict.optimal
    assert n_verified


def test_a_heavy_component_does_not_excuse_a_gap_in_a_light_one():
    arcs = [(k + start, (k + 1) % 3 + start, weight) for start, weight in ((0, 1e12), (3, 0.5)) for k in range(3)]
    assert not evaluate(arcs, range(6), [([0, 1, 2], 2 * 10**12)], 2).optimal
    assert evaluate(arcs, range(6), [([0, 1, 2], 2 * 10**12), ([3, 4, 5], 1)], 2).optimal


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
        ({"version": 3}, "upgrade fasrank"),
        ({"format": "other"}, "not a fasrank certificate"),
    ],
)
def test_a_tampered_certificate_fails(change, message):
    with pytest.raises(ValueError, match=message):
        check_certificate(Tournament.from_edges(RING), json.loads(VERSION_1) | change)


def test_a_changed_instance_fails():
    with pytest.raises(ValueError, match="claims the lower_bound 8, but on this instance that is 7"):
        check_certificate(Tournament.from_edges([("a", "b", 2), *RING[1:]]), json.loads(VERSION_1))
