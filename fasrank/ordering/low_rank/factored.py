"""Order items whose margins are ``A @ B.T``, in time and memory that follow the factors and not the matrix.

A sample is solved densely, and every item is placed against it. Each further pass cuts the whole order into blocks,
reorders the blocks densely, and places every item against those.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fasrank.ordering.low_rank.placement import MAX_BLOCKS, Placement, block_starts, block_sums, chunks
from fasrank.ordering.problem.checks import numeric_array
from fasrank.system.memory import require_memory

_CURVE_TOLERANCE = 1e-6  # allows for curves that were computed in float32
_SAMPLE = 256
_MIN_PASSES, _MAX_PASSES, _PLACINGS = 2, 12, 2_000_000  # passes go on until so many rows have been placed
_SETTLED = 1e-6  # a pass that adds less than this share of the score is the last


def curve_factors(S: Any) -> tuple[np.ndarray, np.ndarray]:
    """Factor the margins of survival curves.

    Parameters
    ----------
    S : array, shape (n, K)
        ``S[i, k] = P(T_i > t_k)`` on one rising grid of times, whose last is the horizon.

    Returns
    -------
    A, B : ndarray, shape (n, K + 1)
        ``(A @ B.T)[i, j]`` is the probability that i fails in an earlier step of the grid than j, less the reverse.

    Examples
    --------
    >>> A, B = curve_factors([[0.5, 0.0], [1.0, 0.5]])
    >>> float(A[0] @ B[1])
    0.75
    """
    S = numeric_array(S, "The survival curves")
    if S.ndim != 2 or S.shape[1] == 0:
        raise ValueError(f"The survival curves need a row for each subject and a column for each time, got {S.shape}.")
    n, n_times = S.shape
    require_memory(16 * n * (n_times + 1), f"Ordering {n:,} curves at {n_times:,} times")
    # With B = [1, S], the margin telescopes to the sum over k of B[i, k - 1] B[j, k] - B[i, k] B[j, k - 1].
    A, B = np.empty((n, n_times + 1)), np.empty((n, n_times + 1))
    for chunk in chunks(n, n_times):
        a, b = A[chunk], B[chunk]
        b[:, 0], b[:, 1:] = 1.0, S[chunk]
        _check_curves(b, chunk.start)
        a[:, 0], a[:, 1:] = 0.0, b[:, :-1]
        a[:, :-1] -= b[:, 1:]
    return A, B


def _check_curves(curves: np.ndarray, first_row: int) -> None:
    """Check curves that have a column of ones in front."""
    if np.diff(curves).max() <= _CURVE_TOLERANCE and curves[:, -1].min() >= -_CURVE_TOLERANCE:
        return
    if len(faults := np.argwhere(~(np.abs(curves - 0.5) <= 0.5 + _CURVE_TOLERANCE))):
        i, k = faults[0]
        raise ValueError(
            f"S[{first_row + i}, {k - 1}] is {curves[i, k]}. Give probabilities of survival, from 0 to 1, at each time."
        )
    i, k = np.argwhere(np.diff(curves) > _CURVE_TOLERANCE)[0]
    raise ValueError(
        f"The survival curve in row {first_row + i} rises from {curves[i, k]} to {curves[i, k + 1]} at column {k}. "
        "Give S[i, k] = P(T_i > t_k), with a row for each subject and the times in rising order."
    )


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
    order = grouped[np.sort(np.random.default_rng(seed).choice(n, min(n, _SAMPLE), replace=False))]
    weights, previous = np.ones(len(order)), -np.inf
    for done in range(1 + int(np.clip(_PLACINGS // len(distinct), _MIN_PASSES, _MAX_PASSES))):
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
        if score - previous <= _SETTLED * abs(score) or expired():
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
    from fasrank.ordering.solution import Interrupted
    from fasrank.ordering.solve import solve

    starts = block_starts(B, order, weights, MAX_BLOCKS)
    sums = block_sums(B, order, weights, starts)
    margins = np.einsum("ik,jk->ij", block_sums(A, order, weights, starts), sums)  # the same bits on any thread count
    backend, initial = ("local_search", np.arange(len(starts))) if warm else ("metaheuristic", None)
    try:
        blocks = solve(np.maximum(margins - margins.T, 0), backend, seed=seed, n_jobs=1, initial_order=initial).order
    except Interrupted:
        raise KeyboardInterrupt from None  # its solution orders blocks, not the caller's items
    return Placement.from_blocks(sums[blocks], np.add.reduceat(weights, starts)[blocks])
