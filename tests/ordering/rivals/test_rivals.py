"""Functions and programs as backends, and what becomes of their claims."""

import json
import sys

import numpy as np
import psutil
import pytest
import scipy.linalg

import fasrank
from fasrank import Answer, Executable
from fasrank.cli.main import main
from fasrank.ordering.rivals.answers import NoOrder
from fasrank.ordering.rivals.naming import backend_named

BRUTE_FORCE = """
import itertools, sys
n, m = map(int, sys.stdin.readline().split())
arcs = [tuple(map(int, line.split())) for line in sys.stdin]
assert len(arcs) == m
cost = lambda order: sum(weight for u, v, weight in arcs if order.index(v) < order.index(u))
best = min(itertools.permutations(range(n)), key=cost)
print("searching", file=open(sys.argv[0] + ".calls", "a"))
print("any other line"); print("order", *range(n)); print("order", *best); print("bound", cost(best))
"""
RING = np.array([[0, 5, 1], [2, 0, 7], [9, 0, 0]])
TWO_RINGS = scipy.linalg.block_diag(RING, 3 * RING.T)


def exact(tournament):
    return fasrank.solve(tournament, "dp")


def shell(code):
    return Executable(["sh", "-c", code])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "brute.py").write_text(BRUTE_FORCE)
    return tmp_path


@pytest.mark.parametrize("unit", [1, 0.1])
def test_a_proof_is_kept_as_a_claim_and_is_not_optimal(unit):
    solution, optimum = fasrank.solve(unit * TWO_RINGS, exact), fasrank.solve(unit * TWO_RINGS).cost
    assert (solution.backend, solution.status, solution.cost) == ("exact", "feasible", optimum)
    assert solution.lower_bound < optimum
    assert solution.claim == (pytest.approx(optimum), True, False)


def test_a_function_gets_only_the_settings_that_it_names():
    seen = []
    solution = fasrank.solve(RING, lambda tournament, seed: seen.append(seed) or [2, 1, 0], seed=7)
    assert (seen, solution.order.tolist(), solution.claim) == ([7], [2, 1, 0], None)


def test_bounds_add_up_with_what_every_order_pays():
    solution = fasrank.solve(TWO_RINGS, lambda tournament: {"order": [0, 1, 2], "lower_bound": 1.0000001})
    assert solution.claim == (solution.lower_bound + 2, False, False)


@pytest.mark.parametrize("answer", [Answer([2, 1, 0], optimal=True), Answer([1, 2, 0], 4), Answer([1, 2, 0], 4, True)])
def test_a_claim_that_an_order_beats_is_refuted(answer):
    with pytest.warns(UserWarning, match="shows to be false"):
        solution = fasrank.solve(RING, lambda tournament: answer)
    assert solution.claim.refuted and solution.status == "feasible"
    assert solution.order.tolist() == answer.order


def test_a_bound_must_be_a_number():
    with pytest.raises(ValueError, match="finite number"):
        fasrank.solve(RING, lambda tournament: Answer([0, 1, 2], float("nan")))


def test_a_program_gets_every_component_in_one_run(folder):
    solution = fasrank.solve(TWO_RINGS, Executable([sys.executable, "brute.py"]))
    assert solution.claim == (fasrank.solve(TWO_RINGS).cost, True, False)
    assert solution.cost == solution.claim.lower_bound
    assert (folder / "brute.py.calls").read_text() == "searching\n"


def test_a_program_is_asked_to_stop_and_leaves_nothing_running():
    program = shell("trap 'echo order $FASRANK_SEED 1 0; exit' TERM; sleep 61 & wait")
    assert fasrank.solve(RING, program, time_limit=0.3, seed=2).order.tolist() == [2, 1, 0]
    with pytest.raises(NoOrder):
        fasrank.solve(RING, shell("trap '' TERM; printf 'order 0 1'; sleep 61"), time_limit=0.2)
    assert not [child for child in psutil.Process().children(recursive=True) if child.name() in ("sh", "sleep")]


def test_a_wrapper_passes_on_what_its_solver_prints_at_the_limit():
    solver = "trap 'echo best 2 1 0; exit' TERM; while :; do :; done"
    wrapper = shell(f'sed 1d | sh -c "{solver}" | sed s/best/order/')
    assert fasrank.solve(RING, wrapper, time_limit=0.3).order.tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("echo no licence >&2; exit 3", "exit status 3. no licence"),
        ("echo 0 1 2", "printed no order"),
        ("echo order 1 2 3", "lacks item 0"),
        ("echo order a b c", "numbers are due"),
    ],
)
def test_a_program_that_fails_is_an_error(code, message):
    with pytest.raises(ValueError, match=message):
        fasrank.solve(RING, shell(code))


@pytest.mark.parametrize(
    ("name", "message"),
    [("sort", "no backend named"), ("brute.py", "make the file executable"), ("absent:f", "Cannot load")],
)
def test_a_wrong_name_runs_nothing(folder, name, message):
    with pytest.raises(ValueError, match=message):
        backend_named(name)


def test_solve_takes_no_code_by_name(folder):
    with pytest.raises(ValueError, match="no backend named"):
        fasrank.solve(RING, f"{sys.executable} brute.py")


def test_the_command_takes_a_function_for_one_file_and_a_program_for_a_batch(folder, capsys):
    (folder / "own_exact.py").write_text("import fasrank\ndef f(t): return fasrank.solve(t, 'dp')")
    np.save("a.npy", RING)
    np.save("b.npy", TWO_RINGS)
    with pytest.raises(SystemExit):
        main(["solve", "a.npy", "--backend", "own_exact:f"])
    assert "feasible (the backend claims optimal)" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main(["solve", "a.npy", "b.npy", "--backend", f"{sys.executable} brute.py", "--json", "-j", "1"])
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [(row["status"], row["claim"]["lower_bound"]) for row in rows] == [("feasible", 6), ("feasible", 24)]
