"""Count, for each pair of items, the ballots that put one ahead of the other."""

from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from fasrank.ordering.problem.adapters import is_from, is_table
from fasrank.ordering.problem.checks import checked_omitted, checked_weights, numeric_array
from fasrank.ordering.problem.component import prefers_dense
from fasrank.system.arrays import joined_ranges
from fasrank.system.memory import require_memory
from fasrank.system.options import option

_TIES = (set, frozenset, list, tuple, np.ndarray)
_CACHED_ITEMS = 500  # a larger matrix outgrows the processor's cache, and is filled row by row


class Ballots(NamedTuple):
    """The `items` of all ballots in one array, where each item's tie ends in it, and each ballot's end and `votes`."""

    items: np.ndarray
    tie_end: np.ndarray
    end: np.ndarray
    votes: np.ndarray

    def lengths(self) -> np.ndarray:
        return np.diff(self.end, prepend=0)

    def owners(self) -> np.ndarray:
        """Return the ballot of each of `items`."""
        return np.arange(len(self.end)).repeat(self.lengths())

    def first_repeat(self, n: int) -> tuple[int, int] | None:
        """Return the first ballot that lists one of the n items twice, and that item."""
        listed = np.sort(self.owners() * n + self.items)
        repeats = listed[1:][listed[1:] == listed[:-1]]
        return divmod(int(repeats[0]), n) if len(repeats) else None

    def pair_votes(self, n: int, omitted: str | None) -> Any:
        """Return the votes for each of n items over each other. They are sparse if few pairs are compared."""
        short, ballot, votes = self.lengths() < n, self.owners(), self.votes
        if short.any() and omitted is None:
            raise ValueError(
                f"{votes[short].sum():,} of the {votes.sum():,} ballots omit some of the {n:,} items. "
                "Give the one that is true:\n"
                f"  {option('omitted', 'last')}  (a voter prefers the listed items to the others, as in an election)\n"
                f"  {option('omitted', 'ignored')}  (a voter saw only the listed items, and says nothing of the others)"
            )
        weights = _pair_weights(n, self.items, self.tie_end, self.end[ballot] - self.tie_end, votes[ballot])
        if short.any() and omitted == "last":
            weights = weights + _over_omitted(n, self.items, ballot, votes)
        return weights


def ballot_weights(
    ballots: Iterable[Any], counts: Iterable[float] | None = None, omitted: str | None = None
) -> tuple[Any, list[Hashable]]:
    """Return the weights and labels for `Tournament.from_rankings`.

    Examples
    --------
    >>> weights, labels = ballot_weights([["b", {"a", "c"}], ["a", "b"]], counts=[2, 1], omitted="ignored")
    >>> labels, weights.tolist()
    (['a', 'b', 'c'], [[0, 1, 0], [2, 0, 2], [0, 0, 0]])
    """
    checked_omitted(omitted)
    rows = _checked_ballots(ballots)
    votes = checked_counts(counts, len(rows))
    names, tie_end, ballot_end = _flatten(rows)
    labels = _labels(names)
    index = {label: k for k, label in enumerate(labels)}
    numbered = Ballots(np.fromiter(map(index.__getitem__, names), np.int64, len(names)), tie_end, ballot_end, votes)
    if repeat := numbered.first_repeat(len(labels)):
        raise ValueError(f"Ballot {repeat[0]} lists {labels[repeat[1]]!r} more than once. Give each item one place.")
    return numbered.pair_votes(len(labels), omitted), labels


def score_weights(n: int, judges: Iterable[tuple[np.ndarray, np.ndarray]]) -> Any:
    """Return how many judges score each item above each other. A judge has n scores, and flags for those present."""
    parts, start = [np.empty((3, 0), np.int64)], 0
    for scores, present in judges:
        rising = np.flatnonzero(present)[scores[present].argsort(kind="stable")]
        n_beaten = scores[rising].searchsorted(scores[rising])[::-1]
        start += len(rising)
        parts.append(np.stack([rising[::-1], start - n_beaten, n_beaten]))
    items, tie_end, n_beaten = np.ascontiguousarray(np.hstack(parts))
    return _pair_weights(n, items, tie_end, n_beaten, np.ones(len(items), np.int64))


def _pair_weights(n: int, items: np.ndarray, tie_end: np.ndarray, n_beaten: np.ndarray, votes: np.ndarray) -> Any:
    """Add up the votes of each entry against the `n_beaten` entries from its `tie_end` on."""
    n_pairs = int(n_beaten.sum())
    if prefers_dense(n, n_pairs):
        require_memory(8 * n * n, f"The ballots' matrix of {n:,} items")
        weights = np.zeros((n, n), votes.dtype)
        entries = items.argsort() if n > _CACHED_ITEMS else np.arange(len(items))
        _tally(entries, items, tie_end, n_beaten, votes, weights)
        return weights

    from scipy.sparse import csr_array

    require_memory(64 * n_pairs, f"The {n_pairs:,} pairs in these ballots")
    beaten = items[joined_ranges(tie_end, n_beaten)]
    return csr_array((votes.repeat(n_beaten), (items.repeat(n_beaten), beaten)), shape=(n, n))


