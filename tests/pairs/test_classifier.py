import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from fasrank import PairwiseRanker
from fasrank.pairs import PairClassifier
from fasrank.simulate import ProportionalHazards, Wheel

TREE = DecisionTreeClassifier(max_features=4)


def excess_risk(truth, model, n):
    ranker, cohort = PairwiseRanker(model, "local_search").fit(*truth.sample(n)), truth.sample(100, seed=1)[0]
    return truth.oracle(cohort).excess_risk(ranker.rank(cohort).risk), ranker.model_


@pytest.mark.parametrize("classifier", [TREE, make_pipeline(TREE)], ids=["weights", "draws"])
def test_a_classifier_that_memorises_subjects_gets_little_trust(classifier):
    excess, model = excess_risk(ProportionalHazards(5), PairClassifier(classifier, 1500), 200)
    alone, _ = excess_risk(ProportionalHazards(5), PairClassifier(classifier, 1500, trust=1, alpha=np.inf), 200)
    assert model.trust_ < 0.1
    assert excess < alone / 2


def test_a_classifier_still_finds_the_cycles_that_the_logistic_start_cannot():
    trees = PairClassifier(DecisionTreeClassifier(min_samples_leaf=30), 4000)
    assert excess_risk(Wheel(), trees, 500)[0] < excess_risk(Wheel(), "logistic", 500)[0] - 0.03


def test_without_the_start_the_margins_are_the_classifiers_own():
    X, y = ProportionalHazards(3).sample(100)
    model = PairClassifier(LogisticRegression(), 500, trust=1, alpha=np.inf).fit(X, y)
    a, b = model._matrix(X[:2])
    forward, backward = model.classifier_.predict_proba([[*a, *b, *(a - b)], [*b, *a, *(b - a)]])[:, 1]
    assert model._contrast(a[None], b[None]) == pytest.approx(forward - backward)


@pytest.mark.parametrize("trust", [0, 1.5, np.nan])
def test_a_trust_out_of_range_is_refused(trust):
    with pytest.raises(ValueError, match="trust must be above 0"):
        PairClassifier(LogisticRegression(), trust=trust).fit(*ProportionalHazards(3).sample(50))
