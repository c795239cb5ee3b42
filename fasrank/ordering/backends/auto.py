"""The best tool for each component: a proof where one is near, and otherwise a bound and then the best order."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fasrank.ordering.exact.method import proving, run_on_parts
from fasrank.ordering.heuristics.greedy import start_sparse
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search

if TYPE_CHECKING:
    from fasrank.ordering.exact.prover import Prover


@dataclass(frozen=True)
class AutoTuning:
    """How effort is split between the bound and the order. Work is in the prover's units."""

    first_share: float = 0.1  # of a time limit: enough for a first bound, and to see whether a proof is near
    proof_share: float = 0.45  # under half, so that `auto` is as good as the metaheuristic is in half the time
    setup_seconds: float = 2e-7  # for each arc, before the first bound; with less time there is no use in starting
    arc_work: int = 300_000  # for each arc with no time limit, before the metaheuristic and again after it
    most_work: int = 600_000_000  # caps that, so that a call with no limit takes seconds at most
    near: int = 40  # typical arcs: branching can close a gap of this many
    nearly_transitive: float = 0.1  # with a smaller share of the weight backward, the relaxation is nearly exact


TUNING = AutoTuning()


def run(search: Search) -> None:
    run_on_parts(search, _run_fixed if search.deadline is None else _run_timed)


def _run_fixed(search: Search) -> None:
    work = min(TUNING.arc_work * search.component.n_arcs, TUNING.most_work)
    with proving(search) as prover:
        prover.advance(work, until_stalled=True)
        if prover.stalled and _is_promising(prover):
            prover.advance(work / 2)
        _improve(search)
        if _is_promising(prover):
            prover.advance(work)


def _run_timed(search: Search) -> None:
    seconds = search.seconds_left or 0.0

    def until(share: float) -> float:
        return (search.seconds_left or 0.0) - seconds * (1 - share)

    if seconds * TUNING.first_share <= TUNING.setup_seconds * search.component.n_arcs:
        start_sparse(search)
        return _improve(search)
    with proving(search, until(TUNING.first_share / 2)) as prover:
        prover.advance(seconds=until(TUNING.first_share), until_stalled=True)
        if _is_promising(prover):
            prover.advance(seconds=until(TUNING.proof_share))
        if not prover.lp.is_large:
            _improve(search)
            return prover.advance()  # on a small component the metaheuristic ends early
    del prover  # its memory is needed more
    _improve(search)


def _improve(search: Search) -> None:
    if not search.closed:
        from fasrank.ordering.heuristics import metaheuristic

        metaheuristic.improve(search)


def _is_promising(prover: "Prover") -> bool:
    """Say whether more work on the bound is likely to close much of the gap."""
    search, component = prover.search, prover.search.component
    if search.closed or search.expired:
        return False
    if search.cost - search.bound <= TUNING.near * prover.rounds.finder.typical:
        return True
    weight = component.margins if isinstance(component, Dense) else component.weight
    return not prover.stalled and search.cost <= TUNING.nearly_transitive * np.sum(weight, where=weight > 0)
