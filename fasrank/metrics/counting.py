"""Count concordant pairs for every subject in O(n log n): two sorts and a sweep over a tree of risk ranks."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fasrank.metrics.sorting import sort_floats

SKSURV_TOLERANCE = 1e-8  # scikit-survival ties risks that are this close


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

    `edges` comes from `time_order` and `ranks` from `risk_ranks`; every array is in time order. Ties
    are looked for unless the three `ranks` are one array with no more subjects than ranks.
    """
    below = np.zeros(len(mass))
    rank, lowest, highest = ranks
    distinct = int(rank.max()) + 1
    tied = distinct < len(mass) or lowest is not rank
    runs = (len(edges) - 2, -1, -1) if later else (0, len(edges) - 1, 1)
    _sweep(edges, *runs, rank, lowest, highest, tied, mass, asks, np.zeros(distinct + 1), below)
    return below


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
                total = _prefix(tree, lowest[subject])
                below[subject] = (total + _prefix(tree, np.int32(highest[subject] + 1))) / 2 if tied else total
        for subject in range(edges[run], edges[run + 1]):
            amount = mass[subject]
            if amount:
                node = rank[subject] + 1
                while node < len(tree):
                    tree[node] += amount
                    node += node & -node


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
