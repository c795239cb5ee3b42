"""The best order that can be found in the time."""

from dataclasses import dataclass

from fasrank.ordering.exact import dp, neighbourhoods
from fasrank.ordering.exact.reductions import run_reduced
from fasrank.ordering.heuristics import metaheuristic
from fasrank.ordering.heuristics.greedy import start_sparse
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search


@dataclass(frozen=True)
class ImproveTuning:
    """How the effort on a sparse graph is split between annealing and exact steps. Work is in the prover's units."""

    anneal_share: float = 0.4  # annealing settles the outline, and exact steps then gain more
    fewest_steps: int = 8  # with time for fewer, annealing gets all of it
    fixed_work: int = 600_000_000  # of steps, with no time limit
    arc_work: int = 200_000  # caps that, so that a small component returns quickly


TUNING = ImproveTuning()


def run(search: Search) -> None:
    run_reduced(search, _run_piece)


def _run_piece(search: Search) -> None:
    if dp.takes_over(search.component):
        return dp.run(search)
    start_sparse(search)
    improve(search)


def improve(search: Search) -> None:
    """Anneal, and on a sparse graph go on with exact steps. It may end before the time is up, having found its best."""
    graph, seconds = search.component, search.seconds_left
    work = TUNING.fixed_work * search.allowance.share if seconds is None else 1e9 * seconds * (1 - TUNING.anneal_share)
    if isinstance(graph, Dense) or work < TUNING.fewest_steps * neighbourhoods.step_work(graph):
        return metaheuristic.improve(search)
    if seconds is None:
        metaheuristic.improve(search, TUNING.anneal_share)
        return neighbourhoods.solve_neighbourhoods(search, graph, min(work, TUNING.arc_work * graph.n_arcs))
    with search.limited_to(TUNING.anneal_share * seconds):
        metaheuristic.improve(search)
    neighbourhoods.solve_neighbourhoods(search, graph)
