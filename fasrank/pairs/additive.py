"""An additive model of the hazard at each step of the time grid."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import logit, ndtr

from fasrank.pairs.basis import SmoothBasis
from fasrank.pairs.curves import CurveMargins
from fasrank.pairs.priors import DRIFT, GridLikelihood, bounded_exp, fit_with_priors, weighted_gram
from fasrank.pairs.training import Training
from fasrank.system.arrays import row_dots

_MAX_WAVES, _MAX_DRIFTING = 9, 12  # their product bounds the parameters that drift adds, and so its time
_SIGNIFICANCE = 0.01  # so that proportional hazards gain a drift in about one table of a hundred
_BASELINE_RIDGE = 0.01  # keeps the baseline finite at a step that nobody survives


class AdditiveHazards(CurveMargins):
    """The log odds of failing at each step are a baseline plus a smooth function of each covariate.

    This is close to an additive Cox model. Where a score test shows that a covariate's effect changes with time,
    it may drift, so curves can cross and form cycles. Penalties are estimated with the coefficients, without folds.

    Parameters
    ----------
    drift : bool
        Allow effects that change with time.
    """

    def __init__(self, drift: bool = True) -> None:
        self.drift = drift

    def _learn_hazard(self, training: Training) -> None:
        basis = self.basis_ = SmoothBasis(training.X, training.sources, training.residuals)
        design = basis.design(training.X)
        likelihood = HazardLikelihood(training, design)
        start = np.append(logit(training.hazard), np.zeros(design.shape[1]))
        theta = fit_with_priors(likelihood, start, basis.owners, basis.kinds, training.boldness)
        if self.drift and not basis.rotated and len(drifting := likelihood.unsteady(theta, basis.n_lines)):
            likelihood.drifting = drifting
            owners = np.repeat(basis.owners[drifting], len(likelihood.waves))
            extra = (0, len(owners))
            kinds = np.pad(basis.kinds, extra, constant_values=DRIFT)
            theta = fit_with_priors(likelihood, np.pad(theta, extra), np.append(basis.owners, owners), kinds)
        self.drifting_ = likelihood.drifting
        self.baseline_, coefficients, self.drifts_ = likelihood.unpack(theta)
        self.coefficients_ = basis.collapse(coefficients)

    def _fitted_curves(self, X: np.ndarray) -> np.ndarray:
        design = self.basis_.design(X)
        log_odds = row_dots(design, self.coefficients_)[:, None] + self.baseline_
        for column, drift in zip(self.drifting_, self.drifts_, strict=True):
            log_odds += design[:, column, None] * drift
        return np.cumprod(1 / (1 + bounded_exp(log_odds)), axis=1)


class HazardLikelihood(GridLikelihood):
    """One Bernoulli trial for each subject at each step at which they are at risk.

    The parameters are the baseline, the design's coefficients, and each drifting column's on cosine waves in time.
    """

    def __init__(self, training: Training, design: np.ndarray) -> None:
        size = self.size = len(training.grid)
        self.design = design
        self._at_risk, self._counts = training.trials, training.weight
        self._failures = np.flatnonzero(training.failed), training.steps[training.failed] - 1
        self.drifting = np.zeros(0, dtype=np.int64)
        frequency = np.arange(1, min(size - 1, _MAX_WAVES) + 1)[:, None]
        self.waves = np.cos(np.pi * frequency * (np.arange(size) + 0.5) / size) / np.sqrt(frequency)

    def unpack(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the baseline, the steady coefficients, and what each drifting one gains at each step."""
        baseline, steady, drifts = np.split(theta, [self.size, self.size + self.design.shape[1]])
        return baseline, steady, drifts.reshape(len(self.drifting), len(self.waves)) @ self.waves

    def derivatives(self, theta: np.ndarray) -> tuple[float, np.ndarray, Callable[[], np.ndarray]]:
        odds, baseline = self._odds(theta), theta[: self.size]
        value = self._counts[self._failures[0]] @ np.log(odds[self._failures]) - (self._counts @ np.log(1 + odds)).sum()
        value -= _BASELINE_RIDGE * baseline @ baseline / 2
        residual, weight = self._trials(odds)
        gradient = [
            residual.sum(axis=0) - _BASELINE_RIDGE * baseline,
            residual.sum(axis=1) @ self.design,
            (self.design[:, self.drifting].T @ residual @ self.waves.T).ravel(),
        ]
        return value, np.concatenate(gradient), partial(self._information, weight, len(theta))

    def _information(self, weight: np.ndarray, n_parameters: int) -> np.ndarray:
        design, lines, waves = self.design, self.design[:, self.drifting], self.waves
        size, width = self.size, design.shape[1]
        steady = slice(size, size + width)
        information = np.zeros((n_parameters, n_parameters))  # the blocks on and below the diagonal, at first
        information[:size, :size] = np.diag(weight.sum(axis=0) + _BASELINE_RIDGE)
        information[steady, :size] = design.T @ weight
        information[steady, steady] = weighted_gram(design, weight.sum(axis=1))
        for index, line in enumerate(lines.T):
            weighted = weight * line[:, None]
            with_drifts = np.einsum("ak,kj,bk->ajb", waves, weighted.T @ lines, waves).reshape(len(waves), -1)
            start = steady.stop + index * len(waves)
            rows = np.hstack([waves * weighted.sum(axis=0), (weighted @ waves.T).T @ design, with_drifts])
            information[start : start + len(waves)] = rows
        return np.tril(information) + np.tril(information, -1).T

    def unsteady(self, theta: np.ndarray, n_lines: int) -> np.ndarray:
        """Return the lines whose score for some wave is significant, with Bonferroni's correction."""
        (residual, weight), lines = self._trials(self._odds(theta)), self.design[:, :n_lines]
        mean = lines.T @ weight / weight.sum(axis=0)
        scores = lines.T @ residual - mean * residual.sum(axis=0)
        variance = np.maximum((lines**2).T @ weight - mean**2 * weight.sum(axis=0), 0)
        z = (np.abs(scores @ self.waves.T) / np.sqrt(variance @ self.waves.T**2 + 1.0)).max(axis=1, initial=0)
        strongest = np.argsort(-z, kind="stable")[:_MAX_DRIFTING]
        return strongest[2 * z.size * max(len(self.waves), 1) * ndtr(-z[strongest]) < _SIGNIFICANCE]

    def _odds(self, theta: np.ndarray) -> np.ndarray:
        """Return each subject's odds of failing at each step, which are 0 once they have left."""
        baseline, steady, drifts = self.unpack(theta)
        odds = np.outer(bounded_exp(self.design @ steady), bounded_exp(baseline))
        if len(drifts):
            odds *= bounded_exp(self.design[:, self.drifting] @ drifts)
        odds *= self._at_risk
        return odds

    def _trials(self, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each trial's residual and variance, times its subject's weight."""
        spared = 1 / (1 + odds)
        residual = odds * spared
        residual *= -self._counts[:, None]
        weight = np.multiply(residual, -spared, out=spared)
        residual[self._failures] += self._counts[self._failures[0]]
        return residual, weight
