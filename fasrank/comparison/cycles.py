"""Does this cohort need a feedback arc set solver, or would sorting by a score do?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.pairs.rows import spread
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.ranker.ranking import Ranking
from fasrank.survival.columns import as_table, rows_of

MAX_SUBJECTS = 2000  # a larger cohort is diagnosed on this many, spread evenly along its ranking
WORTHWHILE_GAIN = 0.001  # of expected C-index: the last digit that anyone reports
TOLERANCE = 0.001  # the share of its own pairs that a subject may be expected to lose within its range of ranks
_ROUNDING = 1e-9  # a smaller margin is a tie
_CHUNK = 256  # arcs at a time, each with a row of the margins


class Cycle(NamedTuple):
    """Three subjects, each likelier to fail before the next and the last before the first, with those margins.

    Attributes
    ----------
    subjects : tuple
        Their ids.
    margins : tuple of float
    """

    subjects: tuple[Any, Any, Any]
    margins: tuple[float, float, float]

    @property
    def path(self) -> str:
        """The subjects in turn, and the first again."""
        return " → ".join(map(str, (*self.subjects, self.subjects[0])))

    def __str__(self) -> str:
        return f"{self.path} (weakest margin {min(self.margins):.3g})"


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """How far a cohort's pairwise margins are from any single order, under the fitted model.

    Attributes
    ----------
    unsatisfied : (float, float)
        The share of the margins' weight that no order can satisfy: at least the first, at most the second.
    expected_c, score_c : float
        The expected C-index of the ranking, and of sorting by mean margin.
    cycles : list of Cycle
        The strongest cycles of three, judged by their weakest margin.
    subjects : DataFrame
        By id, in rank order: the ``rank``; the ranks from ``highest`` to ``lowest`` to which the subject could move
        at a cost of under 0.1% of its pairs; and ``agreement``, the share of its margins' weight that the order obeys.
    margins : ndarray
        The margins between those subjects, in that order.
    cohort_size : int
        Above 2,000, the rest describes an even sample of the cohort.
    """

    unsatisfied: tuple[float, float]
    expected_c: float
    score_c: float
    cycles: list[Cycle]
    subjects: pd.DataFrame
    margins: np.ndarray
    cohort_size: int

    @property
    def gain(self) -> float:
        """The expected C-index that the ranking adds to sorting by mean margin."""
        return self.expected_c - self.score_c

    @property
    def needs_solver(self) -> bool:
        """Whether that gain is 0.001 or more."""
        return self.gain >= WORTHWHILE_GAIN

    @property
    def verdict(self) -> str:
        """The answer in words."""
        if self.needs_solver:
            answer = f"A score would not do: solving the cycles adds {self.gain:.3f} to the expected C-index"
        else:
            answer = f"A score would do: solving adds less than {WORTHWHILE_GAIN} to the expected C-index"
        low, high = (f"{share:.2%}" for share in self.unsatisfied)
        if self.unsatisfied[1] == 0:
            weight = "The order follows every pairwise preference."
        elif self.unsatisfied[1] < 1e-4:
            weight = "Cycles hold less than 0.01% of the weight of the pairwise preferences."
        else:
            share = low if low == high else f"between {low} and {high}"
            weight = f"No order can satisfy {share} of the weight of the pairwise preferences."
        sampled = len(self.subjects) < self.cohort_size
        sample = f" These figures are from {len(self.subjects):,} of the {self.cohort_size:,} subjects." * sampled
        return f"{answer} of sorting by mean margin. {weight}{sample}"

    def __str__(self) -> str:
        return "\n".join([self.verdict, *map(str, self.cycles)])


def require_pairwise(ranker: Any) -> None:
    """Refuse an estimator that has no pairwise margins to examine."""
    if not isinstance(ranker, PairwiseRanker):
        raise TypeError(
            f"Expected a fitted PairwiseRanker, got {type(ranker).__name__}. Pass a model of survival curves as "
            "PairwiseRanker(model); of a search or a pipeline, pass the ranker inside it."
        )


def diagnose(
    ranker: PairwiseRanker,
    X: Any,
    ids: Sequence[Any] | None = None,
    ranking: Ranking | None = None,
    cycles: int = 5,
    *,
    entry: Any = None,
) -> Diagnosis:
    """Measure the cycles in a cohort's margins, and how firmly each subject holds its rank.

    Parameters
    ----------
    ranker : PairwiseRanker
        Fitted.
    X : DataFrame or array
        The cohort.
    ids : sequence, optional
        What to call the subjects; by default the index of `X`.
    ranking : Ranking, optional
        The result of ``ranker.rank(X, entry=entry)``, if it is at hand.
    cycles : int
        How many to list.
    entry : float or array of shape (n,), optional
        As in ``rank``. The training design is in the ranker, and every subject of the cohort counts once.

    Returns
    -------
    Diagnosis
    """
    require_pairwise(ranker)
    table = as_table(X)
    entry = ranker._checked_entry(X, entry, len(table))
    ranking = ranker.rank(table, entry=entry) if ranking is None else ranking
    names = ranking.index if ids is None else pd.Index(ids, dtype=object)
    if not len(names) == len(ranking.rank) == len(table):
        raise ValueError(f"The cohort has {len(table):,} subjects. Give one id and one rank for each.")
    size, ranks = len(table), ranking.rank
    if size > MAX_SUBJECTS:
        sample = ranking.solution.order[spread(size, MAX_SUBJECTS)]
        table, names, ranks = rows_of(table, sample), names[sample], ranks[sample]
        entry = None if entry is None else entry[sample]
        ranking = ranker.rank(table, entry=entry)
    order = ranking.solution.order
    margins = ranker.margins(table, entry)[np.ix_(order, order)]

    forward = np.triu(margins, 1)
    total, net, cost = np.abs(forward).sum(), forward.sum(), -forward[forward < -_ROUNDING].sum()
    pairs = net / (2 * ranking.expected_c - 1) if net and ranking.expected_c != 0.5 else np.inf
    bound = min(cost, ranking.solution.lower_bound)
    score = margins.sum(axis=1)
    score_c = 0.5 + margins.sum(where=score[:, None] > score) / (2 * pairs)

    subjects = _firmness(margins, ranks[order], np.sort(ranks), 2 * pairs / len(order)).set_axis(names[order])
    strongest = [
        Cycle((*subjects.index[[a, b, c]],), (float(margins[a, b]), float(margins[b, c]), float(margins[c, a])))
        for a, b, c in _strongest_triangles(margins, cycles)
    ]
    unsatisfied = (float(bound / total), float(cost / total)) if total else (0.0, 0.0)
    subjects = subjects.rename_axis("id")
    return Diagnosis(unsatisfied, ranking.expected_c, float(score_c), strongest, subjects, margins, size)


def _firmness(margins: np.ndarray, ranks: np.ndarray, places: np.ndarray, own_pairs: float) -> pd.DataFrame:
    """Return each subject's range of ranks and its agreement. `margins` is in rank order; `places` names positions."""
    n = len(margins)
    later = np.arange(n) > np.arange(n)[:, None]
    # Moving from position i to j gives up the margins over everyone passed: a difference of the row's running sums.
    running = np.cumsum(margins, axis=1)
    dear = np.where(later, running, running - margins) - running.diagonal()[:, None] > TOLERANCE * own_pairs
    position = np.broadcast_to(np.arange(n), (n, n))
    highest = position.max(axis=1, where=dear & ~later, initial=-1) + 1
    lowest = position.min(axis=1, where=dear & later, initial=n) - 1
    weight = np.abs(margins).sum(axis=1)
    followed = np.maximum(np.where(later, margins, -margins), 0).sum(axis=1)
    return pd.DataFrame(
        {
            "rank": ranks,
            "highest": np.floor(np.minimum(places[highest], ranks)).astype(int),
            "lowest": np.ceil(np.maximum(places[lowest], ranks)).astype(int),
            "agreement": np.divide(followed, weight, out=np.ones(n), where=weight > 0),
        }
    )


