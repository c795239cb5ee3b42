import numpy as np
import pandas as pd
import pytest

from fasrank import PairwiseRanker
from fasrank.comparison import stability
from fasrank.losses import CoxRanker
from fasrank.simulate import ProportionalHazards

MODEL = ProportionalHazards(n_features=4)
X, Y = MODEL.sample(150, seed=0)
COHORT = MODEL.sample(60, seed=1)[0]


def test_ranges_are_as_wide_as_new_training_samples_make_them():
    found = stability(CoxRanker(), X, Y, COHORT, top=10, refits=60, n_jobs=1)
    fresh = [pd.Series(-CoxRanker().fit(*MODEL.sample(150, seed=seed)).predict(COHORT)).rank() for seed in range(60)]
    width = np.diff(np.quantile(fresh, [0.025, 0.975], axis=0, method="weibull"), axis=0).mean()
    assert (found["high"] - found["low"]).mean() == pytest.approx(width, rel=0.25)
    assert found["rank"].between(found["low"], found["high"]).all()
    assert found["in_top"].sum() == pytest.approx(10) and (found.loc[found["low"] > 15, "in_top"] < 0.05).all()


def test_copies_of_the_training_rows_do_not_steady_the_ranks():
    tables = ((X, Y), (np.tile(X, (4, 1)), np.tile(Y, 4)))
    once, copied = (stability(CoxRanker(), *table, COHORT, refits=20, n_jobs=1) for table in tables)
    assert (copied["high"] - copied["low"]).mean() == pytest.approx((once["high"] - once["low"]).mean(), rel=0.1)


def test_a_ranker_keeps_its_ranks_and_twins_share_a_place():
    ranker, twins = PairwiseRanker("cox").fit(X, Y), pd.DataFrame(COHORT[[0, 0, 0]], index=list("abc"))
    found = stability(ranker, X, Y, twins, top=1, refits=3, n_jobs=1)
    assert list(found) == ["rank", "low", "high", "in_top"] and found.loc["b"].tolist() == [2, 2, 2, 1 / 3]
    with pytest.raises(ValueError, match="top= of at least 1"):
        stability(ranker, X, Y, twins, top=0.1)
