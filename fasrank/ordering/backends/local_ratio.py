"""Demetrescu and Finocchi's local-ratio method, whose feedback arcs are a minimal set."""

from fasrank.ordering.heuristics.local_ratio import local_ratio_order
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    order = local_ratio_order(search.component, lambda: search.expired)
    if order is not None:
        search.offer(order, force=not (search.warm or search.expired))
