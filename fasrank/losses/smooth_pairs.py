"""The weighted sum of sigmoid(score_i − score_j) over comparable pairs, without a matrix of all pairs."""

import numpy as np
from scipy.special import expit

from fasrank.losses.cox.risk_sums import latest_first

_SATURATED = 21.0  # the sigmoid is within 1e-9 of 0 or 1 from here on
_TOP_FREQUENCY = 6.6  # and its spectrum is below 1e-9 from here on
_BLOCK = 1 << 16  # pairs at a time, which stay in the processor's cache


class ComparablePairs:
    """The pairs in which one subject is seen to fail before another, with weights that sum to 1.

    A pair (i, j) weighs ``first_weight[i] * weight[j]``; `first_weight` is 0 for a subject who is never first.
    Assumes at least one pair.
    """

    def __init__(self, time: np.ndarray, event: np.ndarray, weight: np.ndarray, first_weight: np.ndarray) -> None:
        self.order = latest_first(time, event)  # those who outlive an event are then a prefix
        time, event, self.weight = time[self.order], event[self.order], weight[self.order]
        new_group = np.append(True, (time[1:] != time[:-1]) | (event[1:] != event[:-1]))
        n_later = np.maximum.accumulate(np.arange(len(time)) * new_group)
        self.first = np.flatnonzero((first_weight[self.order] > 0) & (n_later > 0))
        self.n_later = n_later[self.first]
        self.n_earlier = len(self.first) - np.searchsorted(self.n_later, np.arange(len(time)), side="right")
        first_weight = first_weight[self.order[self.first]]
        self.first_weight = first_weight / (first_weight @ np.cumsum(self.weight)[self.n_later - 1])

    def smooth_c(self, score: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the weighted mean of sigmoid(score_i − score_j) and its gradient, to about 1e-9."""
        score = score[self.order]
        # Narrowing a gap that already saturates the sigmoid changes nothing, and outliers then cost no more terms.
        ranked = np.argsort(score)
        score[ranked] = np.cumsum(np.minimum(np.diff(score[ranked], prepend=score[ranked[0]]), _SATURATED))
        period = score.max() + _SATURATED
        n_terms = int(_TOP_FREQUENCY * period / (2 * np.pi)) + 1
        by_series = 4 * n_terms * len(score) < self.n_later.sum()
        value, gradient = self._by_series(score, period, n_terms) if by_series else self._pair_by_pair(score)
        unsorted = np.empty_like(gradient)
        unsorted[self.order] = gradient
        return value, unsorted

    def _pair_by_pair(self, score: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = 0.0, np.zeros(len(score))
        height = 1 + _BLOCK // len(score)
        for start in range(0, len(self.first), height):
            first, n_later, first_weight = (
                a[start : start + height] for a in (self.first, self.n_later, self.first_weight)
            )
            later = slice(n_later[-1])
            won = expit(score[first, None] - score[later]) * (np.arange(n_later[-1]) < n_later[:, None])
            slope = won * (1 - won)
            value += first_weight @ won @ self.weight[later]
            gradient[first] += first_weight * (slope @ self.weight[later])
            gradient[later] -= (first_weight @ slope) * self.weight[later]
        return value, gradient

    def _by_series(self, score: np.ndarray, period: float, n_terms: int) -> tuple[float, np.ndarray]:
        """Sum in O(n·n_terms), from sigmoid(d) = 1/2 + d/P + Σ_k 2π·sin(ω_k·d) / (P·sinh(π·ω_k)), ω_k = 2πk/P.

        That holds while P exceeds |d| by the sigmoid's width. Each term is a product of a function of score_i and
        one of score_j, so running sums give its total over the pairs.
        """
        gradient = self._net(np.ones(len(score))).real / period
        value = 0.5 + gradient @ score
        turn = np.exp(2j * np.pi / period * score)
        wave = np.ones_like(turn)
        for frequency in 2 * np.pi / period * np.arange(1, n_terms + 1):
            wave *= turn
            net = self._net(wave)
            height = 2 * np.pi / (period * np.sinh(np.pi * frequency))
            value += height * net.imag.sum() / 2
            gradient += height * frequency * net.real
        return float(value), gradient

    def _net(self, wave: np.ndarray) -> np.ndarray:
        """Return, for each subject i, Σ ±weight·wave_i·conj(wave_j) over its pairs, with + where i is first."""
        other = wave.conj()
        later = np.cumsum(self.weight * other)[self.n_later - 1]
        earlier = np.append(0, np.cumsum((self.first_weight * other[self.first])[::-1]))[self.n_earlier]
        net = -self.weight * earlier
        net[self.first] += self.first_weight * later
        return net * wave
