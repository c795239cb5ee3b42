import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.comparison import compare, cross_validate, method_names
from fasrank.simulate import ProportionalHazards


def sample(n=150, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"signal": rng.normal(size=n), "noise": rng.normal(size=n)})
    time, censoring = rng.exponential(np.exp(-X["signal"])), rng.exponential(3, n)
    return X, outcome(np.minimum(time, censoring), time <= censoring)


class ByColumn(BaseEstimator):
    def __init__(self, name):
        self.name = name

    def fit(self, X, y):
        self.seen_ = set(X.index)
        return self

    def predict(self, X):
        assert self.seen_.isdisjoint(X.index)
        return X[self.name]


def test_every_named_method_runs():
    table = compare(*sample(80), folds=2, n_jobs=1).table
    assert sorted(table.index) == sorted(method_names())
    assert (table["error"] == "").all() and table["uno"].is_monotonic_decreasing
    assert (table.loc[["blend", "cox", "logistic"], "low"] > 0.5).all()


def test_a_fixed_score_gets_its_own_c_index_and_standard_error():
    X, y = sample(1500)
    result = compare(X, y, {"good": ByColumn("signal"), "bad": ByColumn("noise")}, repeats=2)
    whole = concordance(y, X["signal"], tau=result.tau)
    assert result.table.loc["good", "uno"] == pytest.approx(whole.estimate, abs=0.003)
    assert result.table.loc["good", "standard_error"] == pytest.approx(whole.standard_error, rel=0.1)
    assert result.table.loc["bad", "difference_high"] < 0
    assert result.risks["good"].corr(X["signal"].rank()) > 0.99


def test_a_failing_method_is_one_row():
    result = compare(*sample(), {"broken": ByColumn("absent"), "cox": "cox"})
    assert result.reference == "cox" and "broken failed: 'absent'" in str(result)


def test_results_do_not_depend_on_where_or_when_tasks_run(monkeypatch):
    def backwards(function, tasks):
        return reversed(list(enumerate(map(function, tasks))))

    X, y = sample()
    here = compare(X, y, ["cox", "weibull"], n_jobs=1).risks
    pd.testing.assert_frame_equal(compare(X, y, ["cox", "weibull"], mapper=backwards).risks, here)
    monkeypatch.setattr("fasrank.comparison.fits._WORKER_START", 0)
    pd.testing.assert_frame_equal(compare(X, y, ["cox", "weibull"], n_jobs=2).risks, here)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["weibul"]}, "Did you mean 'weibull'"),
        ({"folds": 100}, "at least 200 events"),
        ({"covariates": ["signl"]}, "Did you mean 'signal'"),
        ({"mapper": lambda _, tasks: enumerate([SimpleNamespace(message="died")] * len(tasks))}, "No method.*died"),
    ],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(*sample(), **options)


def test_a_leaked_outcome_is_refused_for_every_method():
    X, y = sample()
    with pytest.raises(ValueError, match=r"'years'.*copy of the time"):
        compare(X.assign(years=y["time"] / 365), y, ["cox"])


def test_classifiers_and_lifelines_models_are_compared_through_their_margins():
    lifelines = pytest.importorskip("lifelines")
    X, y = ProportionalHazards(n_features=2).sample(120, seed=0)
    methods = {"cox": "cox", "classifier": LogisticRegression(), "lifelines": lifelines.CoxPHFitter()}
    with warnings.catch_warnings(action="ignore"):  # lifelines' own use of pandas
        table = compare(X, y, methods, folds=2, n_jobs=1).table
    assert (table["difference"].abs() < 0.03).all()


def test_a_given_horizon_reaches_the_pairwise_models():
    X, y = ProportionalHazards(n_features=2).sample(200, seed=0)
    methods = {"named": "logistic", "built": PairwiseRanker("logistic", tau=0.5)}
    risks = compare(X, y, methods, tau=0.5, folds=2, n_jobs=1).risks
    assert risks["named"].equals(risks["built"])


class ToldTheSubjects(ByColumn):
    def fit(self, X, y, groups):
        assert (X.groupby(groups).nunique() == 1).all(axis=None) and len(set(groups)) == len(X) / 2
        self.seen_ = set(X[self.name])
        return self

    def predict(self, X):
        assert self.seen_.isdisjoint(X[self.name])
        return X[self.name]


def test_repeated_rows_stay_in_one_fold_and_reach_fit_as_groups():
    X, y = sample()
    methods = {"alone": ToldTheSubjects("signal"), "piped": make_pipeline("passthrough", ToldTheSubjects("signal"))}
    twice = compare(pd.concat([X, X], ignore_index=True), np.tile(y, 2), methods).table
    once = compare(X, y, {"alone": ByColumn("signal")}).table.loc["alone"]
    assert twice["error"].tolist() == ["", ""]
    assert twice["standard_error"].tolist() == pytest.approx([once["standard_error"]] * 2, rel=0.05)


def test_outcomes_and_ids_follow_their_labels():
    X, y = sample()
    X.index = [f"s{row}" for row in X.index]
    outcomes, ids = pd.DataFrame(y, X.index), pd.Series(np.arange(150) // 2, X.index)
    straight, turned = (compare(X, outcomes[::step], ["cox"], ids=ids[::step]).risks for step in (1, -1))
    assert straight.equals(turned)
    assert concordance(outcomes[::-1], X["signal"]) == concordance(y, X["signal"])


def test_a_ranker_is_cross_validated_at_its_own_horizon():
    X, y = sample(300)
    ranker = PairwiseRanker("cox", tau=1.0, n_jobs=1).fit(X, y)
    brief, full = cross_validate(ranker, X, y), cross_validate(ranker, X, y, baselines=True, label="cox")
    assert brief.accuracy == full.accuracy == compare(X, y, ["cox"], tau=1.0).accuracy
    assert sorted(full.table.index) == ["cox", "forest", "logistic"]
    assert 0 < np.abs(full.held_out.probability - ranker.predict_probability(X)).mean() < 0.03
    assert full.held_out.importance.loc["signal", "low"] > 0.1 > full.held_out.importance.loc["noise", "high"]
