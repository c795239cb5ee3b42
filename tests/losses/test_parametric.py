"""The reported parameters mean what the docs say: SciPy gives the same likelihood and curves from them."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize

import fasrank
from fasrank.losses import AFTRanker, ExponentialFamilyRanker, WeibullShapeRanker, fit_aft, fit_cox
from fasrank.simulate import LogNormal

LAWS = {
    "weibull": (AFTRanker("weibull"), lambda theta, scale: stats.weibull_min(1 / scale, scale=np.exp(theta))),
    "lognormal": (AFTRanker("lognormal"), lambda theta, scale: stats.lognorm(scale, scale=np.exp(theta))),
    "loglogistic": (AFTRanker("loglogistic"), lambda theta, scale: stats.fisk(1 / scale, scale=np.exp(theta))),
    "shape": (WeibullShapeRanker(), lambda theta, scale: stats.weibull_min(np.exp(theta), scale=scale)),
    "exponential": (ExponentialFamilyRanker(), lambda theta, scale: stats.expon(scale=np.exp(theta))),
    "chi2": (ExponentialFamilyRanker("chi2"), lambda theta, scale: stats.chi2(np.exp(theta), scale=scale)),
    "normal": (ExponentialFamilyRanker("normal"), stats.norm),
    "laplace": (ExponentialFamilyRanker("laplace"), stats.laplace),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_fit_is_the_maximum_of_the_censored_likelihood(name):
    model, law = LAWS[name]
    X, y = LogNormal(n_features=2).sample(200)
    X += 1
    time, event = y["time"], y["event"]
    time[np.argmin(time)] = 0
    zero = (time == 0) & (name not in ("normal", "laplace"))
    assert event[np.argmin(time)]

    def loss(parameters):
        fitted = law(parameters[0] + X @ parameters[2:], np.exp(parameters[1]))
        at = np.where(zero, time[time > 0].min(), time)
        return -np.select([zero, event], [fitted.logcdf(at), fitted.logpdf(at)], fitted.logsf(at)).sum()

    model.fit(X, y)
    found = np.array([model.intercept_, np.log(model.scale_), *model.coef_])
    tolerance = 0.02 if name == "laplace" else 1e-6
    assert -loss(found) == pytest.approx(model.log_likelihood_, abs=tolerance)
    assert minimize(loss, found, options={"maxiter": 5}).fun > loss(found) - tolerance
    times = [0, 0.5, 2, np.inf]
    curves = law(model.intercept_ + (X @ model.coef_.to_numpy())[:, None], model.scale_).sf(times)
    np.testing.assert_allclose(model.predict_survival(X, times), curves, atol=1e-9)
    assert np.corrcoef(model.predict(X), X @ model.coef_.to_numpy())[0, 1] == pytest.approx(-1)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_users_family_gives_a_risk_whichever_way_its_parameter_points(sign, cohort):
    own = ExponentialFamilyRanker(lambda theta: stats.expon(scale=np.exp(sign * theta))).fit(*cohort)
    built_in = ExponentialFamilyRanker("exponential").fit(*cohort)
    np.testing.assert_allclose(own.predict(cohort[0]), built_in.predict(cohort[0]), atol=1e-6)
    assert own.log_likelihood_ == pytest.approx(built_in.log_likelihood_)


@pytest.mark.parametrize(("fit", "estimator"), [(fit_cox, fasrank.losses.CoxRanker), (fit_aft, AFTRanker)])
def test_the_route_for_prepared_matrices_gives_the_estimators_curves(fit, estimator):
    X, y = LogNormal(n_features=3).sample(100)
    Z, times = (X - X.mean(axis=0)) / X.std(axis=0), np.array([0.3, 1.0])
    expected = estimator(alpha=1.0).fit(X, y).predict_survival(X, times)
    np.testing.assert_allclose(fit(Z, y["time"], y["event"]).survival(Z, times), expected, atol=1e-10)
