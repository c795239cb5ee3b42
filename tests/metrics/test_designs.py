from itertools import product

import numpy as np
import pytest

from fasrank import concordance, outcome
from fasrank.metrics import CannotScore, auc, brier, calibration, evaluate, net_benefit, paired_test, scorer
from fasrank.metrics.status import Status
from fasrank.survival.censoring import NoComparablePair
from fasrank.survival.outcome import read_outcome
from tests.metrics.designed import CHANCE, CODE, COUNT, ENTRY, STRATA, SURVEY, TIME, designed

WEIGHTS = {"none": None, "count": COUNT, "survey": SURVEY}
BOTH = (False, True)
# entry, weights, strata, method: the estimate and the standard error of R's survival::concordance
FROM_R = [
    (False, "none", True, "harrell", 0.695, 0.0496350399164),
    (False, "none", True, "uno", 0.647783794858, 0.0602571861567),
    (False, "count", False, "harrell", 0.653149543196, 0.0517580258106),
    (False, "count", False, "uno", 0.615931504865, 0.0548827276471),
    (False, "survey", True, "harrell", 0.683680462296, 0.0536689849512),
    (False, "survey", True, "uno", 0.63759759344, 0.0549727754358),
    (True, "none", False, "harrell", 0.63904109589, 0.0492269905959),
    (True, "none", True, "harrell", 0.636678200692, 0.0556516303515),
    (True, "count", True, "harrell", 0.601903695409, 0.0707555965592),
    (True, "survey", False, "harrell", 0.629498626522, 0.0565315932158),
    (True, "survey", True, "harrell", 0.625440831376, 0.059874401583),
]
MEASURES = {
    "harrell": lambda y, p, w: concordance(y, p, "harrell", sample_weight=w),
    "uno": lambda y, p, w: concordance(y, p, tau=20, sample_weight=w),
    "paired": lambda y, p, w: paired_test(y, p, np.sin(40 * p), sample_weight=w),
    "brier": lambda y, p, w: brier(y, p, 14, sample_weight=w),
    "auc": lambda y, p, w: auc(y, p, 14, sample_weight=w),
    "slope": lambda y, p, w: calibration(y, p, 14, 1, w).slope,
    "ratio": lambda y, p, w: calibration(y, p, 14, 1, w).observed_over_expected,
}


@pytest.mark.parametrize(("entry", "weights", "strata", "method", "estimate", "error"), FROM_R)
def test_the_c_index_matches_r(entry, weights, strata, method, estimate, error):
    design = {"sample_weight": WEIGHTS[weights], "strata": STRATA if strata else None}
    found = concordance(designed(entry), CHANCE, method, convention="r", **design)
    assert (found.estimate, found.standard_error) == pytest.approx((estimate, error), abs=1e-10)
    if method == "harrell":
        default = concordance(designed(entry), CHANCE, method, **design)
        assert default.estimate == pytest.approx(estimate, abs=1e-10)
        assert weights == "count" or default.standard_error == pytest.approx(error, abs=1e-10)


@pytest.mark.parametrize(("entry", "competing", "weighted", "strata"), list(product(BOTH, repeat=4)))
def test_the_c_index_matches_a_count_of_every_pair(entry, competing, weighted, strata):
    weight, begin = SURVEY if weighted else np.ones(60), ENTRY if entry else np.full(60, -1)
    event, other = CODE == 1, (CODE == 2) & competing
    at_risk = (begin < TIME[:, None]) & (TIME[:, None] <= TIME)
    hazard = {t: weight[t == TIME] @ (event | other)[t == TIME] / (weight @ at_risk[t == TIME][0]) for t in TIME}
    observation = at_risk @ weight / [np.prod([1 - h for s, h in hazard.items() if s < t]) for t in TIME]
    later, before = at_risk & ~(event & (TIME[:, None] == TIME)), other & (TIME[:, None] > TIME)
    allowed = (event & (TIME < 20))[:, None] & ((STRATA[:, None] == STRATA) | (not strata))
    score = (np.sign(CHANCE[:, None] - CHANCE) + 1) / 2
    for method, inverse in (("harrell", np.ones(60)), ("uno", 1 / observation)):
        pairs = allowed * np.outer(weight * inverse, weight) * (later * inverse[:, None] + before * inverse)
        estimate = (pairs * score).sum() / pairs.sum()
        surplus = pairs * (score - estimate) / pairs.sum()
        design = {"sample_weight": weight, "strata": STRATA if strata else None}
        found = concordance(designed(entry, competing), CHANCE, method, 20, **design)
        assert found.estimate == pytest.approx(estimate, abs=1e-12)
        assert found.standard_error == pytest.approx(np.linalg.norm(surplus.sum(axis=0) + surplus.sum(axis=1)))
        assert found.n_pairs == np.count_nonzero(pairs)


