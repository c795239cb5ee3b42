"""The bookkeeping of a search tree: which node comes next, and which column to split it on."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from fasrank.ordering.exact.relaxation import Snapshot, with_room

_MOST_BYTES = 500_000_000
_FRACTIONAL = 0.05
_CANDIDATES = 200


class Node(NamedTuple):
    """The relaxation ``parent`` with ``column`` fixed at ``value``. ``bound`` and ``eta`` are the parent's."""

    bound: int
    parent: Snapshot
    column: int
    value: int
    eta: float


class Frontier:
    """Open nodes, least bound first; depth first while they would take too much memory."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Node]] = []
        self._stack: list[Node] = []
        self._ticket = count(0, -1)

    def __bool__(self) -> bool:
        return bool(self._heap or self._stack)

    def add(self, siblings: list[Node]) -> None:
        """Add the children of one node; among equals, the last comes out first."""
        if self._stack or len(self._heap) * siblings[0].parent.n_bytes > _MOST_BYTES:
            self._stack += siblings
        else:
            for node in siblings:
                heapq.heappush(self._heap, (node.bound, next(self._ticket), node))

    def pop(self) -> Node:
        return self._stack.pop() if self._stack else heapq.heappop(self._heap)[2]

    def least_bound(self, default: int) -> int:
        return min(
            [node.bound for node in self._stack[:1]] + [bound for bound, _, _ in self._heap[:1]], default=default
        )


class PseudoCosts:
    """For each column and value, the mean rise of the bound that fixing it has given, for each unit that x moved."""

    def __init__(self) -> None:
        self._seen = np.zeros(0, [("rise", "f8", 2), ("count", "f8", 2)])

    def record(self, node: Node, rise: int) -> None:
        seen = self._seen[node.column]
        seen["rise"][node.value] += max(rise, 0) / max(abs(node.value - float(node.parent.x[node.column])), _FRACTIONAL)
        seen["count"][node.value] += 1

    def candidates(self, columns: np.ndarray) -> np.ndarray:
        """Return free columns, at least one, with the heavily loaded and fractional ones first."""
        self._seen = with_room(self._seen, len(self._seen), len(columns))
        free = np.flatnonzero(~columns["fixed"])
        x = columns["x"][free]
        appeal = (np.minimum(x, 1 - x) + 1e-9) * (columns["load"][free] + 1)
        return free[np.argsort(-appeal, kind="stable")[:_CANDIDATES]]

    def untried(self, candidates: np.ndarray, x: np.ndarray) -> list[int]:
        fresh = self._seen["count"][candidates].min(axis=1) == 0
        return candidates[fresh & (abs(x[candidates] - 0.5) < 0.5 - 2 * _FRACTIONAL)].tolist()

    def choose(self, candidates: np.ndarray, x: np.ndarray) -> int:
        """Return the candidate with the largest product of expected rises, or the first if none is known to rise."""
        share = x[candidates]
        rate = self._seen["rise"][candidates] / np.maximum(self._seen["count"][candidates], 1)
        rate += 1e-3 * rate.max(axis=1, keepdims=True)
        product = rate[:, 0] * rate[:, 1] * share * (1 - share) * (abs(share - 0.5) < 0.5 - _FRACTIONAL)
        return int(candidates[product.argmax()])
