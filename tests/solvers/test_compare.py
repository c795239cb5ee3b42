import json

import numpy as np
import pytest

import fasrank
from solvers import compare, report
from solvers.peers import PEERS
from solvers.runner import VARIANTS, Case, load

OWN = """
import os, time

class Moody:
    def solve(self, tournament, *, time_limit, seed):
        if seed == 1:
            os._exit(3)
        time.sleep(60 if seed == 2 else 0)
        return range(tournament.n)
"""


@pytest.fixture
def instance(tmp_path):
    np.save(tmp_path / "small.npy", np.random.default_rng(0).integers(0, 50, (8, 8)))
    return str(tmp_path / "small.npy")


def row(solver, seconds, status="optimal", file="set/a", cost=10, **more):
    case = Case(file, "", False, "original", 0, 60.0)._asdict()
    bound = cost if status == "optimal" else 0
    figures = {"status": status, "seconds": seconds, "limit": 60.0, "cost": cost, "lower_bound": bound, "history": []}
    return {**case, "solver": solver, **figures, **more}


def test_crashes_and_timeouts_are_rows_and_a_second_run_resumes(instance, tmp_path, monkeypatch, capsys):
    (tmp_path / "own_solver.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    results = tmp_path / "rows.jsonl"
    command = [instance, "--solvers", "own_solver:Moody", "--time-limits", "0.3", "--results", str(results)]
    assert compare.main([*command, "--seeds", "0", "2", "1"]) == 0
    written = results.read_text()
    assert [json.loads(line)["status"] for line in written.splitlines()] == ["feasible", "timeout", "error"]

    results.write_text(written + written[:40])  # as a kill would leave it
    capsys.readouterr()
    assert compare.main([*command, "--seeds", "0", "2", "--each", "--plots", str(tmp_path / "plots")]) == 0
    assert results.read_text() == written + written[:40] + "\n"
    assert "0.3 timeout" in capsys.readouterr().out
    assert {plot.name for plot in (tmp_path / "plots").iterdir()} == {"gaps.png", "profile.png"}


def test_another_file_is_never_taken_for_results(instance, tmp_path):
    (tmp_path / "notes.txt").write_text("mine\n")
    with pytest.raises(SystemExit):
        compare.main([instance, "--results", str(tmp_path / "notes.txt")])
    assert (tmp_path / "notes.txt").read_text() == "mine\n"


def test_a_race_stops_peers_at_the_best_time_and_starts_with_the_last_winner(monkeypatch):
    seconds = {"ilp": 0.01, "igraph": 30.0, "highs": 2.0, "ortools": 9.0}

    def measure(timed, case, limit):
        needed = seconds[timed.solver]
        return {"status": "optimal" if needed < limit else "timeout", "seconds": min(needed, limit)}

    monkeypatch.setattr(compare.TimedSolver, "measure", measure)
    cases = [Case(file, "", False, "original", 0, 60.0) for file in "ab"]
    rows = {(case, row["solver"]): row for case, row in compare.run_cases(cases, list(seconds), {}, race=True)}
    assert [row["limit"] for row in rows.values()] == [60, 60, 30, 2, 60, 60, 2, 2]
    assert [row["status"] for row in rows.values()].count("outraced") == 3
    assert not list(compare.run_cases(cases, list(seconds), rows, race=True))
    assert len(list(compare.run_cases(cases, list(seconds), rows, race=False))) == 3


def test_ratios_are_against_the_fastest_peer_with_a_timeout_as_the_limit():
    rows = [row("ilp", 1.0), row("igraph", 9.0), row("highs", 4.0), row("eades", 0.1, "feasible")]
    rows += [row("ilp", 0.6, file="set/b"), row("igraph", 70.0, "timeout", file="set/b", cost=None)]
    header, _, *lines = [line.split("|") for line in report.summary(report.frame(rows)).splitlines()]
    ours, igraph = ({name.strip(): cell.strip() for name, cell in zip(header, line, strict=True)} for line in lines[:2])
    assert (ours["x fastest peer"], ours["least x"], ours["all peers timed out"]) == ("20", "4", "1")
    assert igraph["timeouts"] == "1"


def test_a_false_proof_is_a_conflict_even_by_one_in_a_huge_cost():
    rows = [row("ilp", 1.0, cost=2**60), row("highs", 1.0, cost=2**60 + 1), row("eades", 1, "feasible", cost=2**61)]
    (conflict,) = report.conflicts(report.frame(rows))
    assert "highs claims" in conflict


@pytest.mark.parametrize("sparse", [False, True])
def test_variants_keep_the_optimum_up_to_scale(instance, tmp_path, sparse):
    if sparse:
        instance = tmp_path / "graph.edges"
        instance.write_text("a b 3\nb c 2\nc a 4\nc d 1\nd b 7\n")
    variants = [load(Case(str(instance), "", False, variant, 2, 1.0)) for variant in VARIANTS]
    shares = [fasrank.solve(variant, "dp").cost / variant.total_weight for variant in variants]
    assert shares == pytest.approx([shares[0]] * 3)
    assert not np.array_equal(variants[0].to_dense(), variants[1].to_dense())
    assert not variants[2].is_integer


@pytest.mark.parametrize("peer", ["igraph", "highs", "ortools"])
def test_exact_peers_solve_the_same_problem(instance, peer):
    pytest.importorskip("igraph")
    tournament = fasrank.read_instance(instance)
    answer = PEERS[peer](tournament, instance)(30, 0)
    assert answer.proved
    assert tournament.cost(answer.order) == fasrank.solve(tournament, "dp").cost