def test_competing_risks_match_r():
    """riskRegression's Score, and survival's Aalen-Johansen estimate."""
    y = designed(competing=True)
    error, area, status = brier(y, CHANCE, 14), auc(y, CHANCE, 14), Status(read_outcome(y), 14)
    seen = status.mean(status.case)
    found = [error.estimate, error.uninformed, area.estimate, seen.estimate, seen.standard_error]
    assert found == pytest.approx([0.210171577818, 0.232177936671, 0.725457324916, 0.366500699146, 0.0658139322252])
    sample_errors = np.array([error.standard_error, area.standard_error]) * np.sqrt(60 / 59)
    assert sample_errors == pytest.approx([0.0225753, 0.0706339], rel=0.01)


@pytest.mark.parametrize(("entry", "competing"), list(product(BOTH, repeat=2)))
def test_a_weight_is_a_repeated_row(entry, competing):
    y, weight = designed(entry, competing), 5 * (COUNT - 1)  # some are 0, and there are enough for two bands of entry
    rows = np.repeat(np.arange(60), weight.astype(int))
    for name, measure in MEASURES.items():
        weighted, repeated = measure(y, CHANCE, weight), measure(y[rows], CHANCE[rows], None)
        assert [weighted.estimate, *weighted.interval()] == pytest.approx([repeated.estimate, *repeated.interval()]), (
            name
        )
    for table in (lambda *a, **k: calibration(*a, **k).curve, lambda *a, **k: net_benefit(*a, **k).reset_index()):
        np.testing.assert_allclose(
            table(y, CHANCE, 14, sample_weight=weight), table(y[rows], CHANCE[rows], 14), 0, 1e-9
        )


@pytest.mark.parametrize(("name", "entry"), list(product(["brier", "auc", "slope", "ratio"], BOTH)))
def test_standard_errors_follow_from_moving_each_weight(name, entry):
    y, measure = designed(entry, competing=True), MEASURES[name]
    whole = measure(y, CHANCE, SURVEY)
    moved = [measure(y, CHANCE, SURVEY * (1 + 1e-4 * row)).estimate - whole.estimate for row in np.eye(60)]
    assert 1e4 * np.linalg.norm(moved) == pytest.approx(whole.standard_error, rel=1e-3)


def test_entry_at_zero_changes_nothing():
    late = outcome(TIME, CODE, event_value=1, entry=np.zeros(60), competing=[2])
    for name, measure in MEASURES.items():
        found, plain = measure(late, CHANCE, None), measure(designed(competing=True), CHANCE, None)
        assert (found.estimate, found.standard_error) == pytest.approx((plain.estimate, plain.standard_error)), name


