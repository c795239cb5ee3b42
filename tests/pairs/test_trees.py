"""A leaf's curve is the hazard of exactly the subjects whom the tree sends there."""

import numpy as np

from fasrank.pairs.leaves import leaf_totals
from fasrank.pairs.trees import MIN_LEAF, Growth, grow_trees


def test_a_leaf_has_the_weighted_hazards_of_its_subjects():
    rng, n, step = np.random.default_rng(0), 300, np.arange(1, 5)
    columns, last, weight = rng.random((3, n)), rng.integers(1, 5, n), rng.uniform(0.5, 2, n)
    failed = rng.random(n) < columns[0]
    spans = np.column_stack([np.zeros(n), last]).astype(np.uint8)
    growth = Growth(columns, spans, np.column_stack([weight, weight * failed]), np.arange(3), 2, 10.0, 0.0)
    (tree,) = grow_trees(growth, n, len(step), np.ones(1, np.uint64))
    curves, leaf = np.unique(leaf_totals(columns, [tree]), axis=0, return_inverse=True)
    assert len(curves) > 3
    for index, curve in enumerate(curves):
        own = weight * (leaf == index)
        at_risk, failures = own @ (last[:, None] >= step), (own * failed) @ (last[:, None] == step)
        assert np.count_nonzero(own) >= MIN_LEAF
        np.testing.assert_allclose((curve * at_risk), failures, rtol=1e-5)
