"""A problem in whole numbers that has the same optimal orders as the user's, and is easy to cut down and to tilt."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fasrank.ordering.problem.constraints import Constraints, checked_constraints
from fasrank.ordering.problem.graph import group, net_arcs, strong_components
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.scaling import rounded_for_ties
from fasrank.ordering.problem.tournament import as_tournament, from_checked
from fasrank.ordering.solution import Solution
from fasrank.ordering.solve import solve


class Net(NamedTuple):
    """Net arcs among n items. One of weight 0 is *hard*: it must point forward."""

    n: int
    tail: np.ndarray
    head: np.ndarray
    weight: np.ndarray

    def only(self, kept: np.ndarray) -> Net:
        """Return the problem with just these arcs."""
        return Net(self.n, self.tail[kept], self.head[kept], self.weight[kept])

    def with_arcs(self, tail: Any, head: Any, weight: int) -> Net:
        """Return the problem with more arcs, all of one weight. Either end may be a single item."""
        added = np.broadcast_arrays(tail, head, weight)
        return Net(self.n, *(np.append(old, new.astype(old.dtype)) for old, new in zip(self[1:], added, strict=True)))

    def among(self, items: np.ndarray) -> Net:
        """Return the problem on ``items``, which are numbered in their order."""
        number = np.full(self.n, -1, np.int32)
        number[items] = np.arange(len(items))
        tail, head = number[self.tail], number[self.head]
        return Net(len(items), tail, head, self.weight).only((tail >= 0) & (head >= 0))

    def turned(self) -> Net:
        """Return the problem whose optimal orders are those of this one, reversed."""
        return self._replace(tail=self.head, head=self.tail)

    def components(self) -> np.ndarray:
        """Return each item's strong component."""
        return strong_components(*group(*self)[:2])[0]

    def solve(self, seconds: float | None = None, start: np.ndarray | None = None) -> Solution:
        """Find an optimal order, if there is time for that."""
        hard = self.weight == 0
        graph = from_checked(range(self.n), self.only(~hard)[1:])
        before = Constraints(self.n, self.tail[hard], self.head[hard]) if hard.any() else None
        return solve(graph, "ilp" if seconds is None else "auto", seconds, initial_order=start, before=before)


def net_of(problem: Any, before: Any) -> tuple[Net, Sequence[Hashable]]:
    """Return what `solve` takes as a `Net`, and the labels of its items."""
    tournament = as_tournament(problem)
    posed = Posed(tournament, checked_constraints(before, tournament.labels), renumber=True, add_arcs=False)
    tail, head, weight = posed.plain.arcs()
    tail, head, weight, _ = net_arcs(tournament.n, tail, head, rounded_for_ties(weight))
    net = Net(tournament.n, tail, head, weight // max(np.gcd.reduce(weight), 1))
    if posed.constraints is not None:
        net = net.with_arcs(posed.constraints.tail, posed.constraints.head, 0)
    return net, posed.plain.labels
