"""Carry an earlier ranking over to a tournament that has gained items."""

import numpy as np

from fasrank.ordering.heuristics.strength import weakness
from fasrank.ordering.problem.constraints import Constraints
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.tournament import Tournament


def carried_over(
    tournament: Tournament, known: np.ndarray, constraints: Constraints | None, has_arcs: bool
) -> tuple[np.ndarray, Constraints | None]:
    """Return an order of all the items that has the ``known`` ones in their order, and constraints that keep its cuts.

    New items stand where their strength would put them. The constraints are the user's, and the arcs among the known
    items that point forward: the best order under those is the best that cuts nothing new among them. Unless the
    tournament ``has_arcs`` that can be listed, new items come last, and there are no such constraints.
    """
    n = tournament.n
    if not has_arcs:
        return np.concatenate([known, np.setdiff1d(np.arange(n), known)]), None
    posed = Posed(tournament, renumber=True)  # so that equal strengths are not told apart by the order of the rows
    key = positions(posed.as_given(weakness(n, *posed.plain.arcs()).argsort(kind="stable")))
    key[known] = np.sort(key[known])
    order = key.argsort() if constraints is None else constraints.repair(key.argsort())
    position, is_known = positions(order), np.isin(np.arange(n), known)
    tail, head, _ = tournament.arcs()
    held = is_known[tail] & is_known[head] & (position[tail] < position[head])
    tail, head = tail[held], head[held]
    if constraints is not None:
        tail, head = np.append(tail, constraints.tail), np.append(head, constraints.head)
    return order, Constraints(n, tail, head) if len(tail) else None
