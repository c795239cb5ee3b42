from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fasrank import outcome
from fasrank.metrics import Scorer, scorer

X = np.random.default_rng(0).normal(size=(60, 2))
Y = outcome(np.exp(-X[:, 1]), np.ones(60))


class Backwards(BaseEstimator):
    def __init__(self, column=1):
        self.column = column

    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        return -X[:, self.column]


class RanksForwards(Backwards):
    def rank(self, X):
        return SimpleNamespace(risk=X[:, self.column])


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (Backwards(), 0),
        (RanksForwards(), 1),
        (make_pipeline(RanksForwards()), 1),
        (make_pipeline(FunctionTransformer(np.fliplr), make_pipeline(RanksForwards(column=0))), 1),
        (GridSearchCV(RanksForwards(), {"column": [0, 1]}, scoring=scorer, cv=2), 1),
    ],
)
def test_scoring_uses_rank_wherever_it_exists(estimator, expected):
    assert cross_val_score(estimator, X, Y, scoring=scorer, cv=3).tolist() == [expected] * 3


def test_the_horizon_limits_the_pairs():
    y, risks = outcome([1, 2, 3], [1, 1, 1]), np.array([[3.0], [1.0], [2.0]])
    assert Scorer(tau=2)(RanksForwards(0), risks, y) == 1
    assert Scorer("harrell")(RanksForwards(0), risks, y) == pytest.approx(2 / 3)


def test_a_model_that_predicts_a_time_is_scored_with_the_right_sign():
    ridge = pytest.importorskip("sksurv.linear_model").IPCRidge(alpha=1e-6)
    assert scorer(ridge.fit(X, Y), X, Y) == scorer(make_pipeline(FunctionTransformer(), ridge), X, Y) == 1
