import numpy as np
import pytest

from fasrank import PairwiseRanker
from fasrank.simulate import ProportionalHazards

X, Y = ProportionalHazards(n_features=3).sample(300)


def test_groups_are_the_training_thirds_whoever_else_is_ranked():
    ranker = PairwiseRanker("cox").fit(X, Y)
    everyone = ranker.rank(X).to_frame()
    assert list(everyone) == ["rank", "risk", "probability", "group"]
    assert np.array_equal(everyone["probability"], ranker.predict_probability(X))
    assert everyone.sort_values("probability")["group"].tolist() == ["low"] * 100 + ["middle"] * 100 + ["high"] * 100
    assert set(ranker.rank(X[everyone.nsmallest(20, "probability").index]).group) == {"low"}


@pytest.mark.parametrize(
    ("cuts", "names"), [(0.8, ["low", "high"]), ([0.5, 0.8, 0.95], ["1 (lowest)", "2", "3", "4 (highest)"])]
)
def test_the_users_own_cut_points(cuts, names):
    ranking = PairwiseRanker("cox", cut_points=cuts).fit(X, Y).rank(X)
    assert ranking.group.tolist() == [names[np.sum(chance >= np.array(cuts))] for chance in ranking.probability]


@pytest.mark.parametrize("cuts", [[], [10, 20], [0.3, 0.2], [0.2, 0.2], [0, 0.5], [np.nan], "thirds", [[0.1, 0.2]]])
def test_bad_cut_points_are_refused(cuts):
    with pytest.raises(ValueError, match="cut_points= must be rising probabilities"):
        PairwiseRanker("cox", cut_points=cuts).fit(X, Y)


def test_a_common_lowest_probability_is_the_low_group():
    marked = (X[:, :1] > 0.7).astype(float)
    groups = PairwiseRanker("cox").fit(marked, Y).rank(marked).group
    assert groups.tolist() == np.where(marked[:, 0], "high", "low").tolist()
