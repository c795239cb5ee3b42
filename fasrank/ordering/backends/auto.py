"""The best tool for each component: a proof where one is near, and otherwise a bound and then the best order."""

from typing import TYPE_CHECKING

import numpy as np

from fasrank.ordering.backends import greedy, ilp
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search

if TYPE_CHECKING:
    from fasrank.ordering.exact.prover import Prover

# Of a time limit. The metaheuristic always gets more than half, so `auto` is as good as it is in half the time.
_FIRST_SHARE, _PROOF_SHARE = 0.1, 0.45
# With no limit, in the prover's units: at most this much for each arc, and in all, before and after the metaheuristic.
_ARC_WORK, _MOST_WORK = 300_000, 600_000_000
_NEARLY_TRANSITIVE = 0.1  # the share of the weight that points backward, below which the relaxation is nearly exact
_NEAR = 40  # typical arcs; branching can close a gap of this many
_SETUP_SECONDS = 2e-7  # for each arc, before the first bound


def run(search: Search) -> None:
    ilp.run_on_parts(search, _run_fixed if search.deadline is None else _run_timed)


def _run_fixed(search: Search) -> None:
    work = min(_ARC_WORK * search.component.n_arcs, _MOST_WORK)
    with ilp.proving(search) as prover:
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

    if seconds * _FIRST_SHARE <= _SETUP_SECONDS * search.component.n_arcs:
        greedy.start_sparse(search)
        return _improve(search)
    with ilp.proving(search, until(_FIRST_SHARE / 2)) as prover:
        prover.advance(seconds=until(_FIRST_SHARE), until_stalled=True)
        if _is_promising(prover):
            prover.advance(seconds=until(_PROOF_SHARE))
        if not prover.lp.is_large:
            _improve(search)
            return prover.advance()  # on a small component the metaheuristic ends early
    del prover  # its memory is needed more
    _improve(search)


def _improve(search: Search) -> None:
    if not search.closed:
        from fasrank.ordering.backends import metaheuristic

        metaheuristic.improve(search)


def _is_promising(prover: "Prover") -> bool:
    """Say whether more work on the bound is likely to close much of the gap."""
    search, component = prover.search, prover.search.component
    if search.closed or search.expired:
        return False
    if search.cost - search.bound <= _NEAR * prover.model.typical:
        return True
    weight = component.margins if isinstance(component, Dense) else component.weight
    return not prover.stalled and search.cost <= _NEARLY_TRANSITIVE * np.sum(weight, where=weight > 0)
