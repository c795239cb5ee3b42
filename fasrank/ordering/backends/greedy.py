"""Eades, Lin and Smyth's greedy order, in one pass."""

from fasrank.ordering.heuristics.greedy import greedy_order
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    search.offer(greedy_order(search.component), force=not search.warm)


def start_sparse(search: Search) -> None:
    """Offer the greedy order to another backend's search of a sparse graph, where a sort by score is a poor start."""
    if isinstance(search.component, Sparse):
        search.offer(greedy_order(search.component))
