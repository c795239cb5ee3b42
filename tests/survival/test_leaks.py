import numpy as np
import pandas as pd
import pytest

from fasrank import PairwiseRanker, outcome
from fasrank.losses import CoxRanker
from fasrank.survival.errors import Cause, TableError
from fasrank.survival.outcome import read_outcome
from fasrank.survival.screening import SuspectColumn, screen

N = 300
RNG = np.random.default_rng(1)
AGE, RATE = RNG.normal(60, 10, N), RNG.uniform(20, 110, N)
RELAPSE, FOLLOW_UP = RNG.exponential(900, N), RNG.uniform(300, 2500, N)
DEATH = np.minimum(RELAPSE + RNG.exponential(400, N), RNG.exponential(5000, N))
TIME, EVENT = np.ceil(np.minimum(DEATH, FOLLOW_UP)), DEATH <= FOLLOW_UP
FREE, FAILED = np.minimum(np.ceil(RELAPSE), TIME), (RELAPSE < TIME) | EVENT
ENTRY = pd.Timestamp("2005-01-01") + pd.to_timedelta(RNG.integers(0, 6000, N), "D")
SOME = RNG.random(N) < 0.3


def refused(columns, time=TIME, event=EVENT):
    try:
        screen(pd.DataFrame({"age": AGE, "sex": np.arange(N) % 2} | columns), read_outcome(outcome(time, event)))
    except SuspectColumn as error:
        return {problem.column for problem in error.problems}
    return set()


