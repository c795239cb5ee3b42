"""A sort by out-weight less in-weight: within 5 times the optimum when every pair has the same total weight."""

import numpy as np

from fasrank.ordering.problem.search import Search


def run(search: Search) -> None:
    search.offer(np.argsort(-search.component.scores(), kind="stable"))
