import numpy as np
import pandas as pd
import pytest

from fasrank.survival.outcome import outcome, split_outcome


@pytest.mark.parametrize(
    ("event", "event_value"),
    [
        ([1, 0, 1], None),
        ([1.0, 0.0, 1.0], None),
        ([True, False, True], None),
        (["Yes", " no", "YES"], None),
        (["true", "False", "1"], None),
        (pd.array([True, False, True], dtype="boolean"), None),
        (pd.Series([1, 0, 1], name="cens"), None),
        ([2, 1, 2], 2),
        ([2.0, 1.0, 2.0], "2"),
        (pd.Categorical(["Dead", "alive", "dead "]), "dead"),
        (pd.Series([False, True, False], name="censored"), "0"),
    ],
)
def test_event_codings(event, event_value):
    assert outcome([3, 2, 1], event, event_value).tolist() == [(True, 3.0), (False, 2.0), (True, 1.0)]


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([1, -2], [1, 0], "negative .-2. in row 1"),
        ([1, None], [1, 0], "time is missing in row 1"),
        ([1, np.inf], [1, 0], "not a finite number"),
        (pd.Series(["1", "soon"], pd.Index([2, 3], name="line"), name="t"), [1, 0], "'t' is 'soon'.* in line 3"),
        (pd.Series(pd.to_datetime(["2020-01-01"])), [1], "dates"),
        ([1, 2], [1, np.nan], "event is missing in row 1"),
        ([1, 2], [1, 2], "codes 1, 2.*event_value="),
        ([1, 2], ["dead", "alive"], "codes alive, dead.*event_value="),
        ([1, 2], pd.Series([0, 1], name="Is_Censored"), "ambiguous.*event_value="),
        ([1, 2], pd.Series([0, 1], name="CNSR"), "ambiguous"),
        ([1, 2, 3], [1, 0], "3 times but 2"),
        ([[1, 2], [3, 4]], [1, 0], "shape"),
    ],
)
def test_bad_outcomes_are_named(time, event, message):
    with pytest.raises(ValueError, match=message):
        outcome(time, event)


def test_an_event_value_that_never_occurs_is_refused():
    with pytest.raises(ValueError, match=r"none of its codes \(alive, dead\)"):
        outcome([1, 2], ["dead", "alive"], event_value="died")


def test_durations_become_days():
    assert outcome(pd.Series(pd.to_timedelta(["36h"])), [1])["time"].tolist() == [1.5]


@pytest.mark.parametrize(
    "y",
    [
        np.array([(True, 4), (False, 5)], dtype=[("cens", bool), ("days", int)]),
        np.array([(4, True), (5, False)], dtype=[("days", float), ("died", bool)]),
        pd.DataFrame({"time": [4, 5], "event": [1, 0]}),
    ],
)
def test_split_takes_any_field_names(y):
    time, event = split_outcome(y)
    assert (time.tolist(), event.tolist(), time.dtype) == ([4, 5], [True, False], np.float64)


def test_split_refuses_other_objects_and_no_events():
    with pytest.raises(TypeError, match=r"fasrank\.outcome"):
        split_outcome(np.ones((3, 2)))
    with pytest.raises(ValueError, match="no events"):
        split_outcome(outcome([1, 2], [0, 0]))


@pytest.mark.parametrize("word", ["Unknown", "?", " ", "missing"])
def test_an_unknown_status_is_not_censoring(word):
    with pytest.raises(ValueError, match="missing in row 2"):
        outcome([1, 2, 3], ["dead", "alive", word], event_value="dead")


def test_a_misspelt_event_is_not_censoring():
    with pytest.raises(ValueError, match="'daed' only in row 2"):
        outcome([1, 2, 3], ["dead", "alive", "daed"], event_value="dead")
    assert outcome([1, 2, 3], ["dead", "not dead", "moved"], "dead", competing=[])["event"].tolist() == [1, 0, 0]


def test_series_in_different_orders_are_not_paired_by_position():
    time, event = pd.Series([5, 8], ["a", "b"]), pd.Series([1, 0], ["b", "a"])
    with pytest.raises(ValueError, match="different orders"):
        outcome(time, event)
    assert outcome(time, event.sort_index()).tolist() == [(False, 5), (True, 8)]


@pytest.mark.parametrize("slip", ["relapse.", "daeth"])
def test_a_slip_for_either_cause_is_not_taken_for_censoring(slip):
    with pytest.raises(ValueError, match="looks like a slip"):
        outcome(range(7), [*["alive", "relapse", "death"] * 2, slip], "relapse", competing="death")
