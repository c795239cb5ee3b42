"""Count, for each pair of items, the ballots that put one ahead of the other."""

from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import chain
from typing import Any

import numpy as np
from numba import njit

from fasrank.ordering.problem.checks import checked_weights, numeric_array
from fasrank.ordering.problem.component import prefers_dense
from fasrank.system.memory import require_memory

_TIES = (set, frozenset, list, tuple, np.ndarray)


def ballot_weights(ballots: Iterable[Any], counts: Iterable[float] | None = None) -> tuple[Any, list[Hashable]]:
    """Return the weights and labels for `Tournament.from_rankings`. The weights are sparse if few pairs are compared.

    The labels are sorted where they can be, and otherwise stand as they first appear.

    Examples
    --------
    >>> weights, labels = ballot_weights([["b", {"a", "c"}], ["a", "b"]], counts=[2, 1])
    >>> labels, weights.tolist()
    (['a', 'b', 'c'], [[0, 1, 0], [2, 0, 2], [0, 0, 0]])
    """
    rows = ballots.tolist() if isinstance(ballots, np.ndarray) else list(ballots)
    for kind in set(map(type, rows)):
        if issubclass(kind, str | bytes | Set | Mapping) or not issubclass(kind, Iterable):
            k = list(map(type, rows)).index(kind)
            raise TypeError(f"Ballot {k} is {rows[k]!r}. Give a list of ballots, each a list of items, best first.")
    rows = [row if isinstance(row, list | tuple) else list(row) for row in rows]
    votes = _checked_counts(counts, len(rows))
    names, tie_end, ballot_end = _flatten(rows)
    labels = _labels(names)
    index = {label: k for k, label in enumerate(labels)}
    items = np.fromiter(map(index.__getitem__, names), np.int64, len(names))

    n, lengths = len(labels), np.diff(ballot_end, prepend=0)
    listed = np.sort(np.arange(len(rows)).repeat(lengths) * n + items)
    if len(repeats := listed[1:][listed[1:] == listed[:-1]]):
        k, item = divmod(int(repeats[0]), n)
        raise ValueError(f"Ballot {k} lists {labels[item]!r} more than once. Give each item one place.")
    n_beaten, votes = ballot_end.repeat(lengths) - tie_end, votes.repeat(lengths)
    n_pairs = int(n_beaten.sum())
    if prefers_dense(n, n_pairs):
        require_memory(8 * n * n, f"The ballots' matrix of {n:,} items")
        weights = np.zeros((n, n), votes.dtype)
        _tally(items, tie_end, n_beaten, votes, weights)
        return weights, labels

    from scipy.sparse import csr_array

    require_memory(64 * n_pairs, f"The {n_pairs:,} pairs in these ballots")
    beaten = items[(tie_end - n_beaten.cumsum() + n_beaten).repeat(n_beaten) + np.arange(n_pairs)]
    return csr_array((votes.repeat(n_beaten), (items.repeat(n_beaten), beaten)), shape=(n, n)), labels


def _checked_counts(counts: Iterable[float] | None, n_ballots: int) -> np.ndarray:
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
    items: np.ndarray, tie_end: np.ndarray, n_beaten: np.ndarray, votes: np.ndarray, weights: np.ndarray
) -> None:
    """Add each entry's votes to ``weights`` against the entries after its tie."""
    for entry in range(len(items)):
        row, count = weights[items[entry]], votes[entry]
        for later in range(tie_end[entry], tie_end[entry] + n_beaten[entry]):
            row[items[later]] += count
