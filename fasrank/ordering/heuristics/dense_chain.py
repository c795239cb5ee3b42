"""Annealing on a matrix, by sweeps of a cursor through the order.

At each step one item, from either side, moves to the cursor. It is drawn from the Boltzmann law over all items, as the
argmin of its change in cost plus Gumbel noise. These changes form one vector, which a move updates by one masked row of
the matrix, so a step weighs n moves in n / 16 vector operations. Sweeps alternate in direction. The cursor drags
tightly bound items along together, which single insertions cannot do.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from fasrank.ordering.heuristics.cooling import Cooling, Scales
from fasrank.ordering.heuristics.simd import VECTOR_LENGTH, draw, update_and_choose

_SLICE_SECONDS = 0.02
_MOVES = 8  # the most that a sweep makes, for each item
_SHORT_ITEMS = 3600  # so that the stamps of a sweep fit 16 bits
_RESOLUTION = 1 / 16  # of the mean backward weight: rounding that annealing does not notice
_ROW_SHARE = 0.8  # of the integer range: what a row may sum to
_NOISE_SHARE = 0.3
_REST_SHARE = 0.05


def sweep_seconds(n: int) -> float:
    """Return roughly how long a sweep takes. This is a fixed formula, so plans made with it are reproducible."""
    return 1e-9 * n * (50 + 0.2 * n)


class DenseChain:
    """A matrix of margins, rounded to 16 bits if that resolves its backward arcs, and else to 32."""

    def __init__(self, margins: np.ndarray, scales: Scales) -> None:
        self.n = n = len(margins)
        margins = scales.clip(margins).astype(np.float32)
        reach = float((np.abs(margins).sum(axis=1) + np.abs(margins.sum(axis=1))).max()) / 2
        reach = max(reach, 8 * scales.heavy)  # leaves room for the noise
        short = n <= _SHORT_ITEMS and reach <= max(_RESOLUTION * scales.mean, 1 / 4) * _ROW_SHARE * 2**15
        self.rows = np.zeros((n, -(-n // VECTOR_LENGTH) * VECTOR_LENGTH), np.int16 if short else np.int32)
        self.limit = int(np.iinfo(self.rows.dtype).max)
        unit = reach / (_ROW_SHARE * self.limit)
        self.unit = unit if unit > 1 else 1 / int(1 / unit)  # whole numbers that fit stay exact
        margins /= self.unit
        self.rows[:, :n] = np.rint(margins, out=margins)

    def run(self, order: np.ndarray, cooling: Cooling, rng: np.random.Generator) -> np.ndarray:
        """Sweep once at each temperature, and return the best order that a sweep ended on."""
        width, dtype = self.rows.shape[1], self.rows.dtype
        order, best, score = order.copy(), order.copy(), -(2**62)
        gumbel = -rng.gumbel(size=2 * width + 256).astype(np.float32)
        scratch = np.empty(width, dtype), np.empty(width, dtype), np.empty(len(gumbel), dtype)
        log = np.empty((_MOVES + 1) * self.n, np.int64)
        # Every call starts forward, so it takes an even number of sweeps.
        for temperatures in cooling.slices(2 * max(int(_SLICE_SECONDS / 2 / sweep_seconds(self.n)), 2)):
            heats, seed = (temperatures / self.unit).astype(np.float32), int(rng.integers(2**62))
            score = _sweeps(self.rows, self.limit, heats, gumbel, seed, order, best, score, *scratch, log)
        return best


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
            state, offset = draw(state, len(noise) - width)
            item = update_and_choose(change, stamp, since, rows[item], sign, noise[offset:])
            if ahead == 0:
                break
            if clock + ahead == len(log):
                while stamp[log[oldest]] != oldest:
                    oldest += 1
                item = log[oldest]
            since = stamp[item]
            ahead -= int(since < n)
            stamp[item], log[clock], change[item] = clock, item, rest
            clock += 1
        place = n
        for moment in range(n, clock):
            order[place - 1] = log[moment]
            place -= int(stamp[log[moment]] == moment)
        score = 0
        for place in range(n):
            item = log[place] = order[place]
            stamp[item] = place
            change[item] -= rest
            score += int(change[item])
        sign = -sign
        if score > best_score:
            best_score = score
            for place in range(n):
                best[place] = log[place if sign < 0 else n - 1 - place]
    for place in range(n):
        order[place] = log[place if sign < 0 else n - 1 - place]
    return best_score
