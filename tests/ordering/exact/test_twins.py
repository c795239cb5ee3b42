import numpy as np

import fasrank
from fasrank.ordering.exact.twins import Twins
from fasrank.ordering.problem.component import Dense


def test_merging_twins_keeps_the_optimum_and_orders_carry_over():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        weights, kind = rng.integers(0, 2 + seed, (9, 9)), rng.integers(0, 9, 17)
        original = Dense((weights - weights.T)[np.ix_(kind, kind)].copy())
        twins = Twins(original)
        assert twins.graph.n == len(np.unique(original.margins, axis=0))
        order = rng.permutation(twins.graph.n)
        assert original.cost(twins.lift(order)) == twins.graph.cost(order)
        assert np.array_equal(twins.project(twins.lift(order)), order)
        optimum = fasrank.solve(original.margins.clip(0), "dp").cost
        assert fasrank.solve(twins.graph.margins.clip(0), "dp").cost == optimum
        assert fasrank.solve(original.margins.clip(0), "ilp", initial_order=np.arange(17)).cost == optimum


def test_rows_that_only_hash_alike_are_not_merged():
    margins = np.zeros((16, 16), np.int64)
    margins[15, :2] = 8, -1  # the hash of a row of zeros
    assert Twins(Dense(margins - margins.T)).graph.n == 4
