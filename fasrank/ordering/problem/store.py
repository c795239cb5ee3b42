"""Hold a tournament's weights in one of their forms, and say what an order costs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from fasrank.ordering.problem.checks import (
    MAX_ITEMS,
    checked_weights,
    graph_bytes,
    numeric_array,
)
from fasrank.ordering.problem.component import matrix_arcs
from fasrank.ordering.problem.crossings import Crossings
from fasrank.ordering.problem.graph import backward_arc_weight, backward_weight, positions
from fasrank.ordering.problem.labels import read_order
from fasrank.system.memory import AS_ARCS, require_memory

Arcs = tuple[np.ndarray, np.ndarray, np.ndarray]


class WeightStore:
    """The items and weights of a `Tournament`: a matrix, a list of arcs, two factors or the edges of a drawing."""

    n: int
    labels: Sequence[Hashable]
    factors: tuple[np.ndarray, np.ndarray] | None = None
    crossings: Crossings | None = None
    _matrix: np.ndarray | None = None
    _arcs: Arcs | None = None

    def _set_items(self, n: int, labels: Iterable[Hashable] | None) -> None:
        if not 0 <= n <= MAX_ITEMS:
            raise ValueError(f"A tournament holds at most {MAX_ITEMS:,} items, got {n:,}.")
        self.n = int(n)
        if labels is None or isinstance(labels, range):
            self.labels = range(n) if labels is None else labels
        else:
            self.labels = labels.tolist() if hasattr(labels, "tolist") else list(labels)
            if len(set(self.labels)) < len(self.labels):
                name = Counter(self.labels).most_common(1)[0][0]
                raise ValueError(f"The label {name!r} names more than one item. Give each item its own.")
        if len(self.labels) != n:
            raise ValueError(f"There are {n} items but {len(self.labels)} labels. Give one label for each item.")

    def _set_matrix(self, matrix: np.ndarray, labels: Iterable[Hashable] | None) -> None:
        n = len(matrix)
        self._set_items(n, labels)
        require_memory(16 * n * n, f"A dense tournament of {n:,} items", AS_ARCS)
        matrix = np.array(matrix, order="C")
        matrix.ravel()[:: n + 1] = 0
        self._matrix = checked_weights(
            matrix, lambda k: f"in row {self.labels[k // n]!r}, column {self.labels[k % n]!r}"
        )

    def _set_arcs(self, n: int, tail: Any, head: Any, weight: Any, labels: Iterable[Hashable] | None) -> None:
        self._set_items(n, labels)
        tail, head, weight = np.asarray(tail), np.asarray(head), np.array(numeric_array(weight, "The weights"))
        if not (tail.ndim == 1 and tail.shape == head.shape == weight.shape):
            raise ValueError(
                f"Give one tail, head and weight for each arc, got {tail.shape}, {head.shape}, {weight.shape}."
            )
        require_memory(graph_bytes(n, len(tail)), f"A graph of {n:,} items and {len(tail):,} arcs")
        if len(tail) and not all(end.dtype.kind in "iu" and end.min() >= 0 and end.max() < n for end in (tail, head)):
            raise ValueError(f"Arc ends must be item indices from 0 to {n - 1}. For names use Tournament.from_edges.")
        weight = checked_weights(weight, lambda k: f"of the arc {self.labels[tail[k]]!r} -> {self.labels[head[k]]!r}")
        self._arcs = tail.astype(np.int32), head.astype(np.int32), weight

    @property
    def is_sparse(self) -> bool:
        """Whether the weights are held as a list of arcs."""
        return self._arcs is not None

    @property
    def is_integer(self) -> bool:
        """Whether every weight is a whole number, so that costs and bounds are exact integers."""
        return self.factors is None and (self.crossings is not None or self._weights().dtype.kind == "i")

    @property
    def total_weight(self) -> int | float:
        """The weight of all arcs. Less ``cost``, it is an order's LOLIB score."""
        return self.crossings.total() if self.crossings else self._weights().sum().item()

    def _weights(self) -> np.ndarray:
        return self.to_dense() if self._arcs is None else self._arcs[2]

    def arcs(self) -> Arcs:
        """List the arcs, with a graph's loops and parallel arcs.

        Returns
        -------
        tail, head, weight : ndarray
            Do not edit them.
        """
        return self._arcs or matrix_arcs(self.to_dense())

    def to_dense(self) -> np.ndarray:
        """Return the weights as a matrix.

        Returns
        -------
        ndarray, shape (n, n)
            Its diagonal is zero. Do not edit it.
        """
        if self._matrix is not None:
            return self._matrix
        require_memory(16 * self.n**2, f"The matrix of {self.n:,} items")
        if self.crossings is not None:
            return self.crossings.matrix(np.arange(self.n), net=False)
        if self.factors is not None:
            A, B = (np.asarray(factor, dtype=np.float64) for factor in self.factors)
            margins = A @ B.T
            margins -= margins.T.copy()
            margins /= 2
            self._matrix = np.maximum(margins, 0, out=margins)
            return self._matrix
        tail, head, weight = self.arcs()
        matrix = np.zeros((self.n, self.n), dtype=weight.dtype)
        np.add.at(matrix, (tail, head), weight)
        np.fill_diagonal(matrix, 0)
        return matrix

    def cost(self, order: Any) -> int | float:
        """Return the total weight of the arcs that point backward in ``order``.

        Parameters
        ----------
        order : sequence
            Each item once, first to last, by index or by label.

        Returns
        -------
        int or float
            An exact int if every weight is a whole number.
        """
        return self.cost_at(positions(read_order(order, self.labels, "The order")))

    def cost_at(self, position: np.ndarray) -> int | float:
        """Return the cost when item i stands at ``position[i]``.

        Parameters
        ----------
        position : ndarray of int
            A permutation, which is not checked.

        Returns
        -------
        int or float
        """
        if self._arcs is not None:
            return backward_arc_weight(*self._arcs, position)
        if self.crossings is not None:
            return self.crossings.count(positions(position))
        return backward_weight(self.to_dense(), position) if self.n else 0

    def feedback_arcs(self, order: Any) -> list[tuple[Hashable, Hashable, int | float]]:
        """Return the arcs that do not point forward in ``order``.

        Parameters
        ----------
        order : sequence
            Each item once, first to last, by index or by label.

        Returns
        -------
        list of (from, to, weight)
            With labels.
        """
        order = read_order(order, self.labels, "The order")
        position = positions(order)
        tail, head, weight = self.crossings.backward_arcs(order) if self.crossings else self.arcs()
        back = position[head] <= position[tail]
        rows = zip(tail[back].tolist(), head[back].tolist(), weight[back].tolist(), strict=True)
        return [(self.labels[u], self.labels[v], paid) for u, v, paid in rows]

    def __repr__(self) -> str:
        if self.crossings is not None:
            return f"Tournament({self.n:,} items, crossings of {len(self.crossings.top):,} edges)"
        form = "factored" if self.factors else f"{len(self._arcs[0]):,} arcs" if self._arcs else "dense"
        return f"Tournament({self.n:,} items, {form})"
