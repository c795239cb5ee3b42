"""A model of margins is an estimator on its own, and a user's own works inside the ranker."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from fasrank import PairwiseRanker, outcome
from fasrank.comparison import compare
from fasrank.pairs import AdditiveHazards, Blend, KernelOdds, MarginModel, PairClassifier, PairLogistic, SurvivalForest
from fasrank.simulate import Heteroscedastic, ProportionalHazards

_values, Y = ProportionalHazards(n_features=2).sample(200)
X = pd.DataFrame({"age": _values[:, 0], "arm": np.array(["a", "b", "c"])[np.digitize(_values[:, 1], [-0.5, 0.5])]})
X.iloc[::20, 0] = np.nan
WITH_CURVES = [AdditiveHazards(), KernelOdds(), SurvivalForest(40, leaf_scale=1), Blend(["cox", "additive"], [1, 3])]
WITHOUT = [PairLogistic(alpha=1.0), PairClassifier(LogisticRegression(), 500), Blend(["cox", PairLogistic(alpha=1.0)])]


@pytest.mark.parametrize("model", WITH_CURVES + WITHOUT, ids=lambda model: type(model).__name__)
def test_a_lone_model_predicts_as_the_ranker_does(model):
    with pytest.raises(NotFittedError):
        model.predict(X)
    fitted = pickle.loads(pickle.dumps(clone(model).fit(X, Y)))
    ranker = PairwiseRanker(model).fit(X, Y)
    np.testing.assert_array_equal(fitted.predict(X.iloc[:, ::-1]), ranker.predict(X))
    assert list(fitted.feature_names_in_) == ["age", "arm"]
    assert cross_val_score(model, X, Y, cv=2, error_score="raise").mean() > 0.62
    np.testing.assert_array_equal(fitted.predict_probability(X), ranker.predict_probability(X))


@pytest.mark.parametrize("model", WITH_CURVES + WITHOUT, ids=lambda model: type(model).__name__)
def test_curves_are_near_the_truth_between_the_grids_times_and_past_them(model):
    truth = ProportionalHazards(n_features=2)
    train, fresh, times = truth.sample(1500), truth.sample(200, seed=1)[0], [1.3, 0.0, 0.33, 0.8, 3.0]
    curves = PairwiseRanker(model, tau=1.0).fit(*train).predict_survival(fresh, times)
    assert np.abs(curves - truth.survival(fresh, times)).mean(axis=0).max() < 0.07
    curves = clone(model).fit(*train).predict_survival(fresh, times)
    assert np.abs(curves - truth.survival(fresh, times)).mean(axis=0).max() < 0.06
    assert (np.diff(curves[:, np.argsort(times)], prepend=1.0, append=0.0) <= 1e-12).all()


def test_curves_of_discrete_times_are_flat_between_them():
    curves = AdditiveHazards().fit(X, outcome(np.ceil(3 * Y["time"]), Y["event"])).predict_survival(X, [0.9, 2, 2.9, 3])
    assert (curves[:, 0] == 1).all()
    assert (curves[:, 1] == curves[:, 2]).all()
    assert (curves[:, 3] < curves[:, 2]).all()


def test_a_lone_model_refuses_a_leak_and_then_cannot_predict():
    model = AdditiveHazards().fit(X, Y)
    with pytest.raises(ValueError, match=r"(?s)'days'.*PairwiseRanker\(model, covariates="):
        model.fit(X.assign(days=Y["time"] * 365), Y)
    with pytest.raises(NotFittedError):
        model.predict(X)


class ByResiduals(MarginModel):
    def learn(self, training):
        self.slopes_ = training.residuals @ training.X / len(training.X)

    def profiles(self, X):
        return X @ self.slopes_[:, None]

    def margins(self, first, second):
        return np.tanh(first - second.T)

    def comparable_pairs(self, profiles, counts):
        return counts.sum() * (counts.sum() - 1) / 2


def test_a_users_own_model_works_alone_in_a_ranker_and_in_a_blend():
    assert ByResiduals().fit(X, Y).score(X, Y) > 0.65
    assert PairwiseRanker(ByResiduals()).fit(X, Y).score(X, Y) > 0.65
    assert Blend([ByResiduals(), "cox"], adapt=True).fit(X, Y).score(X, Y) > 0.65


def test_a_name_or_a_model_means_in_a_comparison_what_it_means_to_the_ranker():
    methods = {"cox": "cox", "heteroscedastic": "heteroscedastic", "own": ByResiduals()}
    rankers = {label: PairwiseRanker(model) for label, model in methods.items()}
    table = Heteroscedastic(n_features=3).sample(150)
    pd.testing.assert_frame_equal(*(compare(*table, given, folds=2, n_jobs=1).risks for given in (methods, rankers)))
