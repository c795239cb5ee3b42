import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from fasrank import outcome
from fasrank.pairs import PairLogistic
from fasrank.simulate import ProportionalHazards, Wheel
from fasrank.survival.censoring import CensoringCurve


@pytest.mark.parametrize("interactions", [False, True])
def test_the_fit_is_scikit_learns_on_all_weighted_pairs(training_of, learned, interactions):
    X, y = Wheel(3).sample(90)
    time, event = y["time"], y["event"]
    i, j = np.nonzero(event[:, None] & (time[:, None] < np.minimum(time, 1.5)))
    weight = CensoringCurve(time, event).before(time[i]) ** -2.0
    phi, (a, b) = 1.5 * np.tanh(X), np.triu_indices(3 * interactions, 1)
    rows = np.hstack([X[i] - X[j], phi[i][:, a] * phi[j][:, b] - phi[i][:, b] * phi[j][:, a]])
    weight *= len(set(i)) / weight.sum() / 2
    peer = LogisticRegression(C=1 / 2.0, fit_intercept=False, tol=1e-10)
    peer.fit(np.vstack([rows, -rows]), np.repeat([1, 0], len(i)), sample_weight=np.tile(weight, 2))

    model = learned(PairLogistic(interactions, alpha=2.0), training_of(X, y, tau=1.5))
    np.testing.assert_allclose(np.append(model.coef_, model.skew_[a, b]), peer.coef_[0], atol=1e-4)


def test_folds_penalise_noise_more_than_signal(training_of, learned):
    X, y = ProportionalHazards().sample(200)
    noise = outcome(y["time"][::-1], y["event"][::-1])
    assert (
        learned(PairLogistic(), training_of(X, noise)).alphas_[0]
        > 5 * learned(PairLogistic(), training_of(X, y)).alphas_[0]
    )


def test_a_wide_table_interacts_through_few_components(training_of, learned):
    model = learned(PairLogistic(interactions=True, alpha=10.0), training_of(*Wheel(60).sample(50)))
    assert model.skew_.shape == (24, 24)
