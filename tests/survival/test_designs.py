import numpy as np
import pandas as pd
import pytest

from fasrank import outcome
from fasrank.survival.censoring import ObservationCurve
from fasrank.survival.design import Design, UnsupportedDesign
from fasrank.survival.errors import Cause, TableError, TableWarning
from fasrank.survival.outcome import read_outcome, split_outcome
from fasrank.survival.risk_sets import RiskSets


def test_a_design_adds_fields_that_a_slice_and_a_frame_keep():
    assert outcome([1, 2, 3], [0, 1, 2], event_value=1, competing=[]).dtype.names == ("event", "time")
    y = outcome([1, 2, 3], ["well", "Relapse", "dead"], "relapse", entry=[0, 1, 1], competing="Dead")
    for observed in read_outcome(y[1:]), read_outcome(pd.DataFrame(y[1:])):
        assert observed.designs == (Design.ENTRY, Design.COMPETING)
        assert (observed.event.tolist(), observed.competing.tolist()) == ([True, False], [False, True])
    with pytest.raises(UnsupportedDesign, match="The plot cannot honour delayed entry or competing risks"):
        split_outcome(y, method="The plot")


@pytest.mark.parametrize(
    ("options", "cause", "message"),
    [
        ({"event_value": 1}, Cause.UNCLEAR_COMPETING, r"competing=\[\]"),
        ({"event_value": 1, "competing": [3]}, Cause.UNCLEAR_COMPETING, "no competing code 3"),
        ({"competing": [1, 2]}, Cause.UNCLEAR_EVENT, "also among"),
        ({"competing": [2], "entry": [0, 2, 0]}, Cause.NEGATIVE, "not before the time.*row 1"),
        ({"competing": [2], "entry": [0, 0, None]}, Cause.MISSING, "entry is missing in row 2"),
    ],
)
def test_an_unclear_design_is_refused(options, cause, message):
    with pytest.raises(TableError, match=message) as caught:
        outcome([1, 2, 3], [0, 1, 2], **options)
    assert caught.value.cause == cause


def test_a_cohort_may_lack_a_competing_cause():
    with pytest.warns(TableWarning, match="no competing code 2"):
        assert not outcome([1, 2], [0, 1], competing=[2])["competing"].any()


def test_the_curves_agree_with_lifelines_under_entry_and_weights():
    lifelines = pytest.importorskip("lifelines")
    rng, times = np.random.default_rng(0), np.array([0.5, 1, 2])
    entry, code, weight = rng.random(200) * (rng.random(200) < 0.6), rng.integers(3, size=200), rng.integers(1, 4, 200)
    time = entry + rng.exponential(size=200)
    sets = RiskSets(read_outcome(outcome(time, code, entry=entry, competing=[2]), weight))
    free = lifelines.KaplanMeierFitter().fit(time, code > 0, entry=entry, weights=weight)
    incidence = lifelines.AalenJohansenFitter(calculate_variance=False).fit(time, code, 1, entry=entry, weights=weight)
    np.testing.assert_allclose(sets.event_free(times), free.predict(times))
    np.testing.assert_allclose(sets.incidence(times), incidence.cumulative_density_.iloc[:, 0].asof(times))


def test_the_chance_of_being_observed_is_recovered_up_to_a_factor():
    rng, n, times = np.random.default_rng(0), 40_000, np.array([0.3, 0.6, 1.0, 1.5])
    entry, time = rng.random(n), rng.exponential(size=n)
    lost, seen = entry + 1, time > entry
    curve = ObservationCurve(
        read_outcome(outcome(np.minimum(time, lost), time < lost)[seen])._replace(entry=entry[seen])
    )
    np.testing.assert_allclose(curve.at(times) / curve.at(1.0), [0.3, 0.6, 1, 0.5], atol=0.02)
    assert curve.inverse(curve.start / 2) == 0 < curve.inverse(curve.start) <= 10
