"""The weighted digraph that ``solve`` orders."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from os import PathLike
from typing import Any

import numpy as np

from fasrank.ordering.problem.adapters import (
    as_frame,
    frame_matrix,
    graph_arcs,
    indexed_arcs,
    is_from,
    is_table,
    refuse_keys,
)
from fasrank.ordering.problem.checks import (
    MAX_ITEMS,
    checked_edges,
    checked_weights,
    numeric_array,
    require_square,
    square_array,
)
from fasrank.ordering.problem.component import matrix_arcs
from fasrank.ordering.problem.crossings import Crossings
from fasrank.ordering.problem.factors import curve_factors
from fasrank.ordering.problem.graph import backward_arc_weight, backward_weight, positions
from fasrank.ordering.problem.labels import read_order
from fasrank.system.memory import require_memory

Arcs = tuple[np.ndarray, np.ndarray, np.ndarray]


class Tournament:
    """Weighted preferences between items: ``W[i, j]`` is paid when j comes before i.

    Parameters
    ----------
    weights : square array, labelled DataFrame, SciPy sparse matrix or NetworkX digraph
        Finite and non-negative; both directions of a pair may carry weight. A matrix's diagonal is ignored.
        A graph's parallel arcs add up, its self-loops are always paid, and an arc with no ``weight`` counts 1.
        The weights are copied.
    labels : sequence, optional
        A distinct name for each item. The default is the DataFrame's index, the graph's nodes, or 0 to n - 1.
    weight : str or None
        The attribute that holds a NetworkX graph's weights. With None, each arc counts 1.

    Examples
    --------
    >>> Tournament([[0, 5], [1, 0]]).cost([0, 1])
    1
    """

    n: int
    labels: Sequence[Hashable]
    factors: tuple[np.ndarray, np.ndarray] | None = None
    crossings: Crossings | None = None
    _matrix: np.ndarray | None = None
    _arcs: Arcs | None = None

    def __init__(self, weights: Any, labels: Iterable[Hashable] | None = None, weight: Hashable = "weight") -> None:
        if isinstance(weights, str | PathLike):
            raise TypeError(f"Expected a matrix or a graph, got {weights!r}. For a file use fasrank.read_instance.")
        if is_from(weights, "networkx", "Graph"):
            nodes, arcs = graph_arcs(weights, weight)
            self._set_arcs(len(nodes), *arcs, nodes if labels is None else labels)
        elif weight != "weight":
            raise TypeError("weight= names an attribute of a NetworkX graph. For a table use Tournament.from_edges.")
        elif is_from(weights, "scipy.sparse", "sparray", "spmatrix"):
            require_square(weights.shape, "The weights")
            entries = weights.tocoo()
            kept = entries.row != entries.col
            self._set_arcs(weights.shape[0], entries.row[kept], entries.col[kept], entries.data[kept], labels)
        else:
            matrix, labels = frame_matrix(weights, labels)
            self._set_matrix(square_array(matrix, "The weights"), labels)

    @classmethod
    def from_arcs(
        cls, n: int, tail: Any, head: Any, weight: Any = None, labels: Iterable[Hashable] | None = None
    ) -> Tournament:
        """Build a sparse tournament on items 0 to n - 1 from arrays of arc ends.

        Parameters
        ----------
        n : int
            The number of items.
        tail, head : arrays of int
            Arc k says that item ``tail[k]`` should come before item ``head[k]``.
        weight : array, optional
            Finite and non-negative; 1 for each arc by default.
        labels : sequence, optional
            A distinct name for each item; 0 to n - 1 by default.

        Returns
        -------
        Tournament
        """
        tournament = cls.__new__(cls)
        tournament._set_arcs(n, tail, head, np.ones(len(tail), dtype=np.int64) if weight is None else weight, labels)
        return tournament

    @classmethod
    def from_edges(
        cls, arcs: Any, items: Any = None, weight: Any = None, winner: Any = None, scores: Any = None, draw: Any = None
    ) -> Tournament:
        """Build a sparse tournament from a table of arcs or matches, or from ``(from, to[, weight])`` rows.

        Parameters
        ----------
        arcs : DataFrame, iterable of rows, or dict from pairs to weights
            Without `items`, columns are found by name, as a file's are: "from" and "to", or "winner" and "loser", and
            "weight". Two or three columns that are only numbered are taken in their order.
        items : pair of names, optional
            The columns A and B that name the items. Alone, each row is an arc of weight 1 from A to B.
        weight : name or pair of names, optional
            The arc's weight; or the weights of A -> B and of B -> A.
        winner : name, optional
            Holds the winner's label, or the name of the winner's column. Failing those, an empty cell or a word that
            starts with "tie" or "draw" is a draw, which gives no arc.
        scores : name or pair of names, optional
            A's result as 1, 0.5 or 0; or A's and B's scores, of which the higher wins.
        draw : name, optional
            Marks the rows that are draws, by 1, true, yes, "draw" or "tie".

        Returns
        -------
        Tournament

        Raises
        ------
        ValueError
            If the columns' meaning is unclear. The message has the options that would read the table.
        """
        options = {"items": items, "weight": weight, "winner": winner, "scores": scores, "draw": draw}
        given = {role for role, names in options.items() if names is not None}
        if is_from(arcs, "networkx", "Graph") and given <= {"weight"}:
            return cls(arcs, weight=weight if given else "weight")
        if given or is_table(arcs):
            from fasrank.ordering.problem.edge_table import table_arcs
            from fasrank.ordering.problem.roles import Roles

            labels, indexed = table_arcs(as_frame(arcs), Roles.named(**options))
        else:
            labels, indexed = indexed_arcs(arcs)
            refuse_keys(*indexed)
        return cls.from_arcs(len(labels), *indexed, labels=labels)

    @classmethod
    def from_probabilities(cls, P: Any, labels: Iterable[Hashable] | None = None) -> Tournament:
        """Build a tournament from pairwise probabilities: ``W = max(P - P.T, 0)``.

        Parameters
        ----------
        P : square array or labelled DataFrame
            ``P[i, j]`` is the probability that i comes before j. The diagonal is ignored.
        labels : sequence, optional
            A distinct name for each item; by default a DataFrame's index, or 0 to n - 1.

        Returns
        -------
        Tournament
        """
        P, labels = frame_matrix(P, labels)
        P = np.array(square_array(P, "The probabilities"), dtype=np.float64)
        np.fill_diagonal(P, 0)
        if len(faults := np.argwhere(~((P >= -1e-9) & (P <= 1 + 1e-9)))):
            i, j = faults[0]
            raise ValueError(f"P[{i}, {j}] is {P[i, j]}, not a probability. For other weights use Tournament(W).")
        return cls(np.maximum(P - P.T, 0), labels)

    @classmethod
    def from_rankings(
        cls, ballots: Iterable[Any], counts: Iterable[float] | None = None, omitted: str | None = None
    ) -> Tournament:
        """Build the tournament whose optimal order is the Kemeny ranking of ``ballots``.

        Parameters
        ----------
        ballots : iterable of sequences
            Each lists items best first; a set, list or tuple inside it holds tied items. A tie costs nothing.
        counts : iterable of float, optional
            How many times each ballot was cast; once by default.
        omitted : {"last", "ignored"}, optional
            Required if a ballot omits an item: it then comes after all that are listed, or is not compared.

        Returns
        -------
        Tournament
        """
        from fasrank.ordering.problem.ballots import ballot_weights

        return cls(*ballot_weights(ballots, counts, omitted))

    @classmethod
    def from_scores(cls, frame: Any) -> Tournament:
        """Build the tournament in which ``W[i, j]`` counts the judges who score item i above item j.

        Parameters
        ----------
        frame : DataFrame or array, shape (items, judges)
            The index names the items. Higher is better, so negate ranks. NaN is not compared.

        Returns
        -------
        Tournament
        """
        from fasrank.ordering.problem.ballots import score_weights
        from fasrank.ordering.problem.score_table import judges_scores

        table = as_frame(frame)
        return cls(score_weights(len(table), judges_scores(table)), table.index)

    @classmethod
    def from_curves(cls, S: Any, labels: Iterable[Hashable] | None = None) -> Tournament:
        """Build a factored tournament from survival curves.

        Those who tend to fail first come first. The n x n matrix is built only for a small cohort.

        Parameters
        ----------
        S : array or DataFrame, shape (n, K)
            ``S[i, k] = P(T_i > t_k)`` on one rising grid of times, whose last is the horizon.
        labels : sequence, optional
            A distinct name for each item; by default a DataFrame's index, or 0 to n - 1.

        Returns
        -------
        Tournament
        """
        if labels is None and is_from(S, "pandas", "DataFrame") and S.index.is_unique:
            labels = S.index
        return cls.from_factors(*curve_factors(S), labels=labels)

    @classmethod
    def from_factors(cls, A: np.ndarray, B: np.ndarray, labels: Iterable[Hashable] | None = None) -> Tournament:
        """Build a factored tournament with ``W = max(A @ B.T, 0)``.

        Parameters
        ----------
        A, B : arrays, shape (n, K)
            Their product must be antisymmetric. They are not copied.
        labels : sequence, optional
            A distinct name for each item; 0 to n - 1 by default.

        Returns
        -------
        Tournament
        """
        A, B = (numeric_array(factor, "The factors") for factor in (A, B))
        if A.ndim != 2 or A.shape != B.shape or not np.isfinite(A.sum() + B.sum()):
            raise ValueError(f"The factors must be finite matrices of one shape, got {A.shape} and {B.shape}.")
        tournament = cls.__new__(cls)
        tournament._set_items(len(A), labels)
        tournament.factors = A, B
        return tournament

    @classmethod
    def from_crossings(cls, n: int, item: Any, top: Any, labels: Iterable[Hashable] | None = None) -> Tournament:
        """Build the tournament whose cost is the number of crossings in a drawing on two lines, with no matrix.

        Parameters
        ----------
        n : int
            The number of items, which stand on one line.
        item, top : arrays of int
            Edge k joins item ``item[k]``, from 0 to n - 1, to the fixed point ``top[k]`` on the other line.
        labels : sequence, optional
            A distinct name for each item; 0 to n - 1 by default.

        Returns
        -------
        Tournament
        """
        tournament = cls.__new__(cls)
        tournament._set_items(n, labels)
        tournament.crossings = Crossings(n, *checked_edges(n, item, top))
        return tournament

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
        require_memory(16 * n * n, f"A dense tournament of {n:,} items")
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
        require_memory(80 * n + 70 * len(tail), f"A graph of {n:,} items and {len(tail):,} arcs")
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


def from_checked(labels: Sequence[Hashable], weights: np.ndarray | Arcs | Crossings) -> Tournament:
    """Wrap labels and weights that come from another tournament, with no check and no copy."""
    tournament = Tournament.__new__(Tournament)
    tournament.n, tournament.labels = len(labels), labels
    if isinstance(weights, tuple):
        tournament._arcs = weights
    elif isinstance(weights, Crossings):
        tournament.crossings = weights
    else:
        tournament._matrix = weights
    return tournament
