"""Order items whose margins are ``A @ B.T``, in time and memory that follow the factors and not the matrix.

A sample is solved densely, and every item is placed against it. Each further pass cuts the whole order into blocks,
reorders the blocks densely, and places every item against those.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fasrank.ordering.job import Job
from fasrank.ordering.low_rank.placement import MAX_BLOCKS, Placement, block_starts, block_sums
from fasrank.ordering.problem.factors import chunks
from fasrank.ordering.problem.split import split_tournament
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.clock import now


@dataclass(frozen=True)
class LowRankTuning:
    """The tuned numbers of the passes."""

    sample: int = 256  # items in the first dense solve: enough for an outline, which the passes refine
    fewest_passes: int = 2  # the sample's outline is too coarse to end on, however large the cohort
    most_passes: int = 12  # later passes gain too little to pay for their dense solves
    placings: int = 2_000_000  # between those counts, passes go on until so many rows are placed, to bound the time
    settled: float = 1e-6  # a pass that adds less than this share of the score is the last


TUNING = LowRankTuning()


def net_score(A: np.ndarray, B: np.ndarray, order: np.ndarray) -> float:
    """Return the sum of the margins ``(A @ B.T)[i, j]`` over all pairs with i before j in ``order``."""
    return _score(A, B, np.asarray(order), None)


def _score(A: np.ndarray, B: np.ndarray, order: np.ndarray, counts: np.ndarray | None) -> float:
    score, before = 0.0, np.zeros(A.shape[1])
    for chunk in chunks(len(order), A.shape[1]):
        rows = order[chunk]
        weights = 1.0 if counts is None else counts[rows, None].astype(np.float64)
        a = np.multiply(A[rows], weights, dtype=np.float64)
        running = a.cumsum(axis=0) + before  # includes the row itself, whose own margin is 0
        score += float((running * B[rows] * weights).sum())
        before = running[-1]
    return score


def order_factored(A: np.ndarray, B: np.ndarray, seed: int, expired: Callable[[], bool] | None = None) -> np.ndarray:
    """Return a good order, first to last, for the antisymmetric margins ``A @ B.T``.

    Twins (equal rows of ``B``) stay together, and shuffling the rows changes nothing but the order among twins.
    Once ``expired()`` is true, the best order so far is returned.
    """
    return deque(improving_orders(A, B, seed, expired), maxlen=1)[0]


def improving_orders(
    A: np.ndarray, B: np.ndarray, seed: int, expired: Callable[[], bool] | None = None
) -> Iterator[np.ndarray]:
    """Yield ever better orders, from a sort by score to the result of `order_factored`."""
    n = len(A)
    if n < 2:
        yield np.arange(n)
        return
    expired = expired or (lambda: False)
    grouped, distinct, counts = _twins(B)
    first = np.zeros(n, np.int64)
    first[distinct] = counts[distinct].cumsum() - counts[distinct]

    def with_twins(order: np.ndarray) -> np.ndarray:
        sizes = counts[order]
        return grouped[np.repeat(first[order] - (sizes.cumsum() - sizes), sizes) + np.arange(n)]

    total = block_sums(B, distinct, counts[distinct].astype(np.float64), np.zeros(1, np.int64))[0]
    scores = np.concatenate([(np.ascontiguousarray(A[chunk]) * total).sum(axis=1) for chunk in chunks(n, len(total))])
    order = distinct[np.argsort(-scores[distinct], kind="stable")]
    yield with_twins(order)
    if expired():
        return

    best = _score(A, B, order, counts)
    order = grouped[np.sort(np.random.default_rng(seed).choice(n, min(n, TUNING.sample), replace=False))]
    weights, previous = np.ones(len(order)), -np.inf
    passes = int(np.clip(TUNING.placings // len(distinct), TUNING.fewest_passes, TUNING.most_passes))
    for done in range(1 + passes):
        placement = _reordered_blocks(A, B, order, weights, seed, warm=done > 0)
        places = np.empty(len(distinct))
        for chunk in chunks(len(distinct), 8):
            if expired():
                return
            places[chunk] = placement.place(A[distinct[chunk]])
        order = distinct[np.argsort(places, kind="stable")]
        # Moving the front of the order to its end gains minus twice that front's score.
        order = np.roll(order, -np.append(0.0, (scores[order] * counts[order]).cumsum()[:-1]).argmin())
        weights, score = counts[order].astype(np.float64), _score(A, B, order, counts)
        if score > best:
            best = score
            yield with_twins(order)
        if score - previous <= TUNING.settled * abs(score) or expired():
            return
        previous = score


def _twins(B: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows sorted by a hash of their values, the first of each set of twins, and counts on those rows."""
    keys = np.empty(len(B), np.uint64)
    multipliers = np.random.default_rng(0).integers(0, 2**64, B.shape[1], dtype=np.uint64) | np.uint64(1)
    for chunk in chunks(*B.shape):
        bits = np.add(B[chunk], 0.0, dtype=np.float64).view(np.uint64)  # adding 0 turns -0.0 into 0.0
        bits ^= bits >> 32
        bits *= multipliers
        bits ^= bits >> 29
        keys[chunk] = bits @ multipliers
    grouped = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.append(True, np.diff(keys[grouped]) != 0))
    counts = np.zeros(len(B), np.int64)
    counts[grouped[starts]] = np.diff(starts, append=len(B))
    return grouped, grouped[starts], counts


def _reordered_blocks(
    A: np.ndarray, B: np.ndarray, order: np.ndarray, weights: np.ndarray, seed: int, warm: bool
) -> Placement:
    """Cut an order into blocks, solve the tournament of those, and return its gaps."""
    starts = block_starts(B, order, weights, MAX_BLOCKS)
    sums = block_sums(B, order, weights, starts)
    margins = np.einsum("ik,jk->ij", block_sums(A, order, weights, starts), sums)  # the same bits on any thread count
    backend, initial = ("local_search", np.arange(len(starts))) if warm else ("metaheuristic", None)
    tournament = Tournament(np.maximum(margins - margins.T, 0))
    job = Job(tournament, split_tournament(tournament), initial, now(), seed=seed)
    job.run(backend)
    blocks = job.outcome().order
    return Placement.from_blocks(sums[blocks], np.add.reduceat(weights, starts)[blocks])
