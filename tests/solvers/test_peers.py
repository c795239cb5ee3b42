import json

import numpy as np
import pytest

import fasrank
from solvers import compare
from solvers.peers import PEERS

pytest.importorskip("igraph")
WEIGHTS = np.random.default_rng(0).integers(0, 50, (8, 8))


@pytest.mark.parametrize("peer", ["igraph", "highs", "ortools"])
def test_exact_peers_solve_the_same_problem(peer):
    tournament = fasrank.Tournament(WEIGHTS)
    answer = PEERS[peer].prepare(tournament, None)(30, 0)
    assert answer.optimal
    assert tournament.cost(answer.order) == fasrank.solve(tournament, "dp").cost


def test_the_script_knows_the_peers_by_name(tmp_path):
    np.save(tmp_path / "small.npy", WEIGHTS)
    with pytest.raises(SystemExit) as stop:
        compare.main([str(tmp_path), "--solvers", "igraph", "--results", str(tmp_path / "rows.jsonl")])
    row = json.loads((tmp_path / "rows.jsonl").read_text())
    assert (stop.value.code, row["status"], row["claimed"]) == (0, "optimal", True)
    assert row["lower_bound"] == fasrank.solve(WEIGHTS).cost
