import pickle

import numpy as np
import pytest

from fasrank import concordance, outcome
from fasrank.metrics import evaluate, paired_test
from fasrank.metrics.sorting import sort_floats

# time, event, risk, tau; then Harrell, Uno, Uno as in R, Uno as in scikit-survival
WORKED = {
    "event and censoring share a time": (
        ([1, 2, 2, 3, 4, 5], [1, 1, 0, 1, 0, 0], [6, 1, 5, 4, 2, 3], None),
        (7 / 11, 77 / 113, 77 / 113, 77 / 141),
    ),
    "discordant pair at one time": (([4, 4, 7], [1, 0, 0], [2, 3, 1], None), (1 / 2,) * 4),
    "simultaneous events": (
        ([1, 3, 3, 3, 4, 6], [1, 1, 1, 0, 1, 0], [4, 5, 1, 3, 3, 2], None),
        (2 / 3, 37 / 53, 37 / 53, 52 / 83),
    ),
    "tied risks": (([1, 2, 3, 4], [1, 1, 1, 0], [2, 2, 1, 1], None), (5 / 6,) * 4),
    "censoring curve ends at zero": (([1, 2, 3, 3], [1, 0, 1, 0], [4, 3, 1, 2], None), (3 / 4, 4 / 7, 4 / 7, None)),
    "event at tau": (([1, 2, 3, 4, 5], [1, 0, 1, 1, 0], [5, 4, 1, 3, 2], 3), (1, 1, 9 / 17, 1)),
    "times of zero": (([0, -0.0, 1, 2], [1, 0, 1, 0], [3, 4, 2, 1], None), (3 / 4, 17 / 21, 17 / 21, 3 / 4)),
    "tiny risks": (([1, 2, 3], [1, 1, 1], [3e-9, 2e-9, 1e-9], None), (1, 1, 1, 1 / 2)),
}


def tied_sample(seed, n=200):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n)
    time, event = rng.exponential(10 * np.exp(-risk)), rng.random(n) < 0.65
    return outcome(np.ceil(time) if seed % 2 else time, event), risk.round(1) if seed % 3 else risk


@pytest.mark.parametrize(("given", "expected"), WORKED.values(), ids=WORKED)
def test_worked_values(given, expected):
    time, event, risk, tau = given
    variants = [("harrell", "default"), ("uno", "default"), ("uno", "r"), ("uno", "sksurv")]
    for (method, convention), value in zip(variants, expected, strict=True):
        if value is None:
            with pytest.raises(ValueError, match=r"smaller horizon.*tau=3"):
                concordance(outcome(time, event), risk, method, tau, convention=convention)
        else:
            found = concordance(outcome(time, event), risk, method, tau, convention=convention)
            assert found.estimate == pytest.approx(value, abs=1e-14)


def test_the_training_curve_is_carried_forward():
    y, train = outcome([1, 3, 6, 7], [1, 1, 1, 0]), outcome([1, 2, 4, 5], [1, 0, 1, 1])
    assert concordance(y, [4, 1, 3, 2], train=train).estimate == pytest.approx(7 / 13)
    assert concordance(y, [4, 1, 3, 2], "harrell", train=train).estimate == pytest.approx(2 / 3)


def test_status_coded_one_and_two_needs_the_event_named():
    with pytest.raises(ValueError, match=r"codes 1, 2.*event_value"):
        outcome([1, 2, 3, 4], [2, 1, 2, 1])
    assert concordance(outcome([1, 2, 3, 4], [2, 1, 2, 1], event_value=2), [4, 1, 3, 2], "harrell").estimate == 1


@pytest.mark.parametrize(
    ("event", "risk", "options", "message"),
    [
        ([0, 0, 1], [1, 2, 3], {}, "No pair is comparable"),
        ([1, 1, 1], [1, 2, 3], {"tau": 1}, "No pair is comparable.*tau=1"),
        ([1, 1, 1], [3, None, 1], {}, "risk is missing in row 1"),
        ([1, 1, 1], [3, 1], {}, "2 risks for 3"),
        ([1, 1, 1], [3, 2, 1], {"method": "gonen"}, "uno, harrell"),
        ([1, 1, 1], [3, 2, 1], {"convention": "sas"}, "default, sksurv, r"),
        ([1, 1, 1], [3, 2, 1], {"tau": float("nan")}, "positive time"),
    ],
)
def test_bad_input_is_named(event, risk, options, message):
    with pytest.raises(ValueError, match=message):
        concordance(outcome([1, 2, 3], event), risk, **options)


