import numpy as np
import pytest

from fasrank.survival.censoring import CensoringCurve


def test_events_leave_the_risk_set_before_censorings():
    curve = CensoringCurve([1, 2, 2, 3, 4, 5], [1, 1, 0, 1, 0, 0])
    assert curve.times.tolist() == [2, 4, 5]
    assert curve.hazard.tolist() == [1 / 4, 1 / 2, 1]
    assert curve.at([0, 2, 4, 9]).tolist() == [1, 3 / 4, 3 / 8, 0]
    assert curve.before([2, 4, 5]).tolist() == [1, 3 / 4, 3 / 8]


def test_agrees_with_scikit_survival():
    peer = pytest.importorskip("sksurv.nonparametric")
    rng = np.random.default_rng(0)
    time, event = rng.integers(0, 30, 300).astype(float), rng.random(300) < 0.6
    times, expected = peer.kaplan_meier_estimator(event, time, reverse=True)
    np.testing.assert_allclose(CensoringCurve(time, event).at(times), expected, atol=1e-14)


def test_weights_count_as_repeated_rows():
    rng = np.random.default_rng(1)
    time, event, count = rng.integers(0, 9, 40), rng.random(40) < 0.5, rng.integers(0, 4, 40)
    weighted, repeated = CensoringCurve(time, event, count), CensoringCurve(time.repeat(count), event.repeat(count))
    np.testing.assert_allclose(weighted.at(np.arange(10)), repeated.at(np.arange(10)))
    assert weighted.last_well_followed() == repeated.last_well_followed()


@pytest.mark.parametrize(("event", "horizon"), [(np.ones(20), 20), (np.zeros(20), 19)])
def test_horizon_is_the_last_time_that_a_tenth_are_followed(event, horizon):
    assert CensoringCurve(np.arange(1, 21), event).last_well_followed() == horizon
