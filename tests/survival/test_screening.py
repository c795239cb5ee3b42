import numpy as np
import pandas as pd
import pytest

from fasrank.survival.outcome import outcome, read_outcome
from fasrank.survival.screening import SuspectColumn, screen

N = 400
RNG = np.random.default_rng(0)
NOISE, RISK = RNG.standard_normal((2, N))
TRUE_TIME, FOLLOW_UP = 900 * RNG.exponential(np.exp(-3 * RISK)) ** 0.4, RNG.uniform(200, 3000, N)
TIME, EVENT = np.minimum(TRUE_TIME, FOLLOW_UP), TRUE_TIME <= FOLLOW_UP

SUSPECT = {
    "name": ([f"P{k}" for k in RNG.permutation(N)], "an id"),
    "line": (np.arange(N), "row number"),
    "split_line": (RNG.permutation(2 * N)[:N] + 1000.0, "row number"),
    "patient_id": (RNG.choice(10**9, N, replace=False), "an id"),
    "months": (np.round(TIME / 30), "copy of the time"),
    "log_days": (-np.log(TIME), "copy of the time"),
    "last_seen": (pd.Timestamp("2020-01-01") + pd.to_timedelta(TIME + 10 * NOISE, "D"), "copy of the time"),
    "status": (np.where(EVENT ^ (np.arange(N) < 4), "dead", "alive"), "copy of the event"),
    "cause": (np.where(EVENT, RNG.choice(["heart", "cancer"], N), None), "copy of the event"),
    "age_at_death": (np.where(EVENT, 70 + NOISE, np.nan), "copy of the event"),
    "blurred": (EVENT + 0.02 * NOISE, "copy of the event"),
}
HONEST = {
    "strong": RISK,
    "strong_flag": RISK > 0,
    "entry_day": -FOLLOW_UP,
    "income": RNG.choice(10**6, N, replace=False),
    "sorted_age": np.sort(RNG.integers(20, 90, N)),
    "hospital": [f"H{k}" for k in RNG.integers(0, N // 3, N)],
    "born": (pd.Timestamp("1950-01-01") + pd.to_timedelta(np.arange(N), "D")).strftime("%Y-%m-%d"),
    "number_as_text": NOISE.astype(str),
    "constant": np.ones(N),
    "empty": np.full(N, np.nan),
}


@pytest.mark.parametrize("name", SUSPECT)
def test_ids_and_leaks_are_refused_by_name_unless_trusted(name):
    values, reason = SUSPECT[name]
    table = pd.DataFrame({"age": NOISE, name: values})
    with pytest.raises(SuspectColumn, match=f"'{name}'.*{reason}") as refusal:
        screen(table, read_outcome(outcome(TIME, EVENT)))
    assert refusal.value.column == name
    assert screen(table, read_outcome(outcome(TIME, EVENT)), trusted=[name]) is None


@pytest.mark.parametrize("name", HONEST)
def test_honest_columns_pass(name):
    assert screen(pd.DataFrame({name: HONEST[name]}), read_outcome(outcome(TIME, EVENT))) is None


def test_a_noisy_copy_is_found_when_everyone_is_censored_on_one_day():
    time = np.minimum(TRUE_TIME, 700)
    with pytest.raises(SuspectColumn, match="copy of the time"):
        screen(pd.DataFrame({"stay": time + 5 * NOISE}), read_outcome(outcome(time, time < 700)))


@pytest.mark.parametrize("n", [10, 16, 30])
def test_chance_does_not_condemn_a_column_of_a_small_table(n):
    rng = np.random.default_rng(n)
    X = np.hstack([rng.integers(0, 2, (n, 60)), rng.integers(0, 9, (n, 60)), rng.integers(30, 90, (n, 60))])
    assert screen(X, read_outcome(outcome(rng.exponential(size=n), np.arange(n) % 2 == 0))) is None
