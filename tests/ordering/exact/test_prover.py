"""The relaxation, cuts and tree against subset dynamic programming, which shares nothing with them."""

import csv
import itertools
from dataclasses import replace

import numpy as np
import pytest

import fasrank
from fasrank.ordering.exact import branching, prover, rounds
from fasrank.ordering.exact.cuts import odd_cycle_cuts
from fasrank.ordering.exact.prover import Prover
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search

SIZES = {
    "unit": lambda rng, shape: np.ones(shape, np.int64),
    "ties": lambda rng, shape: rng.integers(0, 3, shape),
    "even": lambda rng, shape: rng.integers(90, 100, shape),
    "huge": lambda rng, shape: 10**15 + rng.integers(0, 3, shape),
    "mixed": lambda rng, shape: (10 ** rng.uniform(0, 15, shape)).astype(np.int64),
    "two scales": lambda rng, shape: rng.choice([1, 10**9], shape),
}


def random_component(kind, n, seed, density=1.0):
    rng = np.random.default_rng(seed)
    upper = np.triu(SIZES[kind](rng, (n, n)) * rng.choice([-1, 1], (n, n)) * (rng.random((n, n)) < density), 1)
    return Dense(upper - upper.T)


def paley(n):
    squares = {k * k % n for k in range(1, n)}
    return Dense(np.array([[0 if i == j else 1 if (j - i) % n in squares else -1 for j in range(n)] for i in range(n)]))


def check_proof(dense, sparse):
    """Start from a poor order, and check every bound on the way."""
    optimum = fasrank.solve(dense.margins.clip(0), "dp").cost
    bounds = []
    search = Search(dense.to_sparse() if sparse else dense, np.arange(dense.n), report=lambda s: bounds.append(s.bound))
    Prover(search).advance(work=3e9)
    assert max(bounds) == search.cost == optimum


@pytest.mark.parametrize("kind", SIZES)
@pytest.mark.parametrize("sparse", [False, True])
def test_proofs_reach_the_optimum_and_never_pass_it(kind, sparse):
    for seed in range(8):
        check_proof(random_component(kind, 10 + seed, seed, 0.5 if sparse else 1), sparse)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("depth_first", [False, True])
def test_the_tree_alone_finds_the_optimum(monkeypatch, sparse, depth_first):
    """With no heuristic to find the best order first, a wrongly closed node would lose it."""
    monkeypatch.setattr(rounds, "descend", lambda component, order, expired: order)
    monkeypatch.setattr(prover, "TUNING", replace(prover.TUNING, dives=0, first_anneal=np.inf))
    monkeypatch.setattr(branching, "_MOST_BYTES", -1 if depth_first else 10**9)
    check_proof(paley(11), sparse)
    for seed in range(6):
        check_proof(random_component("even", 16, seed), sparse)


def test_cuts_hold_for_every_order_and_cut_off_the_point():
    # The Möbius ladder on six items: its relaxation gives 1.5, and the optimum is 2.
    margins = np.zeros((6, 6), np.int64)
    for rung in range(3):
        margins[rung, 3 + rung] = 1
        margins[3 + rung, [(rung + 1) % 3, (rung + 2) % 3]] = 2
    search = Search(Dense(margins - margins.T), np.arange(6))
    proof = rounds.Rounds(search)
    for _ in range(20):
        proof.run_one(prover.TUNING.rough, average=True, expired=bool)
    assert proof.lp.bound / 2**proof.lp.shift == pytest.approx(1.5, abs=1e-3)
    columns = proof.lp.columns
    cuts = odd_cycle_cuts(columns["x"].copy(), proof.lp.rows, proof.lp.entries).rows

    def slack(x):
        return np.add.reduceat(cuts.entries["coef"] * x[cuts.entries["column"]], cuts.start[:-1]) - cuts.rhs

    assert len(cuts.rhs) and (slack(columns["x"]) < 0).all()
    for place in map(np.array, itertools.permutations(range(6))):
        assert (slack(place[columns["tail"]] > place[columns["head"]]) >= 0).all()


def test_totals_next_to_the_limit_stay_exact():
    signs = random_component("unit", 17, 0).margins
    weights = (signs > 0) * (2**62 // 137 + np.random.default_rng(0).integers(0, 2**40, signs.shape))
    ours, reference = fasrank.solve(weights, "ilp"), fasrank.solve(weights, "dp")
    assert (ours.cost, ours.lower_bound) == (reference.cost, reference.cost)


@pytest.mark.parametrize(
    "family", ["lolib/IO/", "lolib/MB/", "iscas/", "lolib/RandA2/N-t2d100", "lolib/SGB/N-sgb75.19"]
)
def test_published_optima_are_proved(shared, family):
    with open(shared / "instances/known.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith(family) and row["proved"] == "yes"]
    assert rows
    for row in rows:
        problem = fasrank.read_instance(shared / "instances" / row["file"], unweighted=family == "iscas/")
        solution = fasrank.solve(problem, "ilp")
        assert (solution.cost, solution.status) == (int(row["best_cost"]), "optimal"), row["file"]


def test_auto_ends_close_to_its_bound_on_a_real_cohort(shared):
    solution = fasrank.solve(np.load(shared / "instances/cohort/rott2_boosted.npy"))
    assert solution.gap < 0.001
    assert solution.lower_bound <= 181.2177
