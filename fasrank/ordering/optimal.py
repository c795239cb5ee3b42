"""What the data decide: every optimal order, and the ranks that each item can have in one."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from fasrank.ordering.heuristics.ties import has_ties
from fasrank.ordering.problem.checks import MAX_INTEGER_TOTAL, check_settings
from fasrank.ordering.problem.constraints import Constraints, checked_constraints
from fasrank.ordering.problem.graph import net_arcs, offsets, positions
from fasrank.ordering.problem.labels import as_ranking
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.scaling import rounded_for_ties
from fasrank.ordering.problem.store import Arcs
from fasrank.ordering.problem.tournament import as_tournament, from_checked
from fasrank.ordering.solution import Solution
from fasrank.ordering.solve import solve
from fasrank.system import clock

if TYPE_CHECKING:
    import pandas as pd

_REMEMBERED_ITEMS = 5_000_000  # in the optimal orders of subsets that are kept for reuse
_FIRST_SHARE = 0.4  # of a time limit, for the order that all the ranges start from
_FAIR_SHARES = 4  # of the time that is left, for one solve: most solves need far less than their share
_MATRIX_ITEMS = 2000  # up to here, a matrix is built to look for a tie


class _Net:
    """Net arcs in whole numbers, and constraints as arcs of weight 0: a problem with the same optimal orders."""

    def __init__(self, n: int, arcs: Arcs) -> None:
        self.n, self.arcs = n, arcs

    @classmethod
    def of(cls, posed: Posed) -> "_Net":
        tail, head, weight = posed.plain.arcs()
        tail, head, weight, _ = net_arcs(posed.plain.n, tail, head, rounded_for_ties(weight))
        arcs = tail, head, weight // max(np.gcd.reduce(weight), 1)
        if (pairs := posed.constraints) is not None:
            arcs = _joined(arcs, pairs.tail, pairs.head, 0)
        return cls(posed.plain.n, arcs)

    def among(self, items: np.ndarray) -> "_Net":
        """Return the problem on ``items``, which are numbered in their order."""
        number = np.full(self.n, -1, np.int32)
        number[items] = np.arange(len(items))
        tail, head = number[self.arcs[0]], number[self.arcs[1]]
        inner = (tail >= 0) & (head >= 0)
        return _Net(len(items), (tail[inner], head[inner], self.arcs[2][inner]))

    def solve(self, seconds: float | None = None, start: np.ndarray | None = None) -> Solution:
        tail, head, weight = self.arcs
        hard = weight == 0
        graph = from_checked(range(self.n), (tail[~hard], head[~hard], weight[~hard]))
        before = Constraints(self.n, tail[hard], head[hard]) if hard.any() else None
        return solve(graph, "ilp" if seconds is None else "auto", seconds, initial_order=start, before=before)

    def ancestors(self, item: int, position: np.ndarray | None = None) -> np.ndarray:
        """Return the item and those with a path to it; given ``position``, by forward arcs alone."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import breadth_first_order

        tail, head, _ = self.arcs
        used = head.argsort()
        if position is not None:
            used = used[position[tail[used]] < position[head[used]]]
        graph = csr_array((np.ones(len(used)), tail[used], offsets(head[used], self.n)), shape=(self.n, self.n))
        return breadth_first_order(graph, item, return_predecessors=False)


def _joined(arcs: Arcs, tail: np.ndarray, head: np.ndarray, weight: int) -> Arcs:
    added = tail, head, np.full(len(tail), weight)
    tail, head, weights = (np.append(old, new.astype(old.dtype)) for old, new in zip(arcs, added, strict=True))
    return tail, head, weights


def _posed(problem: Any, before: Any) -> Posed:
    tournament = as_tournament(problem)
    return Posed(tournament, checked_constraints(before, tournament.labels), renumber=True, add_arcs=False)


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
    posed = _posed(problem, before)
    return (as_ranking(posed.plain.labels, order) for order in _optimal_orders(_Net.of(posed)))


