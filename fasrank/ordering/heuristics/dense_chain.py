"""Annealing on a matrix, by sweeps of a cursor through the order.

At each step one item, from either side, moves to the cursor. It is drawn from the Boltzmann law over all items, as the
argmin of its change in cost plus Gumbel noise. These changes form one vector, which a move updates by one masked row of
the matrix, so a step weighs n moves in n / 16 vector operations. Sweeps alternate in direction. The cursor drags
tightly bound items along together, which single insertions cannot do.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from fasrank.ordering.heuristics.descent import Expired
from fasrank.ordering.heuristics.lanes import LANES, update_and_choose

_SLICE = 20_000_000  # n² times the sweeps between two looks at the clock
_MOVES = 8  # the most that a sweep makes, for each item
_SHORT_ITEMS = 3600  # so that the stamps of a sweep fit 16 bits
_ROW_SHARE = 0.8  # of the integer range: what a row may sum to before rounding
_NOISE_SHARE = 0.3
_REST_SHARE = 0.05


class DenseChain:
    """A matrix of margins, rounded to the narrowest integers that still resolve ``resolution``."""

    def __init__(self, margins: np.ndarray, resolution: float) -> None:
        self.n = n = len(margins)
        reach = float((np.abs(margins).sum(axis=1) + np.abs(margins.sum(axis=1))).max()) / 2
        short = n <= _SHORT_ITEMS and reach <= max(resolution, 1.0) * _ROW_SHARE * 2**15
        limit = 2**15 if short else 2**31
        unit = max(reach, 1.0) / (_ROW_SHARE * limit)
        self.unit = unit if unit > 1 else 1 / int(1 / unit)  # whole numbers that fit stay exact
        self.rows = np.zeros((n, -(-n // LANES) * LANES), np.int16 if short else np.int32)
        self.rows[:, :n] = np.rint(margins / self.unit)
        self.limit = limit - 1

    def run(
        self, order: np.ndarray, temperatures: np.ndarray, rng: np.random.Generator, expired: Expired = None
    ) -> tuple[np.ndarray, int]:
        """Sweep once at each temperature; return the best order that a sweep ended on, and its rounded net score."""
        width, dtype = self.rows.shape[1], self.rows.dtype
        order, best = order.copy(), order.copy()
        gumbel = np.log(rng.standard_exponential(2 * width + 256, np.float32) + np.float32(1e-30))
        change, stamp, noise = np.empty(width, dtype), np.empty(width, dtype), np.empty(len(gumbel), dtype)
        log = np.empty((_MOVES + 1) * self.n, np.int64)
        temperatures = (temperatures / self.unit).astype(np.float32)
        score, step = -(2**62), 2 * max(_SLICE * 8 // self.n**2, 2)
        for first in range(0, len(temperatures), step):
            cooling, seed = temperatures[first : first + step], int(rng.integers(2**62))
            score = _sweeps(self.rows, self.limit, cooling, gumbel, seed, order, best, score, change, stamp, noise, log)
            if expired is not None and expired():
                break
        return best, score


@njit(cache=True, nogil=True)
def _sweeps(
    rows: np.ndarray,
    limit: int,
    temperatures: np.ndarray,
    gumbel: np.ndarray,
    state: int,
    order: np.ndarray,
    best: np.ndarray,
    best_score: int,
    change: np.ndarray,
    stamp: np.ndarray,
    noise: np.ndarray,
    log: np.ndarray,
) -> int:
    """Advance ``order``, copy it to ``best`` whenever it beats ``best_score``, and return the new best score.

    ``change[i]`` is the cost of moving item i to the cursor. Stamps count up through the items ahead of the cursor,
    then through those behind it, so a move alters the changes of just the items with a later stamp, and takes the next
    stamp itself. ``log[s]`` is the item that took stamp s.
    """
    n, width = rows.shape
    for item in range(width):
        change[item] = 0 if item < n else limit
        stamp[item] = -1
    for place in range(n):
        log[place] = order[place]
        stamp[order[place]] = place
    for place in range(n):
        update_and_choose(change, stamp, place, rows[order[place]], 1, noise)
    sign, loudest = -1, np.float32(_NOISE_SHARE * limit)
    for temperature in temperatures:
        for k in range(len(noise)):
            noise[k] = np.int32(min(max(gumbel[k] * temperature, -loudest), loudest))
        # A small charge for moving again keeps the cursor from lingering.
        rest = 1 + int(min(temperature, _REST_SHARE * limit))
        clock, ahead, oldest, item, since = n, n, 0, 0, limit
        while True:
            state = state * 6364136223846793005 + 1442695040888963407
            offset = ((state >> 32) & 0xFFFFFFFF) * (len(noise) - width) >> 32
            item = update_and_choose(change, stamp, since, rows[item], sign, noise[offset:])
            if ahead == 0:
                break
            if clock + ahead == len(log):
                while stamp[log[oldest]] != oldest:
                    oldest += 1
                item = log[oldest]
            since = stamp[item]
            ahead -= since < n
            stamp[item], log[clock], change[item] = clock, item, rest
            clock += 1
        place = n
        for moment in range(n, clock):
            order[place - 1] = log[moment]
            place -= stamp[log[moment]] == moment
        score = 0
        for place in range(n):
            item = log[place] = order[place]
            stamp[item] = place
            change[item] -= rest
            score += change[item]
        sign = -sign
        if score > best_score:
            best_score = score
            for place in range(n):
                best[place] = log[place if sign < 0 else n - 1 - place]
    for place in range(n):
        order[place] = log[place if sign < 0 else n - 1 - place]
    return best_score
