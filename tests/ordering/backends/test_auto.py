"""How `auto` divides its time and its work."""

from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import block_diag

import fasrank
from fasrank.ordering.backends import auto
from fasrank.ordering.heuristics import anneal
from fasrank.ordering.problem import search as search_module
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.search import Search


def seconds_for_the_bound(monkeypatch, order_gain, bound_gain):
    """Take turns for 100 s of a made-up clock, with an order and a bound that gain this much in each."""
    clock = SimpleNamespace(time=0.0, bound=0.0)
    monkeypatch.setattr(search_module, "now", lambda: clock.time)
    search = Search(Sparse.from_arcs(3, [0, 1, 2], [1, 2, 0], [10_000] * 3), deadline=100)

    def improve(search):
        clock.time, search._best = search.deadline, (search.order, search.cost - order_gain)

    def advance(seconds):
        clock.time, clock.bound = clock.time + seconds, clock.bound + seconds
        search.raise_bound(search.bound + bound_gain)

    monkeypatch.setattr(auto, "_improve", improve)
    auto._take_turns(SimpleNamespace(search=search, advance=advance, lp=SimpleNamespace(n_columns=0)), 100)
    assert search.deadline == 100 >= clock.time
    return clock.bound


def test_the_order_keeps_its_last_run_if_no_turn_was_long_enough_to_try_it(monkeypatch):
    assert seconds_for_the_bound(monkeypatch, 0, 200) > 75
    monkeypatch.setattr(anneal, "sweep_seconds", lambda component: 0.5)
    assert seconds_for_the_bound(monkeypatch, 0, 200) < 50


def test_time_goes_to_the_side_that_improves(monkeypatch):
    order_alone, order_more, bound_more, bound_alone = (
        seconds_for_the_bound(monkeypatch, *gains) for gains in ((200, 0), (200, 100), (100, 200), (0, 200))
    )
    assert order_alone < 15 < order_more < 50 < bound_more < 70 < bound_alone


def test_the_work_with_no_limit_is_for_the_whole_problem(monkeypatch):
    monkeypatch.setattr(auto, "TUNING", replace(auto.TUNING, most_work=50_000_000, proof_work=100_000_000))
    monkeypatch.setattr(auto, "_improve", lambda search: None)
    proving, provers = auto.proving, []

    @contextmanager
    def recorded(search):
        with proving(search) as prover:
            provers.append(prover)
            yield prover

    monkeypatch.setattr(auto, "proving", recorded)
    weights = block_diag(*np.random.default_rng(0).integers(0, 100, (12, 45, 45)))
    solution = fasrank.solve(weights)
    assert len(provers) == 12 and solution.status == "feasible"
    assert sum(prover.lp.work for prover in provers) < 300_000_000
    assert np.array_equal(fasrank.solve(weights, n_jobs=1).order, solution.order)


@pytest.mark.parametrize(("season", "optimum"), [(2010, 5525), (2002, 5537)])
def test_a_season_is_proved_with_no_limit(shared, season, optimum):
    solution = fasrank.solve(fasrank.read_instance(shared / f"graphs/seasons/{season}.npz"))
    assert (solution.cost, solution.status) == (optimum, "optimal")
