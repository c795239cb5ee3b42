"""The checker against proofs that are written by hand, tampered with, or made up at random."""

import ast
import base64
import copy
import zlib
from fractions import Fraction
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest

import fasrank
from fasrank import Tournament, check_certificate, make_certificate
from fasrank.ordering import verify
from fasrank.ordering.problem.proof import packed
from fasrank.ordering.verify import branching
from fasrank.ordering.verify.branching import PartProof
from fasrank.ordering.verify.fields import BadCertificate, numbers
from fasrank.ordering.verify.table import least_cost
from fasrank.ordering.verify.tally import Tally
from fasrank.ordering.verify.weights import Arcs, Drawing, Matrix

# A fence of three rungs k -> 3 + k, whose three cycles pack 3/2 where 2 is needed. Item 6 lies on the arc 3 -> 1.
RAILS = [(3, 2), (4, 0), (4, 2), (5, 0), (5, 1)]
FENCE = Tournament.from_arcs(7, *np.transpose([(0, 3), (1, 4), (2, 5), (3, 6), (6, 1), *RAILS]))
COMPONENT = {
    "rule": "component",
    "items": list(range(7)),
    "unit": "1",
    "from": [3],
    "via": [6],
    "to": [1],
    "amount": [1],
}
PART = {
    "rule": "part", "groups": list(range(6)), "groups_sizes": [1] * 6, "multiple": 1, "bound": 2,
    "tail": [0, 1, 2, 3, 3, 4, 4, 5, 5], "head": [3, 4, 5, 1, 2, 0, 2, 0, 1], "weight": [1] * 9,
    "split": [0], "on": [0],
}  # fmt: skip
CYCLES = {"rule": "cycles", "walks": [0, 6, 2, 10, 0, 8, 4, 14, 2, 12, 4, 16], "walks_sizes": [4, 4, 4]}
CUTS = {"rule": "cuts", "rows": [0, 1, 2], "rows_sizes": [3], "bounds": [], "bounds_sizes": [0]}
LEAVES = [
    {"rule": "leaf", "node": 1, "skip": [3], "value": [2], "exponent": -1},
    {"rule": "leaf", "node": 2, "skip": [2], "value": [1], "exponent": 0},
]
PROOF = {
    "format": "fasrank-certificate", "version": 2, "cost": "2", "lower_bound": "2", "items": list("0123456"),
    "order": [4, 5, 0, 3, 6, 1, 2], "first": [], "second": [], "steps": [COMPONENT, PART, CYCLES, CUTS, *LEAVES],
}  # fmt: skip


def changed(place, change):
    proof = copy.deepcopy(PROOF)
    (proof if place is None else proof["steps"][place]).update(change)
    return proof


def test_a_proof_with_every_rule():
    assert check_certificate(FENCE, PROOF) == (2, 2, True)


