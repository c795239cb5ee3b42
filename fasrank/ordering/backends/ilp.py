"""Our exact method, until the order is proved."""

from fasrank.ordering.exact.method import prove
from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    prove(search)
