"""Every estimator gives probabilities, up to the last training time."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeRegressor, ExtraTreeClassifier

from fasrank import PairwiseRanker, outcome
from fasrank.losses import METHODS, CoxRanker, FenchelYoungRanker, SmoothCRanker
from fasrank.pairs import Blend, PairClassifier, PairLogistic
from fasrank.simulate import ProportionalHazards

TRUTH = ProportionalHazards(n_features=2)
(X, Y), (FRESH, OBSERVED) = TRUTH.sample(1000), TRUTH.sample(200, seed=1)
ESTIMATORS = {
    "additive": PairwiseRanker("additive"),
    "logistic": PairwiseRanker(PairLogistic(alpha=1.0)),
    **{name: METHODS[name]() for name in ("cox", "weibull", "augmented", "smooth_c")},
}


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request):
    return clone(ESTIMATORS[request.param]).fit(X, Y)


def test_probabilities_are_near_the_truth(fitted):
    for time in (0.2, 1.0, None):
        expected = 1 - TRUTH.survival(FRESH, [time or fitted.tau_])[:, 0]
        assert np.abs(fitted.predict_probability(FRESH, time) - expected).mean() < 0.04


def test_curves_fall_from_one_until_the_last_time_and_no_probability_comes_after(fitted):
    curves = fitted.predict_survival(FRESH, np.linspace(0, Y["time"].max(), 300))
    assert (curves[:, 0] == 1).all()
    assert (np.diff(curves, append=0.0) <= 1e-12).all()
    with pytest.raises(ValueError, match="No training subject was followed past"):
        fitted.predict_probability(FRESH, 1.01 * Y["time"].max())


def test_a_probability_does_not_depend_on_the_other_rows(fitted):
    alone = [fitted.predict_probability(FRESH[[row]])[0] for row in range(5)]
    np.testing.assert_allclose(alone, fitted.predict_probability(FRESH)[:5], rtol=0, atol=1e-14)


def test_scikit_survivals_brier_scorer_takes_it(fitted):
    metrics, times = pytest.importorskip("sksurv.metrics"), np.linspace(0.1, 1.5, 5)
    seen = OBSERVED["time"] < Y["time"].max()
    score = metrics.as_integrated_brier_score_scorer(clone(fitted), times).fit(X, Y).score(FRESH[seen], OBSERVED[seen])
    curves = fitted.predict_survival(FRESH[seen], times)
    assert score == pytest.approx(-metrics.integrated_brier_score(Y, OBSERVED[seen], curves, times))


def test_a_survival_function_has_points_to_plot():
    model = CoxRanker().fit(X, Y)
    function = model.predict_survival_function(FRESH)[3]
    np.testing.assert_array_equal(function.y, model.predict_survival(FRESH, function.x)[3])
    assert function(0.5) == model.predict_survival(FRESH, 0.5)[3, 0]


def test_a_blend_averages_its_members_curves():
    members, times = ["cox", PairLogistic(alpha=1.0)], [0.3, 2.0]
    first, second = (PairwiseRanker(model).fit(X, Y).predict_survival(FRESH, times) for model in members)
    blended = PairwiseRanker(Blend(members, [3, 1])).fit(X, Y).predict_survival(FRESH, times)
    np.testing.assert_allclose(blended, 0.75 * first + 0.25 * second)


@pytest.mark.parametrize(
    "model",
    [
        PairwiseRanker(PairClassifier(ExtraTreeClassifier(), max_pairs=1500)),
        FenchelYoungRanker(regressor=DecisionTreeRegressor(random_state=0)),
        SmoothCRanker(),
    ],
    ids=["classifier", "regressor", "many columns"],
)
def test_a_model_that_memorises_noise_is_not_sure_of_new_subjects(model):
    noise = np.random.default_rng(5).standard_normal((160, 15))
    assert model.fit(noise[:80], Y[:80]).score(noise[:80], Y[:80]) > 0.6
    assert model.predict_probability(noise[80:], 0.7).std() < 0.1


def test_curves_past_a_short_horizon_follow_an_effect_that_starts_only_then():
    rng = np.random.default_rng(0)
    group, draw = rng.random(3000) < 0.5, rng.exponential(2, 3000)
    time = np.where(group & (draw > 1), 1 + (draw - 1) / 4, draw)
    ranker = PairwiseRanker("additive", tau=0.8).fit(group[:, None], outcome(np.minimum(time, 3), time < 3))
    np.testing.assert_allclose(ranker.predict_survival([[False], [True]], 2)[:, 0], np.exp([-1, -2.5]), atol=0.04)


def test_events_at_the_end_of_follow_up_count():
    visit = np.ceil(4 * Y["time"])
    y = outcome(np.minimum(visit, 12), Y["event"] & (visit <= 12))
    at_risk, failing = ([(mask & (y["time"] >= t)).sum() for t in range(1, 13)] for mask in (True, y["event"]))
    kaplan_meier = np.prod(1 + np.diff(failing, append=0) / np.array(at_risk))
    assert PairwiseRanker("additive").fit(X, y).predict_probability(X, 12).mean() == pytest.approx(
        1 - kaplan_meier, abs=0.02
    )


def test_bad_calls_are_refused():
    with pytest.raises(NotFittedError):
        PairwiseRanker().predict_probability(X)
    ranker = PairwiseRanker("cox").fit(X, Y)
    for time, message in (([1, 2], "one number"), (np.nan, "no NaN"), (np.inf, "followed past")):
        with pytest.raises(ValueError, match=message):
            ranker.predict_probability(X, time)
