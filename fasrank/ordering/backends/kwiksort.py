"""Ailon, Charikar and Newman's quicksort on random pivots, in one pass."""

from fasrank.ordering.heuristics.kwiksort import kwiksort_order
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    search.offer(kwiksort_order(search.component, search.seed), force=not search.warm)
