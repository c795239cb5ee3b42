import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import fasrank

ROOT = Path(__file__).resolve().parents[2]
VERSION_1 = ROOT / "tests/benchmark/version_1.jsonl"  # written by release 0.1.0
WEIGHTS = np.random.default_rng(0).integers(0, 50, (8, 8))
RIVALS = """
import itertools, os, time
import fasrank

class Moody:
    def solve(self, tournament, *, time_limit, seed):
        if seed == 1:
            os._exit(3)
        time.sleep(60 if seed == 2 else 0)
        return range(tournament.n)

def exact(tournament, seed):
    return fasrank.Answer(range(tournament.n), optimal=True) if seed else fasrank.solve(tournament, "dp")
"""


@pytest.fixture
def rivals(tmp_path, monkeypatch):
    (tmp_path / "set").mkdir()
    np.save(tmp_path / "set/small.npy", WEIGHTS)
    (tmp_path / "own_rivals.py").write_text(RIVALS)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own_rivals", None)


def cells(output, solver):
    """Return a solver's line of the summary."""
    header, _, *lines = ([cell.strip() for cell in line.split("|")] for line in output.split("\n\n")[-1].splitlines())
    return next(dict(zip(header, line, strict=True)) for line in lines if solver in line)


def test_crashes_and_timeouts_are_rows_and_a_killed_run_resumes(cli, rivals):
    results = Path("rows.jsonl")
    command = ["benchmark", "set", "--solvers", "own_rivals:Moody", "--time-limits", "0.3", "--results", results]
    assert cli(*command, "--seeds", 0, 2, 1)[0] == 0
    written = results.read_text()
    assert [json.loads(line)["status"] for line in written.splitlines()] == ["feasible", "timeout", "error"]

    results.write_text(written + written[:40])  # as a kill would leave it
    status, output, _ = cli(*command, "--seeds", 0, 2, 3, "--each", "--plots", "plots")
    *old, new = results.read_text().splitlines()
    assert (status, old, json.loads(new)["seed"]) == (0, written.splitlines(), 3)
    assert "0.3 timeout" in output
    assert {plot.name for plot in Path("plots").iterdir()} == {"gaps.png", "profile.png"}


def test_a_proof_counts_as_a_claim_unless_it_is_false_and_new_code_runs_again(cli, rivals):
    command = ["benchmark", "set", "--solvers", "own_rivals.py:exact", "-o", "rows.jsonl"]
    status, output, _ = cli(*command, "--seeds", 0, 1, "--each")
    line, best = cells(output, "own_rivals.py:exact"), fasrank.solve(WEIGHTS)
    assert (status, line["proved"], line["by own claim"], line["false claims"]) == (1, "1", "1", "1")
    assert f"found an order of cost {best.cost}" in output and "FALSE" in output
    assert f"| {WEIGHTS.sum() - WEIGHTS.trace() - best.cost} " in output

    del sys.modules["own_rivals"]
    Path("own_rivals.py").write_text("def exact(tournament): return range(tournament.n)")
    status, output, _ = cli(*command)
    assert (status, cells(output, "own_rivals.py:exact")["proved"]) == (0, "0")


def test_rows_of_version_1_open_whole_and_are_not_run_again(cli):
    status, output, _ = cli("benchmark", "--results", VERSION_1, "--each")
    assert (status, cells(output, "igraph")["by own claim"], cells(output, "corankco")["errors"]) == (0, "2", "2")
    assert cells(output, "greedy")["above best"] == f"{((2730 - 2706) / 2706 + (869 - 659) / 659) / 2:.3%}"

    shutil.copy(VERSION_1, "rows.jsonl")
    files = [ROOT / "instances/graphs" / name for name in ("random_12.lolib", "random_30.edges")]
    output = cli("benchmark", *files, "--solvers", "greedy", "igraph", "--time-limits", 5, "-o", "rows.jsonl")[1]
    scores = [fasrank.read_instance(file).total_weight - cost for file, cost in zip(files, (2706, 659), strict=True)]
    assert float(cells(output, "igraph")["LOLIB score"]) == np.mean(scores)
    assert Path("rows.jsonl").read_bytes() == VERSION_1.read_bytes()


def test_rows_open_as_a_kill_or_an_editor_left_them_and_a_damaged_one_is_named(cli):
    lines, report = VERSION_1.read_text().splitlines(), cli("benchmark", "--results", VERSION_1)[1]
    resaved = [json.dumps(json.loads(line), sort_keys=True) for line in lines]
    Path("rows.jsonl").write_text("\r\n".join([resaved[0], lines[1][:30], "", *resaved[1:]]), "utf-8-sig")
    status, output, notes = cli("benchmark", "--results", "rows.jsonl")
    assert (status, output) == (0, report) and "Passing over line 2" in notes

    Path("rows.jsonl").write_text(f"{lines[0]}\n{json.dumps(json.loads(lines[1]) | {'cost': 'low'})}\n")
    assert "line 2, is not a whole row" in cli("benchmark", "--results", "rows.jsonl")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("set --results own_rivals.py", "left as it is"),
        ("set --results later.jsonl", "a later fasrank"),
        ("set --solvers ilp best", "no backend named 'best'"),
        ("set --solvers own_rivals:time", "A backend is a name"),
        ("set --time-limits 0", "more than 0"),
        ("set --variants shuffled", "original, relabelled"),
        ("--solvers ilp set", "Name a folder"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(cli, rivals, arguments, message):
    Path("later.jsonl").write_text('{"comparison": 2}\n')
    status, output, messages = cli("benchmark", *arguments.split())
    assert (status, output) == (1, "") and message in messages
    assert Path("own_rivals.py").read_text() == RIVALS
