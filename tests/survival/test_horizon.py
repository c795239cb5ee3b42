"""One horizon rule: whatever can be fitted can be scored and compared."""

import numpy as np
import pytest

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.comparison import compare
from fasrank.losses import CoxRanker, FenchelYoungRanker, SmoothCRanker
from fasrank.survival.censoring import NoComparablePair, horizon
from fasrank.survival.outcome import read_outcome
from fasrank.system.options import spelt_for

_rng = np.random.default_rng(0)
X = _rng.standard_normal((120, 2))
TIME = np.where(np.arange(120) < 30, _rng.uniform(1, 4, 120), 5.0)
EVENT = (TIME == 5) & (X[:, 0] + _rng.standard_normal(120) > 0)
ALL_AT_THE_END = outcome(TIME, EVENT)


@pytest.mark.parametrize("model", [PairwiseRanker("logistic"), CoxRanker(), SmoothCRanker()], ids=repr)
def test_events_that_all_tie_at_the_last_time_are_fitted_and_scored(model):
    model.fit(X, ALL_AT_THE_END)
    assert getattr(model, "tau_", horizon(read_outcome(outcome(TIME, EVENT)))) == np.nextafter(5, 6)
    assert model.score(X, ALL_AT_THE_END) == pytest.approx(concordance(ALL_AT_THE_END, model.predict(X)).estimate)
    assert model.score(X, ALL_AT_THE_END) > 0.7


def test_they_are_compared_and_a_regression_on_the_time_says_why_it_cannot_be():
    table = compare(X, ALL_AT_THE_END, ["cox", "smooth_c", "augmented"], folds=3, n_jobs=1).table
    assert (table.loc[["cox", "smooth_c"], "uno"] > 0.7).all()
    with pytest.raises(ValueError, match="too late for a regression on the time"):
        FenchelYoungRanker().fit(X, ALL_AT_THE_END)


def test_a_horizon_before_every_event_is_refused_by_the_name_of_its_option():
    with spelt_for(shell=True), pytest.raises(NoComparablePair, match="Leave --tau out"):
        horizon(read_outcome(outcome(TIME, EVENT)), 5)
