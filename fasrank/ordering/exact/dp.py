"""Exact orders of small components, by dynamic programming over the sets of items that can come first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fasrank.ordering.exact.subsets.packing import pack_triangles
from fasrank.ordering.exact.subsets.table import SubsetTable
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.problem.component import SMALL, Component
from fasrank.ordering.problem.proof import proof_by_table
from fasrank.ordering.problem.search import Search
from fasrank.system.options import option

MAX_ITEMS = 26
_UNBOUNDED_ITEMS = 12  # up to here, a bound costs the table more than the subsets that it saves
_NO_LIMIT = 2**63 - 1


@dataclass(frozen=True)
class HandOver:
    """When the other backends leave a component to the table. ``HandOver(0, 0)`` is never, nor to `settle_small`."""

    at_once: int = SMALL  # items: the table is done before a bound, an annealing run or a MIP solver could be set up
    if_unproved: int = MAX_ITEMS  # items: the table's time has a ceiling, and that of a tree has none
    work: int = 30_000_000  # what the prover may spend on those first, since it is usually the quicker


HAND_OVER = HandOver()


def takes_over(component: Component) -> bool:
    """Say whether the component is so small that every backend that can prove it should call `run`."""
    return component.n <= HAND_OVER.at_once


def check(component: Component) -> None:
    """Refuse a component that is too large for a table of subsets."""
    if component.n > MAX_ITEMS:
        raise ValueError(
            f"The 'dp' backend handles strong components of at most {MAX_ITEMS} items, got one of {component.n}. "
            f"Use {option('backend', 'ilp')} for a proved optimum, or {option('backend', 'local_search')} to be quick."
        )


def run(search: Search) -> None:
    """Prove an optimal order, raising the bound on the way."""
    check(search.component)
    # The table holds no order until it ends, and the search may be stopped first.
    if search.component.n > _UNBOUNDED_ITEMS:
        search.offer(descend(search.component, search.order))
    for bound, order in _deepen(search.component.to_dense().margins):
        if order is not None:
            search.offer(order)
        if search.certifies and bound > search.bound:
            search.keep(proof_by_table(search.component, int(bound)))
        search.raise_bound(bound)
        if search.closed or search.expired:
            return


def _deepen(margins: NDArray[np.int64]) -> Iterator[tuple[int, NDArray[np.int64] | None]]:
    """Yield ``(bound, None)`` after each slice of work, and at last ``(optimum, order)``.

    Each pass visits only the subsets that an order within a cost limit can start with. Their number grows steeply
    with the limit, so the limit starts at the bound and rises until a pass gets through.
    """
    if len(margins) <= _UNBOUNDED_ITEMS:
        table, scale, bound, limit = SubsetTable(margins), 1, 0, _NO_LIMIT
    else:
        scale = max(1, 2**60 // max(1, int(np.maximum(margins, 0).sum())))  # room for fractions of a whole weight
        margins = margins * scale
        packing = pack_triangles(margins)
        table = SubsetTable(margins, packing)
        bound = limit = -(-packing.total // scale)
    step, visited = bound // 100, 0
    while True:
        table.start(min(limit * scale, _NO_LIMIT))
        while not table.advance():
            yield bound, None
        if table.order is not None:
            yield table.least_cost // scale, table.order
            return
        bound = -(-table.least_cost // scale)
        yield bound, None
        if table.size < 2 * visited:
            step = max(2 * step, bound // 100, 1)
        limit, visited = max(bound, limit + step), table.size
