"""Each item's best and worst rank over all the optimal orders.

A few solves first find the arcs that point the same way in all those orders, which are most of them. What is left is a
far easier problem, in which one more solve finds the fewest items that can stand ahead of an item.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from fasrank.ordering.optima.net import Net, net_of
from fasrank.ordering.problem.checks import MAX_INTEGER_TOTAL, check_settings
from fasrank.ordering.problem.graph import positions
from fasrank.system import clock
from fasrank.system.progress import Show, progress_bar

if TYPE_CHECKING:
    import pandas as pd

_FIRST_SHARE = 0.4  # of a time limit, for the order that all the ranges start from
_NARROWING_SHARE = 0.7  # of a time limit: by then the arcs must be sorted out, or all are taken to be open
_FAIR_SHARES = 4  # of the time that is left, for one solve: most solves need far less than their share


def rank_ranges(
    problem: Any, time_limit: float | None = None, before: Any = None, progress: bool = False
) -> "pd.DataFrame":
    """Find each item's best and worst rank over all the optimal orders, by exact solves.

    Float weights that are all multiples of one step, such as tenths or thirds, count as those multiples. Others are
    rounded to the tenth significant digit of the heaviest. Orders tie if they then cost exactly the same.

    Parameters
    ----------
    problem, before
        As for `solve`.
    time_limit : float, optional
        Seconds, for all the items.
    progress : bool
        Show progress on standard error.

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
    limit = np.inf if time_limit is None else time_limit
    began = clock.start(timed=limit < np.inf)
    net, labels = net_of(problem, before)
    with progress_bar(progress) as show:
        show("Ranges: proving an order", 0, None)
        first = net.solve(_seconds_until(began + _FIRST_SHARE * limit))
        if is_optimal := first.status == "optimal":
            net = _narrowed(net, first.order, began + _NARROWING_SHARE * limit, show)
        # An item's worst rank is its best in the turned problem.
        sides = _Ahead(net, first.order, is_optimal), _Ahead(net.turned(), first.order[::-1], is_optimal)
        ahead, proved = _fewest_ahead(sides, began + limit, show)
    # A rank that was seen only in an order that is not optimal can lie beyond the other end of the range.
    for side in (0, 1):
        ahead[side] = np.where(proved[side], ahead[side], np.minimum(ahead[side], net.n - 1 - ahead[1 - side]))
    columns = {"best": ahead[0] + 1, "worst": net.n - ahead[1], "proved": proved.all(axis=0)}
    return pd.DataFrame(columns, pd.Index(list(labels), name="item", tupleize_cols=False)).iloc[first.order]


def _seconds_until(deadline: float) -> float | None:
    return None if deadline == np.inf else max(deadline - clock.now(), 0.0)


def _scaled(net: Net, factor: int) -> Net | None:
    """Return the problem with heavier arcs, so that fewer than `factor` of weight 1 only choose among its optima."""
    fits = (int(net.weight.sum()) + 1) * factor <= MAX_INTEGER_TOTAL
    return net._replace(weight=net.weight * factor) if fits else None


def _narrowed(net: Net, order: np.ndarray, deadline: float, show: Show) -> Net:
    """Make hard the arcs that point forward in every optimal order, and drop those that never do.

    Each solve turns as many arcs as it can that have so far always pointed as in the optimal `order`. When it turns
    none, none can be turned. If time runs out before that, the problem stays as it is.
    """
    position, component = positions(order), net.components()
    forward = position[net.tail] < position[net.head]
    on_cycles = component[net.tail] == component[net.head]
    steady = np.ones(len(forward), bool)
    while (tried := steady & on_cycles & (net.weight > 0)).any():
        show(f"Ranges: {np.count_nonzero(~steady):,} arcs can point either way", 0, None)
        if (tilted := _scaled(net, int(tried.sum()) + 1)) is None:
            return net
        tilted.weight[tried] += np.where(forward[tried], -1, 1)
        solution = tilted.solve(_seconds_until(deadline), order)
        if solution.status != "optimal":
            return net
        position = positions(solution.order)
        if not (turned := tried & ((position[net.tail] < position[net.head]) != forward)).any():
            break
        steady &= ~turned
    return net._replace(weight=np.where(steady, 0, net.weight)).only(forward | ~steady)


