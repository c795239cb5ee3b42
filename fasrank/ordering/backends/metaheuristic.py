"""The best order that can be found in the time."""

from fasrank.ordering.exact import dp
from fasrank.ordering.exact.reductions import run_reduced
from fasrank.ordering.heuristics.greedy import start_sparse
from fasrank.ordering.heuristics.metaheuristic import improve
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    run_reduced(search, _run_piece)


def _run_piece(search: Search) -> None:
    if dp.takes_over(search.component):
        return dp.run(search)
    start_sparse(search)
    improve(search)
