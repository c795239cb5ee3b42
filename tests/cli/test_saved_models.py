import io
from pathlib import Path

import pandas as pd
import pytest

import fasrank
from fasrank.comparison import compare
from fasrank.losses import CoxRanker
from fasrank.ranker.origin import Origin

INSTANCES = Path(__file__).parents[2] / "instances"
TRAIN, COHORT = pd.read_csv(INSTANCES / "example_train.csv")[:200], pd.read_csv(INSTANCES / "example_cohort.csv")[:80]
X, Y = TRAIN.iloc[:, 1:-2], fasrank.outcome(TRAIN["time"], TRAIN["event"])
OPTIONS = ("--time", "time", "--event", "event", "--id", "id", "--model", "cox", "--tau", 1000)
FIT = ("fit", "train.csv", *OPTIONS, "-o", "model.fasrank")
RANK = ("rank", "model.fasrank", "cohort.csv")


@pytest.fixture(autouse=True)
def tables(cli):
    TRAIN.to_csv("train.csv", index=False)
    COHORT.to_csv("cohort.csv", index=False)


def test_a_saved_model_ranks_as_its_table_does_and_remembers_its_accuracy(cli):
    expected = compare(X, Y, ["cox"], tau=1000).table.loc["cox", "uno"]
    code, out, fitted = cli(*FIT, "--cut-points", "0.2,0.5")
    first = fitted.splitlines()[0]
    assert (code, out) == (0, "") and first.startswith("Cross-validated C:") and f"{expected:.3f}" in first
    _, from_table, direct = cli("rank", "train.csv", "cohort.csv", *OPTIONS, "--cut-points", "0.2,0.5")
    Path("model.fasrank").rename("renamed")
    code, from_model, saved = cli("rank", "renamed", "cohort.csv")
    assert code == 0 and from_model == from_table and saved.split()[:8] == first.split()[:8]
    direct = direct.partition("Unpenalised fit:")[0]  # which needs the training table
    assert saved.startswith(direct) and "cannot tell whether" in saved[len(direct) :] and "Expected C" not in saved
    ranks = pd.read_csv(io.StringIO(from_model))
    assert ranks["group"].eq("high").equals(ranks["probability"] >= 0.5)


def test_outcomes_give_an_external_validation_and_their_absence_none(cli):
    cli(*FIT, "--no-cross-validate")
    code, _, err = cli(*RANK, "--report", "report.html")
    chances = fasrank.load("model.fasrank").predict_probability(COHORT)
    brier = fasrank.metrics.brier(fasrank.outcome(COHORT["time"], COHORT["event"]), chances, 1000).estimate
    assert code == 0 and f"{brier:.3f}" in err and "slope" in err and "not measured" in err
    assert "cannot tell whether" in Path("report.html").read_text(encoding="utf-8")
    COHORT.drop(columns=["id", "time", "event"]).to_csv("cohort.csv", index=False)
    code, out, err = cli(*RANK)
    assert code == 0 and "Observed" not in err and "cannot tell" not in err and "no column 'id'" in err
    assert sorted(pd.read_csv(io.StringIO(out))["id"]) == list(range(1, 81))
    assert cli(*RANK, "--id", "id")[0] == 1


def test_a_model_from_python_needs_its_outcome_named(cli):
    fasrank.PairwiseRanker("cox").fit(X, Y).save("model.fasrank")
    assert "Observed C" not in cli(*RANK)[2] and cli(*RANK, "--time", "time")[0] == 2
    assert "Observed C" in cli(*RANK, "--time", "time", "--event", "event")[2]
    CoxRanker().fit(X, Y).save("model.fasrank")
    assert "PairwiseRanker(CoxRanker())" in cli(*RANK)[2]


def test_a_large_table_is_cross_validated_on_a_sample_and_a_tiny_one_not_at_all(cli, monkeypatch):
    monkeypatch.setattr("fasrank.cli.training._VALIDATED_SUBJECTS", 150)
    monkeypatch.setattr("fasrank.cli.training._VALIDATED_EVENTS", 10)
    assert "on a random 150 of the subjects" in cli(*FIT)[2]
    TRAIN[:12].to_csv("train.csv", index=False)
    code, _, err = cli(*FIT, "--covariates", "age")
    assert code == 0 and "could not be cross-validated" in err


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ((*RANK, "--tau", 500), 2, "--tau: model.fasrank is already fitted"),
        ((*RANK, "--model", "blend"), 2, "already fitted"),
        ((*RANK, "-o", "model.fasrank"), 1, "model.fasrank"),
        (("rank", "train.csv", "cohort.csv"), 2, "Missing option '--time'"),
        (("rank", "cut.fasrank", "cohort.csv"), 1, "cut.fasrank is damaged"),
        (("rank", "absent.fasrank", "cohort.csv"), 1, "No such file"),
        ((*FIT, "-o", "cohort.csv"), 1, "exists and is not a model"),
        ((*FIT, "--cut-points", "low"), 2, "probabilities between commas"),
        ((*FIT, "--cut-points", "10,20"), 1, "--cut-points must be rising probabilities"),
    ],
)
def test_mistakes_get_a_message_and_lose_nothing(cli, arguments, code, message):
    cli(*FIT, "--no-cross-validate")
    Path("cut.fasrank").write_bytes(Path("model.fasrank").read_bytes()[:-30])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    found, out, err = cli(*arguments)
    assert (found, out) == (code, "") and message in err
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_a_model_that_remembers_nonsense_is_called_damaged(cli):
    ranker = fasrank.PairwiseRanker("cox").fit(X, Y)
    ranker.origin_ = Origin({"colour": "red"}, "id", "200 subjects")
    ranker.save("model.fasrank")
    code, _, err = cli(*RANK)
    assert code == 1 and "model.fasrank is damaged" in err
