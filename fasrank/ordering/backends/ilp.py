"""Our exact method: reductions, then dual ascent with cuts and branching."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fasrank.ordering.backends import dp
from fasrank.ordering.clock import now
from fasrank.ordering.component import Sparse
from fasrank.ordering.search import Search

if TYPE_CHECKING:
    from fasrank.ordering.exact.prover import Prover

_TINY = 15  # up to here the subset table is quicker than setting up a relaxation
_WORK_BEFORE_DP = 30_000_000


def run(search: Search) -> None:
    run_on_parts(search, lambda part: start_proof(part).advance())


def run_on_parts(search: Search, run: Callable[[Search], None]) -> None:
    """Reduce the component, prove its small parts, and call ``run`` on each of the others.

    The larger machinery is imported only here, since many calls never need it.
    """
    certify = search.options.get("certificate")

    def run_part(part: Search) -> None:
        if part.component.n > dp.MAX_ITEMS:
            return run(part)
        if part.component.n > _TINY or certify:
            start_proof(part).advance(np.inf if certify and part.component.n <= _TINY else _WORK_BEFORE_DP)
        if not part.closed:
            dp.run(part)

    if isinstance(search.component, Sparse) and not certify:
        from fasrank.ordering.exact.reductions import run_reduced

        return run_reduced(search, run_part)
    run_part(search)


def start_proof(search: Search, seconds: float = np.inf) -> "Prover":
    """Take up to ``seconds`` to reach a local optimum, and set up a proof around it."""
    from fasrank.ordering.exact.prover import Prover
    from fasrank.ordering.heuristics.descent import descend

    until = now() + seconds
    search.offer(descend(search.component, search.order, lambda: search.expired or now() >= until))
    return Prover(search)
