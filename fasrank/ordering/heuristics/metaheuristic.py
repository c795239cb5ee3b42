"""Set a budget of sweeps, and spend it on the kind of annealing that suits the component."""

from dataclasses import dataclass

from fasrank.ordering.heuristics import dense_chain
from fasrank.ordering.heuristics.anneal import sweep_seconds, window_width
from fasrank.ordering.heuristics.budget import Budget
from fasrank.ordering.heuristics.cooling import Scales
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.evolution import Evolution
from fasrank.ordering.heuristics.windows import improve_windows
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search


@dataclass(frozen=True)
class MetaheuristicTuning:
    """The size of the budget. In a sweep, each item moves once."""

    fixed_seconds: float = 1.0  # of work for all components with no time limit, by formula and not by the clock
    fixed_sweeps_per_arc: int = 8  # caps that, so that a small component returns quickly
    fewest_sweeps: int = 24  # even on a huge component, since a shorter run does not cool properly
    fewest_timed_sweeps: int = 8  # with time for fewer, a descent gets further
    large_arcs: int = 200_000  # from here on, annealing gets further than a first descent in the same time
    enough_sweeps_per_n4: float = 0.02  # times n**4: more finds nothing new, so a small component ends before its limit


TUNING = MetaheuristicTuning()


def improve(search: Search, effort: float = 1.0) -> None:
    """Offer better orders until the time is up or, with no limit, for a fixed amount of work scaled by ``effort``.

    It returns early if the gap closes, or on a component so small that more sweeps could find nothing new.
    """
    component, n = search.component, search.component.n
    if search.closed or search.expired:
        return
    if isinstance(component, Dense) or component.n_arcs < TUNING.large_arcs:
        search.offer(descend(component, search.order, lambda: search.expired))
    if search.expired or (scales := Scales.of(component, search.order)) is None:
        return
    width = window_width(component, scales)
    seconds = sweep_seconds(component) if width == n else n / width * dense_chain.sweep_seconds(width)
    affordable = search.allowance.share * TUNING.fixed_seconds / seconds
    fixed = effort * min(affordable, TUNING.fixed_sweeps_per_arc * component.n_arcs)
    most = TUNING.enough_sweeps_per_n4 * n**4 + TUNING.fewest_sweeps
    budget = Budget(search, seconds, max(fixed, TUNING.fewest_sweeps), most)
    if budget.sweeps < TUNING.fewest_timed_sweeps:
        search.offer(descend(component, search.order, budget.expired))
    elif isinstance(component, Dense) and width < n:
        improve_windows(budget, component, width)
    else:
        Evolution(budget, scales).run()