def test_r_ties_times_that_differ_by_rounding():
    y = outcome([0.3, 0.1 + 0.2, 1], [1, 1, 0])
    assert concordance(y, [1, 2, 0]).estimate == pytest.approx(2 / 3)
    assert concordance(y, [1, 2, 0], convention="r").estimate == 1


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_scikit_survival(seed):
    peer = pytest.importorskip("sksurv.metrics")
    (y, risk), (train, _) = tied_sample(seed), tied_sample(seed + 6, 400)
    for scale in (1, 1e-7):  # the smaller scale puts many risks on the edge of the tolerance
        harrell = peer.concordance_index_censored(y["event"], y["time"], risk * scale)[0]
        uno = peer.concordance_index_ipcw(train, y, risk * scale, tau=20)[0]
        assert abs(concordance(y, risk * scale, "harrell", convention="sksurv").estimate - harrell) < 1e-12
        assert abs(concordance(y, risk * scale, "uno", 20, train, "sksurv").estimate - uno) < 1e-12


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_lifelines(seed):
    peer = pytest.importorskip("lifelines.utils")
    y, risk = tied_sample(seed)
    assert abs(concordance(y, risk, "harrell").estimate - peer.concordance_index(y["time"], -risk, y["event"])) < 1e-12


@pytest.mark.parametrize("seed", range(6))
def test_influence_matches_a_sum_over_all_pairs(seed):
    from fasrank.survival.censoring import CensoringCurve

    y, risk = tied_sample(seed)
    time, event = y["time"], y["event"]
    comparable = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    weight = comparable * (event * (time < 20) / CensoringCurve(time, event).before(time) ** 2)[:, None]
    score = (np.sign(risk[:, None] - risk) + 1) / 2
    estimate = (weight * score).sum() / weight.sum()
    residual = weight * (score - estimate) / weight.sum()
    found = pickle.loads(pickle.dumps(concordance(y, risk, tau=20)))
    assert found.estimate == pytest.approx(estimate, abs=1e-13)
    assert found.n_pairs == np.count_nonzero(weight)
    np.testing.assert_allclose(found.influence, residual.sum(0) + residual.sum(1), atol=1e-13)


def test_intervals_and_the_paired_test_hold_their_level():
    def draw(rng, n):
        first, second = rng.normal(size=(2, n))
        return rng.exponential(np.exp(-(first + second) / 2)), first, second

    rng = np.random.default_rng(0)
    time, risk, _ = draw(rng, 200_000)
    truth = concordance(outcome(time, np.ones(len(time), bool)), risk, tau=1.5).estimate
    covered, rejected = [], []
    for _ in range(600):
        (time, first, second), censoring = draw(rng, 200), rng.exponential(2, 200)
        y = outcome(np.minimum(time, censoring), time <= censoring)
        low, high = concordance(y, first, tau=1.5).interval()
        covered.append(low <= truth <= high)
        rejected.append(paired_test(y, first, second, tau=1.5).p_value < 0.05)
    assert 0.925 < np.mean(covered) < 0.975
    assert 0.025 < np.mean(rejected) < 0.075


def test_the_paired_test_finds_the_better_ranking():
    y, risk = tied_sample(0)
    difference = paired_test(y, risk, np.random.default_rng(1).random(len(y)))
    assert difference.interval()[0] > 0 and difference.p_value < 1e-4
    assert paired_test(y, risk, 2 * risk).p_value == 1


def test_sorting_is_exact_for_values_that_differ_in_their_last_bits():
    rng = np.random.default_rng(0)
    values = rng.choice([-1.0, 0.0, -0.0, 1.0], 5000) * (1 + rng.integers(0, 900, 5000) * 2.0**-52)
    values[:500], late = rng.normal(size=500).round(1), rng.random(5000) < 0.5
    order, starts = sort_floats(values, late)
    assert np.array_equal(order, np.lexsort((late, values)))
    pairs = list(zip(values[order], late[order], strict=True))
    assert [pair for pair, start in zip(pairs, starts, strict=True) if start] == sorted(set(pairs))


def test_a_perfect_order_of_a_few_subjects_is_not_certain():
    y = outcome([1, 2, 3, 4], [1, 1, 1, 1])
    assert concordance(y, [4, 3, 2, 1]).interval() == pytest.approx((0.025**0.5, 1))
    assert concordance(y, [1, 2, 3, 4]).interval() == pytest.approx((0, 1 - 0.025**0.5))


def test_evaluate_takes_a_single_risk():
    scores = evaluate(outcome([1, 2, 3], [1, 1, 0]), [5, 1, 2])
    assert scores["estimate"].tolist() == pytest.approx([2 / 3, 2 / 3])
