import numpy as np
import pytest

from fasrank import PairwiseRanker
from fasrank.pairs import Blend, PairLogistic
from fasrank.simulate import ProportionalHazards, Wheel


@pytest.mark.parametrize("other", ["additive", PairLogistic(alpha=1.0)])
def test_a_blends_margins_are_the_weighted_mean_of_its_members(other):
    X, y = ProportionalHazards().sample(80)
    cox, second = (PairwiseRanker(model).fit(X, y).margins(X) for model in ("cox", other))
    ranker = PairwiseRanker(Blend(["cox", other, "forest"], [3, 1, 0])).fit(X, y)
    np.testing.assert_allclose(ranker.margins(X), 0.75 * cox + 0.25 * second, atol=1e-12)
    assert list(ranker.weights_.values()) == [0.75, 0.25, 0]


def test_weights_move_far_on_clear_evidence_and_little_without():
    blend = Blend(["cox", PairLogistic(interactions=True, alpha=5.0)], [0.9, 0.1], adapt=True)
    assert PairwiseRanker(blend).fit(*Wheel().sample(1500)).weights_["cox"] < 0.5
    assert PairwiseRanker(blend).fit(*ProportionalHazards().sample(80)).weights_["cox"] == pytest.approx(0.9, abs=0.1)


@pytest.mark.parametrize("blend", [Blend([]), Blend(["cox"], [1, 2]), Blend(["cox"], [0]), Blend(["cox"], [np.nan])])
def test_bad_weights_are_refused(blend):
    with pytest.raises(ValueError, match="A blend needs"):
        PairwiseRanker(blend).fit(*Wheel().sample(30))
