"""What a backend solves: net preferences in whole numbers, as a matrix or as a list of arcs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fasrank.ordering.problem.graph import (
    adjacency,
    backward_arc_weight,
    backward_weight,
    group,
    keys_of,
    net_arcs,
    offsets,
    positions,
)
from fasrank.system.memory import require_memory

SMALL = 15  # up to here a matrix is no bigger than a sparse graph, and `dp` is quicker than any other method
_DENSE_SHARE = 0.2  # of all pairs


@dataclass(frozen=True, eq=False)
class Dense:
    """``margins`` is int64, antisymmetric and in C order; a positive ``margins[i, j]`` is paid when j precedes i."""

    margins: np.ndarray

    @property
    def n(self) -> int:
        return len(self.margins)

    @cached_property
    def n_arcs(self) -> int:
        return int(np.count_nonzero(self.margins)) // 2

    def cost(self, order: np.ndarray) -> int:
        return int(backward_weight(self.margins, positions(order)))

    def scores(self) -> np.ndarray:
        """Return each item's out-weight less its in-weight."""
        return self.margins.sum(axis=1)

    def to_dense(self) -> Dense:
        return self

    def to_sparse(self) -> Sparse:
        tail, head, weight = matrix_arcs(self.margins)
        return Sparse(self.n, tail, head, weight)


@dataclass(frozen=True, eq=False)
class Sparse:
    """Arcs sorted by tail (int32 ends, positive int64 weights), with no loops and no parallel or opposed arcs."""

    n: int
    tail: np.ndarray
    head: np.ndarray
    weight: np.ndarray

    @classmethod
    def from_arcs(cls, n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> Sparse:
        """Build one from any arcs. What every order pays (loops, the lighter of opposed arcs) is left out."""
        ends = np.array(tail, dtype=np.int32), np.array(head, dtype=np.int32)
        return cls(n, *net_arcs(n, *ends, np.array(weight, dtype=np.int64))[:3])

    @property
    def n_arcs(self) -> int:
        return len(self.tail)

    @cached_property
    def out_start(self) -> np.ndarray:
        return offsets(self.tail, self.n)

    @cached_property
    def incoming(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arcs sorted by head: offsets, tails and weights."""
        return group(self.n, self.head, self.tail, self.weight)

    def cost(self, order: np.ndarray) -> int:
        return int(backward_arc_weight(self.tail, self.head, self.weight, positions(order)))

    def scores(self) -> np.ndarray:
        """Return each item's out-weight less its in-weight."""
        return arc_scores(self.n, self.tail, self.head, self.weight)

    def arc_numbers(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        """Return the index of each arc ``tail[k] -> head[k]``. The graph must have them all."""
        keys = self.tail.astype(np.int64) * self.n + self.head
        by_key = keys.argsort(kind="stable")
        return by_key[keys[by_key].searchsorted(tail.astype(np.int64, copy=False) * self.n + head)]

    def to_dense(self) -> Dense:
        return Dense(margin_matrix(self.n, self.tail, self.head, self.weight))

    def to_sparse(self) -> Sparse:
        return self


Component = Dense | Sparse


def score_order(component: Component) -> np.ndarray:
    """Return the items by falling score, and equal ones by their numbers."""
    return np.argsort(-component.scores(), kind="stable")


def prefers_dense(n: int, n_arcs: int) -> bool:
    """Say whether a matrix serves a graph of this size better than its arcs."""
    return n <= SMALL or n_arcs >= _DENSE_SHARE * n * (n - 1) / 2


def matrix_arcs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the positive entries of ``matrix`` as arcs sorted by tail."""
    present = matrix > 0
    start, head = adjacency(present)
    return keys_of(start), head, matrix[present]


def margin_matrix(n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the antisymmetric matrix of net arcs."""
    require_memory(8 * n * n, f"A matrix of {n:,} items")
    margins = np.zeros((n, n), dtype=weight.dtype)
    margins[tail, head] = weight
    margins[head, tail] = -weight
    return margins


def arc_scores(n: int, tail: np.ndarray, head: np.ndarray, weight: np.ndarray) -> np.ndarray:
    scores = np.zeros(n, dtype=weight.dtype)
    np.add.at(scores, tail, weight)
    np.subtract.at(scores, head, weight)
    return scores
