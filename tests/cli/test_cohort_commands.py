import io
import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.simulate import Wheel

INSTANCES = Path(__file__).parents[2] / "instances"
TRAIN, COHORT = pd.read_csv(INSTANCES / "example_train.csv")[:200], pd.read_csv(INSTANCES / "example_cohort.csv")[:60]
OUTCOME = ("--time", "time", "--event", "event")


@pytest.fixture
def run(cli):
    def run(*arguments, train=TRAIN, cohort=COHORT):
        train.to_csv("train.csv", index=False)
        cohort.to_csv("cohort.csv", index=False)
        return cli(*arguments)

    return run


@pytest.fixture
def rank(run):
    command = ("rank", "train.csv", "cohort.csv", *OUTCOME, "--id", "id", "--model", "cox")
    return lambda *arguments, **tables: run(*command, *arguments, **tables)


def test_the_example_is_what_its_generator_makes():
    made = runpy.run_path(INSTANCES / "make_example.py")["simulate"](800)
    assert made[:600].to_csv(index=False, lineterminator="\n") == (INSTANCES / "example_train.csv").read_text()


def test_rank_gives_the_ranks_of_the_library_and_a_summary(rank):
    code, out, err = rank()
    columns = TRAIN.columns[1:-2]
    ranking = PairwiseRanker("cox").fit(TRAIN[columns], outcome(TRAIN["time"], TRAIN["event"])).rank(COHORT[columns])
    ranks = pd.read_csv(io.StringIO(out))
    assert code == 0 and list(ranks) == ["id", *ranking.to_frame()] and ranks["rank"].is_monotonic_increasing
    assert ranks.set_index("id")["rank"][COHORT["id"]].tolist() == ranking.rank.tolist()
    observed = concordance(outcome(COHORT["time"], COHORT["event"]), ranking.risk, "harrell")
    events = f"200 subjects, {TRAIN['event'].sum()} events (event = 1 is an event; 0 is censored)"
    for text in (events, "Horizon:", ", ".join(columns), "Imputed:", "another order could add", str(observed)):
        assert text in err


def test_rank_matches_cox_on_gbsg2(run, shared):
    files = [shared / "cohorts" / f"gbsg2_{part}.csv" for part in ("train", "test")]
    _, out, _ = run("rank", *files, "--time", "time", "--event", "cens", "--id", "patient")
    ranked = pd.read_csv(files[1]).merge(pd.read_csv(io.StringIO(out)), left_on="patient", right_on="id")
    assert len(ranked) == 228
    assert concordance(outcome(ranked["time"], ranked["cens"]), ranked["risk"], "harrell").estimate >= 0.683


def test_the_output_does_not_depend_on_how_the_tables_are_arranged(rank):
    twins = pd.concat([COHORT, COHORT[:5].assign(id=list("edcba"))])
    _, expected, err = rank(cohort=twins)
    assert "10 tie with another" in err
    shuffled = twins.sample(frac=1, random_state=0).iloc[:, ::-1].drop(columns=["time", "event"])
    train = TRAIN.drop(columns="id").assign(event=TRAIN["event"] + 1)
    _, out, err = rank("--event-value", "2", train=train, cohort=shuffled.rename(columns=str.upper))
    assert out == expected and "Observed" not in err


