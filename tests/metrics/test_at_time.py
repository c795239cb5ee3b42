import numpy as np
import pytest

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.losses import CoxRanker
from fasrank.metrics import CannotScore, auc, brier, calibration, evaluate, net_benefit, validate
from fasrank.metrics.at_time import auc_under
from fasrank.metrics.inputs import Scored
from fasrank.metrics.reliability import calibration_under
from fasrank.metrics.status import Status
from fasrank.metrics.validation import validate_predictions
from fasrank.simulate import ProportionalHazards
from fasrank.survival.outcome import read_outcome

# Events and censorings share times here, and some risks tie.
TIME = np.array([7, 3, 1, 5, 2, 3, 1, 2, 17, 3, 5, 7, 40, 7, 15, 16, 5, 8, 4, 2, 1, 10, 1, 3, 6, 8, 1, 20, 2, 4])
Y = outcome(TIME, [0, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 0, 1, 1, 1, 1, 0, 0, 1])
PERCENT = "57 48 76 57 36 66 94 86 31 19 33 54 7 45 19 30 35 42 68 88 48 95 32 66 84 56 30 26 38 61"
P = np.array(PERCENT.split(), dtype=float) / 100


def test_figures_match_r():
    """riskRegression 2026.3.11's Score, survival's survfit, and glm under prodlim's censoring weights."""
    error, area, fit = brier(Y, P, 6), auc(Y, P, 6), calibration(Y, P, 6)
    found = [error.estimate, error.uninformed, area.estimate, fit.observed, fit.slope.estimate]
    assert found == pytest.approx([0.199714161718, 0.247214998941, 0.779118885207, 0.4472268907563, 0.72696617])
    sample_errors = np.array([error.standard_error, area.standard_error]) * np.sqrt(30 / 29)
    assert sample_errors == pytest.approx([0.0487069, 0.108618], rel=0.01)
    status = Status(read_outcome(Y), 6)
    assert status.mean(status.case).standard_error == pytest.approx(0.0988241277298)  # Greenwood's
    assert fit.observed_over_expected.estimate == pytest.approx(fit.observed / P.mean())


@pytest.mark.parametrize("tied", [False, True])
def test_figures_match_scikit_survival(tied):
    peer = pytest.importorskip("sksurv.metrics")
    model = ProportionalHazards(n_features=2)
    (X, y), train = model.sample(200, seed=1), model.sample(2000, seed=2)[1]
    y, chance = y[y["time"] < 2], 1 - model.survival(X[y["time"] < 2], 0.8)[:, 0].round(2)
    if tied:
        y["time"], train["time"] = np.ceil(10 * y["time"]) / 10, np.ceil(10 * train["time"]) / 10
    options = {"train": train, "convention": "sksurv" if tied else "default"}
    assert brier(y, chance, 0.8, **options).estimate == pytest.approx(peer.brier_score(train, y, 1 - chance, 0.8)[1][0])
    assert auc(y, chance, 0.8, **options).estimate == pytest.approx(
        peer.cumulative_dynamic_auc(train, y, chance, 0.8)[1]
    )


@pytest.mark.parametrize(
    "measure",
    [
        lambda y, p: brier(y, p, 5),
        lambda y, p: auc(y, p, 5),
        lambda y, p: calibration_under(Status(read_outcome(y), 5), p, 1).slope,
        lambda y, p: calibration_under(Status(read_outcome(y), 5), p, 1).observed_over_expected,
    ],
)
def test_standard_errors_follow_from_adding_one_subject_to_many_copies(measure):
    y, p, whole = np.tile(Y, 200), np.tile(P, 200), measure(Y, P)
    moved = [measure(np.append(y, Y[k]), np.append(p, P[k])).estimate - whole.estimate for k in range(len(Y))]
    assert 200 * np.linalg.norm(moved) == pytest.approx(whole.standard_error, rel=0.003)


def test_the_slope_and_the_ratio_recover_a_known_distortion():
    model = ProportionalHazards(n_features=1)
    X, y = model.sample(30_000, seed=0)
    true = 1 - model.survival(X, 0.6)[:, 0]
    extreme = calibration(y, true**2 / (true**2 + (1 - true) ** 2), 0.6)  # twice the log odds
    assert extreme.estimate == pytest.approx(0.5, abs=0.02)
    halved = calibration(y, true / 2, 0.6)
    assert float(halved.observed_over_expected) == pytest.approx(2, abs=0.04)
    np.testing.assert_allclose(halved.curve["observed"], 2 * halved.curve["predicted"], atol=0.025)


def test_a_study_that_ends_at_the_time_is_scored():
    ended = outcome(np.minimum(TIME, 6.5), Y["event"] & (TIME < 6.5))
    assert brier(ended, P, 6.5).estimate == pytest.approx(brier(Y, P, 6.5).estimate)
    assert auc(ended, P, 6.5, train=ended).estimate == pytest.approx(auc(Y, P, 6.5).estimate)


def test_net_benefit_counts_the_treated():
    y = outcome([1, 2, 9, 9, 9], [1, 1, 0, 0, 0])
    curve = net_benefit(y, [0.9, 0.1, 0.6, 0.3, 0.1], 5, [0.2, 0.95])
    assert curve["model"].tolist() == pytest.approx([1 / 5 - 2 / 5 / 4, 0])
    assert curve.loc[0.2, "everyone"] == pytest.approx(2 / 5 - 3 / 5 / 4)