def _over_omitted(n: int, items: np.ndarray, ballot: np.ndarray, votes: np.ndarray) -> Any:
    """Return the votes of the ballots that list item i and omit item j: all that list i, less those that list both."""
    from scipy.sparse import csr_array

    ranked, row = np.unique(items, return_inverse=True)
    require_memory(32 * len(ranked) * n, f"Putting omitted items last, with {n:,} items,")
    listing = csr_array((np.ones(len(items), votes.dtype), (ballot, items)), shape=(len(votes), n))
    both = (csr_array((votes[ballot], (row, ballot)), shape=(len(ranked), len(votes))) @ listing).toarray()
    ahead = np.subtract(both[np.arange(len(ranked)), ranked][:, None], both, out=both)
    if prefers_dense(n, ahead.size):
        weights = np.zeros((n, n), votes.dtype)
        weights[ranked] = ahead
        return weights
    tail, head = ahead.nonzero()
    return csr_array((ahead[tail, head], (ranked[tail], head)), shape=(n, n))


def _checked_ballots(ballots: Any) -> list[Any]:
    if is_table(ballots):
        raise TypeError(
            "A table is not a list of ballots. If its cells are ranks, with a row for each item, use "
            "Tournament.from_scores(-frame). If each row lists items, best first, pass frame.to_numpy()."
        )
    rows = ballots.tolist() if isinstance(ballots, np.ndarray) else list(ballots)
    kinds = set(map(type, rows))
    for kind in kinds:
        if issubclass(kind, str | bytes | Set | Mapping) or not issubclass(kind, Iterable):
            k = list(map(type, rows)).index(kind)
            raise TypeError(f"Ballot {k} is {rows[k]!r}. Give a list of ballots, each a list of items, best first.")
    if kinds <= {list, tuple}:
        return rows
    for k, row in enumerate(rows):
        if is_from(row, "pandas", "Series") and _could_be_ranks(row):
            raise TypeError(
                f"Ballot {k} is a Series of numbers, which could be the ranks or scores of its index. For ranks pass "
                "series.sort_values().index, or use Tournament.from_scores. If they are items, pass list(series)."
            )
    return [list(row) for row in rows]


def _could_be_ranks(series: Any) -> bool:
    """Say whether a Series could give numbers to the items in its index, and not list items."""
    values, index = series.infer_objects(), series.index
    if values.dtype.kind not in "iuf":
        return False
    if values.dtype.kind == "f" or index.dtype.kind not in "iu" or index.name is not None:
        return True
    return list(index) != list(range(len(index))) and values.min() == 1 and values.max() <= len(values)


def checked_counts(counts: Iterable[float] | None, n_ballots: int) -> np.ndarray:
    """Return how often each ballot was cast."""
    if counts is None:
        return np.ones(n_ballots, np.int64)
    votes = np.array(numeric_array(list(counts), "The counts"))
    if votes.shape != (n_ballots,):
        raise ValueError(f"There are {n_ballots} ballots but {votes.size} counts. Give one count for each ballot.")
    return checked_weights(votes, lambda k: f"of ballot {k}")


def _flatten(rows: list[Any]) -> tuple[list[Any], np.ndarray, np.ndarray]:
    """Return all ballots' items in one list, where each item's tie ends in it, and where each ballot ends."""
    entries = list(chain.from_iterable(rows))
    ballot_end = np.fromiter(map(len, rows), np.int64, len(rows)).cumsum()
    if not any(issubclass(kind, _TIES) for kind in set(map(type, entries))):
        return entries, np.arange(1, len(entries) + 1), ballot_end
    ties = [entry if isinstance(entry, _TIES) else (entry,) for entry in entries]
    sizes = np.fromiter(map(len, ties), np.int64, len(ties))
    ends = np.append(0, sizes.cumsum())
    # A set of text iterates differently in each process, and that must not number the items.
    ties = [sorted(tie, key=repr) if isinstance(tie, set | frozenset) else tie for tie in ties]
    return list(chain.from_iterable(ties)), ends[1:].repeat(sizes), ends[ballot_end]


def _labels(names: list[Any]) -> list[Hashable]:
    try:
        labels = [name.item() if isinstance(name, np.generic) else name for name in dict.fromkeys(names)]
    except TypeError as error:
        raise TypeError(f"A ballot holds items and ties of items, but no ties inside ties ({error}).") from None
    if any(label is None or (isinstance(label, float) and np.isnan(label)) for label in labels):
        raise ValueError("A ballot holds None or NaN. To leave an item out, make that ballot shorter.")
    try:
        return sorted(labels)
    except TypeError:
        return labels


@njit(cache=True, nogil=True)
def _tally(
    entries: np.ndarray,
    items: np.ndarray,
    tie_end: np.ndarray,
    n_beaten: np.ndarray,
    votes: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add each entry's votes to ``weights`` against the entries after its tie."""
    for entry in entries:
        row, count = weights[items[entry]], votes[entry]
        for later in range(tie_end[entry], tie_end[entry] + n_beaten[entry]):
            row[items[later]] += count