@pytest.mark.parametrize(
    ("place", "change", "message"),
    [
        (None, {"cost": "1"}, "claims the cost 1"),
        (None, {"lower_bound": "3"}, "claims the lower_bound 3"),
        (None, {"order": list(range(7))}, "claims the cost 2"),
        (None, {"order": [0] * 7}, "each item once"),
        (None, {"first": [0], "second": [4]}, "breaks a constraint"),
        (None, {"steps": {}}, "no list of steps"),
        (0, {"unit": "1/2"}, "claims the lower_bound 2"),
        (0, {"unit": "2"}, "claims the lower_bound 2"),
        (0, {"amount": []}, "claims the lower_bound 2"),
        (0, {"amount": [5]}, "claims the lower_bound 2"),
        (0, {"via": [2]}, "claims the lower_bound 2"),
        (0, {"items": [0, 1, 2, 3, 4, 5, 5]}, "share an item"),
        (1, {"bound": 3}, "leaf 1 proves 2"),
        (1, {"multiple": 2}, "claims the lower_bound 2"),
        (1, {"weight": [2] + [1] * 8}, "claims the lower_bound 2"),
        (1, {"groups": [0, 1, 2, 3, 4, 4]}, "share an item"),
        (1, {"groups": [0, 6, 1, 2, 3, 4, 5], "groups_sizes": [2, 1, 1, 1, 1, 1]}, "more arcs|claims the lower_bound"),
        (1, {"head": [3, 4, 5, 1, 1, 0, 2, 0, 1]}, "two arcs on one pair"),
        (1, {"on": [1]}, "leaf 2 proves 1"),
        (1, {"split": [1]}, "do not form a tree"),
        (1, {"split": [0, 0], "on": [0, 0]}, "do not form a tree"),
        (1, {"split": [], "on": []}, "not an open leaf"),
        (2, {"walks": [0, 6, 2, 12, 0, 8, 4, 14, 2, 12, 4, 16]}, "not closed"),
        (2, {"walks": [1, 6, 2, 10, 0, 8, 4, 14, 2, 12, 4, 16]}, "not closed"),
        (2, {"walks_sizes": [3, 5, 4]}, "not closed"),
        (2, {"walks_sizes": [0, 4, 4, 4]}, "empty"),
        (3, {"rows": [0, 1], "rows_sizes": [2]}, "leaf 1 proves"),
        (3, {"rows": [0, 1, 3]}, "out of range"),
        (3, {"bounds": [3], "bounds_sizes": [1]}, "leaf 1 proves 1"),
        (4, {"value": [1]}, "leaf 1 proves 1"),
        (4, {"value": [-2]}, "at least 0"),
        (4, {"value": [2**63 - 1], "exponent": 63}, "leaf 1 proves -"),
        (4, {"skip": [0]}, "leaf 1 proves 1"),
        (5, {"node": 1}, "not an open leaf"),
        (5, {"node": 0}, "not an open leaf"),
        (5, {"rule": "trust"}, "names no rule"),
    ],
)
def test_a_tampered_step_fails(place, change, message):
    with pytest.raises(BadCertificate, match=message):
        check_certificate(FENCE, changed(place, change))


@pytest.mark.parametrize("place", range(6))
def test_no_step_can_be_left_out(place):
    with pytest.raises(BadCertificate):
        check_certificate(FENCE, PROOF | {"steps": PROOF["steps"][:place] + PROOF["steps"][place + 1 :]})


def test_a_table_proves_the_least_cost_and_no_more():
    rng = np.random.default_rng(0)
    for n in range(2, 8):
        tail, head = np.transpose([rng.permutation(pair) for pair in combinations(range(n), 2)])
        weight, places = rng.integers(0, 2**57, len(tail)), np.array(list(permutations(range(n))))
        assert least_cost(tail, head, weight) == ((places[:, tail] > places[:, head]) @ weight).min()
    assert check_certificate(FENCE, PROOF | {"steps": [COMPONENT, PART, {"rule": "table"}]}).optimal
    for change, message in ({"bound": 3}, "a table gives 2"), ({"weight": [2**62] * 9}, "too large"):
        with pytest.raises(BadCertificate, match=message):
            check_certificate(FENCE, PROOF | {"steps": [COMPONENT, PART | change, {"rule": "table"}]})


@pytest.mark.parametrize("first", [0, 1])
def test_no_component_or_part_counts_twice(first):
    with pytest.raises(BadCertificate, match="share an item"):
        check_certificate(FENCE, PROOF | {"steps": PROOF["steps"] + PROOF["steps"][first:]})


