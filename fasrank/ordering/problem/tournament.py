"""The weighted digraph that ``solve`` orders, and the ways to build one."""

from __future__ import annotations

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
    checked_edges,
    numeric_array,
    require_square,
    square_array,
)
from fasrank.ordering.problem.crossings import Crossings
from fasrank.ordering.problem.factors import curve_factors
from fasrank.ordering.problem.store import Arcs, WeightStore


class Tournament(WeightStore):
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


def as_tournament(problem: Any) -> Tournament:
    """Return anything that ``solve`` takes as a tournament."""
    return problem if isinstance(problem, Tournament) else Tournament(problem)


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
