import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.comparison import CannotCompare, compare, cross_validate, diagnose, importance, stability
from fasrank.losses import CoxRanker
from fasrank.survival.design import UnsupportedDesign


def registry(n=400, seed=0):
    """Return covariates, an outcome with delayed entry and a competing cause, weights, and each subject's centre."""
    rng = np.random.default_rng(seed)
    X, entry = pd.DataFrame(rng.normal(size=(n, 2)), columns=["signal", "noise"]), rng.uniform(0, 1, n).round(1)
    waits = rng.exponential(3, n), rng.exponential(np.exp(-X["signal"])), rng.exponential(3, n)
    y = outcome(entry + np.min(waits, axis=0), np.argmin(waits, axis=0), 1, entry, competing=[2])
    return X, y, rng.integers(0, 4, n), rng.choice(["north", "south", "east"], n, p=[0.5, 0.3, 0.2])


class BySignal(BaseEstimator):
    """Checks that each row comes with its own weight, and that no centre is in part trained on."""

    designs = ("delayed entry", "competing risks")

    def __init__(self, weights=None, centres=None):
        self.weights, self.centres = weights, centres

    def fit(self, X, y, sample_weight=None, strata=None):
        assert self.weights is None or (sample_weight == self.weights[X.index]).all()
        if self.centres is not None:
            times_drawn = pd.Series(np.bincount(X.index, minlength=len(self.centres)))
            assert (times_drawn.groupby(self.centres).nunique() == 1).all()
        return self

    def predict(self, X):
        return X["signal"]


class Unaware(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return X["signal"]


def test_each_centre_is_held_out_whole_and_gets_its_c_index():
    X, y, weights, centres = registry()
    result = compare(X, y, {"fixed": BySignal(weights, centres), "cox": "cox"}, sample_weight=weights, groups=centres)
    assert result.folds == 3 and (result.table["error"] == "").all()
    for centre in set(centres):
        rows = centres == centre
        own = concordance(y[rows], X["signal"][rows], tau=result.tau, sample_weight=weights[rows])
        found = result.by_group.loc[(centre, "fixed"), ["uno", "low", "high"]]
        assert found.tolist() == pytest.approx([own.estimate, *own.interval()])
        assert centre in str(result)
    whole = concordance(y, X["signal"], tau=result.tau, sample_weight=weights * 1.1)
    assert result.accuracy.estimate == pytest.approx(whole.estimate, abs=0.02)
    assert result.table.loc["fixed", "standard_error"] == pytest.approx(whole.standard_error, rel=0.2)


def test_families_stay_whole_in_repeated_folds_and_in_bootstrap_samples():
    X, y, *_ = registry()
    families = np.arange(400) // 4
    fixed = BySignal(centres=families)
    result = compare(X, y, {"fixed": fixed}, groups=families, repeats=2)
    assert result.table.loc["fixed", "error"] == "" and "the 50 of 100 held-out groups" in str(result)
    assert stability(fixed, X, y, X[:5], groups=families, refits=3).attrs["refits"] == 3


def test_centres_that_repeat_their_index_stay_apart():
    X, y, *_ = registry()
    X.index = np.arange(400) % 100
    assert compare(X, y, {"fixed": BySignal()}, groups=np.arange(400) // 100).folds == 4
    with pytest.raises(CannotCompare, match="in one group"):
        compare(X, y, ["cox"], groups=np.arange(400) // 100, ids=X.index)


def test_a_method_that_cannot_honour_the_design_is_refused_by_name():
    X, y, weights, centres = registry()
    methods = {"smooth_c": "smooth_c", "mine": Unaware(), "cox": "cox"}
    result = compare(X, y, methods, sample_weight=weights, folds=2)
    assert result.reference == "cox" and result.refused == ("smooth_c", "mine")
    assert "Refused: smooth_c cannot honour delayed entry or competing risks." in str(result)
    assert "Refused: mine cannot honour case weights or delayed entry or competing risks." in str(result)
    assert compare(X, y, ["logistic", "cox"], strata=centres, folds=2).refused == ("logistic",)
    with pytest.raises(UnsupportedDesign, match="PairwiseRanker cannot honour strata"):
        stability(PairwiseRanker("cox").fit(X, y), X, y, X[:5], strata=centres)


def test_weights_reach_a_fit_inside_a_pipeline_or_a_search():
    X, y, weights, _ = registry()
    search = GridSearchCV(BySignal(), {"weights": [weights]}, scoring=lambda *_, sample_weight=None: 0, cv=2)
    methods = {"piped": make_pipeline("passthrough", BySignal(weights)), "searched": search}
    assert compare(X, y, methods, sample_weight=weights, folds=2).table["error"].tolist() == ["", ""]


def test_a_difference_between_strata_earns_nothing():
    rng = np.random.default_rng(0)
    strata = rng.integers(2, size=600)
    X = pd.DataFrame({"signal": 5 * strata + rng.normal(size=600), "other": rng.normal(size=600)})
    y = outcome(rng.exponential(np.exp(-2 * strata - X["other"])), np.ones(600))
    pooled, within = (compare(X, y, {"fixed": BySignal()}, strata=given).accuracy for given in (None, strata))
    assert within.low < 0.5 < within.high < pooled.low
    model = CoxRanker().fit(X, y, strata=strata)
    assert cross_validate(model, X, y, strata=strata).accuracy.low > 0.65
    assert importance(model, X, y, strata=strata)["importance"].tolist() == pytest.approx([0.22, 0], abs=0.04)


def test_importance_passes_over_rows_of_no_weight():
    X, y, weights, _ = registry()
    model, kept = CoxRanker().fit(X, y), weights > 0
    weighted = importance(model, X, y, sample_weight=weights)
    pd.testing.assert_frame_equal(weighted, importance(model, X[kept], y[kept], sample_weight=weights[kept]))
    assert not weighted.equals(importance(model, X[kept], y[kept]))


def test_a_cohort_is_examined_given_its_entry():
    X, y, *_ = registry()
    ranker, entry = PairwiseRanker("cox", tau=2.0).fit(X, y), np.linspace(0, 1.95, 12)
    ranks = ranker.rank(X[:12], entry=entry).rank
    assert (ranks != ranker.rank(X[:12]).rank).any()
    assert diagnose(ranker, X[:12], entry=entry).subjects["rank"].sort_index().tolist() == ranks.tolist()
    ranges = stability(ranker, X, y, X[:12], entry=entry, refits=4, n_jobs=1)
    assert ranges["rank"].tolist() == ranks.tolist() and (ranges["high"] - ranges["low"]).mean() < 3
