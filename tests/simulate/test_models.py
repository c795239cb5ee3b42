from itertools import permutations

import numpy as np
import pytest

import fasrank
from fasrank.simulate import MODELS, Dice, Heteroscedastic, ProportionalHazards, WeibullShapes, Wheel

every_model = pytest.mark.parametrize("model", [make() for make in MODELS.values()], ids=MODELS)


@every_model
@pytest.mark.parametrize("censoring", [0, 0.4, 0.9])
def test_the_censoring_rate_is_the_one_chosen(model, censoring):
    X, y = model.sample(20_000, censoring, seed=1)
    assert X.shape == (20_000, model.n_features)
    assert 1 - y["event"].mean() == pytest.approx(censoring, abs=0.012)
    assert (y == model.sample(20_000, censoring, seed=1)[1]).all()


@every_model
def test_drawn_times_follow_the_stated_curves(model):
    X, y = model.sample(40_000, censoring=0)
    times, half = np.quantile(y["time"], [0.1, 0.4, 0.8]), X[:, 0] > 0
    observed = (y["time"][half, None] > times).mean(axis=0)
    np.testing.assert_allclose(observed, model.survival(X[half], times).mean(axis=0), atol=0.01)


@every_model
def test_closed_form_margins_match_the_integral_of_the_curves(model):
    X, _ = model.sample(50)
    np.testing.assert_allclose(model.margins(X), model.margins(X, tau=1e30), atol=2e-3)


@every_model
@pytest.mark.parametrize("truncated", [False, True])
def test_the_expected_c_is_what_uncensored_outcomes_show(model, truncated):
    X, y = model.sample(1500, censoring=0)
    tau = np.median(y["time"]) if truncated else None
    risk = X[:, 0] - X[:, 1]
    observed = fasrank.concordance(y, risk, tau=tau).estimate
    assert model.oracle(X, tau).expected_c(risk) == pytest.approx(observed, abs=0.02)


@every_model
def test_the_best_c_is_that_of_the_best_permutation(model):
    oracle = model.oracle(model.sample(6, seed=2)[0])
    assert oracle.best_c == pytest.approx(max(map(oracle.expected_c, permutations(range(6)))))


@every_model
def test_each_model_is_in_its_stated_family_and_no_narrower_one(model):
    X, _ = model.sample(80, censoring=0)
    oracle = model.oracle(X)
    orderable = oracle.best_c == pytest.approx(0.5 + np.abs(oracle.margins).sum() / (4 * oracle.pairs))
    assert orderable == (model.family != "D")
    if orderable:
        curves = model.survival(X[np.argsort(model.risk(X))], np.geomspace(1e-3, 10, 50))
        assert oracle.excess_risk(model.risk(X)) == pytest.approx(0)
        assert (oracle.excess_risk(-model.mean_time(X)) < 1e-12) == (model.family in "AB")
        assert (np.diff(curves, axis=0) <= 0).all() == (model.family == "A")
        grid = np.geomspace(1e-6, 1e9, 5000)
        np.testing.assert_allclose(np.trapezoid(model.survival(X, grid), grid), model.mean_time(X), rtol=1e-3)


def test_known_pair_probabilities():
    shapes = WeibullShapes(n_features=1, signal=1).pair_probabilities(-np.log([[1], [2]]))
    assert shapes[0, 1] == pytest.approx(0.545641, abs=1e-6)
    np.testing.assert_allclose(Dice().pair_probabilities(np.eye(3))[[0, 1, 2], [1, 2, 0]], [7 / 12, 7 / 12, 25 / 36])
    assert Wheel().best_c(n=400) == pytest.approx(0.63, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Wheel().sample(10, censoring=30), "censoring is a share"),
        (lambda: Wheel().sample(0), "at least 1"),
        (lambda: Wheel().margins(np.ones((4, 3))), r"shape \(n, 2\)"),
        (lambda: Wheel().margins(np.ones((4, 2)), tau=0), "tau must be"),
        (lambda: Wheel().oracle(np.ones((4, 2))).expected_c([1, 2]), "risk must be 4 numbers"),
        (lambda: Dice(shares=(1, -1, 1)), "shares must be"),
        (lambda: ProportionalHazards(n_informative=11), "n_informative must be"),
        (lambda: Heteroscedastic(signal=0), "must be positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