@pytest.mark.parametrize(
    ("arguments", "train", "message"),
    [
        (["--time", "tme"], TRAIN, "no column 'tme', named in --time. Did you mean 'time'?"),
        (["--exclude", "age,markr"], TRAIN, "Did you mean 'marker'?"),
        (["--id", "patient"], TRAIN.drop(columns="id"), "cohort.csv has no column 'patient'"),
        (["--covariates", "age,time"], TRAIN, "'time' is the id, time or event"),
        ([], TRAIN.assign(time=TRAIN["time"].mask(TRAIN.index == 3, -1)), "negative (-1) in line 5"),
        ([], TRAIN.assign(event=0), "'event' has no events"),
        ([], TRAIN.assign(event=TRAIN["event"] + 1), "--event-value CODE"),
        ([], TRAIN.assign(event=np.where(TRAIN["event"], "dead", "alive")), "--event-value CODE"),
        (["--event", "censored"], TRAIN.rename(columns={"event": "censored"}), "--event-value 0"),
        ([], TRAIN.assign(bmi=TRAIN["age"] / 2), "cohort.csv has no column 'bmi'"),
        ([], TRAIN.assign(code="N" + TRAIN["id"]), "--exclude code, or name it with --id code"),
        ([], TRAIN.assign(row=range(200)), "'row' looks like an id"),
        ([], TRAIN.assign(years=TRAIN["time"] / 365), "'years' is all but a copy of the time"),
        ([], TRAIN.assign(died=TRAIN["event"]), "'died' is all but a copy of the event"),
        (["--model", "logistc"], TRAIN, "Did you mean 'logistic'?"),
        (["--backend", "simplex"], TRAIN, "simplex"),
        (["--tau", "-1"], TRAIN, "--tau must be"),
        (["-o", "./cohort.csv"], TRAIN, "would overwrite the input"),
        (["--report", "train.csv"], TRAIN, "would overwrite the input"),
        (["--report", "a.csv", "-o", "a.csv"], TRAIN, "two names"),
    ],
)
def test_bad_input_gets_a_message_that_names_options(rank, arguments, train, message):
    code, out, err = rank(*arguments, train=train)
    assert (code, out) == (1, "") and message in err and "=" not in err


def test_listed_columns_are_trusted_and_codes_become_categories(rank):
    train, cohort = (table.assign(row=range(len(table)), site=table.index % 3) for table in (TRAIN, COHORT))
    arguments = "--covariates", "row,site", "--covariates", "age", "--categorical", "site", "--model", "logistic"
    code, _, err = rank(*arguments, train=train, cohort=cohort)
    assert code == 0 and "used:      row, site, age" in err and "site=2" in err.split("Coefficients:")[1]


def test_new_categories_and_escaped_ids_are_reported(rank):
    cohort = COHORT.copy()
    cohort.loc[0, ["id", "stage"]] = "=1+1", "IV"
    code, out, err = rank("--model", "weibull", cohort=cohort)
    assert code == 0 and "\n'=1+1," in out and "stage: 'IV' (1)" in err and "Escaped 1 " in err


def test_ctrl_c_writes_the_order_so_far(rank, monkeypatch):
    def interrupt(search):
        raise KeyboardInterrupt

    monkeypatch.setattr("fasrank.ordering.backends.ilp.run", interrupt)
    X, y = Wheel().sample(300)
    table = pd.DataFrame(X).add_prefix("x").assign(id=range(300), time=y["time"], event=y["event"])
    code, _, err = rank("--model", "forest", "--backend", "ilp", "-o", "ranks.csv", train=table, cohort=table[:80])
    assert code == 130 and "best order so far" in err and "proved optimal" not in err
    assert sorted(pd.read_csv("ranks.csv")["id"]) == list(range(80))


