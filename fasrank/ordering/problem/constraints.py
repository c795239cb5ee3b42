"""Hard constraints: pairs of items of which the first must come before the second."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numba import njit

from fasrank.ordering.problem.adapters import is_from
from fasrank.ordering.problem.graph import offsets, positions, strong_components
from fasrank.ordering.problem.labels import index_of
from fasrank.system.options import option

_NAMED_ITEMS = 20  # of a cycle, in the message


class Infeasible(ValueError):
    """No order meets the constraints.

    Attributes
    ----------
    cycle : list
        Labels, each of which must come before the next, and the last before the first.
    """

    def __init__(self, cycle: list[Hashable]) -> None:
        super().__init__(cycle)
        self.cycle = cycle

    def __str__(self) -> str:
        names = [repr(label) for label in self.cycle[:_NAMED_ITEMS]] + ["..."] * (len(self.cycle) > _NAMED_ITEMS)
        chain = " before ".join([*names, names[0]])
        return f"The constraints contradict each other: they put {chain}. Remove one of these."


class Constraints:
    """Item ``tail[k]`` must come before item ``head[k]``. The pairs are distinct and sorted."""

    def __init__(self, n: int, tail: np.ndarray, head: np.ndarray) -> None:
        keys = np.unique(tail.astype(np.int64) * n + head)
        self.tail, self.head = (end.astype(np.int32) for end in np.divmod(keys, n))
        # The level rises along each pair that is on no cycle.
        self._level, _ = strong_components(offsets(self.tail, n), self.head)

    def cycle(self) -> list[int]:
        """Return the items of a cycle of constraints, if there is one."""
        cyclic = np.flatnonzero(self._level[self.tail] == self._level[self.head])
        if not len(cyclic):
            return []
        from fasrank.ordering.problem.paths import Paths

        paths = Paths.of(self.tail, self.head, np.arange(len(self._level)))
        return paths.cycle(self.tail.item(cyclic[0]), self.head.item(cyclic[0]), forward=False)

    def allow(self, order: np.ndarray) -> bool:
        position = positions(order)
        return bool((position[self.tail] < position[self.head]).all())

    def repair(self, order: np.ndarray) -> np.ndarray:
        """Return an order near to ``order`` that meets the constraints; if that does already, it is unchanged.

        An item goes halfway between the latest of those that must precede it and the earliest that must follow it.
        """
        latest, earliest = positions(order), positions(order)
        by_level = self._level[self.tail].argsort(kind="stable")
        _spread(self.tail[by_level], self.head[by_level], latest, earliest)
        return np.lexsort((self._level, latest + earliest))


@njit(cache=True, nogil=True)
def _spread(tail: np.ndarray, head: np.ndarray, latest: np.ndarray, earliest: np.ndarray) -> None:
    """Carry maxima down the arcs and minima up. The tails must come in a topological order."""
    for arc in range(len(tail)):
        latest[head[arc]] = max(latest[head[arc]], latest[tail[arc]])
    for arc in range(len(tail) - 1, -1, -1):
        earliest[tail[arc]] = min(earliest[tail[arc]], earliest[head[arc]])


def checked_constraints(before: Any, labels: Sequence[Hashable]) -> Constraints | None:
    """Return the user's pairs of labels as constraints, or None if there are none. They must not form a cycle."""
    if before is None or isinstance(before, Constraints):
        return before
    if is_from(before, "pandas", "DataFrame"):
        from fasrank.ordering.problem.tournament import Tournament

        table = Tournament.from_edges(before)
        before = [(table.labels[u], table.labels[v]) for u, v in zip(*table.arcs()[:2], strict=True)]
    find, ends = index_of(labels), []
    for pair in before.tolist() if isinstance(before, np.ndarray) else before:
        if not (isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2):
            raise ValueError(f"Give the constraints as a list of pairs of labels, such as [('a', 'b')], got {pair!r}.")
        for label in pair:
            if (item := find(label)) is None:
                raise ValueError(
                    f"{option('before')} names {label!r}, which is not an item. "
                    f"The items have labels such as {list(labels[:3])}."
                )
            ends.append(item)
    if not ends:
        return None
    constraints = Constraints(len(labels), np.array(ends[0::2]), np.array(ends[1::2]))
    if cycle := constraints.cycle():
        raise Infeasible([labels[item] for item in cycle])
    return constraints