def _strongest_triangles(margins: np.ndarray, count: int) -> list[tuple[int, int, int]]:
    """Return the cycles of three whose weakest margin is largest, each the best one through some backward arc.

    Every cycle has a backward arc and is no stronger than it, so those arcs are tried from the heaviest down.
    """
    tails, heads = np.nonzero(np.tril(margins, -1) > _ROUNDING)
    heaviest = np.argsort(-margins[tails, heads], kind="stable")
    found: dict[tuple[int, int, int], float] = {}
    floor = _ROUNDING
    for start in range(0, len(heaviest) if count > 0 else 0, _CHUNK):
        tail, head = tails[heaviest[start : start + _CHUNK]], heads[heaviest[start : start + _CHUNK]]
        if margins[tail[0], head[0]] <= floor:
            break
        returns = np.minimum(margins[head], -margins[tail])  # the weaker of head → k and k → tail
        third, strength = returns.argmax(axis=1), np.minimum(returns.max(axis=1), margins[tail, head])
        for arc in np.flatnonzero(strength > floor):
            a, b, c = int(tail[arc]), int(head[arc]), int(third[arc])
            found[min((a, b, c), (b, c, a), (c, a, b))] = strength[arc]
        found = dict(sorted(found.items(), key=lambda item: -item[1])[:count])
        if len(found) == count:
            floor = min(found.values())
    return list(found)
