"""Delayed entry, weights, strata and competing risks, against R and against known truths."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fasrank
from fasrank.losses import METHODS, AFTRanker, CoxRanker, PenaltyWarning, fit_cox
from fasrank.losses.cox import competing
from fasrank.losses.cox.leaving_sums import LeavingRiskSums
from fasrank.losses.parametric import ParametricEstimator
from fasrank.survival.design import UnsupportedDesign
from tests.losses.r_cohort import COXPH, registry

TABLE = registry()
X, CENTRE = TABLE[["age", "stage"]], TABLE["centre"]
PLAIN = fasrank.outcome(TABLE["time"], TABLE["cause"] == 1)
LATE = fasrank.outcome(TABLE["time"], TABLE["cause"] == 1, entry=TABLE["entry"])
CAUSES = fasrank.outcome(TABLE["time"], TABLE["cause"], 1, competing=[2])


@pytest.mark.parametrize("design", COXPH)
def test_cox_matches_r(design):
    coef, se, chisq, survival = COXPH[design]
    weight = next((TABLE[name] for name in ("count", "share") if name in design), None)
    strata = CENTRE if "centre" in design else None
    model = CoxRanker(ties="breslow" if "breslow" in design else "efron")
    model.fit(X, LATE if "entry" in design else PLAIN, weight, strata)
    assert_allclose(model.summary()[["coef", "se"]].T, [coef, se], rtol=1e-6)
    if "share" not in design:  # where R's test takes sampling weights for counts
        assert_allclose(model.proportional_hazards()["chisq"], chisq, rtol=1e-6)
    assert_allclose(model.predict_survival(X, 15, strata=strata)[:3, 0], survival, rtol=1e-6)


def test_incidences_match_risk_regression_and_cmprsk():
    model = CoxRanker().fit(X, CAUSES)  # predictRisk(CSC(Hist(time, cause) ~ age + stage))
    expected = [0.283076902, 0.602692023, 0.352021344, 0.645346914, 0.256227665, 0.488742449]
    assert_allclose(1 - model.predict_survival(X[:3], [5, 20]).ravel(), expected, rtol=1e-6)
    expected = [0.322618981, 0.525537649, 0.397981517, 0.585309439, 0.292456981, 0.436648775]  # landmark = 4.5
    assert_allclose(1 - model.predict_survival(X[:3], [10, 20], entry=4.5).ravel(), expected, rtol=1e-6)
    assert_allclose(model.summary()[["coef", "se"]].T, COXPH[""][:2], rtol=1e-6)
    mean_incidence = 1 - model.predict_survival(X, np.linspace(0, model.tau_, 500)).mean(axis=1)
    assert_allclose(model.predict(X), mean_incidence, rtol=0.1)

    model = CoxRanker().fit(X, CAUSES, strata=CENTRE)
    expected = [0.360099526, 0.807510383, 0.207310504, 0.439629093, 0.390276129, 0.67126968]
    assert_allclose(1 - model.predict_survival(X[:3], [5, 20], strata=CENTRE[:3]).ravel(), expected, rtol=1e-6)

    model = CoxRanker(alpha=1e12, ties="breslow").fit(X, CAUSES)  # cuminc(time, cause)
    assert_allclose(1 - model.predict_survival(X[:1], [5, 20])[0], [0.207177641, 0.435817429], rtol=1e-6)


def test_all_designs_together_recover_a_known_incidence_and_survive_saving(tmp_path, monkeypatch):
    rng, n = np.random.default_rng(0), 20_000
    x, site = rng.normal(size=(n, 2)), rng.integers(0, 2, n)
    own, other = np.exp(x[:, 0] / 2 + site) / 4, np.exp(x[:, 1] / 2) / 3
    entry = rng.random(n)
    waits = np.array([rng.uniform(0, 6, n), rng.exponential(1 / own), rng.exponential(1 / other)])
    cause = waits.argmin(axis=0)
    y = fasrank.outcome(entry + waits.min(axis=0), cause, 1, entry, [2])
    kept = (cause == 1) | (rng.random(n) < 0.5)  # all cases and half of the rest, who then count twice
    data = x[kept], y[kept], np.where(cause == 1, 1, 2)[kept], site[kept]
    CoxRanker().fit(*data).save(tmp_path / "model.fasrank")
    model = fasrank.load(tmp_path / "model.fasrank")
    found = model.predict_probability(x[:500], 2.0, entry[:500], site[:500])
    truth = own / (own + other) * -np.expm1(-(own + other) * (2 - entry))
    assert np.abs(found - truth[:500]).max() < 0.03
    by_horizon = (own + other) * model.tau_
    mean_incidence = own / (own + other) * (1 + np.expm1(-by_horizon) / by_horizon)
    assert np.corrcoef(model.predict(x)[site == 0], mean_incidence[site == 0])[0, 1] > 0.99

    monkeypatch.setattr(competing, "_MOST_STEPS", n)
    exact = CoxRanker().fit(*data).predict_probability(x[:500], 2.0, entry[:500], site[:500])
    assert 0 < np.abs(found - exact).max() < 0.003


def test_a_probability_is_conditional_on_entry():
    model = CoxRanker().fit(X, LATE)
    at_entry, later = model.predict_survival(X, [5, 20]).T
    assert_allclose(model.predict_probability(X, 20, entry=5), 1 - later / at_entry)
    assert (model.predict_probability(X, 20, entry=25) == 0).all()


def test_sums_keep_small_hazards_after_a_huge_one_leaves():
    time, entry = np.array([4.0, 3.0, 2.0, 1.0]), np.array([2.5, 0, 0, 0])
    sums = LeavingRiskSums(time, np.ones(4, bool), np.ones(4), "efron", entry, None)
    assert_allclose(sums.at_risk(np.array([1e20, 1, 2, 4])), [1e20, 1e20, 3, 7])
    assert_allclose(sums.exposure(np.array([1e20, 1, 2, 4])), [1e20, 7, 6, 4])


def test_splitting_a_subject_at_a_time_changes_nothing():
    Z, time, event = X[["age"]].to_numpy() / 10 - 6, PLAIN["time"], PLAIN["event"]
    cut = np.floor(time / 2) + 0.5
    split = fit_cox(np.r_[Z, Z], np.r_[cut, time], np.r_[event & False, event], entry=np.r_[0 * cut, cut])
    assert_allclose(split.survival(Z, [3, 9]), fit_cox(Z, time, event).survival(Z, [3, 9]))


def test_strata_absorb_their_own_column_and_are_needed_for_a_probability():
    model = CoxRanker().fit(X.assign(centre=CENTRE), PLAIN, strata=CENTRE)
    assert model.aliased_ == ["centre=south", "centre=west"]
    assert_allclose(model.coef_[:3], COXPH["centre"][0], rtol=1e-6)
    model.fit(X, PLAIN, strata=CENTRE)
    with pytest.raises(ValueError, match="fitted with strata"):
        model.predict_probability(X)
    with pytest.raises(ValueError, match="'east' was not in training"):
        model.predict_probability(X[:2], strata=["north", "east"])
    with pytest.raises(ValueError, match="fitted without strata"):
        model.fit(X, PLAIN).predict_probability(X, strata=CENTRE)


def test_strata_follow_their_rows_and_may_lack_events():
    table, strata = X.set_axis(X.index + 1), CENTRE.where(PLAIN["event"] | (X.index % 4 > 0), "quiet")
    labelled = pd.Series(strata.to_numpy(), table.index)[::-1]
    model = CoxRanker().fit(table, CAUSES, strata=labelled)
    found = model.predict_probability(table, strata=labelled)
    assert_allclose(found, CoxRanker().fit(X, CAUSES, strata=strata).predict_probability(X, strata=strata))
    assert ((found == 0) == (strata == "quiet")).all()


def test_a_warning_says_when_it_is_about_the_competing_events():
    cause = TABLE["cause"].mask((TABLE["cause"] == 2) & (X["stage"] == "II"), 0)
    with pytest.warns(PenaltyWarning, match=r"competing events: .*'stage=II'"):
        model = CoxRanker().fit(X, fasrank.outcome(TABLE["time"], cause, 1, competing=[2]))
    assert_allclose(model.summary()["se"], COXPH[""][1], rtol=1e-6)


def test_aft_under_entry_matches_lifelines():
    lifelines = pytest.importorskip("lifelines")
    table = TABLE[["time", "entry"]].assign(age=X["age"] / 10 - 6, event=PLAIN["event"])
    theirs = lifelines.WeibullAFTFitter().fit(table, "time", "event", entry_col="entry")
    ours = AFTRanker().fit(table[["age"]], LATE)
    assert ours.log_likelihood_ == pytest.approx(theirs.log_likelihood_, abs=1e-5)
    expected = theirs.summary.loc[("lambda_", "age"), ["coef", "se(coef)"]]
    assert_allclose(ours.summary().loc["age", ["coef", "se"]], expected, rtol=1e-3)


@pytest.mark.parametrize("name", METHODS)
def test_a_design_is_honoured_or_refused_by_name(name):
    model = METHODS[name]()
    cox, plain = isinstance(model, CoxRanker), model.fit(X, PLAIN).predict_probability(X, 15)
    for y, design, honoured in [(LATE, "entry", cox or isinstance(model, ParametricEstimator)), (CAUSES, "risks", cox)]:
        if honoured:
            assert abs(model.fit(X, y).predict_probability(X, 15).mean() - plain.mean()) > 0.03
        else:
            with pytest.raises(UnsupportedDesign, match=f"{type(model).__name__} cannot honour .*{design}"):
                model.fit(X, y)
    if not cox:
        with pytest.raises(UnsupportedDesign, match="cannot honour strata"):
            model.fit(X, PLAIN, strata=CENTRE)
