import numpy as np
import pytest
from scipy.optimize import approx_fprime

from fasrank import outcome
from fasrank.pairs import AdditiveHazards, KernelOdds, SurvivalForest
from fasrank.pairs.additive import HazardLikelihood
from fasrank.pairs.kernel import _OddsLikelihood
from fasrank.simulate import ProportionalHazards, Wheel


def exponential(risk_of, n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    time, lost = rng.exponential(np.exp(-risk_of(X))), rng.exponential(3, n)
    return X, outcome(np.minimum(time, lost), time <= lost)


@pytest.mark.parametrize("kind", [HazardLikelihood, _OddsLikelihood])
@pytest.mark.parametrize("censoring", [0.0, 0.4])
def test_derivatives_match_finite_differences(training_of, kind, censoring):
    X, y = Wheel(3).sample(60, censoring)
    training = training_of(X, outcome(np.round(2 * y["time"]), y["event"]))
    likelihood, size, width = kind(training, training.X), len(training.grid), 3
    if kind is HazardLikelihood:
        likelihood.drifting, width = np.array([2, 0]), 3 + 2 * len(likelihood.waves)
    point = np.append(np.linspace(-2, 1, size), np.random.default_rng(0).normal(0, 0.3, width))
    _, gradient, information = likelihood.derivatives(point)
    np.testing.assert_allclose(gradient, approx_fprime(point, lambda at: likelihood.derivatives(at)[0]), atol=1e-4)
    np.testing.assert_allclose(
        information(), -approx_fprime(point, lambda at: likelihood.derivatives(at)[1]), atol=1e-3
    )


@pytest.mark.parametrize(
    ("model", "risk_of", "error"),
    [
        (AdditiveHazards(), lambda X: X[:, 0] + np.abs(X[:, 1]), 0.025),
        (KernelOdds(), lambda X: 0.7 * X[:, 0] * X[:, 1], 0.04),
        (SurvivalForest(60, leaf_scale=1), lambda X: 1.5 * ((X[:, 0] > 0) & (X[:, 1] > 0)), 0.06),
    ],
)
def test_curves_approach_the_true_ones(training_of, learned, model, risk_of, error):
    training, fresh = training_of(*exponential(risk_of, 2000, 3), tau=2), exponential(risk_of, 300, 3, seed=1)[0]
    truth = np.exp(-np.outer(np.exp(risk_of(fresh)), training.grid))
    assert (
        np.abs(learned(model, training).profiles(fresh) - truth).mean() < error < np.abs(truth - truth.mean(0)).mean()
    )


def test_effects_drift_only_where_they_change_with_time(training_of, learned):
    assert sorted(learned(AdditiveHazards(), training_of(*Wheel(6).sample(600))).drifting_) == [0, 1]
    assert len(learned(AdditiveHazards(), training_of(*ProportionalHazards().sample(600))).drifting_) == 0


def test_a_tree_that_cannot_split_is_the_kaplan_meier_curve_of_its_half(training_of, learned):
    X, y = exponential(lambda X: X[:, 0], 4000, 1)
    time = np.ceil(3 * y["time"])
    training = training_of(X, outcome(time, y["event"]), tau=6)
    expected = np.cumprod([1 - (y["event"] & (time == t)).sum() / (time >= t).sum() for t in range(1, 6)])
    np.testing.assert_allclose(
        learned(SurvivalForest(leaf_scale=1e9), training).profiles(X[:1])[0], expected, atol=0.003
    )


def test_a_table_wider_than_it_is_long_finds_a_shared_factor(training_of, learned):
    factor, y = exponential(lambda X: 1.5 * X[:, 0], 120, 1)
    X = 0.3 * factor + np.random.default_rng(1).standard_normal((120, 500))
    curves = learned(AdditiveHazards(), training_of(X[:80], y[:80])).profiles(X[80:])
    assert np.corrcoef(curves.mean(axis=1), factor[80:, 0])[0, 1] < -0.9
