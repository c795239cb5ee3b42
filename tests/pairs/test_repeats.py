"""Rows of one subject stay in one fold, so that memorising them earns nothing."""

import numpy as np
import pandas as pd
import pytest

from fasrank import PairwiseRanker
from fasrank.losses import CoxRanker
from fasrank.pairs import Blend, PairLogistic, SurvivalForest
from fasrank.simulate import ProportionalHazards

X, Y = ProportionalHazards(n_features=20, n_informative=2).sample(100)
SUBJECT = np.repeat(np.arange(100), 4)
MEASURED_AGAIN = X[SUBJECT] + np.random.default_rng(1).normal(0, 0.01, (400, 20))


def test_a_forest_gains_no_share_of_a_blend_by_memorising():
    def share(table, groups=None):
        blend = Blend(["cox", SurvivalForest(30)], adapt=True)
        return blend.fit(table[:, :4], Y[SUBJECT], groups=groups).weights_["SurvivalForest"]

    assert max(share(X[SUBJECT]), share(MEASURED_AGAIN, SUBJECT)) < 0.6
    assert share(MEASURED_AGAIN) > 0.8


@pytest.mark.parametrize(("table", "groups"), [(X[SUBJECT], None), (MEASURED_AGAIN, SUBJECT.astype(str))])
def test_the_logistic_penalty_stays_firm_on_noise(table, groups):
    noise = Y[::-1][SUBJECT]
    firm = PairwiseRanker("logistic").fit(table, noise, groups=groups).model_.coef_
    assert np.linalg.norm(firm) < 0.7 * np.linalg.norm(PairLogistic().fit(MEASURED_AGAIN, noise).coef_)


def test_outcomes_groups_and_weights_follow_the_labels_of_the_rows():
    table, y = pd.DataFrame(MEASURED_AGAIN[:, :3]).rename(index=str), pd.DataFrame(Y[SUBJECT]).rename(index=str)
    ids = pd.Series(SUBJECT, table.index)
    shuffled_y, shuffled_ids = y.sample(frac=1, random_state=0), ids.sample(frac=1, random_state=1)
    np.testing.assert_array_equal(
        PairLogistic().fit(table, shuffled_y, groups=shuffled_ids).predict_probability(table),
        PairLogistic().fit(table, y, groups=ids).predict_probability(table),
    )
    assert CoxRanker().fit(table, shuffled_y, shuffled_ids).coef_.equals(CoxRanker().fit(table, y, ids).coef_)