class _Ahead:
    """Finds the fewest items that stand ahead of an item in an order as good as `order`."""

    def __init__(self, net: Net, order: np.ndarray, is_optimal: bool) -> None:
        self.net, self.position, self.is_optimal = net, positions(order), is_optimal
        forward = self.position[net.tail] < self.position[net.head]
        self._upstream = [
            csr_array((np.ones(len(arcs.tail)), (arcs.head, arcs.tail)), shape=(net.n, net.n))
            for arcs in (net, net.only(forward), net.only(net.weight == 0))
        ]
        self._known: dict[bytes, int] = {}

    def fewest(self, item: int, seconds: float | None) -> tuple[int, bool]:
        """Return the fewest found, and whether that is proved.

        Only items with a path to this one matter, since all others can follow it at no cost. Those with a path of
        hard arcs are always ahead, and the rest are open.
        """
        reaching, seen, always = (self._reached(graph, item) for graph in self._upstream)
        n_seen, n_always = (int(np.count_nonzero(items)) - 1 for items in (seen, always))
        is_open = reaching & ~always
        if not is_open.any() or (self.is_optimal and n_seen == n_always):
            return n_seen, True
        entries = np.flatnonzero(is_open[self.net.tail] & always[self.net.head])
        key = np.packbits(is_open).tobytes() + entries.tobytes()  # items downstream of one tangle share their answer
        if key not in self._known:
            if seconds == 0 or (found := self._fewest_open(is_open, self.net.head[entries], seen, seconds)) is None:
                return n_seen, False
            if not found[1]:
                return n_always + found[0], False
            self._known[key] = found[0]
        return n_always + self._known[key], True

    def _reached(self, graph: csr_array, item: int) -> np.ndarray:
        reached = np.zeros(self.net.n, bool)
        reached[breadth_first_order(graph, item, return_predecessors=False)] = True
        return reached

    def _fewest_open(
        self, is_open: np.ndarray, gates: np.ndarray, seen: np.ndarray, seconds: float | None
    ) -> tuple[int, bool] | None:
        """Put a mark behind the `gates`, by which the open items reach the item, and charge 1 for each ahead of it."""
        mark, items = self.net.n, np.flatnonzero(is_open)
        # The less the real weights are scaled up, the more a bound gains from being rounded up.
        most_gain = int((is_open & seen).sum()) if self.is_optimal else len(items)
        if (net := _scaled(self.net._replace(n=mark + 1), most_gain + 1)) is None:
            return None
        net = net.with_arcs(gates, mark, 0).with_arcs(mark, items, 1)
        component = net.components()
        members = np.flatnonzero(component == component[mark])
        start = np.lexsort((np.append(self.position, mark)[members], ~np.append(seen, True)[members]))
        solution = net.among(members).solve(seconds, start)
        order = members[solution.order]
        return int(is_open[order[: order.argmax()]].sum()), solution.status == "optimal"


def _fewest_ahead(sides: tuple[_Ahead, _Ahead], deadline: float, show: Show) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each side and item, the fewest items ahead of it and whether that is proved."""
    ahead = np.array([side.position for side in sides])
    proved = np.zeros(ahead.shape, bool)
    # The first turn gives no time to any solve, so that a limit leaves no item without the range that is plain to see.
    for solving in (True,) if deadline == np.inf else (False, True, True):
        waiting = np.argwhere(~proved.T).tolist()
        for done, (item, side) in enumerate(waiting):
            if (left := _seconds_until(deadline)) == 0:
                break
            show("Ranges", done, len(waiting))
            seconds = None if left is None else solving * min(left, _FAIR_SHARES * left / (len(waiting) - done))
            count, proved[side, item] = sides[side].fewest(item, seconds)
            ahead[side, item] = count if proved[side, item] else min(ahead[side, item], count)
    return ahead, proved
