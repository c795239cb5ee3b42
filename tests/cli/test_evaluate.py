import json
from pathlib import Path

import pandas as pd
import pytest

from fasrank import metrics
from fasrank.simulate import ProportionalHazards

COMMAND = ("evaluate", "scores.csv", "--time", "time", "--event", "event")


def test_probabilities_get_the_figures_of_the_library(cli):
    model = ProportionalHazards(n_features=2)
    X, y = model.sample(200)
    chance = 1 - model.survival(X, 0.8)[:, 0]
    pd.DataFrame(y).assign(good=chance, low=chance / 2, percent=100 * chance).to_csv("scores.csv", index=False)
    arguments = *COMMAND, "--probability", "good,low", "--at", 0.8
    rows = {(row["risk"], row["method"]): row for row in json.loads(cli(*arguments, "--json")[1])}
    fit, gain = metrics.calibration(y, chance, 0.8), metrics.brier(y, chance / 2, 0.8) - metrics.brier(y, chance, 0.8)
    assert rows["good", "auc"]["estimate"] == pytest.approx(metrics.auc(y, chance, 0.8).estimate)
    assert (rows["good", "slope"]["low"], rows["good", "slope"]["high"]) == pytest.approx(fit.slope.interval())
    assert rows["low", "brier"]["difference"] == pytest.approx(gain.estimate)
    _, out, err = cli(*arguments)
    assert f"{fit.curve['observed'][0]:.4f}" in out and "worse than chance" not in err
    assert "--at TIME" in cli(*COMMAND, "--probability", "good")[2]
    assert "between 0 and 1, but line 2" in cli(*COMMAND, "--probability", "percent", "--at", 1)[2]
    assert "--risk or --probability" in cli(*COMMAND)[2]


def test_infinite_risks_are_scored_and_incomplete_rows_are_named(cli):
    Path("scores.csv").write_text("time,event,risk\n1,1,Inf\n2,1,30\n,1,5\n3,1,2\n4,0,-Inf\n5,NA,9\n6,1,\n")
    code, out, err = cli(*COMMAND, "--risk", "risk", "--json")
    assert code == 0 and [(row["estimate"], row["pairs"]) for row in json.loads(out)] == [(1, 6), (1, 6)]
    assert "4 subjects" in err and all(f"line {line}" in err for line in (4, 7, 8))