def test_each_leaf_of_a_recorded_tree_is_needed():
    weights = np.random.default_rng(1).integers(0, 100, (32, 32))
    certificate = make_certificate(fasrank.solve(weights, "ilp", options={"certificate": True}))
    steps = certificate["steps"]
    leaves = [k for k, step in enumerate(steps) if step["rule"] == "leaf"]
    assert len(leaves) > 1
    for k in leaves[:: len(leaves) // 4 + 1]:
        with pytest.raises(BadCertificate, match=f"leaf {steps[k]['node']} of a tree is missing"):
            check_certificate(weights, certificate | {"steps": steps[:k] + steps[k + 1 :]})


def test_any_junk_in_any_field_is_an_ordinary_error():
    bomb = "1:" + base64.b64encode(zlib.compress(bytes(10**7))).decode()
    for place, step in [(None, PROOF), *enumerate(PROOF["steps"])]:
        for name in step:
            for junk in (None, -1, 2**70, 1.5, "", "9:", "2:AAAA", "1:é", bomb, [[]], [2**63], [2**62] * 4, {}):
                if (name, junk) != ("exponent", -1):
                    with pytest.raises(BadCertificate):
                        check_certificate(FENCE, changed(place, {name: junk}))


def test_a_message_stays_short_whatever_is_claimed():
    for change in ({"version": 10**5000}, {"cost": "9" * 2000}, {"lower_bound": "1/" + "7" * 2000}):
        with pytest.raises(BadCertificate, match=r"^.{1,150}$"):
            check_certificate(FENCE, PROOF | change)


def test_a_detour_that_loses_weight_leaves_the_bound_at_what_every_order_pays():
    detour = COMPONENT | {"from": [0], "via": [1], "to": [2], "amount": [9]}
    assert check_certificate(FENCE, PROOF | {"steps": [detour], "lower_bound": "0"}) == (2, 0, False)


def test_a_small_file_cannot_ask_for_endless_cuts_or_branches(monkeypatch):
    monkeypatch.setattr(branching, "_MOST_CUT_TERMS", 100)
    with pytest.raises(BadCertificate, match="too many cuts"):
        check_certificate(FENCE, PROOF | {"steps": [COMPONENT, PART, CYCLES, *[CUTS] * 100]})
    steps = [COMPONENT, PART | {"split": [0, 1], "on": [0, 0]}, CYCLES, CUTS, LEAVES[0] | {"node": 3}]
    with pytest.raises(BadCertificate, match="one arc twice"):
        check_certificate(FENCE, PROOF | {"steps": steps})


@pytest.mark.parametrize("block", [1, 2, 5, 9, 100])
def test_an_arc_between_groups_weighs_its_lightest_pair_in_blocks_of_any_size(monkeypatch, block):
    monkeypatch.setattr("fasrank.ordering.verify.tally._BLOCK", block)
    for lightest in np.ndindex(3, 3):
        matrix = np.kron(np.roll(np.eye(3, dtype=int), 1, axis=1), np.full((3, 3), 5))
        matrix[3:6, 6:9][lightest] = 4
        tally = Tally(Matrix(matrix), np.arange(9), np.zeros((2, 0), int))
        tally.add_component({"items": list(range(9)), "unit": "1", "amount": []})
        ring = {"tail": [0, 1, 2], "head": [1, 2, 0], "weight": [45] * 3, "bound": 45}
        tally.add_part({"groups": list(range(9)), "groups_sizes": [3] * 3, "multiple": 1, **ring})
        assert tally.verdict(np.arange(9)).lower_bound == 36


@pytest.mark.parametrize("top", [0, 255, 256, 2**63 - 1])
def test_packed_numbers_come_back(top):
    for values in (np.random.default_rng(0).integers(0, top, 500, endpoint=True), np.full(300_000, top)):
        assert np.array_equal(numbers({"list": packed(values)}, "list"), values)


@pytest.mark.parametrize("scale", [1, 2**59])
def test_no_rows_and_multipliers_prove_more_than_the_least_cost_at_a_leaf(scale):
    rng, (tail, head) = np.random.default_rng(0), np.transpose([(0, 1), (1, 2), (2, 0), (2, 3), (3, 0), (1, 3)])
    backward = np.array([np.take(place, tail) > np.take(place, head) for place in permutations(range(4))])
    cycles = {"walks": [0, 2, 4, 0, 10, 8, 5, 6, 8, 2, 6, 11, 1, 5, 3], "walks_sizes": [3] * 5}
    n_tight = 0
    for _ in range(300):
        weight, on, node = rng.integers(0, 4, 6) * scale, int(rng.integers(6)), int(rng.integers(1, 3))
        least = min(backward[backward[:, on] == node - 1] @ weight.astype(object))
        cuts = {"rows": rng.integers(0, 5, 3).tolist(), "rows_sizes": [3], "bounds": [on], "bounds_sizes": [1]}
        value = (rng.integers(0, 4, 6) * (rng.random(6) < 0.4) * scale).tolist()
        leaf = {"node": node, "skip": [0] * 6, "value": value, "exponent": int(rng.integers(-1, 4))}
        for bound in (least, least + 1):
            tree = PartProof({"split": [0], "on": [on]}, tail, head, weight, bound)
            tree.add_cycles(cycles)
            tree.add_cuts(cuts)
            try:
                tree.close_leaf(leaf)
            except BadCertificate:
                break
            assert bound == least
            n_tight += 1
    assert n_tight > 10


@pytest.mark.parametrize("unit", [1, 2**57, 0.1])
def test_no_detours_groups_or_constraints_lift_a_true_bound_above_the_optimum(unit):
    rng, places, n_tight = np.random.default_rng(0), np.array(list(permutations(range(4)))), 0
    for _ in range(200):
        (tail, head), weight = rng.integers(0, 4, (2, 12)), rng.integers(0, 4, 12) * unit
        pair = rng.permutation(4)[:2, None][:, : rng.integers(2)]
        allowed = places[(places[:, pair[0]] < places[:, pair[1]]).all(axis=1)]
        costs = (allowed[:, tail] >= allowed[:, head]) @ np.array(list(map(Fraction, weight.tolist())))
        tally = Tally(Arcs(4, tail, head, weight), np.arange(4), tuple(pair))
        detours = zip(("from", "via", "to", "amount"), rng.integers(0, 4, (4, rng.integers(3))).tolist(), strict=True)
        tally.add_component({"items": [0, 1, 2, 3], "unit": str(Fraction(unit) / 2), **dict(detours)})
        ring = rng.integers(0, 3, 3).tolist()
        groups = {"groups": rng.permutation(4).tolist(), "groups_sizes": [2, 1, 1], "multiple": 2}
        tally.add_part({**groups, "tail": [0, 1, 2], "head": [1, 2, 0], "weight": ring, "bound": min(ring)})
        k = rng.integers(len(allowed))
        verdict = tally.verdict(allowed[k].argsort())
        assert verdict.lower_bound <= min(costs) <= verdict.cost == costs[k]
        assert not verdict.optimal or float(verdict.cost) == pytest.approx(float(min(costs)), rel=1e-12)
        n_tight += verdict.optimal
    assert n_tight


def test_a_heavy_component_does_not_excuse_a_gap_in_a_light_one():
    problem = Tournament.from_arcs(6, range(6), [1, 2, 0, 4, 5, 3], [1e12] * 3 + [0.5] * 3)
    certificate = make_certificate(fasrank.solve(problem, options={"certificate": True}))
    assert check_certificate(problem, certificate).optimal
    steps = certificate["steps"]
    size = [step["rule"] for step in steps].index("component", 1)
    heavy = steps[:size] if 0 in steps[0]["items"] else steps[size:]
    assert not check_certificate(problem, certificate | {"steps": heavy, "lower_bound": str(10**12)}).optimal


def test_a_drawing_pays_for_each_two_edges_that_cross():
    rng = np.random.default_rng(0)
    item = rng.integers(0, 600, 700)
    top, order = item // 3 + rng.integers(0, 9, 700), (np.arange(600) + rng.normal(0, 30, 600)).argsort()
    edges = zip(order.argsort()[item].tolist(), top.tolist(), strict=True)
    drawing = Drawing(600, item, top)
    paid = sum(drawing.weight(*pairs).sum() for pairs in drawing.backward(order))
    assert paid == sum((i - j) * (a - b) < 0 for (i, a), (j, b) in combinations(edges, 2))


def test_the_checker_imports_nothing_else_from_the_package():
    for path in Path(verify.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and "fasrank" in ast.dump(node):
                assert node.module.startswith("fasrank.ordering.verify.")