def test_equal_predictions_have_no_slope_and_infinite_risks_have_an_order():
    assert "slope undefined" in str(calibration(Y, np.full(30, 0.4), 6))
    endless = np.where(P.max() == P, np.inf, np.where(P.min() == P, -np.inf, P))
    assert auc(Y, endless, 6) == auc(Y, P, 6) and concordance(Y, endless) == concordance(Y, P)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: brier(Y, 100 * P, 6), ValueError, "between 0 and 1, but row 0"),
        (lambda: brier(Y, P[1:], 6), ValueError, "29 probabilities for 30"),
        (lambda: brier(Y, P, [3, 6]), ValueError, "one positive number"),
        (lambda: brier(Y, P, 41), CannotScore, "Nobody is followed until time 41"),
        (lambda: auc(Y, P, 0.5), CannotScore, "no event by time 0.5"),
        (lambda: auc(Y, P, 30, train=outcome([1, 2], [1, 0])), CannotScore, "censoring curve is 0"),
        (lambda: evaluate(Y, probabilities=P), ValueError, "Give that time"),
    ],
)
def test_bad_requests_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_model_is_judged_at_its_own_horizon():
    X, y = ProportionalHazards(n_features=2).sample(300)
    ranker = PairwiseRanker("cox", tau=0.5).fit(X[:150], y[:150])
    uno = concordance(y[150:], ranker.rank(X[150:]).risk, tau=0.5).estimate
    assert ranker.score(X[150:], y[150:]) == uno
    found = validate(ranker, X[150:], y[150:])
    assert found.uno.estimate == uno
    assert found.brier == brier(y[150:], ranker.predict_probability(X[150:]), 0.5)


def test_true_chances_are_calibrated_though_the_safest_are_censored_first():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(25):
        rate = np.exp(1.5 * rng.standard_normal(2000))
        ends, leaves = rng.exponential(1 / rate), rng.exponential(np.where(rate < 1, 0.5, 20))
        fit = calibration(outcome(np.minimum(ends, leaves), ends <= leaves), -np.expm1(-0.7 * rate), 0.7)
        ratios.append((fit.observed_over_expected.estimate, fit.observed_over_expected.standard_error))
    estimates, errors = np.transpose(ratios)
    assert estimates.mean() == pytest.approx(1, abs=0.015)
    assert errors.mean() == pytest.approx(estimates.std(), rel=0.35)


def leaving_unevenly(n, by_column):
    """Return covariates, an outcome, and the same uncensored. Censoring follows one of the two causes of the event."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=n), rng.random(n) < 0.5])
    ends, leaves = rng.exponential(np.exp(-X @ [0.8, 1.0])), rng.exponential(np.exp(X @ by_column))
    return X, outcome(np.minimum(ends, leaves), ends <= leaves), outcome(ends, ends > 0)


def timed_figures(found):
    return [found.brier, found.auc, found.calibration.slope, found.calibration.observed_over_expected]


@pytest.mark.parametrize(("by_column", "coef"), [([1.0, 0], [0.8, 1.0]), ([0, -1.5], [0.8, 1e-3])])
def test_validate_recovers_the_uncensored_figures_when_censoring_follows_a_covariate(by_column, coef):
    X, y, uncensored = leaving_unevenly(20_000, by_column)
    ends = np.random.default_rng(1).exponential(np.exp(-X[:2000] @ coef))
    model = CoxRanker().fit(X[:2000], outcome(ends, ends > 0))
    found, true = (validate(model, X, outcomes, time=0.6) for outcomes in (y, uncensored))
    assert (found.censoring, true.censoring) == ("conditional", "marginal") and "Censoring: depends" in str(found)
    for figure, truth in zip(timed_figures(found), timed_figures(true), strict=True):
        assert figure.estimate == pytest.approx(truth.estimate, abs=2 * figure.standard_error)
    plain = Status(read_outcome(y), 0.6)
    assert abs(plain.mean(plain.case).estimate - true.calibration.observed) > 0.015


def test_evaluate_allows_for_censoring_that_follows_a_prediction_unless_told_to_match_r():
    X, y, uncensored = leaving_unevenly(10_000, [1.0, 0])
    found, as_in_r = (evaluate(y, X[:, 0], at=0.6, convention=name).iloc[-1] for name in ("default", "r"))
    assert found["estimate"] == pytest.approx(auc(uncensored, X[:, 0], 0.6).estimate, abs=0.015)
    assert as_in_r["estimate"] == auc(y, X[:, 0], 0.6).estimate < found["estimate"] - 0.04
    assert found["censoring"] == "conditional" and "censoring" not in as_in_r


def test_under_such_censoring_a_weight_is_a_repeated_row():
    X, y, _ = leaving_unevenly(600, [1.0, 0])
    chance, weight = -np.expm1(-0.6 * np.exp(X @ [0.8, 1.0])), np.arange(600) % 3
    rows = np.repeat(np.arange(600), weight)
    weighted = validate_predictions(y, chance, chance, 0.6, weight, covariates=X)
    repeated = validate_predictions(y[rows], chance[rows], chance[rows], 0.6, covariates=X[rows])
    assert weighted.censoring == "conditional"
    for one, other in zip(timed_figures(weighted), timed_figures(repeated), strict=True):
        assert (one.estimate, one.standard_error) == pytest.approx((other.estimate, other.standard_error))


def test_under_such_censoring_the_influence_is_the_derivative_by_each_weight():
    X, y, _ = leaving_unevenly(600, [1.0, 0])
    observed, risk = read_outcome(y, np.full(600, 0.7)), X @ [0.8, 1.0]

    def area(weight):
        weighted = observed._replace(weight=weight)
        return auc_under(Status(weighted, 0.6, covariates=X), Scored(weighted, risk, None))

    whole = area(observed.weight)
    moved = [area(observed.weight + 1e-5 * row).estimate - whole.estimate for row in np.eye(8, 600)]
    assert 1e5 * np.array(moved) == pytest.approx(whole.influence[:8], rel=1e-3, abs=1e-8)
    assert whole.estimate > auc(y, risk, 0.6).estimate + 0.02
