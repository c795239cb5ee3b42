"""The best order that can be found in the time."""

from fasrank.ordering.backends import local_search
from fasrank.ordering.heuristics.anneal import anneal
from fasrank.ordering.search import Search


def run(search: Search) -> None:
    local_search.run(search)
    improve(search)


def improve(search: Search, effort: float = 1.0) -> None:
    search.offer(anneal(search.component, search.order, int(500 * effort) + 1, search.seed, lambda: search.expired))
