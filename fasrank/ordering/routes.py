"""The three ways to order a posed problem: by its components, window by window, or from its factors."""

from typing import Any, NamedTuple

import numpy as np

from fasrank.ordering import backends
from fasrank.ordering.backends import Backend
from fasrank.ordering.conclusion import Outcome, conclude
from fasrank.ordering.exact.small import settle_small, tiny_optimum
from fasrank.ordering.exact.small_proofs import settle_with_proofs
from fasrank.ordering.job import Job
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.split import Split, split_tournament
from fasrank.ordering.progress import progress_line, shown
from fasrank.ordering.solution import OnInterrupt, Solution, Step
from fasrank.system.clock import now
from fasrank.system.cores import cores


class Request(NamedTuple):
    """The checked settings of one call of `solve`, which `began` at this time."""

    backend: str | Backend
    began: float
    time_limit: float | None
    seed: int
    n_jobs: int | None
    options: dict[str, Any]
    progress: bool
    is_warm: bool

    @property
    def deadline(self) -> float | None:
        return None if self.time_limit is None else self.began + self.time_limit

    @property
    def settles(self) -> bool:
        """Whether small components go to their own kernel, which would not keep an initial order that is optimal."""
        return self.backend in backends.SETTLING and not self.is_warm

    @property
    def tries_tiny(self) -> bool:
        """Whether a tiny graph goes to that kernel whole, which leaves no proof."""
        return self.settles and not self.options.get("certificate") and self.time_limit != 0


def by_components(posed: Posed, request: Request) -> Solution:
    """Give each strong component to the backend."""
    tournament, backend, began, deadline = posed.tournament, request.backend, request.began, request.deadline
    thorough = bool(request.options.get("minimal"))

    def start(split: Split) -> Job:
        settings = {"seed": request.seed, "n_jobs": cores(request.n_jobs), "options": request.options}
        return Job(tournament, split, posed.initial, began, **settings)

    def so_far() -> Solution:
        return conclude(posed, (job or start(split_tournament(tournament))).outcome(), backend, began, deadline=began)

    job = None
    with OnInterrupt(so_far):
        if request.tries_tiny and (optimum := tiny_optimum(tournament)):
            return shown(conclude(posed, Outcome(*optimum, True), backend, began), began, request.progress)
        split = split_tournament(tournament)
        if request.settles:
            (settle_with_proofs if request.options.get("certificate") else settle_small)(split, deadline)
        if not len(split.cyclic):
            outcome = Outcome(split.items, split.unavoidable, True, witnesses=split.witnesses)
            return shown(conclude(posed, outcome, backend, began, deadline, thorough), began, request.progress)
        job = start(split)
        with progress_line(job.history, began, request.progress):
            job.run(backend, deadline)
            return conclude(posed, job.outcome(), backend, began, deadline, thorough)


def by_windows(posed: Posed, request: Request) -> Solution:
    """Improve a sort of a drawing's items, where the matrices of its components would be too large."""
    from fasrank.ordering.heuristics.crossing_windows import improving_orders

    crossings, began = posed.given.crossings, request.began
    assert crossings is not None
    bound = crossings.components.unavoidable if crossings.is_quick_to_compare() else 0
    best = np.arange(crossings.n) if posed.initial is None else posed.initial
    history = [Step(now() - began, crossings.count(best), bound)]

    def solution() -> Solution:
        return conclude(posed, Outcome(best, bound, False, history), request.backend, began)

    with OnInterrupt(solution), progress_line(history, began, request.progress):
        for order, cost in improving_orders(crossings, posed.initial, request.seed, request.deadline):
            best = order
            history.append(Step(now() - began, cost, bound))
            if cost == bound:
                break
    return solution()


def by_factors(posed: Posed, request: Request) -> Solution:
    """Order a factored tournament without its matrix, and so with neither a cost nor a bound."""
    from fasrank.ordering.low_rank.factored import improving_orders
    from fasrank.ordering.low_rank.sums import net_score

    def solution(order: np.ndarray) -> Solution:
        order = posed.repaired(order)
        if posed.initial is not None and net_score(A, B, posed.initial) > net_score(A, B, order):
            order = posed.initial
        runtime = now() - request.began
        return Solution(order, None, 0.0, "feasible", "auto", runtime, [], tournament, [], posed.constraints)

    tournament, deadline = posed.given, request.deadline
    assert tournament.factors is not None
    A, B = tournament.factors
    best = np.arange(tournament.n)
    with OnInterrupt(lambda: solution(best)):
        for order in improving_orders(A, B, request.seed, None if deadline is None else lambda: now() >= deadline):
            best = order
    return solution(best)