def test_a_terminal_gets_progress(rank, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    _, out, err = rank()
    assert "Ordering 60 subjects" in err and out.startswith("id,rank,risk")


def test_a_cohort_without_outcomes_is_reported_on_held_out_training_subjects(rank):
    code, _, _ = rank("--report", "report.html", cohort=COHORT.drop(columns=["time", "event"]))
    page = Path("report.html").read_text(encoding="utf-8")
    assert code == 0 and "Decision curve" in page and "held out from the fit" in page


def test_evaluate(run):
    arguments = "evaluate", "cohort.csv", *OUTCOME, "--risk", "age,time", "--tau", 1500, "--train", "train.csv"
    y, train = (outcome(table["time"], table["event"]) for table in (COHORT, TRAIN))
    expected = concordance(y, COHORT["age"], tau=1500, train=train).estimate
    rows = json.loads(run(*arguments, "--json")[1])
    assert rows[2]["estimate"] == pytest.approx(expected, abs=1e-14) and rows[3]["p_value"] < 1e-6
    _, out, err = run(*arguments)
    assert f"{expected:.4f}" in out and "'time' ranks worse than chance" in err
    holed = COHORT.assign(age=COHORT["age"].mask(COHORT.index == 1))
    assert "1 row with no 'age' in cohort.csv: line 3" in run(*arguments, cohort=holed)[2]


COMPARE = ("compare", "train.csv", *OUTCOME, "--id", "id", "--methods", "cox,weibull", "--folds", 2, "-o", "c.csv")


def test_compare(run):
    code, out, _ = run(*COMPARE, "--report", "report.html")
    table = pd.read_csv("c.csv", index_col="method")
    assert code == 0 and f"{table.loc['weibull', 'uno']:.3f}" in out and "Difference from cox" in out
    assert Path("report.html").read_text(encoding="utf-8").count("<svg") == 2


def test_compare_on_a_cluster_gives_the_same_figures(run):
    distributed = pytest.importorskip("distributed")
    run(*COMPARE)
    local = pd.read_csv("c.csv").drop(columns="seconds")
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0", "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        assert run(*COMPARE, "--scheduler", cluster.scheduler_address)[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("c.csv").drop(columns="seconds"), local)


def test_training_subjects_do_not_count_in_the_observed_c(rank):
    _, ranks, summary = rank("--report", "report.html", "--no-compare", cohort=pd.concat([TRAIN[:90], COHORT]))
    risk = pd.read_csv(io.StringIO(ranks), index_col="id")["risk"][COHORT["id"]]
    assert str(concordance(outcome(COHORT["time"], COHORT["event"]), risk, "harrell")) in summary
    assert "the 60 with an outcome who are not in the training table" in summary
    assert "C-index in the 60 new subjects" in Path("report.html").read_text(encoding="utf-8")
    assert "overstates" in rank("--report", "report.html", "--no-cross-validate", cohort=TRAIN)[2]
    assert "has not been measured" in Path("report.html").read_text(encoding="utf-8")


def test_marking_a_leak_as_codes_does_not_admit_it(rank):
    train = TRAIN.assign(cause=TRAIN["event"] * (1 + TRAIN.index % 2))
    status, _, message = rank("--categorical", "cause", train=train, cohort=COHORT.assign(cause=0))
    assert status == 1
    assert "'cause' is all but a copy of the event" in message


def test_evaluate_joins_ranks_to_outcomes_by_id(run, rank):
    cohort = COHORT.assign(id=["=A1", "007", "7", *COHORT["id"][3:]])
    summary = rank("-o", "ranks.csv", cohort=cohort)[2]
    command = ("evaluate", "ranks.csv", *OUTCOME, "--risk", "risk,rank", "--json")
    assert "--outcomes FILE" in run(*command)[2]

    command += ("--outcomes", "cohort.csv", "--id", "Patient")
    followed = pd.concat([cohort, TRAIN[:5]]).rename(columns={"id": "Patient"})
    by_risk, by_rank = json.loads(run(*command, cohort=followed)[1])[:2]
    assert f"Harrell's C: {by_risk['estimate']:.3f}" in summary
    assert by_rank["estimate"] == by_risk["estimate"]
    assert "lacks 1 of the subjects in ranks.csv, first '=A1'" in run(*command, cohort=followed[1:])[2]
    assert "repeats an earlier one" in run(*command, cohort=pd.concat([followed, followed[:1]]))[2]


def test_compare_keeps_a_repeated_subject_in_one_fold(run):
    rows = []
    for train in (TRAIN, pd.concat([TRAIN, TRAIN])):
        run("compare", "train.csv", *OUTCOME, "--id", "id", "--methods", "forest", "-o", "out.csv", train=train)
        rows.append(pd.read_csv("out.csv").iloc[0])
    assert rows[1]["uno"] < rows[0]["uno"] + 0.03
    assert rows[1]["standard_error"] == pytest.approx(rows[0]["standard_error"], rel=0.15)
