"""The problem as the backends see it: items numbered by label, and each constraint turned into a heavy arc.

An order that meets the constraints pays none of those arcs. So whatever they weigh, a bound holds for the constrained
problem, and an optimal order that meets them is optimal for it. They weigh more than one such order costs in all, so
that every optimal order does meet them.
"""

import numpy as np

from fasrank.ordering.problem.checks import MAX_INTEGER_TOTAL
from fasrank.ordering.problem.component import arc_scores
from fasrank.ordering.problem.constraints import Constraints
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.labels import by_label
from fasrank.ordering.problem.tournament import Tournament, from_checked
from fasrank.system.memory import AS_ARCS, require_memory


class Posed:
    """A tournament and its constraints, restated. Orders here are in the new numbers.

    Attributes
    ----------
    given, given_constraints
        As the user numbered them.
    items : ndarray or None
        The user's index of each item, if they are renumbered.
    plain, tournament : Tournament
        Without and with the heavy arcs.
    constraints : Constraints or None
    initial : ndarray or None
        The user's initial order, repaired to meet the constraints.
    fallback : ndarray or None
        That order; or else, if there are heavy arcs, the one that set their weight.
    """

    def __init__(
        self,
        given: Tournament,
        constraints: Constraints | None = None,
        initial: np.ndarray | None = None,
        renumber: bool = False,
        add_arcs: bool = True,
    ) -> None:
        self.given, self.given_constraints, self.plain, self.items = given, constraints, given, None
        if renumber and not isinstance(given.labels, range):
            self.items = by_label(given.labels)
            number = positions(self.items)
            self.plain = _renumbered(given, self.items, number)
            initial = None if initial is None else number[initial]
            if constraints is not None:
                constraints = Constraints(given.n, number[constraints.tail], number[constraints.head])
        self.tournament, self.constraints = self.plain, constraints
        self.initial = self.fallback = None if initial is None else self.repaired(initial)
        if constraints is not None and add_arcs:
            self._add_arcs(constraints)

    def repaired(self, order: np.ndarray) -> np.ndarray:
        """Return ``order`` itself if it meets the constraints, and else one near to it that does."""
        if self.constraints is None or self.constraints.allow(order):
            return order
        return self.constraints.repair(order)

    def as_given(self, items: np.ndarray) -> np.ndarray:
        """Return the user's indices of these items."""
        return items if self.items is None else self.items[items]

    def _add_arcs(self, constraints: Constraints) -> None:
        plain, count = self.plain, len(constraints.tail)
        if not plain.is_sparse:
            require_memory(24 * plain.n**2, f"Solving {plain.n:,} items under constraints")
            matrix = plain.to_dense().copy()
        if self.fallback is None:
            scores = arc_scores(plain.n, *plain.arcs()) if plain.is_sparse else matrix.sum(1) - matrix.sum(0)
            self.fallback = constraints.repair(np.argsort(-scores, kind="stable"))
        # Twice a cost is a multiple of any step that the weights share, so a bound can still be rounded up to one.
        total = plain.total_weight
        needed = 2 * plain.cost_at(positions(self.fallback)) or total or 1
        room = MAX_INTEGER_TOTAL - total if plain.is_integer else (np.finfo(float).max - total) / 4
        heavy = min(needed, max(room // count, 1))
        if plain.is_sparse:
            added = constraints.tail, constraints.head, np.full(count, heavy, plain.arcs()[2].dtype)
            tail, head, weight = map(np.concatenate, zip(plain.arcs(), added, strict=True))
            self.tournament = from_checked(plain.labels, (tail, head, weight))
        else:
            matrix[constraints.tail, constraints.head] += heavy
            self.tournament = from_checked(plain.labels, matrix)


def _renumbered(given: Tournament, items: np.ndarray, number: np.ndarray) -> Tournament:
    """Return the tournament of ``items``, with any arcs sorted, so that nothing is left of the order of the rows."""
    labels = list(map(given.labels.__getitem__, items.tolist()))
    if given.crossings is not None:
        return from_checked(labels, given.crossings.take(items))
    if not given.is_sparse:
        require_memory(16 * given.n**2, f"Solving a dense tournament of {given.n:,} items", AS_ARCS)
        return from_checked(labels, given.to_dense().take(items, axis=0).take(items, axis=1))
    tail, head, weight = given.arcs()
    bits = given.n.bit_length()
    keys, spare = number[tail] << bits | number[head], 63 - 2 * bits
    if weight.dtype.kind == "i" and int(weight.max(initial=0)) >> spare == 0:
        # With the weights in the keys' spare bits, one plain sort does it, which is several times as quick.
        keys <<= spare
        keys |= weight
        keys.sort()
        keys, weight = keys >> spare, keys & (1 << spare) - 1
    else:
        by_key = np.lexsort((weight, keys))  # parallel arcs too, since a sum of floats depends on their order
        keys, weight = keys[by_key], weight[by_key]
    return from_checked(labels, ((keys >> bits).astype(np.int32), (keys & (1 << bits) - 1).astype(np.int32), weight))