@pytest.mark.parametrize("censoring", ["since entry", "on the scale", "at the time"])
def test_delayed_entry_recovers_the_uncensored_figures(censoring):
    rng, n, by = np.random.default_rng(0), 40_000, 2.0
    rate, entry = 0.3 * np.exp(0.7 * rng.normal(size=n)), rng.uniform(0, 2.2, n)
    cause, other = rng.exponential(1 / rate), rng.exponential(5, n)
    ends = {"since entry": entry + rng.uniform(0.1, 1.5, n), "on the scale": rng.uniform(0.5, 3, n)}
    end, first = ends.get(censoring, np.full(n, by)), np.minimum(cause, other)
    kept = np.minimum(first, end) > entry
    rate, entry, cause, first, end = (values[kept] for values in (rate, entry, cause, first, end))
    code = np.where(end < first, 0, np.where(cause == first, 1, 2))
    y = outcome(np.minimum(first, end), code, event_value=1, entry=entry, competing=[2])
    chance = rate / (rate + 0.2) * -np.expm1(-(rate + 0.2) * np.maximum(by - entry, 0))

    judged = Status(read_outcome(y), by).judged
    assert judged[(entry > 0.7) & (entry < by)].all() and not judged[entry >= by].any()
    case = ((cause == first) & (cause <= by))[judged]
    uncensored = outcome(np.where(case, 1, 3), case)
    for measure in (brier, auc):
        found = measure(y, chance, by)
        assert found.estimate == pytest.approx(measure(uncensored, chance[judged], by).estimate, abs=0.01)
        assert found.left_out == np.count_nonzero(~judged)
    fit = calibration(y, chance, by)
    assert [fit.slope.estimate, fit.observed_over_expected.estimate] == pytest.approx([1, 1], abs=0.06)
    np.testing.assert_allclose(fit.curve["observed"], fit.curve["predicted"], atol=0.04)
    benefit = net_benefit(y, chance, by, [0.2]) - net_benefit(uncensored, chance[judged], by, [0.2])
    assert benefit.abs().max(axis=None) < 0.01


def test_the_auc_compares_within_strata():
    y = outcome([1, 9, 1, 9], [1, 0, 1, 0])
    assert auc(y, [2, 1, 4, 3], 5).estimate == 0.75 and auc(y, [2, 1, 4, 3], 5, strata=list("aabb")).estimate == 1


def test_evaluate_and_the_scorer_carry_the_design():
    y, design = designed(True, True), {"sample_weight": SURVEY, "strata": STRATA}
    table = evaluate(y, probabilities=CHANCE, at=14, **design).set_index("method")
    uno = concordance(y, CHANCE, **design)
    assert table.loc["uno", "estimate"] == uno.estimate and "Wolbers' form within strata" in str(uno)
    assert table.loc["auc", "estimate"] == auc(y, CHANCE, 14, **design).estimate
    assert table.loc["brier", "estimate"] == brier(y, CHANCE, 14, sample_weight=SURVEY).estimate
    assert table.loc["brier", "left_out"] == np.count_nonzero(ENTRY >= 14)
    fixed = type("Fixed", (), {"predict": lambda self, X: X})()
    assert scorer(fixed, CHANCE, y, **design) == concordance(y, CHANCE, tau=TIME.max(), **design).estimate


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: concordance(designed(), CHANCE, strata=np.arange(60)), NoComparablePair, "of its stratum"),
        (lambda: concordance(outcome([1, 3], [1, 1], entry=[0, 1]), [1, 2]), NoComparablePair, "has entered"),
        (lambda: concordance(designed(True), CHANCE, convention="sksurv"), ValueError, "cannot honour delayed entry"),
        (lambda: brier(designed(True), CHANCE, 14, train=designed()), ValueError, "Only one .* has delayed entry"),
        (lambda: brier(designed(), CHANCE, 14, sample_weight=0 * COUNT), ValueError, "Every sample weight is zero"),
        (lambda: brier(outcome([5, 6], [1, 0], entry=[3, 4]), [0, 0], 2), CannotScore, "Nobody has entered"),
        (lambda: brier(designed(True), CHANCE, 30), CannotScore, "Nobody is followed"),
        (lambda: concordance(designed(), CHANCE, train=outcome([1, 5], [1, 0]), strata=STRATA), ValueError, "tau=6"),
        (lambda: auc(designed(), CHANCE, 14, strata=np.arange(60)), CannotScore, "No stratum"),
    ],
)
def test_what_cannot_be_scored_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_true_chances_are_calibrated_under_entry_though_the_safest_are_followed_least():
    rng = np.random.default_rng(0)
    rate, entry = 0.4 * np.exp(rng.normal(size=8000)), rng.integers(3, size=8000) / 4
    ends, leaves = rng.exponential(1 / rate), np.where((rate < 0.3) & (rng.random(8000) < 0.8), 1.6, 3.0)
    y = outcome(entry + np.minimum(ends, leaves), ends <= leaves, entry=entry)
    fit = calibration(y, -np.expm1(-rate * (2 - entry)), 2)
    assert fit.slope.estimate == pytest.approx(1, abs=0.1)
    np.testing.assert_allclose(fit.curve["observed"], fit.curve["predicted"], atol=0.07)
