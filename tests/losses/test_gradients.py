"""Every loss's derivatives against finite differences."""

import numpy as np
import pytest
from scipy.special import expit

from fasrank.losses import OMEGAS
from fasrank.losses.cox.likelihood import PartialLikelihood
from fasrank.losses.cox.risk_sums import RiskSums
from fasrank.losses.laws import CHI_SQUARED, GUMBEL, LAPLACE, LOGISTIC, NORMAL, LocationScale
from fasrank.losses.likelihood import CensoredLikelihood, Specification
from fasrank.losses.omega import FenchelYoungLoss, Units
from fasrank.losses.smooth_pairs import ComparablePairs

RNG = np.random.default_rng(0)
Z, TIME, WEIGHT = RNG.normal(size=(60, 3)), RNG.integers(1, 15, 60) / 7, RNG.uniform(0.5, 2, 60)
KIND = RNG.choice(3, 60, p=[0.6, 0.3, 0.1])
NOISES = {"gumbel": GUMBEL, "normal": NORMAL, "logistic": LOGISTIC, "laplace": LAPLACE}
SHAPES = {
    "fixed scale": ((0.0,), (True,)),
    "aft": ((0.0, 1.0), (True, False)),
    "heteroscedastic": ((0.0, 1.0), (True, False, True)),
    "varying shape": ((0.0, 1.0), (False, False, True)),
}
MODELS = {
    f"{noise} {shape}": Specification(LocationScale(NOISES[noise]), *SHAPES[shape])
    for noise in NOISES
    for shape in SHAPES
} | {"chi2": Specification(CHI_SQUARED, (0.0, 0.0), (True, False))}
OBJECTIVES = {
    **{name: CensoredLikelihood(Z, model, np.log(TIME), KIND, WEIGHT) for name, model in MODELS.items()},
    **{ties: PartialLikelihood(Z, RiskSums(TIME, KIND == 0, WEIGHT, ties)) for ties in ("efron", "breslow")},
    **{name: FenchelYoungLoss(Z, omega, TIME, WEIGHT, Units(omega, TIME, WEIGHT)) for name, omega in OMEGAS.items()},
}


@pytest.mark.parametrize("name", OBJECTIVES)
def test_gradient_and_hessian(name, finite_differences):
    objective = OBJECTIVES[name]
    theta = objective.start + np.random.default_rng(1).normal(0, 0.2, len(objective.start))
    loss = objective(theta)
    np.testing.assert_allclose(loss.gradient, finite_differences(lambda t: objective(t).value, theta), atol=1e-5)
    hessian = finite_differences(lambda t: objective(t).gradient, theta)
    mask = np.arange(len(theta)) != objective.slopes[0, 1]
    np.testing.assert_allclose(loss.hessian(np.ones_like(mask)), hessian, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(loss.hessian(mask), hessian[np.ix_(mask, mask)], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("n", "spread"), [(40, 1), (40, 300), (1500, 3)], ids=["pairs", "saturated", "series"])
def test_smooth_c_and_its_gradient_match_the_definition(n, spread, finite_differences):
    rng = np.random.default_rng(n)
    time, event, weight = rng.integers(0, 25, n) * 1.0, rng.random(n) < 0.7, rng.uniform(0.5, 2, n)
    first_weight = event * (time < 20) * rng.uniform(1, 3, n)
    design = rng.normal(0, spread, (n, 2))
    design[0] *= 1000
    pair_weight = np.outer(first_weight, weight) * ((time[:, None] < time) | ((time[:, None] == time) & ~event))

    def defined(coef):
        score = design @ coef
        return np.average(expit(score[:, None] - score), weights=pair_weight)

    coef = np.array([1.0, -0.5])
    value, gradient = ComparablePairs(time, event, weight, first_weight).smooth_c(design @ coef)
    assert value == pytest.approx(defined(coef), abs=1e-8)
    np.testing.assert_allclose(gradient @ design, finite_differences(defined, coef, 1e-6), atol=1e-6)
