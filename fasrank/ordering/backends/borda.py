"""A sort by out-weight less in-weight: within 5 times the optimum when every pair has the same total weight."""

from fasrank.ordering.problem.component import score_order
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    search.offer(score_order(search.component))
