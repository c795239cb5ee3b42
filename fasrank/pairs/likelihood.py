"""The likelihood of failure by each time of a grid: P(T ≤ t_k | x) = F(a_k + score(x)).

With F the extreme value law the hazards are proportional, and with the logistic law the odds are. Both are concave.
"""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from fasrank.pairs.training import Training

Link = Literal["hazards", "odds"]
_TINY = 1e-100


def survival(link: Link, level: np.ndarray) -> np.ndarray:
    """Return 1 − F(level)."""
    return expit(-level) if link == "odds" else np.exp(-np.exp(np.minimum(level, 6.5)))


class GridLikelihood:
    """Each subject's time lies between two thresholds a_k, of which the outer ones are infinite.

    Attributes
    ----------
    thresholds : ndarray
        The current a_k. `expand` profiles them out, and `advance` moves them along with the coefficients.
    residuals : ndarray of shape (n,)
        Failures less their expected number when every score is 0.
    """

    def __init__(self, training: Training, link: Link) -> None:
        self.link = link
        steps, failed, size = training.steps, training.failed, len(training.grid)
        self._lower, self._upper = steps - failed, np.where(failed, steps, size + 1)
        at_risk = np.bincount(steps, minlength=size + 1)[:0:-1].cumsum()[::-1]
        hazard = np.bincount(steps[failed] - 1) / (at_risk + 0.5)
        alive = np.cumprod(1 - hazard)
        self.thresholds = np.log(1 / alive - 1) if link == "odds" else np.log(-np.log(alive))
        self.residuals = failed - np.append(0.0, hazard.cumsum())[steps]
        # Half a subject who outlives the grid keeps the last threshold finite when everyone else fails.
        self._phantom = 0.5 * (self._lower < size).all()

    def expand(self, design: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient and the information of the coefficients, with the thresholds profiled out."""
        score = design @ coefficients
        (low, low_density, low_slope), (up, up_density, up_slope) = self._ends(self.thresholds, score)
        chance = np.maximum(low - up, _TINY)
        by_upper, by_lower = up_density / chance, -low_density / chance
        uu, ll, ul = by_upper**2 - up_slope / chance, by_lower**2 + low_slope / chance, by_upper * by_lower

        size = len(self.thresholds)
        gradient = self._by_threshold(by_lower, by_upper).sum(axis=1)
        beside = np.bincount(self._lower, ul, size + 1)[1:size]
        information = np.diag(self._by_threshold(ll, uu).sum(axis=1) + 1e-9) + np.diag(beside, 1) + np.diag(beside, -1)
        left, density, slope = self._law(self.thresholds[-1:])
        gradient[-1:] -= self._phantom * density / left
        information[-1, -1:] += self._phantom * ((density / left) ** 2 + slope / left)

        mixed = self._by_threshold(ll + ul, uu + ul) @ design
        self._step = np.linalg.solve(information, np.column_stack([gradient, mixed]))
        scaled = design * np.sqrt(np.maximum(uu + ll + 2 * ul, 0))[:, None]
        profiled = mixed.T @ self._step
        return (by_upper + by_lower) @ design - profiled[:, 0], scaled.T @ scaled - profiled[:, 1:]

    def advance(self, design: np.ndarray, start: np.ndarray, target: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        """Move from the point of the last `expand` toward ``target`` as far as the penalised likelihood gains."""
        step = target - start
        shift, score, change = self._step[:, 0] - self._step[:, 1:] @ step, design @ start, design @ step

        def gain(length: float) -> float:
            value = self._value(self.thresholds + length * shift, score + length * change)
            return value - ridge @ (start + length * step) ** 2 / 2

        before = gain(0.0)
        length = next((length for length in 0.5 ** np.arange(20) if gain(length) >= before), 0.0)
        self.thresholds = self.thresholds + length * shift
        return start + length * step

    def _value(self, thresholds: np.ndarray, score: np.ndarray) -> float:
        if not (np.diff(thresholds) > 0).all():
            return -np.inf
        (low, _, _), (up, _, _) = self._ends(thresholds, score)
        phantom = self._phantom * np.log(survival(self.link, thresholds[-1]))
        return np.log(np.maximum(low - up, _TINY)).sum() + phantom

    def _ends(self, thresholds: np.ndarray, score: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        padded = np.concatenate([[-700.0], thresholds, [700.0]])
        return [self._law(padded[end] + score) for end in (self._lower, self._upper)]

    def _law(self, level: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return 1 − F, its density, and the density's slope."""
        left = survival(self.link, level)
        if self.link == "odds":
            density = left * (1 - left)
            return left, density, density * (2 * left - 1)
        rate = np.exp(np.minimum(level, 6.5))
        return left, left * rate, left * rate * (1 - rate)

    def _by_threshold(self, at_lower: np.ndarray, at_upper: np.ndarray) -> csr_array:
        """Return a thresholds x subjects matrix that holds each subject's two values."""
        ends, values = np.column_stack([self._lower, self._upper]), np.column_stack([at_lower, at_upper])
        starts = np.arange(0, ends.size + 1, 2)
        finite = np.clip(ends - 1, 0, len(self.thresholds) - 1)
        entries = (values * (finite == ends - 1)).ravel(), finite.ravel(), starts
        return csr_array(entries, shape=(len(ends), len(self.thresholds))).T
