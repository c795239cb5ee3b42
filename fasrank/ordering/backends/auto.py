"""The best tool for each component."""

from fasrank.ordering.backends import dp, local_search
from fasrank.ordering.search import Search


def run(search: Search) -> None:
    (dp if search.component.n <= 16 else local_search).run(search)
