"""Count concordant pairs for every subject in O(n log n): two sorts and a sweep over a tree of risk ranks."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fasrank.metrics.sorting import sort_floats

SKSURV_TOLERANCE = 1e-8  # scikit-survival ties risks that are this close


class Ranks(NamedTuple):
    """Each risk's `rank` among the `distinct` ones. Under a tolerance, `ties` has the first and last that tie."""

    rank: NDArray[np.int32]
    distinct: int
    tied: bool
    ties: tuple[NDArray[np.int32], NDArray[np.int32]] | None = None

    def of(self, subjects: np.ndarray) -> "Ranks":
        """Return those of some subjects, who may repeat."""
        ties = self.ties and (self.ties[0][subjects], self.ties[1][subjects])
        return Ranks(self.rank[subjects], self.distinct, self.tied, ties)


def risk_ranks(risk: np.ndarray, convention: str) -> Ranks:
    """Rank the risks, with the ties of a convention."""
    order, starts = sort_floats(risk, np.zeros(len(risk), dtype=bool))
    rank = np.empty(len(risk), dtype=np.int32)
    distinct = _number_runs(order, starts, rank)
    if convention != "sksurv":
        return Ranks(rank, distinct, distinct < len(risk))
    lowest = _lowest_tied(risk[order[starts]], SKSURV_TOLERANCE)
    highest = np.searchsorted(lowest, np.arange(distinct), side="right").astype(np.int32) - 1
    return Ranks(rank, distinct, True, (lowest[rank], highest[rank]))


class Pairs:
    """Marks on the time axis, of which each event is paired with the partners in all later runs.

    A pair weighs the mass of its event times that of its partner. A mark of negative mass cancels a partner for the
    events before it, who has not yet entered then.

    Parameters
    ----------
    starts : ndarray of bool
        Where a run of simultaneous marks begins.
    ranks : Ranks
    event_mass, partner_mass : ndarray
        Like `ranks`, for each mark. They are 0 for a mark that has no part in that role.

    Attributes
    ----------
    concordant, total : float
        The weight of the pairs whose event has the higher risk, with a tie as half, and that of all pairs.
    later : ndarray
        For each event, the mass of its partners.
    """

    def __init__(self, starts: np.ndarray, ranks: Ranks, event_mass: np.ndarray, partner_mass: np.ndarray) -> None:
        self._starts, self._ranks, self._event_mass, self._partner_mass = starts, ranks, event_mass, partner_mass
        self.concordant, self.total, self._beaten, self.later = self._sweep(event_mass, partner_mass, step=-1)

    def surplus(self, estimate: float) -> NDArray[np.float64]:
        """Sum weight·(score − estimate) over the pairs that hold each mark, as the event and as the partner."""
        _, _, discordant, earlier = self._sweep(self._partner_mass, self._event_mass, step=1)
        as_event = self._event_mass * (self._beaten - estimate * self.later)
        return as_event + self._partner_mass * ((1 - estimate) * earlier - discordant)

    def _sweep(self, asking: np.ndarray, mass: np.ndarray, step: int) -> tuple[float, float, np.ndarray, np.ndarray]:
        rank, distinct, tied, ties = self._ranks
        below, passed, tree = np.zeros(len(mass)), np.zeros(len(mass)), np.zeros(distinct + 1)
        lowest, highest = ties or (rank, rank)
        totals = _sweep(self._starts, step, rank, lowest, highest, tied, asking, mass, tree, below, passed)
        return *totals, below, passed


def share_of(
    kinds: list[tuple[np.ndarray, Pairs]], weight: np.ndarray
) -> tuple[float, Callable[[], NDArray[np.float64]]]:
    """Return the weighted share of concordant pairs, and a call for its derivative by each case weight.

    Each kind of pairs comes with the subject of each of its marks.
    """
    total = sum(pairs.total for _, pairs in kinds)
    estimate = min(max(sum(pairs.concordant for _, pairs in kinds) / total, 0.0), 1.0)
    return estimate, partial(_influence, kinds, weight, estimate, total)


def _influence(kinds: list[tuple[np.ndarray, Pairs]], weight: np.ndarray, estimate: float, total: float) -> np.ndarray:
    surplus = sum(np.bincount(subject, pairs.surplus(estimate), len(weight)) for subject, pairs in kinds)
    return surplus / (total * weight)


@njit(cache=True, nogil=True)
def _sweep(
    starts: np.ndarray,
    step: int,
    rank: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    tied: bool,
    asking: np.ndarray,
    mass: np.ndarray,
    tree: np.ndarray,
    below: np.ndarray,
    passed: np.ndarray,
) -> tuple[float, float]:
    """Visit the marks forward or backward, and add each run's `mass` to the Fenwick `tree` once the next begins.

    For each mark that is `asking`, fills `passed` with the mass so far and `below` with that of lower risks, where a
    tie counts half. Returns the sums of `below` and of `passed`, weighted by `asking`.
    """
    mark = waiting = 0 if step > 0 else len(mass) - 1
    so_far, all_below, all_passed = 0.0, 0.0, 0.0
    for _ in range(len(mass)):
        if mark != waiting and starts[max(mark, mark - step)]:
            while waiting != mark:
                if mass[waiting]:
                    _add(tree, rank[waiting], mass[waiting])
                    so_far += mass[waiting]
                waiting += step
        if asking[mark]:
            lower = _prefix(tree, lowest[mark])
            below[mark] = (lower + _prefix(tree, np.int32(highest[mark] + 1))) / 2 if tied else lower
            passed[mark] = so_far
            all_below += asking[mark] * below[mark]
            all_passed += asking[mark] * so_far
        mark += step
    return all_below, all_passed


@njit(cache=True, nogil=True)
def _add(tree: np.ndarray, rank: np.int32, amount: float) -> None:
    node = np.int64(rank) + 1
    while node < len(tree):
        tree[np.uint64(node)] += amount  # Numba tests a signed index for being negative
        node += node & -node


@njit(cache=True, nogil=True)
def _prefix(tree: np.ndarray, stop: np.int32) -> float:
    """Return the mass at ranks below `stop`."""
    total, node = 0.0, np.int64(stop)
    while node > 0:
        total += tree[np.uint64(node)]
        node &= node - 1
    return total


@njit(cache=True, nogil=True)
def _number_runs(order: np.ndarray, starts: np.ndarray, run: np.ndarray) -> int:
    """Fill `run` with the number of each subject's run along `order`, and return how many there are."""
    count = 0
    for place in range(len(order)):
        count += starts[place]
        run[order[place]] = count - 1
    return count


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
