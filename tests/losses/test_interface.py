"""What every estimator promises: the scikit-learn interface, raw tables, weights, and hard data."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import fasrank
from fasrank import losses
from fasrank.losses import METHODS, AFTRanker, CoxRanker, ExponentialFamilyRanker, PenaltyWarning, SmoothCRanker
from fasrank.survival.outcome import read_outcome

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LINEAR = {
    "cox": CoxRanker,
    "weibull": AFTRanker,
    "lognormal": partial(AFTRanker, "lognormal"),
    "loglogistic": partial(AFTRanker, "loglogistic"),
    "heteroscedastic": losses.HeteroscedasticAFTRanker,
    "weibull_shape": losses.WeibullShapeRanker,
    **{family: partial(ExponentialFamilyRanker, family) for family in ("exponential", "chi2", "normal", "laplace")},
    "augmented": losses.FenchelYoungRanker,
    "log_link": partial(losses.FenchelYoungRanker, "log", augmented=False),
}
DEFAULTS = LINEAR | {"smooth_c": SmoothCRanker, "lasso": partial(CoxRanker, l1_ratio=1.0)}
every_estimator = pytest.mark.parametrize("make", DEFAULTS.values(), ids=DEFAULTS)
every_newton_fit = pytest.mark.parametrize("make", LINEAR.values(), ids=LINEAR)


def assert_same_up_to_scale(risk, other):
    np.testing.assert_allclose(*((r - r.mean()) / r.std() for r in (risk, other)), atol=1e-3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in losses.__all__ if name.endswith("Ranker")])
def test_scikit_learn_checks(name, monkeypatch):
    def as_outcome(y, sample_weight=None):  # the checks pass class labels and numbers
        time = np.unique(np.asarray(y).ravel(), return_inverse=True)[1] + 1.0
        return read_outcome(fasrank.outcome(time, np.ones(len(time), dtype=bool)), sample_weight)

    monkeypatch.setattr("fasrank.survival.sample.read_outcome", as_outcome)
    monkeypatch.setattr(losses.RiskEstimator, "score", lambda self, X, y: float(self.predict(X).std()))
    estimator = CoxRanker(ties="breslow") if name == "CoxRanker" else getattr(losses, name)()
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 35
    assert not failed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", METHODS)
def test_named_methods_take_a_raw_table_quietly(name, cohort):
    X, y = cohort
    X = X.assign(site=np.resize(["north", "south", None], len(X)), constant=1, age=X.age.mask(X.index % 9 == 0))
    X.loc[np.flatnonzero(~y["event"])[:2], "site"] = "no events here"
    model = pickle.loads(pickle.dumps(METHODS[name]().fit(X, y)))
    assert list(model.coef_.index) == ["age", "marker", "dose", "site=north", "site=south"]
    assert np.isfinite(model.predict(X.assign(site=X.site.mask(X.index < 9, "unseen"))[X.columns[::-1]])).all()
    assert model.score(X, y) > (0.5 if name == "weibull_shape" else 0.68)


@every_estimator
def test_identical_rows_tie_exactly(make, cohort):
    X, y = cohort
    assert len(set(make().fit(X, y).predict(X.iloc[[5] * 37]))) == 1


@every_estimator
def test_a_weight_is_a_number_of_repeats(make, cohort):
    X, y = cohort
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), counts)
    model = make().set_params(alpha=20.0, **({"ties": "breslow"} if isinstance(make(), CoxRanker) else {}))
    repeated = model.fit(X.iloc[rows], y[rows]).coef_
    np.testing.assert_allclose(model.fit(X, y, counts).coef_, repeated, rtol=1e-3)


@pytest.mark.filterwarnings("error")
@every_estimator
def test_weights_that_sum_to_one_change_nothing(make, cohort):
    X, y = cohort
    np.testing.assert_allclose(make().fit(X, y, np.full(len(X), 1 / len(X))).coef_, make().fit(X, y).coef_, rtol=1e-3)


@every_estimator
@pytest.mark.parametrize("unit", [31_557_600, 1e-9])
def test_the_unit_of_time_does_not_matter(make, unit, cohort):
    X, y = cohort
    rescaled = make().fit(X, fasrank.outcome(y["time"] * unit, y["event"]))
    assert_same_up_to_scale(rescaled.predict(X), make().fit(X, y).predict(X))


@every_estimator
def test_times_of_zero_give_a_sound_fit(make, cohort):
    X, y = cohort
    clean = make().fit(X, y).predict(X)
    y["time"][[*np.argsort(y["time"])[:3], np.argmin(y["event"])]] = 0
    assert np.corrcoef(make().fit(X, y).predict(X), clean)[0, 1] > 0.95


@every_newton_fit
def test_a_collinear_column_is_named_and_changes_no_risk(make, cohort):
    X, y = cohort
    wider = X.assign(total=X.age + 3 * X.marker)
    model = make().fit(wider, y)
    assert (model.aliased_, model.coef_["total"], model.alpha_) == (["total"], 0, 0)
    assert_same_up_to_scale(model.predict(wider), make().fit(X, y).predict(X))


@pytest.mark.parametrize("name", ["cox", "weibull", "lognormal", "loglogistic", "exponential", "normal"])
def test_a_group_without_events_is_named(name, cohort):
    X, y = cohort
    X = X.assign(cured=~y["event"] & (X.index % 5 == 0))
    with pytest.raises(ValueError, match=r"coefficient of 'cured' keeps growing\. This is separation"):
        LINEAR[name](alpha=0).fit(X, y)
    with pytest.warns(PenaltyWarning, match=r"'cured'.*ridge"):
        model = LINEAR[name]().fit(X, y)
    assert model.alpha_ == 4
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize("name", ["cox", "weibull", "lognormal", "loglogistic"])
def test_a_column_that_gives_the_time_exactly_is_named(name, cohort):
    X, y = cohort
    X = X.assign(leak=np.log(y["time"]))
    with pytest.raises(ValueError, match="coefficient of 'leak' keeps growing"):
        LINEAR[name](alpha=0).fit(X, y)
    with pytest.warns(PenaltyWarning, match="'leak'"):
        assert LINEAR[name]().fit(X, y).score(X, y) > 0.95


@every_newton_fit
def test_more_columns_than_rows(make):
    model = fasrank.simulate.ProportionalHazards(n_features=80, signal=2, n_informative=2)
    X, y = model.sample(60)
    with pytest.raises(ValueError, match=r"too many columns \(80\)"):
        make(alpha=0).fit(X, y)
    with pytest.warns(PenaltyWarning, match="too few events"):
        assert make().fit(X, y).score(X, y) > 0.6
    assert np.count_nonzero(make(l1_ratio=1.0).fit(X, y).coef_[2:]) < 10


def test_an_extreme_outlier_is_not_taken_for_separation():
    X, y = fasrank.simulate.ProportionalHazards(n_features=3).sample(300)
    first = np.argmin(np.where(y["event"], y["time"], np.inf))
    X[first, 0] = 9999  # so certain to fail first that the subject adds nothing to the likelihood
    model, without = CoxRanker(alpha=0).fit(X, y), CoxRanker().fit(np.delete(X, first, 0), np.delete(y, first))
    np.testing.assert_allclose(model.coef_, without.coef_, atol=1e-6)
    others = np.delete(X, first, 0)
    np.testing.assert_allclose(
        model.predict_survival(others, [1.0]), without.predict_survival(others, [1.0]), atol=1e-6
    )


def test_a_wide_ridge_fit_equals_the_fit_in_all_coordinates():
    X, y = fasrank.simulate.ProportionalHazards(n_features=50).sample(30)
    np.testing.assert_allclose(CoxRanker(3.0).fit(X, y).coef_, CoxRanker(3.0, 1e-12).fit(X, y).coef_, atol=1e-6)


@every_estimator
def test_constant_columns_give_everyone_one_risk(make, cohort):
    assert np.ptp(make().fit(np.ones((300, 2)), cohort[1]).predict(np.ones((4, 2)))) == 0


def test_a_failed_fit_leaves_nothing_to_predict_with(cohort):
    model = CoxRanker().fit(*cohort)
    with pytest.raises(ValueError, match="ties must be"):
        model.set_params(ties="exact").fit(*cohort)
    with pytest.raises(NotFittedError):
        model.predict(cohort[0])


def test_a_search_that_runs_out_of_steps_is_an_error(cohort, monkeypatch):
    monkeypatch.setattr("fasrank.losses.newton._MAX_STEPS", 2)
    with pytest.raises(ValueError, match="did not converge"):
        CoxRanker(alpha=0).fit(*cohort)


def test_grid_search_prefers_a_lasso_that_keeps_the_signal(cohort):
    assert GridSearchCV(CoxRanker(l1_ratio=1.0), {"alpha": [1e4, 1.0]}).fit(*cohort).best_params_ == {"alpha": 1.0}


@pytest.mark.parametrize(
    ("model", "weight", "message"),
    [
        (CoxRanker(alpha=-1), None, "alpha must be"),
        (CoxRanker(l1_ratio=2), None, "l1_ratio must be"),
        (CoxRanker("ridge", 1.0), None, "contradicts"),
        (AFTRanker("gamma"), None, "distribution must be"),
        (ExponentialFamilyRanker("poisson"), None, "family must be"),
        (SmoothCRanker(sigma=0), None, "sigma must be"),
        (SmoothCRanker(tau=1e-9), None, "no event before the horizon"),
        (CoxRanker(), np.ones(3), "3 sample weights for 300"),
        (CoxRanker(), -np.ones(300), "negative in row 0"),
    ],
)
def test_bad_settings_are_named(model, weight, message, cohort):
    with pytest.raises(ValueError, match=message):
        model.fit(*cohort, weight)


def test_equal_times_are_refused_where_they_leave_nothing_to_fit():
    X, y = pd.DataFrame({"x": np.arange(20.0)}), fasrank.outcome(np.ones(20), np.ones(20))
    with pytest.raises(ValueError, match="Every event is at time 1"):
        AFTRanker().fit(X, y)


def test_a_forgotten_text_id_is_refused_and_not_kept_as_levels():
    X = pd.DataFrame({"patient": [f"P{k}" for k in range(40)], "age": np.arange(40.0) % 7})
    y = fasrank.outcome(np.arange(1, 41), np.arange(40) % 2)
    with pytest.raises(ValueError, match="'patient' looks like an id"):
        fasrank.losses.CoxRanker().fit(X, y)
    assert len(fasrank.losses.CoxRanker(alpha=1.0, categorical=["patient"]).fit(X, y).coef_) == 40
