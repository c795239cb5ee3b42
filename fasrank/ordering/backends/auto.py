"""The best tool for each component: the prover while the bound improves, and the metaheuristic while the order does."""

from dataclasses import dataclass
from math import log2
from typing import TYPE_CHECKING

import numpy as np

from fasrank.ordering.exact.method import advance, proving, run_on_parts
from fasrank.ordering.heuristics.greedy import start_sparse
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search

if TYPE_CHECKING:
    from fasrank.ordering.exact.prover import Prover


@dataclass(frozen=True)
class AutoTuning:
    """How effort is split between the bound and the order. Work is in the prover's units."""

    near: int = 40  # typical arcs: branching can close a gap of this many
    very_near: int = 4  # and the bound may stand still until just before it closes one of this many
    nearly_transitive: float = 0.1  # with a smaller share of a matrix's weight backward, its relaxation is nearly exact

    setup_seconds: float = 2e-7  # for each arc, before the first bound; with less time there is no use in starting
    first_share: float = 0.1  # of a time limit: enough for a first bound, and to see whether a proof is near
    first_trial: float = 0.01  # of a time limit: the order's first turn. Turns double in length
    bound_turn: int = 4  # times the order's turn, which is only a trial: annealing does best in one long run
    last_run: float = 0.5  # of a time limit: what is kept for that run, if the order is still improving
    short_last_run: float = 0.25  # if the bound gains more, on a sparse graph; a matrix's order repays a long run best
    idle_turns: int = 2  # in a row with no gain, after which a side has stopped improving
    least_gain: float = 0.003  # of the gap: less does not count as a gain for the bound

    arc_work: int = 300_000  # for each arc with no time limit, before the metaheuristic and again after it
    most_work: int = 600_000_000  # caps that, over all components
    proof_work: int = 4_000_000_000  # over all components, for proofs that look within reach: over 3 s of `ilp`
    cohort_items: int = 200  # a larger matrix is usually a cohort, whose ranking should not wait for a proof,
    cohort_work: int = 2_200_000_000  # so this is all that its proof may take
    optimism: int = 3  # a tree's bound rises faster toward the end than in its first doublings of work


TUNING = AutoTuning()


def run(search: Search) -> None:
    run_on_parts(search, _run_fixed if search.deadline is None else _run_timed)


def _run_fixed(search: Search) -> None:
    component, share, account = search.component, search.allowance.share, search.allowance.account
    work = min(TUNING.arc_work * component.n_arcs, TUNING.most_work * share)
    with proving(search) as prover:
        prover.advance(work, until_stalled=True)
        if prover.stalled and _is_promising(prover):
            prover.advance(work / 2)
        if isinstance(component, Dense) and component.n > TUNING.cohort_items:
            _finish_cohort(prover, work)
        else:
            _pursue(prover, TUNING.proof_work - account.spent)
            _improve(search)
            if _is_promising(prover):
                prover.advance(work)
        account.spent += prover.lp.work


def _finish_cohort(prover: "Prover", work: float) -> None:
    """Spend the rest on a proof that is near or else on the order, and not on both."""
    search = prover.search
    if _is_promising(prover):
        prover.advance(work)
    if _is_within(prover, TUNING.near):
        prover.advance(TUNING.cohort_work * search.allowance.share - prover.lp.work)
    else:
        _improve(search)


def _pursue(prover: "Prover", most_work: float) -> None:
    """Double the prover's work again and again, for as long as the gap may close within ``most_work``."""
    search, lp = prover.search, prover.lp
    may_close = _is_promising(prover) or not (prover.stalled or isinstance(search.component, Dense))
    while may_close and lp.work < most_work and not search.closed:
        before = search.cost - search.bound
        prover.advance(min(lp.work, most_work - lp.work))
        gap, doublings = search.cost - search.bound, log2(most_work / lp.work)
        may_close = _is_within(prover, TUNING.very_near) or TUNING.optimism * (before - gap) * doublings >= gap


def _run_timed(search: Search) -> None:
    seconds = search.seconds_left or 0.0
    first = TUNING.first_share * seconds
    if first <= TUNING.setup_seconds * search.component.n_arcs:
        start_sparse(search)
        return _improve(search)
    with proving(search, first / 2) as prover:
        prover.advance(seconds=(search.seconds_left or 0.0) - (seconds - first), until_stalled=True)
        if not isinstance(search.component, Dense) or _is_promising(prover):
            _take_turns(prover, seconds)
        if not prover.lp.is_large:
            _improve(search)
            return prover.advance()  # on a small component the metaheuristic ends early
    del prover  # its memory is needed more
    _improve(search)
    if not search.closed and (search.seconds_left or 0.0) > first:  # its exact steps grew to the whole component
        advance(search)


def _take_turns(prover: "Prover", seconds: float) -> None:
    """Alternate in ever longer turns, until the bound stops improving or the order needs the rest of ``seconds``."""
    search, turn, kept = prover.search, TUNING.first_trial * seconds, TUNING.last_run
    idle_order = idle_bound = 0
    while idle_bound < TUNING.idle_turns and not search.closed:
        spare = (search.seconds_left or 0.0) - kept * seconds
        turn = min(turn, spare / (1 + TUNING.bound_turn))
        if turn < TUNING.first_trial * seconds:
            return
        cost, bound = search.cost, search.bound
        with search.limited_to(turn):
            _improve(search)
        prover.advance(seconds=TUNING.bound_turn * turn)
        fall, rise, gap = cost - search.cost, search.bound - bound, search.cost - search.bound
        idle_order = 0 if fall else idle_order + 1
        idle_bound = 0 if rise > TUNING.least_gain * gap or _is_within(prover, TUNING.very_near) else idle_bound + 1
        if not _is_fair_trial(search, turn):
            idle_order, kept = 0, TUNING.last_run
        elif idle_order >= TUNING.idle_turns:
            kept = 0.0
        elif rise > fall and not isinstance(search.component, Dense):
            kept = TUNING.short_last_run
        else:
            kept = TUNING.last_run
        turn *= 2


def _is_fair_trial(search: Search, seconds: float) -> bool:
    """On a huge graph, a turn too short to cool says nothing of what the last run could gain."""
    from fasrank.ordering.heuristics import anneal, metaheuristic

    needed = metaheuristic.TUNING.fewest_sweeps * anneal.sweep_seconds(search.component)
    return isinstance(search.component, Dense) or seconds * search.n_jobs >= needed


def _improve(search: Search) -> None:
    if not search.closed:
        from fasrank.ordering.backends import metaheuristic

        metaheuristic.improve(search)


def _is_promising(prover: "Prover") -> bool:
    """Say whether more work on the bound is likely to close much of the gap."""
    search, component = prover.search, prover.search.component
    if search.closed or search.expired:
        return False
    if _is_within(prover, TUNING.near):
        return True
    weight = component.margins if isinstance(component, Dense) else component.weight
    return not prover.stalled and search.cost <= TUNING.nearly_transitive * np.sum(weight, where=weight > 0)


def _is_within(prover: "Prover", arcs: int) -> bool:
    """Say whether the gap is at most this many typical arcs. Until the relaxation is set up, it counts as far."""
    search = prover.search
    return prover.lp.n_columns > 0 and search.cost - search.bound <= arcs * prover.rounds.finder.typical
