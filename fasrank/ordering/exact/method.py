"""Our exact method: reductions, then dual ascent with cuts and branching."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import numpy as np

from fasrank.ordering.exact import dp
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.greedy import start_sparse
from fasrank.ordering.problem.search import Search
from fasrank.system.clock import now

if TYPE_CHECKING:
    from fasrank.ordering.exact.prover import Prover


def prove(search: Search) -> None:
    """Go on until the gap is closed or the search expires."""
    run_on_parts(search, advance)


def run_on_parts(search: Search, run: Callable[[Search], None]) -> None:
    """Reduce the component, prove its small parts, and call ``run`` on each of the others.

    The larger machinery is imported only here, since many calls never need it.
    """
    from fasrank.ordering.exact.reductions import run_reduced

    def run_part(part: Search) -> None:
        if part.component.n > dp.HAND_OVER.if_unproved:
            return run(part)
        if not dp.takes_over(part.component):
            advance(part, dp.HAND_OVER.work)
        if not part.closed:
            dp.run(part)

    run_reduced(search, run_part)


@contextmanager
def proving(search: Search, seconds: float = np.inf) -> Iterator["Prover"]:
    """Take up to ``seconds`` to reach a local optimum, and give a proof that starts from it."""
    from fasrank.ordering.exact.prover import Prover

    until = now() + seconds
    start_sparse(search)
    search.offer(descend(search.component, search.order, lambda: search.expired or now() >= until))
    with closing(Prover(search)) as prover:
        yield prover


def advance(search: Search, work: float = np.inf) -> None:
    """Spend up to ``work`` on a proof of the component as it is, with no reduction."""
    with proving(search) as prover:
        prover.advance(work)
