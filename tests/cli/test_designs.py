import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest

import fasrank
from fasrank.losses import CoxRanker

N = 240
RNG = np.random.default_rng(3)
X, SITE, ENTRY = RNG.normal(size=N), RNG.choice(list("ABCDEF"), N), RNG.integers(0, 200, N)
WAITS = np.ceil([RNG.uniform(200, 1500, N), RNG.exponential(700 * np.exp(-X - (SITE < "C"))), RNG.exponential(900, N)])
START = pd.Timestamp("2010-01-01") + pd.to_timedelta(RNG.integers(0, 900, N), "D")
TABLE = pd.DataFrame({"x": X, "z": RNG.normal(size=N), "site": SITE, "w": RNG.integers(1, 4, N), "entry": ENTRY})
TABLE = TABLE.assign(time=ENTRY + WAITS.min(axis=0), status=WAITS.argmin(axis=0))
Y = fasrank.outcome(TABLE["time"], TABLE["status"], 1, TABLE["entry"], competing=[2])
OUTCOME = ["--time", "time", "--event", "status"]
DESIGN = ["--event", "status", "--competing", "2", "--entry", "entry", "--weight", "w"]
COX = ["--model", "cox", "--no-cross-validate"]


@pytest.fixture(autouse=True)
def files(cli):
    TABLE.to_csv("train.csv", index=False)
    TABLE[:60].assign(x=X[:60] + 0.01).to_csv("new.csv", index=False)


def probabilities(out):
    return pd.read_csv(io.StringIO(out)).sort_values("id")["probability"].to_numpy()


def test_a_saved_model_remembers_every_design_and_agrees_with_python(cli):
    design = ["--time", "time", *DESIGN, "--strata", "site", "--group", "site", "--tau", 600]
    code, _, err = cli("fit", "train.csv", *design, "--model", "cox", "-o", "m.fasrank")
    assert code == 0 and "x, z\n" in err and "Uno's C" in err
    assert all(name in err for name in ("delayed entry", "competing risks", "case weights", "groups", "strata"))
    code, out, err = cli("rank", "m.fasrank", "new.csv", "--report", "report.html")
    assert code == 0 and "Observed C" in err and out == cli("rank", "train.csv", "new.csv", *design, *COX)[1]
    new = pd.read_csv("new.csv")
    model = CoxRanker().fit(TABLE[["x", "z"]], Y, TABLE["w"], TABLE["site"])
    expected = model.predict_probability(new, 600, new["entry"], new["site"])
    assert np.abs(probabilities(out) - expected).mean() < 0.01  # the ranker joins the two causes on a grid

    new.replace({"site": {"A": "Z"}}).to_csv("other.csv", index=False)
    assert "the stratum 'Z', which training lacked" in cli("rank", "m.fasrank", "other.csv")[2]


def test_dates_give_the_ranks_of_the_days_between_them(cli):
    dates = {name: START + pd.to_timedelta(TABLE[name], "D") for name in ("entry", "time")}
    dated = TABLE.assign(first=START, **dates).rename(columns={"time": "last"})
    dated.to_csv("dated.csv", index=False, date_format="%d/%m/%Y")
    span = ["--start", "first", "--end", "last", *DESIGN, *COX]
    expected = cli("rank", "train.csv", "train.csv", "--time", "time", *DESIGN, *COX)[1]
    assert expected and cli("rank", "dated.csv", "dated.csv", *span)[1] == expected

    dated.loc[5, "last"] = pd.Timestamp("2001-01-01")
    dated.to_csv("dated.csv", index=False)
    assert "The end is before the start in line 7" in cli("fit", "dated.csv", *span, "-o", "m")[2]


def test_three_codes_and_an_undeclared_entry_are_settled_in_one_step(cli):
    code, _, err = cli("rank", "train.csv", "new.csv", *OUTCOME, *COX)
    commands = [line for line in err.splitlines() if "--event-value 1 " in line]
    assert code == 1 and len(commands) == 2
    for command, words in zip(commands, ("2 is competing; 0 is censored", "0 or 2 is censored"), strict=True):
        code, _, err = cli(*shlex.split(command)[1:])
        assert code == 0 and words in err and "delayed entry at entry" in err


def test_evaluate_honours_the_design(cli):
    _, out, _ = cli("evaluate", "train.csv", "--time", "time", *DESIGN, "--strata", "site", "--risk", "x", "--json")
    expected = fasrank.concordance(Y, X, "harrell", sample_weight=TABLE["w"], strata=SITE)
    assert json.loads(out)[0]["estimate"] == pytest.approx(expected.estimate)
    assert "--entry entry" in cli("evaluate", "train.csv", *OUTCOME, "--competing", "2", "--risk", "x")[2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--strata", "site"], "blend cannot honour strata"),
        (["--covariates", "x,w"], "'w' is the weight"),
        (["--start", "x"], "either --time, or --start and --end"),
    ],
)
def test_what_cannot_be_honoured_is_refused(cli, options, words):
    code, _, err = cli("fit", "train.csv", "--time", "time", *DESIGN, *options, "-o", "m.fasrank")
    assert code != 0 and words in err


def test_a_model_from_python_takes_the_entry_alone(cli):
    ranker = fasrank.PairwiseRanker("cox").fit(TABLE[["x", "z"]], Y)
    ranker.save("m.fasrank")
    out = cli("rank", "m.fasrank", "train.csv", "--entry", "entry")[1]
    assert probabilities(out) == pytest.approx(ranker.predict_probability(TABLE, entry=ENTRY), abs=1e-7)


def test_a_regression_with_no_table_for_competing_risks_still_ranks(cli):
    code, _, err = cli("rank", "train.csv", "new.csv", "--time", "time", *DESIGN, *COX, "--model", "exponential")
    assert code == 0 and "one such model for each cause" in err


def test_the_age_scale_needs_the_cohorts_entry(cli):
    aged = TABLE.assign(entry=ENTRY + 20_000, time=TABLE["time"] + 20_000)
    aged.to_csv("aged.csv", index=False)
    aged[["x", "z", "site"]].to_csv("new.csv", index=False)
    code, _, err = cli("rank", "aged.csv", "new.csv", "--time", "time", *DESIGN, *COX)
    assert code == 1 and "no column 'entry', which is the entry" in err


def test_a_time_that_all_the_censored_lack_is_refused(cli):
    TABLE.assign(time=TABLE["time"].where(TABLE["status"] > 0)).to_csv("train.csv", index=False)
    assert "empty wherever 'status' is '0'" in cli("fit", "train.csv", "--time", "time", *DESIGN, "-o", "m")[2]
