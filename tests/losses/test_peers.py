"""Agreement with other libraries, on real cohorts."""

import numpy as np
import pandas as pd
import pytest

import fasrank
from fasrank.losses import AFTRanker, CoxRanker, HeteroscedasticAFTRanker

lifelines = pytest.importorskip("lifelines")
datasets = pytest.importorskip("sksurv.datasets")
linear_model = pytest.importorskip("sksurv.linear_model")

FITTERS = {
    "weibull": lifelines.WeibullAFTFitter,
    "lognormal": lifelines.LogNormalAFTFitter,
    "loglogistic": lifelines.LogLogisticAFTFitter,
}
TIGHT = {"precision": 1e-12, "r_precision": 1e-15}


@pytest.fixture(scope="module", params=["gbsg2", "whas500", "veterans_lung_cancer"])
def real(request):
    """Standardised covariates, on which a tolerance means the same for each coefficient, and the outcome."""
    X, y = getattr(datasets, f"load_{request.param}")()
    X = pd.get_dummies(X, drop_first=True).astype(float)
    return (X - X.mean()) / X.std(ddof=0), fasrank.outcome(*(y[name] for name in y.dtype.names[::-1]))


def joined(X, y):
    return X.assign(time=y["time"], event=y["event"])


def fit_to_convergence(fitter, table, **options):
    """By default lifelines stops more than 1e-5 short of its own maximum, so run its optimiser for longer."""
    fitter._scipy_fit_method = "SLSQP"
    return fitter.fit(table, "time", "event", fit_options={"ftol": 1e-16, "maxiter": 1000}, **options)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("alpha", [0, 5.0])
def test_cox_matches_scikit_survival(real, ties, alpha):
    ours = CoxRanker(alpha, ties=ties).fit(*real)
    theirs = linear_model.CoxPHSurvivalAnalysis(alpha, ties=ties, tol=1e-13).fit(*real)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    if ties == "breslow":
        curves = theirs.predict_survival_function(real[0][:5], return_array=True)
        np.testing.assert_allclose(ours.predict_survival(real[0][:5], theirs.unique_times_), curves, atol=1e-6)


@pytest.mark.filterwarnings("ignore:It appears your weights")
@pytest.mark.parametrize("weighted", [False, True])
def test_cox_matches_lifelines(real, weighted):
    X, y = real
    weight = np.random.default_rng(0).integers(1, 4, len(X)) if weighted else np.ones(len(X))
    ours = CoxRanker().fit(X, y, weight)
    theirs = lifelines.CoxPHFitter().fit(
        joined(X, y).assign(w=weight), "time", "event", weights_col="w", fit_options=TIGHT
    )
    np.testing.assert_allclose(ours.coef_, theirs.params_[X.columns], atol=1e-6)
    assert ours.log_likelihood_ == pytest.approx(theirs.log_likelihood_, abs=1e-6)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
def test_elastic_net_matches_coxnet(real, l1_ratio):
    X, y = real
    ours = CoxRanker(0.05 * len(X), l1_ratio, "breslow").fit(X, y)
    theirs = linear_model.CoxnetSurvivalAnalysis(alphas=[0.05], l1_ratio=l1_ratio, tol=1e-20).fit(X, y).coef_[:, 0]
    np.testing.assert_allclose(ours.coef_, theirs, atol=1e-5)
    assert 0 < (ours.coef_ == 0).sum() == (theirs == 0).sum()


@pytest.mark.parametrize("distribution", FITTERS)
def test_aft_matches_lifelines(real, distribution):
    X, y = real
    ours = AFTRanker(distribution).fit(X, y)
    theirs = fit_to_convergence(FITTERS[distribution](), joined(X, y))
    location = theirs.params_[theirs.params_.index[0][0]]
    np.testing.assert_allclose([*ours.coef_, ours.intercept_], location[[*X.columns, "Intercept"]], atol=1e-5)
    assert ours.log_likelihood_ == pytest.approx(theirs.log_likelihood_, abs=1e-6)
    times = np.quantile(y["time"], [0.1, 0.5, 0.9])
    curves = theirs.predict_survival_function(X[:5], times=times).T
    np.testing.assert_allclose(ours.predict_survival(X[:5], times), curves, atol=1e-5)


def test_heteroscedastic_aft_matches_lifelines(cohort):
    X, y = cohort
    ours = HeteroscedasticAFTRanker().fit(X[["age", "marker"]], y)
    theirs = fit_to_convergence(lifelines.LogNormalAFTFitter(), joined(X[["age", "marker"]], y), ancillary=True)
    np.testing.assert_allclose(ours.coef_, theirs.params_["mu_"][["age", "marker"]], atol=1e-5)
    np.testing.assert_allclose(ours.scale_coef_, theirs.params_["sigma_"][["age", "marker"]], atol=1e-5)
    assert ours.log_likelihood_ == pytest.approx(theirs.log_likelihood_, abs=1e-6)
