import numpy as np
import pytest
from scipy import integrate, stats

from fasrank import losses
from fasrank.losses import fenchel_young_bound, lipschitz_constant, measured_lipschitz, score_error_bound
from fasrank.simulate import Heteroscedastic, LogNormal, ProportionalHazards


@pytest.mark.parametrize(
    ("model", "estimator", "law"),
    [
        (ProportionalHazards(), losses.CoxRanker("ridge"), "cox"),
        (LogNormal(), losses.AFTRanker("lognormal", "ridge"), "lognormal"),
        (Heteroscedastic(), losses.HeteroscedasticAFTRanker(alpha="ridge"), "lognormal"),
    ],
)
def test_theorem_4_2_bounds_the_simulated_excess_risk(model, estimator, law):
    X, _ = model.sample(400, seed=9)
    oracle = model.oracle(X)
    lipschitz = lipschitz_constant(law, model.noise(X).min() if law != "cox" else 1)
    assert measured_lipschitz(oracle.margins, model.risk(X)) <= lipschitz
    bounds = []
    for n in (50, 500, 5000):
        risk = estimator.fit(*model.sample(n, 0.4)).predict(X)
        bounds.append(score_error_bound(risk, model.risk(X), lipschitz))
        assert 0 < oracle.excess_risk(risk) < bounds[-1]
    assert bounds[2] < bounds[0] / 4


@pytest.mark.parametrize("model", [ProportionalHazards(), Heteroscedastic(signal=0.3)])
@pytest.mark.parametrize("omega", ["squared", "log"])
def test_theorem_4_5_bounds_the_simulated_excess_risk(model, omega):
    X, _ = model.sample(400, seed=9)
    oracle, mean = model.oracle(X), model.mean_time(X)
    for n in (50, 5000):
        fit = losses.FenchelYoungRanker(omega, tau=np.inf).fit(*model.sample(n, 0))
        gamma = 1 if omega == "squared" else np.sqrt(max(mean.max(), fit.predict_time(X).max()))
        excess_loss = losses.OMEGAS[omega].loss(-fit.predict(X), mean).mean()
        bound = fenchel_young_bound(excess_loss, measured_lipschitz(oracle.margins, mean), gamma)
        assert 0 < oracle.excess_risk(fit.predict(X)) < bound


@pytest.mark.parametrize(
    ("name", "noise"), [("weibull", stats.gumbel_l), ("lognormal", stats.norm), ("loglogistic", stats.logistic)]
)
def test_an_aft_constant_is_twice_the_peak_density_of_a_difference_of_errors(name, noise):
    grid = np.linspace(-60, 60, 4001)
    assert lipschitz_constant(name, 2.0) == pytest.approx(2 * integrate.trapezoid(noise.pdf(grid, 0, 2) ** 2, grid))


def test_worked_values():
    assert score_error_bound([11, 12, 16], [1, 2, 3], lipschitz=0.5) == pytest.approx(1.0)
    assert fenchel_young_bound(0.04, lipschitz=0.5, gamma=3) == pytest.approx(1.2)
    assert measured_lipschitz([[0, 0.2], [-0.2, 0]], [1, 1]) == np.inf
    with pytest.raises(ValueError, match="excess_loss must be 0 or more"):
        fenchel_young_bound(-1, 1)