def _optimal_orders(net: _Net) -> Iterator[np.ndarray]:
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
            tail, head, weight = net.among(items).arcs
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


def rank_ranges(problem: Any, time_limit: float | None = None, before: Any = None) -> "pd.DataFrame":
    """Find each item's best and worst rank over all the optimal orders, by two exact solves for each.

    Float weights that are all multiples of one step, such as tenths or thirds, count as those multiples. Others are
    rounded to the tenth significant digit of the heaviest. Orders tie if they then cost exactly the same.

    Parameters
    ----------
    problem, before
        As for `solve`.
    time_limit : float, optional
        Seconds, for all the items.

    Returns
    -------
    DataFrame
        Indexed by item, in an optimal order, with the columns best and worst, from 1, and proved. A range that is not
        proved spans the ranks seen in the best orders found; if those are optimal, the true range is at least as wide.

    Examples
    --------
    >>> from fasrank import Tournament
    >>> rank_ranges(Tournament.from_edges([("a", "b"), ("a", "c")])).loc["b"].tolist()[:2] == [2, 3]
    True
    """
    import pandas as pd

    check_settings(time_limit, 0)
    limit = None if time_limit == np.inf else time_limit
    deadline = clock.start(timed=limit is not None) + (np.inf if limit is None else limit)
    posed = _posed(problem, before)
    net = _Net.of(posed)
    first = net.solve(None if limit is None else limit * _FIRST_SHARE)
    tail, head, weight = net.arcs
    reverse = _Net(net.n, (head, tail, weight))  # an item's worst rank is its best there
    sides = [(net, first.order), (reverse, first.order[::-1])]
    ahead, proved = np.array([positions(order) for _, order in sides]), np.zeros((2, net.n), bool)
    # The first turn gives no time to any solve, so that a limit leaves no item without the range that is plain to see.
    for solving in (True,) if limit is None else (False, True, True):
        waiting = np.argwhere(~proved.T).tolist()
        for done, (item, side) in enumerate(waiting):
            if (left := deadline - clock.now()) <= 0:
                break
            seconds = None if limit is None else solving * min(left, _FAIR_SHARES * left / (len(waiting) - done))
            count, proved[side, item] = _fewest_ahead(*sides[side], item, seconds)
            ahead[side, item] = count if proved[side, item] else min(ahead[side, item], count)
    # A rank that was seen only in an order that is not optimal can lie beyond the other end of the range.
    for side in (0, 1):
        ahead[side] = np.where(proved[side], ahead[side], np.minimum(ahead[side], net.n - 1 - ahead[1 - side]))
    columns = {"best": ahead[0] + 1, "worst": net.n - ahead[1], "proved": proved.all(axis=0)}
    items = pd.Index(list(posed.plain.labels), name="item", tupleize_cols=False)
    return pd.DataFrame(columns, items).iloc[first.order]


def _fewest_ahead(net: _Net, order: np.ndarray, item: int, seconds: float | None) -> tuple[int, bool]:
    """Return the fewest items found ahead of ``item`` in an order as good as ``order``, and whether that is proved.

    Only its ancestors matter, since all others can follow them at no cost. Among those, the item gets an arc to each,
    and all these arcs together weigh less than one unit of the real weights.
    """
    position = positions(order)
    items, pulled = net.ancestors(item), net.ancestors(item, position)
    size, seen = len(items), len(pulled) - 1
    if size == 1 or seconds == 0:
        return seen, size == 1
    part = net.among(items)  # in which the item is number 0
    tail, head, weight = part.arcs
    if (int(weight.sum()) + 1) * size > MAX_INTEGER_TOTAL:
        return seen, False
    start = np.lexsort((position[items], ~np.isin(items, pulled)))
    charged = _Net(size, _joined((tail, head, weight * size), np.zeros(size - 1), np.arange(1, size), 1))
    solution = charged.solve(seconds, start)
    return int(positions(solution.order)[0]), solution.status == "optimal"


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
