"""The ranker of a fold says what the whole ranker would."""

import numpy as np
import pytest

from fasrank import PairwiseRanker
from fasrank.ranker.trial import TrialRanker
from fasrank.simulate import ProportionalHazards


@pytest.mark.parametrize("entry", [None, 0.1])
def test_a_trial_gives_the_same_ranks_and_probabilities(entry):
    X, y = ProportionalHazards().sample(200)
    whole, trial = (kind("kernel").fit(X, y) for kind in (PairwiseRanker, TrialRanker))
    np.testing.assert_array_equal(trial.rank(X[:40], entry=entry).rank, whole.rank(X[:40], entry=entry).rank)
    np.testing.assert_array_equal(trial.predict_probability(X), whole.predict_probability(X))
