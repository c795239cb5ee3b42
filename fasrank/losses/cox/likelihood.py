"""Cox's partial likelihood, and what its derivatives say about a maximum."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fasrank.losses.cox.risk_sums import RiskSums
from fasrank.losses.newton import Evaluation, columns, gram, inverse
from fasrank.system.arrays import all_whole


class CoxInference(NamedTuple):
    """The uncertainty of an unpenalised fit, in its columns that are not aliased.

    Attributes
    ----------
    covariance : ndarray of shape (k, k)
        Of the coefficients.
    drift, drift_variance : ndarray of shape (k,) and (k, k)
        The score for a trend of each coefficient with time, and its variance if there is none.
    """

    covariance: np.ndarray
    drift: np.ndarray
    drift_variance: np.ndarray


class PartialLikelihood:
    """Minus the log partial likelihood, as an `Objective`. The rows of `design` are in the order of `sums`."""

    def __init__(self, design: np.ndarray, sums: RiskSums) -> None:
        self.design, self.sums = design, sums
        self.start = np.zeros(design.shape[1])
        self.slopes = np.arange(design.shape[1])[None]

    def __call__(self, theta: np.ndarray) -> Evaluation:
        sums = self.sums
        score, hazard, at_risk = self._hazards(theta)
        expected = hazard * sums.exposure(sums.event_weight / at_risk)
        value = sums.event_weight @ np.log(at_risk) - sums.observed @ score
        hessian = partial(self._hessian, hazard=hazard, at_risk=at_risk, expected=expected)
        return Evaluation(float(value), self._gradient(expected - sums.observed), hessian)

    def inference(self, theta: np.ndarray, clock: np.ndarray) -> CoxInference:
        """Return the uncertainty at the maximum `theta`, with trends along `clock`, a number for each tied group.

        Weights that are not whole cannot be counts of subjects, so both variances are then sandwiches.
        """
        sums, design = self.sums, self.design
        _, hazard, at_risk = self._hazards(theta)
        clock = sums.by_event(clock)
        clock = clock - clock.mean() if np.ptp(clock) else np.zeros_like(clock)
        weights = [sums.event_weight * clock**power for power in range(3)]
        expected = [hazard * sums.exposure(weight / at_risk) for weight in weights]
        squared_means = sums.squared_means(design, hazard, at_risk)
        plain, cross, trend = (
            gram(design, rows, design) - squared_means(weight) for rows, weight in zip(expected, weights, strict=True)
        )
        residual = -expected[1]
        residual[sums.events] += sums.observed[sums.events] * clock
        covariance = inverse(plain)
        drift_variance = trend - cross @ covariance @ cross
        if not all_whole(sums.weight):
            of_score, of_drift = self._score_residuals(hazard, at_risk, expected[:2], [1.0, clock])
            influence = of_score @ covariance
            of_drift -= influence @ cross
            covariance, drift_variance = influence.T @ influence, of_drift.T @ of_drift
        return CoxInference(covariance, residual @ design, drift_variance)

    def _score(self, theta: np.ndarray) -> np.ndarray:
        return self.design @ theta

    def _gradient(self, residual: np.ndarray) -> np.ndarray:
        return residual @ self.design

    def _hessian(self, mask: np.ndarray, hazard: np.ndarray, at_risk: np.ndarray, expected: np.ndarray) -> np.ndarray:
        design = self._sorted_columns(mask)
        return gram(design, expected, design) - self.sums.squared_means(design, hazard, at_risk)(self.sums.event_weight)

    def _sorted_columns(self, mask: np.ndarray) -> np.ndarray:
        return columns(self.design, mask)

    def _hazards(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        score, _ = self.sums.rescale(self._score(theta))
        hazard = self.sums.weight * np.exp(score)
        return score, hazard, self.sums.at_risk(hazard)

    def _score_residuals(
        self, hazard: np.ndarray, at_risk: np.ndarray, expected: list[np.ndarray], factors: list[np.ndarray | float]
    ) -> np.ndarray:
        """Return each row's part in some scores, measured from the means of its risk sets.

        In each score an event counts one of the `factors` times, as it does in the matching `expected`.
        """
        sums, residuals = self.sums, np.empty((len(factors), *self.design.shape[::-1]))
        tied = sums.by_group(np.ones(len(at_risk)))
        for j, column in enumerate(np.ascontiguousarray(self.design.T)):
            mean = sums.at_risk(hazard * column) / at_risk
            jumps = mean * sums.event_weight / at_risk
            own = sums.observed[sums.events] * (column[sums.events] - sums.by_event(sums.by_group(mean) / tied))
            for residual, due, factor in zip(residuals[:, j], expected, factors, strict=True):
                residual[:] = hazard * sums.exposure(factor * jumps) - due * column
                residual[sums.events] += factor * own
        return residuals.transpose(0, 2, 1)
