import numpy as np
import pytest

from fasrank.pairs import SurvivalForest
from fasrank.pairs.leaves import leaf_totals
from fasrank.simulate import Wheel


def leaf_curve(row, feature, child, cut, curves):
    node = 0
    while feature[node] >= 0:
        node = child[node] + (row[feature[node]] > cut[node])
    return curves[child[node]]


@pytest.mark.parametrize("n_trees", [1, 4, 7])
def test_totals_are_those_of_walking_each_subject_down_each_tree(n_trees):
    trees, rows = SurvivalForest(n_trees).fit(*Wheel(3).sample(200)).trees_, Wheel(3).sample(50, seed=1)[0]
    expected = [sum(leaf_curve(row, *tree) for tree in trees) for row in rows]
    np.testing.assert_allclose(leaf_totals(rows.T.copy(), trees), expected, rtol=1e-6)
