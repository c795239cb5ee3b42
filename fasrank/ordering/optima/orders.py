"""List the optimal orders, or see at a glance that there are several."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from fasrank.ordering.heuristics.ties import has_ties
from fasrank.ordering.optima.net import Net, net_of
from fasrank.ordering.problem.checks import MAX_INTEGER_TOTAL
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.labels import as_ranking
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.solution import Solution

_REMEMBERED_ITEMS = 5_000_000  # in the optimal orders of subsets that are kept for reuse
_MATRIX_ITEMS = 2000  # up to here, a matrix is built to look for a tie


def optimal_orders(problem: Any, before: Any = None) -> Iterator[list[Hashable]]:
    """Yield each optimal ranking once. There may be very many, so take a few with ``itertools.islice``.

    Each takes exact solves, with no time limit. Float weights tie as `rank_ranges` says.

    Parameters
    ----------
    problem, before
        As for `solve`.

    Returns
    -------
    iterator of lists
        The items' labels, first to last.

    Examples
    --------
    >>> from fasrank import Tournament
    >>> sorted(optimal_orders(Tournament.from_edges([("a", "b"), ("a", "c")])))
    [['a', 'b', 'c'], ['a', 'c', 'b']]
    """
    net, labels = net_of(problem, before)
    return (as_ranking(labels, order) for order in _optimal_orders(net))


def _optimal_orders(net: Net) -> Iterator[np.ndarray]:
    """After each order come, for each of its free places from the last, the orders that first differ from it there."""

    @lru_cache(_REMEMBERED_ITEMS // (net.n + 1) + 1)
    def best_of(members: bytes) -> tuple[np.ndarray, Any]:
        items = np.frombuffer(members, np.int64)
        solution = net.among(items).solve()
        if solution.status != "optimal":
            raise ValueError("The weights are too large to prove an order under these constraints. Divide them.")
        return items[solution.order], solution.cost

    def variants(order: np.ndarray, fixed: int) -> Iterator[tuple[np.ndarray, int]]:
        for place in range(net.n - 2, fixed - 1, -1):
            items = order[place:]
            _, tail, head, weight = net.among(items)
            incoming, outgoing, blocked = np.zeros((3, len(items)), np.int64)
            np.add.at(incoming, head, weight)
            np.add.at(outgoing, tail, weight)
            blocked[head[weight == 0]] = blocked[0] = True
            outgoing[tail[weight == 0]] = MAX_INTEGER_TOTAL
            optimum = weight[head < tail].sum()
            # An item that comes first pays all that leads to it, and must not gain by going last.
            for k in np.flatnonzero((blocked == 0) & (incoming <= np.minimum(outgoing, optimum))).tolist():
                rest = np.delete(items, k)
                paid = weight[(head < tail) & ((tail == k) | (head == k))].sum()
                if incoming[k] != paid:  # else it moves to the front for free, and no solve is needed
                    rest, cost = best_of(np.sort(rest).tobytes())
                    if incoming[k] + cost != optimum:
                        continue
                yield np.concatenate([order[:place], items[k : k + 1], rest]), place + 1

    stack = [iter([(best_of(np.arange(net.n).tobytes())[0], 0)])]
    while stack:
        if (found := next(stack[-1], None)) is None:
            stack.pop()
        else:
            yield found[0]
            stack.append(variants(*found))


def shows_ties(solution: Solution) -> bool:
    """Say whether a quick look finds another order of the same cost."""
    tournament, order = solution.tournament, solution.order
    if tournament.n <= _MATRIX_ITEMS:
        return has_ties(Posed(tournament, solution.constraints).tournament.to_dense(), order)
    if not tournament.is_sparse:
        return False
    tail, head, _ = Posed(tournament, solution.constraints).tournament.arcs()
    first, second = positions(order)[tail], positions(order)[head]
    return len(np.unique(np.minimum(first, second)[abs(first - second) == 1])) < tournament.n - 1
