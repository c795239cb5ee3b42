import numpy as np
import pytest
from sklearn.linear_model import GammaRegressor, LinearRegression, PoissonRegressor
from sklearn.neighbors import KNeighborsRegressor

import fasrank
from fasrank.losses import AFTRanker, FenchelYoungRanker, Omega
from fasrank.losses.targets import augmented_targets, weighted_targets
from fasrank.simulate import ProportionalHazards
from fasrank.survival.censoring import CensoringCurve
from fasrank.survival.sample import Sample


@pytest.mark.parametrize(
    ("omega", "peer"), [("squared", LinearRegression()), ("log", PoissonRegressor(alpha=0, solver="newton-cholesky"))]
)
def test_the_plain_form_is_weighted_regression(omega, peer, cohort):
    X, y = cohort
    model = FenchelYoungRanker(omega, augmented=False, tau=2.0).fit(X, y)
    time = np.minimum(y["time"], 2.0)
    weight = (y["event"] | (y["time"] >= 2.0)) / CensoringCurve(y["time"], y["event"]).before(time)
    np.testing.assert_allclose(model.coef_, peer.fit(X, time, weight).coef_, rtol=1e-3)
    np.testing.assert_allclose(model.predict_time(X), peer.predict(X), rtol=1e-3)


def test_a_users_omega_recovers_group_means():
    X, y = ProportionalHazards(n_features=1).sample(200, censoring=0)
    group = X > 0
    inverse_link = Omega(lambda u: -np.log(u), lambda u: -1 / u, lambda u: u**-2.0, lambda f: -1 / f)
    model = FenchelYoungRanker(inverse_link, tau=np.inf).fit(group, y)
    means = [y["time"][group[:, 0] == level].mean() for level in (False, True)]
    np.testing.assert_allclose(model.predict_time([[0], [1]]), means)


@pytest.mark.parametrize("augmented", [False, True])
def test_a_regressor_takes_the_place_of_the_linear_model(augmented, cohort):
    linear = FenchelYoungRanker(augmented=augmented).fit(*cohort)
    plugged = FenchelYoungRanker(augmented=augmented, regressor=LinearRegression()).fit(*cohort)
    np.testing.assert_allclose(plugged.predict(cohort[0]), linear.predict(cohort[0]), atol=1e-8)


def test_the_augmented_form_needs_no_weights_and_takes_any_working_model(cohort):
    model = FenchelYoungRanker(regressor=KNeighborsRegressor(30), working_model=AFTRanker("lognormal"))
    assert model.fit(*cohort).score(*cohort) > 0.7
    with pytest.raises(ValueError, match="takes no sample_weight"):
        model.set_params(augmented=False).fit(*cohort)


@pytest.fixture
def tied():
    X, y = ProportionalHazards(n_features=1).sample(80, censoring=0.5)
    sample = Sample(X, np.ceil(y["time"] * 5), y["event"], np.ones(80))
    return sample, CensoringCurve(sample.time, sample.event)


def test_augmented_targets_equal_the_martingale_integral(tied):
    sample, censoring = tied
    tau, rates = 6.0, np.exp(sample.Z[:, 0]) / 4

    def conditional_mean(s, rate):  # of the curve exp(-rate·t), joined by straight lines at whole times
        grid = np.arange(s, tau + 1)
        return s + np.trapezoid(np.exp(-rate * (grid - s)), grid)

    time, weight = weighted_targets(sample, censoring, tau)
    expected = time * weight
    for row, (end, event) in enumerate(zip(sample.time, sample.event, strict=True)):
        for s, hazard in zip(censoring.times, censoring.hazard, strict=True):
            censored = end == s and not event
            if s < tau:
                martingale = censored - (end > s or censored) * hazard
                expected[row] += conditional_mean(s, rates[row]) / censoring.at(s) * martingale
    targets = augmented_targets(sample, censoring, tau, lambda Z, times: np.exp(-np.exp(Z) / 4 * times))
    np.testing.assert_allclose(targets, expected, atol=1e-10)


def test_augmentation_keeps_the_mean_and_cuts_the_error():
    model = ProportionalHazards(n_features=2, signal=1.5)
    X, y = model.sample(20_000, censoring=0.5)
    truth = np.minimum(model.sample(20_000, censoring=0)[1]["time"], 1.5)
    sample = Sample(X, y["time"], y["event"], np.ones(len(X)))
    censoring = CensoringCurve(sample.time, sample.event)
    plain = np.multiply(*weighted_targets(sample, censoring, 1.5))
    right = augmented_targets(sample, censoring, 1.5, model.survival)
    wrong = augmented_targets(sample, censoring, 1.5, lambda Z, times: model.survival(-Z, times))
    early = model.risk(X) > 0
    for targets in (right, wrong):
        assert targets[early].mean() == pytest.approx(truth[early].mean(), abs=0.02)
    assert np.var(right - truth) < np.var(plain - truth) / 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"omega": "huber"}, "omega must be"),
        ({"omega": Omega(np.square, np.positive, np.ones_like, np.negative)}, "must undo gradient"),
        ({"omega": "log", "regressor": GammaRegressor()}, "squared loss"),
        ({"tau": -1}, "tau must be"),
        ({"tau": 99}, "Nobody is followed up to tau=99"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        FenchelYoungRanker(**options).fit(np.arange(9.0)[:, None], fasrank.outcome(range(1, 10), [1] * 8 + [0]))
