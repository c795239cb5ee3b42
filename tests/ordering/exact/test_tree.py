"""The tree on its own: its vectors, its leaves, its threads, and the graphs that defeat a careless choice of branch."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from numba import njit

import fasrank
from fasrank.ordering.exact import prover, rounds, tree, vectors
from fasrank.ordering.exact.branching import FREE
from fasrank.ordering.exact.pool import Pool
from fasrank.ordering.exact.prover import Prover
from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.rows import ENTRY, Rows
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search

SIZES = {
    "unit": lambda rng, shape: np.ones(shape, np.int64),
    "even": lambda rng, shape: rng.integers(90, 100, shape),
    "huge": lambda rng, shape: 10**15 + rng.integers(0, 3, shape),
    "two scales": lambda rng, shape: rng.choice([1, 10**9], shape),
}


def tournament(kind, n, seed):
    rng = np.random.default_rng(seed)
    upper = np.triu(SIZES[kind](rng, (n, n)) * rng.choice([-1, 1], (n, n)), 1)
    return Dense(upper - upper.T)


def fence(k, seed):
    """Each of k pales has an arc from its head to the tail of every other. All but one must be reversed."""
    weights = np.zeros((2 * k, 2 * k), np.int64)
    weights[:k, k:], weights[k:, :k] = np.eye(k), 1 - np.eye(k)
    names = np.random.default_rng(seed).permutation(2 * k)
    return Dense((weights - weights.T)[np.ix_(names, names)])


def search_from_one_round(search):
    """Give nearly all of the work to the tree. Return it, and the bounds that it gave out, in whole weights."""
    root = rounds.Rounds(search)
    root.run_one(prover.TUNING.rough, average=False, expired=bool)
    whole = tree.Tree(root, root.lp.bound, 100_000, bool)
    return whole, [root.lp.rounded_up(bound) for bound in itertools.islice(whole.search(), 5000)]


@pytest.fixture
def splits(monkeypatch):
    """Every outcome that a tree takes in."""
    seen, take = [], tree.Tree._take

    def watch(self, result):
        seen.extend(result.branchings)
        take(self, result)

    monkeypatch.setattr(tree.Tree, "_take", watch)
    return seen


def test_compiled_vectors_do_what_their_python_bodies_do():
    def formula(array):
        a, b = vectors.load(array, 0), vectors.load(array, 1)
        vectors.store(array, 2, vectors.larger(a, b) * vectors.spread(3) - vectors.smaller(a, b) + a)
        return vectors.any_above(a, b), vectors.any_above(a, a)

    plain, compiled = vectors.zero_vectors(3), vectors.zero_vectors(3)
    plain[:2] = compiled[:2] = np.random.default_rng(0).integers(-99, 99, (2, vectors.LANES))
    assert njit(formula)(compiled) == formula(plain) == (True, False)
    np.testing.assert_array_equal(compiled, plain)


def test_the_pool_holds_a_row_once_and_tells_right_sides_apart():
    entries = np.ones(6, ENTRY)
    entries["column"] = [0, 1, 1, 0, 0, 1]
    pool, rows = Pool(Relaxation(10), memory=5), Rows(np.arange(0, 7, 2), np.array([1, 1, 2]), entries)
    assert (pool.add(rows), pool.add(rows)) == (2, 0)
    assert sorted(pool.view.rows["rhs"]) == [1, 2]


@pytest.mark.parametrize("kind", SIZES)
@pytest.mark.parametrize("sparse", [False, True])
def test_the_tree_finds_the_optimum_with_no_heuristic_and_never_passes_it(monkeypatch, kind, sparse):
    monkeypatch.setattr(rounds, "descend", lambda component, order, expired: order)
    for seed in range(3):
        dense = tournament(kind, 14 + seed, seed)
        search = Search(dense.to_sparse() if sparse else dense, np.arange(dense.n))
        _, bounds = search_from_one_round(search)
        assert bounds[-1] >= search.cost == fasrank.solve(dense.margins.clip(0), "dp").cost


@pytest.mark.parametrize("kind", ["even", "two scales"])
def test_no_order_in_a_node_costs_less_than_its_bound(monkeypatch, splits, kind):
    monkeypatch.setattr(tree, "TUNING", replace(tree.TUNING, cut_pause=0, stages=(1, 1)))
    monkeypatch.setattr(rounds.Rounds, "offer_order", lambda self, expired: None)
    dense = tournament(kind, 8, 1)
    place = np.array(list(itertools.permutations(range(8))), np.int8)
    backward = place[:, :, None] > place[:, None, :]
    costs = (backward * dense.margins.clip(0)).sum(axis=(1, 2))
    whole, _ = search_from_one_round(Search(dense, place[costs.argmin()].argsort()))
    columns, items = whole._lp.columns, whole._rounds.finder.items
    x = backward[:, items[columns["tail"]], items[columns["head"]]]
    assert any(len(outcome.children) == 2 for outcome in splits)
    for (parent, _), children, _ in splits:
        inside = [
            ((x[:, : len(node.fixed)] == node.fixed) | (node.fixed == FREE)).all(axis=1) for node in (parent, *children)
        ]
        np.testing.assert_array_equal(np.sum(inside[1:], axis=0), inside[0])
        for child, orders in zip(children, inside[1:], strict=True):
            assert (costs[orders] >= whole._lp.rounded_up(child.proved)).all()


def test_threads_search_the_same_tree(splits):
    runs = []
    for n_jobs in (1, 2, 5):
        search = Search(tournament("even", 30, 0), n_jobs=n_jobs)
        Prover(search).advance()
        runs.append((search.order.tolist(), [child.bound for outcome in splits for child in outcome.children]))
        splits.clear()
    assert len(runs[0][1]) > 50
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("k", [10, 14, 19])
def test_a_fence_takes_little_work_under_any_labels(k):
    for seed in range(3):
        search = Search(fence(k, seed), seed=seed)
        Prover(search).advance(work=1e9)
        assert search.bound == search.cost == k - 1
