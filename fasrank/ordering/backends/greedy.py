"""Eades, Lin and Smyth's greedy order, in one pass."""

from fasrank.ordering.heuristics.greedy import greedy_order
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    search.offer(greedy_order(search.component), force=not search.warm)
