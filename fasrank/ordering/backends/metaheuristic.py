"""The best order that can be found in the time: annealing inside a population, on threads."""

from fasrank.ordering.backends import dp, greedy
from fasrank.ordering.exact.reductions import run_reduced
from fasrank.ordering.heuristics import dense_chain
from fasrank.ordering.heuristics.anneal import sweep_seconds, window_width
from fasrank.ordering.heuristics.cooling import Scales
from fasrank.ordering.heuristics.crew import Crew
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.evolution import Evolution
from fasrank.ordering.heuristics.windows import improve_windows
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search

_EXACT_ITEMS = 12  # up to here, trying every subset is quicker than annealing
_FIXED_SECONDS = 1.0  # of work without a time limit, by the chains' own formulas
_FIXED_SWEEPS_PER_ARC = 8
_FEWEST_SWEEPS = 24
_FEWEST_TIMED_SWEEPS = 8  # with time for fewer, a descent gets further
_LARGE_ARCS = 200_000  # beyond, annealing gets further than a descent in the same time


def run(search: Search) -> None:
    run_reduced(search, _run_piece)


def _run_piece(search: Search) -> None:
    if search.component.n <= _EXACT_ITEMS:
        return dp.run(search)
    greedy.start_sparse(search)
    improve(search)


def improve(search: Search, effort: float = 1.0) -> None:
    """Offer better orders until the time is up or, with no limit, for a fixed amount of work scaled by ``effort``.

    It returns early if the gap closes, or on a component so small that more sweeps could find nothing new.
    """
    component, n = search.component, search.component.n
    if search.closed or search.expired:
        return
    if isinstance(component, Dense) or component.n_arcs < _LARGE_ARCS:
        search.offer(descend(component, search.order, lambda: search.expired))
    if search.expired or (scales := Scales.of(component, search.order)) is None:
        return
    width = window_width(component, scales)
    seconds = sweep_seconds(component) if width == n else n / width * dense_chain.sweep_seconds(width)
    fixed = max(effort * min(_FIXED_SECONDS / seconds, _FIXED_SWEEPS_PER_ARC * component.n_arcs), _FEWEST_SWEEPS)
    with Crew(search, seconds, fixed, most=n**4 / 50 + _FEWEST_SWEEPS) as crew:
        if crew.sweeps < _FEWEST_TIMED_SWEEPS:
            search.offer(descend(component, search.order, crew.expired))
        elif isinstance(component, Dense) and width < n:
            improve_windows(crew, component, width)
        else:
            Evolution(crew, scales).run()
