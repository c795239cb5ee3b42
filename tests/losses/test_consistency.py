"""The paper's claims: which losses reach the best C-index in which family, and which cannot."""

from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

import fasrank
from fasrank.losses import METHODS, ExponentialFamilyRanker, FenchelYoungRanker, SmoothCRanker
from fasrank.simulate import Dice, Heteroscedastic, LogNormal, ProportionalHazards, WeibullShapes, Wheel

PH, AFT, AFT_H, SHAPES = (model(5) for model in (ProportionalHazards, LogNormal, Heteroscedastic, WeibullShapes))
REGRESSIONS = ["least_squares", "log_link", "augmented"]
CLAIMS = [
    *((PH, name) for name in ["cox", "cox_lasso", "weibull", "smooth_c", *REGRESSIONS]),
    *((AFT, name) for name in ["lognormal", "smooth_c", *REGRESSIONS]),
    *((AFT_H, name) for name in ["heteroscedastic", "smooth_c", *REGRESSIONS]),
    *((SHAPES, name) for name in ["weibull_shape", "smooth_c"]),
]


def mean_excess(model, make, n, repeats, censoring=0.4):
    """Excess risk on fresh subjects, against the best C-index at the horizon that each fit used."""
    fresh, _ = model.sample(250, seed=99)
    fits = [make().fit(*model.sample(n, censoring, seed)) for seed in range(repeats)]
    return np.mean([model.oracle(fresh, getattr(fit, "tau_", None)).excess_risk(fit.predict(fresh)) for fit in fits])


@pytest.mark.parametrize(("model", "name"), CLAIMS, ids=lambda x: x if isinstance(x, str) else type(x).__name__)
def test_excess_risk_falls_toward_zero_under_censoring(model, name):
    small, medium, large = (mean_excess(model, METHODS[name], n, k) for n, k in [(80, 4), (800, 3), (10_000, 1)])
    assert small > medium > large
    assert large < min(0.0015, small / 10)


@pytest.mark.parametrize("family", ["exponential", "chi2", "normal", "laplace"])
def test_an_exponential_family_recovers_its_parameter(family):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 2))
    theta = X @ [0.5, -0.3]
    time = {
        "exponential": rng.exponential(np.exp(theta)),
        "chi2": rng.chisquare(np.exp(1 + theta)),
        "normal": rng.normal(20 + theta),
        "laplace": rng.laplace(20 + theta),
    }[family]
    dropout = rng.permutation(time) + 0.35 * (time.std() if family in ("normal", "laplace") else np.median(time))
    y = fasrank.outcome(np.minimum(time, dropout), time <= dropout)
    assert 0.35 < 1 - y["event"].mean() < 0.45
    np.testing.assert_allclose(ExponentialFamilyRanker(family).fit(X, y).coef_, [0.5, -0.3], atol=0.04)


@pytest.mark.parametrize("n", [2000, 20_000])
def test_least_squares_ranks_weibull_shapes_backwards(n):
    fresh, _ = SHAPES.sample(250, seed=99)
    oracle, train = SHAPES.oracle(fresh), SHAPES.sample(n, censoring=0)
    least_squares = FenchelYoungRanker(tau=np.inf).fit(*train).predict(fresh)
    assert oracle.expected_c(least_squares) < 0.48
    assert oracle.excess_risk(METHODS["weibull_shape"]().fit(*train).predict(fresh)) < 0.001


def test_no_score_suits_two_populations_of_dice():
    """Proposition 3.8. The best order gives up the lightest arc of the cycle, which depends on the numbers."""
    dice = [np.repeat(range(3), counts) for counts in [(9, 9, 2), (2, 9, 9)]]
    home, away = (Dice().oracle(np.eye(3)[die]) for die in dice)
    for risk in np.ndindex(3, 3, 3):  # every score there is, ties included
        excess = [oracle.excess_risk(np.take(risk, die)) for oracle, die in zip((home, away), dice, strict=True)]
        assert max(excess) > 0.004


@pytest.mark.parametrize("name", [*METHODS, "boosting"])
def test_every_score_fitted_on_one_population_fails_on_another(name):
    boosting = partial(FenchelYoungRanker, regressor=HistGradientBoostingRegressor(max_iter=30))
    fit = METHODS.get(name, boosting)().fit(*Wheel(centre=(-1.5, 0)).sample(5000, 0.4))
    there = Wheel(centre=(1.5, 0))
    fresh, _ = there.sample(150)
    assert there.oracle(fresh, getattr(fit, "tau_", None)).excess_risk(fit.predict(fresh)) > 0.03


def test_smooth_c_is_consistent_in_family_d_for_its_own_population():
    assert mean_excess(Dice((1, 4.5, 4.5)), SmoothCRanker, 10_000, 1) < 1e-9
