"""Count concordant pairs for every subject in O(n log n): two sorts and a sweep over a tree of risk ranks."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fasrank.metrics.sorting import sort_floats

SKSURV_TOLERANCE = 1e-8  # scikit-survival ties risks that are this close
BEGIN, END, EVENT = range(3)  # the marks of a subject's span on the time axis; an event ends it too


class SpanSums(NamedTuple):
    """For each event, sums over its partners; and for each partner, sums over its events. A tied risk counts half."""

    partners: np.ndarray
    partner_mass: np.ndarray
    beaten: np.ndarray
    event_mass: np.ndarray
    beaten_by: np.ndarray


def time_order(time: np.ndarray, event: np.ndarray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Order subjects by time, events first, and return the edges of the runs that share a time and status.

    An event is then comparable with exactly the subjects after its run.
    """
    order, starts = sort_floats(time, ~event)
    return order, np.flatnonzero(np.append(starts, True))


def risk_ranks(risk: np.ndarray, convention: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each risk's rank among the distinct risks, and the lowest and the highest rank that tie with it."""
    order, starts = sort_floats(risk, np.zeros(len(risk), dtype=bool))
    rank = np.empty(len(risk), dtype=np.int32)
    rank[order] = np.cumsum(starts, dtype=np.int32) - 1
    if convention != "sksurv":
        return rank, rank, rank
    lowest = _lowest_tied(risk[order[starts]], SKSURV_TOLERANCE)
    highest = np.searchsorted(lowest, np.arange(len(lowest)), side="right").astype(np.int32) - 1
    return rank, lowest[rank], highest[rank]


def mass_below(
    edges: np.ndarray, ranks: tuple[np.ndarray, ...], mass: np.ndarray, asks: np.ndarray, later: bool
) -> NDArray[np.float64]:
    """For each subject who `asks`, sum the `mass` of lower risks in later (or earlier) runs; a tied risk counts half.

    `edges` comes from `time_order` and `ranks` from `risk_ranks`; every array is in time order.
    """
    below = np.zeros(len(mass))
    rank, lowest, highest = ranks
    distinct, tied = _ties(ranks)
    runs = (len(edges) - 2, -1, -1) if later else (0, len(edges) - 1, 1)
    _sweep(edges, *runs, rank, lowest, highest, tied, mass, asks, np.zeros(distinct + 1), below)
    return below


def sum_over_spans(
    subject: np.ndarray, kind: np.ndarray, run: np.ndarray, ranks: tuple[np.ndarray, ...], *masses: np.ndarray
) -> SpanSums:
    """Sweep marks in time order, where those of one `run` are simultaneous.

    The `masses` are each subject's as an event and as a partner, and what it counts for among the `partners`.
    """
    distinct, tied = _ties(ranks)
    sums = np.zeros((len(ranks[0]), len(SpanSums._fields)))
    trees = np.zeros((2, distinct + 1))
    _sweep_spans(subject, kind, run, np.column_stack(ranks), tied, np.column_stack(masses), trees, sums)
    return SpanSums(*sums.T)


def _ties(ranks: tuple[np.ndarray, ...]) -> tuple[int, bool]:
    """Return the number of distinct risks, and whether any may tie."""
    distinct = int(ranks[0].max()) + 1
    return distinct, distinct < len(ranks[0]) or ranks[1] is not ranks[0]


@njit(cache=True, nogil=True)
def _sweep_spans(
    subject: np.ndarray,
    kind: np.ndarray,
    run: np.ndarray,
    ranks: np.ndarray,
    tied: bool,
    masses: np.ndarray,
    trees: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill `sums`, whose columns are those of `SpanSums`. One Fenwick tree holds the open spans, and one past events.

    A partner's events are those that are past at its end, less those that were at its beginning.
    """
    spans, events = trees[0], trees[1]
    open_count, open_mass, past_mass, first = 0.0, 0.0, 0.0, 0
    for mark in range(len(subject)):
        one, sign = subject[mark], 1.0 if kind[mark] == BEGIN else -1.0
        if masses[one, 1]:
            sums[one, 3] -= sign * past_mass
            sums[one, 4] -= sign * (past_mass - _below(events, ranks[one, 1], ranks[one, 2], tied))
            _add(spans, ranks[one, 0], sign * masses[one, 1])
            open_mass += sign * masses[one, 1]
            open_count += sign * masses[one, 2]
        if mark + 1 < len(subject) and run[mark + 1] == run[mark]:
            continue
        for place in range(first, mark + 1):  # only now have all of this time's events closed their own spans
            one = subject[place]
            if kind[place] == EVENT and masses[one, 0] and open_count:
                sums[one, 0], sums[one, 1] = open_count, open_mass
                sums[one, 2] = _below(spans, ranks[one, 1], ranks[one, 2], tied)
                _add(events, ranks[one, 0], masses[one, 0])
                past_mass += masses[one, 0]
        first = mark + 1


@njit(cache=True, nogil=True)
def _sweep(
    edges: np.ndarray,
    first_run: int,
    stop_run: int,
    step: int,
    rank: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    tied: bool,
    mass: np.ndarray,
    asks: np.ndarray,
    tree: np.ndarray,
    below: np.ndarray,
) -> None:
    """Visit the runs in turn: answer each one's queries from the Fenwick `tree`, then add its mass. Fills `below`."""
    for run in range(first_run, stop_run, step):
        for subject in range(edges[run], edges[run + 1]):
            if asks[subject]:
                below[subject] = _below(tree, lowest[subject], highest[subject], tied)
        for subject in range(edges[run], edges[run + 1]):
            if mass[subject]:
                _add(tree, rank[subject], mass[subject])


@njit(cache=True, nogil=True)
def _add(tree: np.ndarray, rank: np.int32, amount: float) -> None:
    node = np.int64(rank) + 1
    while node < len(tree):
        tree[node] += amount
        node += node & -node


@njit(cache=True, nogil=True)
def _below(tree: np.ndarray, lowest: np.int32, highest: np.int32, tied: bool) -> float:
    """Return the mass at ranks below `lowest` and, if risks are `tied`, half of that from there to `highest`."""
    total = _prefix(tree, lowest)
    return (total + _prefix(tree, np.int32(highest + 1))) / 2 if tied else total


@njit(cache=True, nogil=True)
def _prefix(tree: np.ndarray, stop: np.int32) -> float:
    """Return the mass at ranks below `stop`."""
    total, node = 0.0, np.int64(stop)
    while node > 0:
        total += tree[node]
        node &= node - 1
    return total


@njit(cache=True, nogil=True)
def _lowest_tied(distinct: np.ndarray, tolerance: float) -> np.ndarray:
    """For each of the ascending values, return the first index that lies within `tolerance` of it."""
    lowest = np.empty(len(distinct), np.int32)
    first = 0
    for index in range(len(distinct)):
        while distinct[index] - distinct[first] > tolerance:
            first += 1
        lowest[index] = first
    return lowest
