"""Insertion moves to a local optimum, from the user's order or else from the better of two quick ones."""

from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.greedy import greedy_order
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    if not search.warm:
        search.offer(greedy_order(search.component))
    search.offer(descend(search.component, search.order, lambda: search.expired))