TABLES = {
    "second endpoint": ({"rfs": FREE, "recur": FAILED}, {"rfs", "recur"}),
    "in months": ({"rfs": (FREE / 30.44).round(1), "recur": FAILED}, {"rfs", "recur"}),
    "two dates": ({"in": ENTRY, "out": ENTRY + pd.to_timedelta(TIME, "D")}, {"out"}),
    "two ages": ({"last": AGE + TIME / 365}, {"last"}),
    "total and rate": ({"paid": RATE * TIME * RNG.normal(1, 0.03, N), "rate": RATE}, {"paid"}),
    "some of the events": ({"cause": np.where(EVENT & SOME, "heart", None)}, {"cause"}),
    "an event on the way": ({"graft": np.where(SOME, TIME * RNG.random(N), np.nan)}, {"graft"}),
    "a graft, its date and its match": (
        {
            "in": ENTRY,
            "on": (ENTRY + pd.to_timedelta(TIME * RATE / 110, "D")).where(SOME),
            "match": np.where(SOME, AGE, np.nan),
            "grafted": SOME,
        },
        {"on", "match", "grafted"},
    ),
    "a later visit": ({"lab": np.where((TIME > 365) & ~SOME, RATE, np.nan)}, {"lab"}),
    "a test of the first recruits": ({"lab": np.where((FOLLOW_UP > 1000) & ~SOME, RATE, np.nan)}, set()),
    "a registry's name": ({"Tumor status": RATE > 50, "tumor stage": RATE > 70}, {"Tumor status"}),
    "an entry": ({"Entry": TIME * RATE / 120, "start": RATE}, {"Entry"}),
    "time in the present job": ({"job": np.floor(TIME * RATE / 110)}, {"job"}),
    "what only a relapse has": (
        {"rfs": FREE, "recur": FREE < TIME, "site": np.where(FREE < TIME, RATE // 30, np.nan)},
        {"rfs", "recur", "site"},
    ),
    "second cancers, of which some came first": (
        {"in": ENTRY, "on": (ENTRY + pd.to_timedelta(TIME * (RATE - 35) / 75, "D")).where(~SOME), "second": ~SOME},
        {"on", "second"},
    ),
    "baseline data": ({"in": ENTRY, "rate": RATE, "lab": np.where(SOME, RATE, np.nan)}, set()),
}


@pytest.mark.parametrize(("columns", "leaks"), TABLES.values(), ids=TABLES)
def test_only_the_leaking_columns_are_named(columns, leaks):
    assert refused(columns) == leaks


def test_flags_of_the_ways_to_end_are_named_but_not_an_immune_group():
    rng = np.random.default_rng(0)
    immune = rng.random(4000) < 0.3
    ends = np.array([np.where(immune, np.inf, rng.exponential(4, 4000)), *rng.exponential([[9], [9], [5]], (3, 4000))])
    time, cause = ends.min(axis=0), ends.argmin(axis=0)
    X = pd.DataFrame({"immune": immune, "died": cause == 1, "expired": cause == 2, "any": cause < 3})
    with pytest.raises(SuspectColumn) as refusal:
        screen(X, read_outcome(outcome(time, cause == 0)))
    assert {problem.column for problem in refusal.value.problems} == {"died", "expired", "any"}


def test_a_later_endpoint_is_named_with_its_status():
    assert refused({"os": TIME, "dead": EVENT}, FREE, FAILED) == {"os", "dead"}


def test_a_date_of_entry_passes_where_nearly_all_are_censored_on_one_day():
    days = (ENTRY.max() - ENTRY).days.to_numpy() + 1.0
    died = np.arange(N) % 100 == 0
    time = np.where(died, days * 0.9, days)
    assert refused({"in": ENTRY, "year": ENTRY.year}, time, died) == set()
    assert refused({"in": ENTRY, "out": ENTRY + pd.to_timedelta(time.round(), "D")}, time, died) == {"out"}


def test_a_test_for_one_risk_group_passes_though_all_of_them_have_the_event():
    died = (AGE > 65) | SOME
    assert refused({"scan": np.where(AGE > 65, RATE, np.nan)}, TIME, died) == set()
    assert refused({"cause": np.where(died, RATE, np.nan)}, TIME, died) == {"cause"}
    assert refused({"copy": np.where(AGE > 60, died, np.nan)}, TIME, died) == {"copy"}


def test_a_diagnosis_in_follow_up_is_named_with_its_kinds_but_not_with_its_cause():
    exposed = np.arange(N) % 5 < 2
    ill = exposed & EVENT & (RATE < 80)
    found_on = ENTRY + pd.to_timedelta(np.where(SOME, TIME // 2, TIME), "D")
    ill[np.flatnonzero(exposed & ~EVENT & SOME)[:3]] = True
    columns = {"in": ENTRY, "exposed": exposed, "on": found_on.where(ill), "ill": ill, "kind": ill & (AGE > 60)}
    assert refused(columns) == {"on", "ill", "kind"}


def test_drop_outs_show_a_later_visit_where_the_event_does_not_end_the_visits():
    left = np.where(RATE < 32, RNG.uniform(0, 900, N), RNG.uniform(1000, 1200, N))
    assert refused({"lab": np.where(left > 700, AGE, np.nan)}, np.minimum(RELAPSE * 3, left), left > RELAPSE * 3) == {
        "lab"
    }


def test_the_age_scale_passes_age_and_birth_but_not_the_follow_up():
    X = pd.DataFrame({"age": AGE, "born": 2010 - AGE + RNG.normal(size=N), "rate": RATE, "days": TIME})
    with pytest.raises(SuspectColumn) as refusal:
        screen(X, read_outcome(outcome(AGE + TIME / 365, EVENT, entry=AGE)))
    assert [problem.column for problem in refusal.value.problems] == ["days"]


def test_a_copy_of_the_competing_event_is_a_leak():
    with pytest.raises(SuspectColumn, match="'other'"):
        screen(pd.DataFrame({"other": EVENT & SOME}), read_outcome(outcome(TIME, EVENT * (1 + SOME), 1, competing=2)))


def test_a_loss_refuses_an_undeclared_entry():
    with pytest.raises(SuspectColumn, match="Give it as entry="):
        CoxRanker().fit(pd.DataFrame({"age": AGE, "tstart": TIME / 2}), outcome(TIME, EVENT))


def test_a_pair_is_found_among_many_columns():
    genes = {f"g{k}": RNG.standard_normal(N) for k in range(600)}
    assert refused(genes | TABLES["total and rate"][0]) == {"paid"}


def test_the_order_of_the_rows_hides_no_copy():
    event = np.arange(6000) % 2 == 0
    with pytest.raises(SuspectColumn, match="copy of the event"):
        screen(pd.DataFrame({"copy": event}), read_outcome(outcome(RNG.exponential(size=6000), event)))


def test_start_stop_rows_are_refused_but_a_small_count_is_not():
    switch = np.floor(TIME[SOME] / 2) + 0.5
    start = np.concatenate([np.zeros(N), switch])
    stop = np.concatenate([TIME, TIME[SOME]])
    stop[:N][SOME] = switch
    event = np.concatenate([EVENT & ~SOME, EVENT[SOME]])
    with pytest.raises(SuspectColumn) as refusal:
        screen(pd.DataFrame({"from": start}), read_outcome(outcome(stop, event)))
    assert refusal.value.cause == Cause.START_STOP
    assert refused({"earlier stays": RNG.poisson(0.5, N)}, np.ceil(TIME / 30)) == set()


def test_fit_names_unreadable_and_leaking_columns_together():
    X = pd.DataFrame({"age": ["old", *AGE[1:]], "rate": RATE, "copy": TIME})
    with pytest.raises(TableError) as refusal:
        PairwiseRanker("cox").fit(X, outcome(TIME, EVENT))
    assert [problem.cause for problem in refusal.value.problems] == [Cause.NOT_A_NUMBER, Cause.LEAK]


def test_a_strong_flag_is_not_taken_for_the_status_of_a_later_endpoint():
    severe = np.where(FAILED, RATE < 80, RATE < 29)
    assert refused({"os": TIME, "dead": EVENT, "severe": severe}, FREE, FAILED) == {"os", "dead"}
    days, exported = (ENTRY.max() - ENTRY).days.to_numpy() + 1.0, np.full(N, ENTRY.max() + pd.Timedelta(days=1))
    columns = {"in": ENTRY, "exported": exported, "severe": np.where(days > DEATH, RATE < 80, RATE < 29)}
    assert refused(columns, np.minimum(days, DEATH), days > DEATH) == set()


def test_a_planned_term_is_no_second_endpoint():
    term = 365.0 * (1 + np.arange(N) % 5)
    assert refused({"term": term}, np.minimum(np.ceil(DEATH), term), term > DEATH) == set()


def test_a_stay_in_hospital_is_named_with_its_deaths():
    stay = np.minimum(np.ceil(RATE * 4), TIME)
    assert 1 / 8 < (stay == TIME).sum() / EVENT.sum() < 1 / 5
    assert refused({"stay": stay, "died there": stay == TIME}) == {"stay", "died there"}


def test_a_flag_is_named_for_those_who_were_withdrawn_at_a_visit():
    time, event = np.ceil(TIME / 600), EVENT & ~SOME
    assert refused({"withdrawn": SOME}, np.where(SOME, 1, time), event) == {"withdrawn"}


def test_visits_are_refused_but_not_resampled_subjects_or_pairs_of_eyes():
    subject = np.arange(N) // 4
    with pytest.raises(SuspectColumn, match="one subject's visits"):
        screen(pd.DataFrame({"id": subject, "lab": RATE}), read_outcome(outcome(TIME[subject], EVENT[subject])))
    screen(pd.DataFrame({"id": subject, "lab": RATE[subject]}), read_outcome(outcome(TIME[subject], EVENT[subject])))
    screen(pd.DataFrame({"id": subject, "lab": RATE}), read_outcome(outcome(TIME, EVENT)))


def test_a_new_plan_that_nobody_has_left_yet_is_no_flag():
    rng = np.random.default_rng(0)
    joined = rng.uniform(2010, 2020, 1500)
    new = (joined > 2017) & (rng.random(1500) < 0.7)
    ends = np.array([np.where(new, np.inf, rng.exponential(6, 1500)), 2020 - joined])
    observed = read_outcome(outcome(ends.min(axis=0), ends.argmin(axis=0) == 0))
    screen(pd.DataFrame({"year": joined // 1, "new": new}), observed)
    with pytest.raises(SuspectColumn, match="'new' has a code only"):
        screen(pd.DataFrame({"fee": rng.random(1500), "new": new}), observed)
