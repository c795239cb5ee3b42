"""Turn what a backend found into a `Solution`: meet the constraints, recompute the cost, decide the status."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fasrank.ordering.backends import Backend, name_of
from fasrank.ordering.exact.small import tiny_optimum
from fasrank.ordering.polish import is_thin, may_hide_cuts, polished
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.proof import Witness
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Claim, ProofStatus, Solution, Step, contradicts
from fasrank.system.clock import now

_ROUNDING = 1e-14  # a float bound this close to the cost differs from it only by how the two were summed
_TIE = 1e-9  # of the lightest arc on which two orders differ: more than sums of decimal weights are off by


class Outcome(NamedTuple):
    """What a route through the solver found for a `Posed` tournament."""

    order: np.ndarray
    bound: int | float
    proved: bool
    history: Sequence[Step] = ()
    witnesses: Sequence[Witness] = ()
    claim: Claim | None = None


def conclude(
    posed: Posed,
    outcome: Outcome,
    backend: str | Backend,
    began: float,
    deadline: float | None = None,
    thorough: bool = False,
) -> Solution:
    """Return the result, with the cost of its order recomputed from the user's own weights.

    If ``thorough``, the cuts are made minimal however long that takes.
    """
    order, bound = posed.repaired(outcome.order), outcome.bound
    proved, ceiling = outcome.proved and order is outcome.order, np.inf
    built_in, is_initial = backend if isinstance(backend, str) else None, False
    if posed.fallback is not None and (built_in or posed.initial is not None):
        ceiling = posed.plain.cost_at(positions(posed.fallback))
        order, is_initial = _no_worse(posed, order, posed.fallback, ceiling)
    if built_in or thorough:  # the order from a user's own backend is theirs, and is improved only on request
        order = polished(posed, order, built_in, proved, is_initial, deadline, thorough)
    order = posed.as_given(order)
    cost = posed.given.cost_at(positions(order))
    proved = proved or (cost == bound and not isinstance(cost, float))
    bound = _stated_bound(bound, cost, proved)
    runtime = now() - began
    steps = [Step(at, max(min(paid, ceiling), cost), min(least, bound)) for at, paid, least in outcome.history]
    steps.append(Step(runtime, cost, bound))
    witnesses = [witness._replace(items=posed.as_given(witness.items)) for witness in outcome.witnesses]
    status: ProofStatus = "optimal" if proved else "feasible"
    figures = cost, bound, status, name_of(backend), runtime, steps
    claim = outcome.claim
    if claim and claim.optimal and posed.repaired(outcome.order) is not outcome.order:
        claim = claim._replace(optimal=False)
    if claim and contradicts(cost, claim.lower_bound):
        claim = claim._replace(refuted=True)
    return Solution(order, *figures, posed.given, witnesses, posed.given_constraints, claim)


def conclude_tiny(tournament: Tournament, backend: str, began: float) -> Solution | None:
    """Return the result for a tiny graph whose optimum needs none of the work of `conclude`, if the kernel proves it.

    Posing and concluding would add a third to the time of such a solve.
    """
    if not is_thin(tournament) or (optimum := tiny_optimum(tournament)) is None or may_hide_cuts(tournament):
        return None
    order, bound = optimum
    cost, runtime = tournament.cost_at(positions(order)), now() - began
    bound = _stated_bound(bound, cost, proved=True)
    return Solution(order, cost, bound, "optimal", backend, runtime, [Step(runtime, cost, bound)], tournament)


def _stated_bound(bound: int | float, cost: int | float, proved: bool) -> int | float:
    """Return the cost in the place of a float bound that differs from it only by rounding."""
    is_level = isinstance(cost, float) and bound >= cost * (1 - proved * _ROUNDING)
    return cost if is_level else bound


def _no_worse(posed: Posed, order: np.ndarray, fallback: np.ndarray, ceiling: float) -> tuple[np.ndarray, bool]:
    """Return the better of ``order`` and the fallback, whose cost is ``ceiling``, and whether it is the initial one."""
    gain = ceiling - posed.plain.cost_at(positions(order))
    tie = 0.0
    if not posed.tournament.is_integer and abs(gain) <= _ROUNDING * ceiling:
        gain, tie = _slight_gain(posed.plain, fallback, order)
    is_initial = posed.initial is not None and gain <= tie
    return fallback if is_initial or gain < 0 else order, is_initial


def _slight_gain(tournament: Tournament, old: np.ndarray, new: np.ndarray) -> tuple[float, float]:
    """Return how much less ``new`` costs, which heavy arcs may hide in the rounded costs, and how much is a tie."""
    tail, head, weight = tournament.arcs()
    was, now_is = (place[tail] > place[head] for place in (positions(old), positions(new)))
    changes = np.where(was, weight, -weight)[(was != now_is) & (weight > 0)]
    return math.fsum(changes), _TIE * abs(changes).min(initial=np.inf)
