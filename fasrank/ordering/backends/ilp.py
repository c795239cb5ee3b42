"""Our exact method: reductions, then dual ascent with cuts and branching."""

from fasrank.ordering.backends import dp
from fasrank.ordering.component import Sparse
from fasrank.ordering.search import Search

TINY = 12  # up to here the subset table is quicker than setting up a relaxation
_WORK_BEFORE_DP = 30_000_000


def run(search: Search) -> None:
    if is_tiny(search):
        return dp.run(search)
    if isinstance(search.component, Sparse):
        from fasrank.ordering.exact.reductions import run_reduced

        return run_reduced(search, prove)
    prove(search)


def is_tiny(search: Search) -> bool:
    return search.component.n <= TINY and not search.options.get("certificate")


def prove(search: Search) -> None:
    """Run until the gap is closed or the time is up."""
    if is_tiny(search):
        return dp.run(search)
    from fasrank.ordering.exact.prover import Prover
    from fasrank.ordering.heuristics.descent import descend

    search.offer(descend(search.component, search.order, lambda: search.expired))
    if search.expired:
        return
    prover = Prover(search)
    if search.component.n > dp.MAX_ITEMS:
        return prover.advance()
    prover.advance(_WORK_BEFORE_DP)
    if not search.closed:
        dp.run(search)
