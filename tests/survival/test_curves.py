from types import SimpleNamespace

import numpy as np
import pytest

from fasrank.losses import CoxRanker
from fasrank.simulate import ProportionalHazards
from fasrank.survival.curves import checked_curves, fresh_curve_model, quantile_times, steps_at


@pytest.mark.parametrize(
    ("module", "name", "tolerance"),
    [("sksurv.linear_model", "CoxPHSurvivalAnalysis", 1e-6), ("lifelines", "CoxPHFitter", 1e-3)],
)
def test_other_libraries_cox_models_give_our_curves(module, name, tolerance):
    theirs = getattr(pytest.importorskip(module), name)()
    X, y = ProportionalHazards().sample(150)
    times = np.sort(y["time"][y["event"]])[::10]
    adapted = fresh_curve_model(theirs).fit(X, y)
    expected = CoxRanker().fit(X, y).predict_survival(X, times)
    np.testing.assert_allclose(checked_curves(adapted, X, times), expected, atol=tolerance)
    assert not hasattr(theirs, "coef_")


def test_steps_start_at_one_and_keep_their_last_value():
    values = steps_at(np.array([1.0, 2.0]), np.array([[0.8, 0.5]]), np.array([0.5, 1.0, 1.5, 9.0]))
    assert values.tolist() == [[1.0, 0.8, 0.8, 0.5]]


def test_a_grid_keeps_few_times_whole_and_cuts_many_evenly():
    assert quantile_times(np.array([3.0, 1.0] + [2.0] * 99), 4).tolist() == [1, 2, 3]
    assert quantile_times(np.arange(1.0, 101), 4).tolist() == [25, 50, 75, 100]


@pytest.mark.parametrize("curve", [[0.2, 0.6], [np.nan, 0.1], [1.5, 0.1], [0.5]])
def test_impossible_curves_are_refused(curve):
    model = SimpleNamespace(predict_survival=lambda X, times: [curve])
    with pytest.raises(ValueError, match=r"not probabilities|shape"):
        checked_curves(model, np.zeros((1, 1)), np.array([1.0, 2.0]))
