import numpy as np
import pytest

import fasrank
from fasrank.benchmark import report
from fasrank.benchmark.cases import VARIANTS, Case, load
from fasrank.benchmark.comparison import Benchmark
from fasrank.benchmark.solvers import Peer
from fasrank.benchmark.timing import TimedSolver


def row(solver, seconds, status="optimal", file="set/a", cost=10, **more):
    case = Case(file, "", False, "original", 0, 60.0)._asdict()
    bound = cost if status == "optimal" else 0
    figures = {"status": status, "seconds": seconds, "limit": 60.0, "cost": cost, "lower_bound": bound, "history": []}
    return {**case, "solver": solver, **figures, **more}


def summary(rows, *more):
    header, _, *lines = [line.split("|") for line in report.summary(report.frame(rows, *more)).splitlines()]
    return [{name.strip(): cell.strip() for name, cell in zip(header, line, strict=True)} for line in lines]


def test_a_race_stops_rivals_at_the_best_true_proof_and_starts_with_the_last_winner(monkeypatch):
    seconds = {"ilp": 0.01, "liar": 0.3, "igraph": 30.0, "highs": 2.0, "ortools": 9.0}

    def measure(timed, case, limit):
        needed, cost = seconds[timed.solver.name], 10 + (timed.solver.name == "liar")
        return {"status": "optimal" if needed < limit else "timeout", "seconds": min(needed, limit), "cost": cost}

    monkeypatch.setattr(TimedSolver, "measure", measure)
    cases = [Case(file, "", False, "original", 0, 60.0) for file in "ab"]
    comparison = Benchmark(cases, list(seconds), dict.fromkeys(list(seconds)[1:], Peer(print, exact=True)))
    rows = list(comparison.run(race=True))
    assert [row["limit"] for row in rows] == [60, 60, 60, 30, 2, 60, 60, 2, 2, 2]
    assert [row["status"] for row in rows].count("outraced") == 3
    assert not list(comparison.run(race=True))
    assert len(list(comparison.run(race=False))) == 3


def test_ratios_are_against_the_fastest_peer_with_a_timeout_as_the_limit():
    rows = [row("ilp", 1.0), row("igraph", 9.0), row("highs", 4.0), row("eades", 0.1, "feasible")]
    rows += [row("ilp", 0.6, file="set/b"), row("igraph", 70.0, "timeout", file="set/b", cost=None)]
    ours, igraph, *_ = summary(rows, {"igraph", "highs"})
    assert (ours["x fastest peer"], ours["least x"], ours["all peers timed out"]) == ("20", "4", "1")
    assert (ours["by own claim"], igraph["by own claim"], igraph["timeouts"]) == ("0", "1", "1")


def test_gaps_are_over_the_best_cost_and_the_best_score_of_any_run():
    other_seed = row("auto", 1.0, "feasible", cost=10, seed=1)
    (line,) = summary([row("greedy", 1.0, "feasible", cost=15, total_weight=110)], (), [other_seed])
    assert (line["above best"], line["LOLIB score"], line["below best score"]) == ("50.000%", "95", "5.000%")


def test_no_mean_score_leaves_out_the_runs_without_an_order():
    rows = [row("slow", 1.0, total_weight=30), row("slow", 60.0, "timeout", file="set/b", cost=None, total_weight=900)]
    rows += [row("quick", 1.0, file=f"set/{name}", total_weight=total) for name, total in (("a", 30), ("b", 900))]
    rows += [row(name, None, "error", file="set/unreadable", cost=None) for name in ("slow", "quick")]
    assert [(line["no order"], line["LOLIB score"]) for line in summary(rows)] == [("2", ""), ("1", "455")]


def test_rows_without_a_total_weight_give_no_share_of_the_score():
    rows = [row("ilp", 1.0), row("greedy", 1.0, "feasible", cost=15)]
    rows += [row(name, 1.0, file="set/b") for name in ("ilp", "greedy")]
    assert [line["below best score"] for line in summary(rows)] == ["", ""]


def test_a_name_stays_text_in_its_cell():
    assert r"| \<b>a\|b \[c](d) |" in report.summary(report.frame([row("<b>a|b\n[c](d)", 1.0)]))


def test_a_false_proof_is_a_conflict_even_by_one_in_a_huge_cost():
    rows = [row("ilp", 1.0, cost=2**60), row("highs", 1.0, cost=2**60 + 1), row("eades", 1, "feasible", cost=2**61)]
    (conflict,) = report.conflicts(report.frame(rows))
    assert "highs claims" in conflict
    assert [(line["proved"], line["false claims"]) for line in summary(rows)] == [("1", "0"), ("0", "1"), ("0", "0")]


def test_a_rescaled_copy_refutes_nothing():
    assert not report.conflicts(report.frame([row("ilp", 1.0), row("ilp", 1.0, cost=0.5, variant="rescaled")]))


@pytest.mark.parametrize("text", ["3\n0 3 1\n1 0 2\n4 1 0\n", "a b 3\nb c 2\nc a 4\nc d 1\nd b 7\n"])
def test_variants_keep_the_optimum_up_to_scale(tmp_path, text):
    (tmp_path / "instance").write_text(text)
    variants = [load(Case(str(tmp_path / "instance"), "", False, variant, 2, 1.0)) for variant in VARIANTS]
    shares = [fasrank.solve(variant, "dp").cost / variant.total_weight for variant in variants]
    assert shares == pytest.approx([shares[0]] * 3)
    assert not np.array_equal(variants[0].to_dense(), variants[1].to_dense())
    assert not variants[2].is_integer
