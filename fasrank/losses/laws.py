"""Parametric laws of the event time: log density and log survival, with derivatives in their linear predictors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import erfcx, expit, gammaincc, gammaln, log_ndtr

_Derivatives = tuple[np.ndarray, np.ndarray, np.ndarray]
_LAPLACE_ROUNDING = 1e-3  # of the scale: too little to move an estimate


class Terms(NamedTuple):
    """A log probability for each of n rows, with derivatives of shape (k, n) and (k, k, n) in k predictors."""

    value: np.ndarray
    first: np.ndarray
    second: np.ndarray


class Law(Protocol):
    """The law of a transformed time y, given `predictors` of shape (k, n)."""

    def log_density(self, y: np.ndarray, predictors: np.ndarray) -> Terms: ...

    def log_survival(self, y: np.ndarray, predictors: np.ndarray) -> Terms: ...

    def survival(self, y: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        """Return the probability alone, broadcasting `y` against each predictor."""


class Noise(NamedTuple):
    """A standard law. The first two functions return a value and its first two derivatives."""

    log_density: Callable[[np.ndarray], _Derivatives]
    log_survival: Callable[[np.ndarray], _Derivatives]


def _gumbel_density(z: np.ndarray) -> _Derivatives:
    hazard = np.exp(z)
    return z - hazard, 1 - hazard, -hazard


def _gumbel_survival(z: np.ndarray) -> _Derivatives:
    value = -np.exp(z)
    return value, value, value


def _normal_density(z: np.ndarray) -> _Derivatives:
    return -(z**2 + np.log(2 * np.pi)) / 2, -z, np.full_like(z, -1.0)


def _normal_survival(z: np.ndarray) -> _Derivatives:
    hazard = np.sqrt(2 / np.pi) / erfcx(z / np.sqrt(2))
    return log_ndtr(-z), -hazard, hazard * (z - hazard)


def _logistic_density(z: np.ndarray) -> _Derivatives:
    value, first, second = _logistic_survival(z)
    return z + 2 * value, 1 + 2 * first, 2 * second


def _logistic_survival(z: np.ndarray) -> _Derivatives:
    failed = expit(z)
    return -np.maximum(z, 0) - np.log1p(np.exp(-np.abs(z))), -failed, failed * (failed - 1)


def _laplace_density(z: np.ndarray) -> _Derivatives:
    size = np.hypot(z, _LAPLACE_ROUNDING)  # |z| with its corner rounded, since Newton's method needs curvature
    return -size - np.log(2), -z / size, -(_LAPLACE_ROUNDING**2) / size**3


def _laplace_survival(z: np.ndarray) -> _Derivatives:
    failed = np.exp(np.minimum(z, 0)) / 2
    hazard = failed / (1 - failed)
    return np.log1p(-failed) - np.maximum(z, 0), -hazard, -hazard * (1 + hazard) * (z < 0)


GUMBEL = Noise(_gumbel_density, _gumbel_survival)
NORMAL = Noise(_normal_density, _normal_survival)
LOGISTIC = Noise(_logistic_density, _logistic_survival)
LAPLACE = Noise(_laplace_density, _laplace_survival)


@dataclass(frozen=True)
class LocationScale:
    """The law under which z = (ρ·y − η)·exp(b) is standard noise.

    The predictors are (η), (η, ρ) or (η, ρ, b); ρ is otherwise 1 and b is 0. The location is η/ρ and the scale
    exp(−b)/ρ. In η and ρ, unlike location and scale, the log-likelihood is concave.
    """

    noise: Noise

    def log_density(self, y: np.ndarray, predictors: np.ndarray) -> Terms:
        value, first, second = self._chain(self.noise.log_density, y, predictors)
        # The change of variable from z to y adds log ρ + b.
        if len(predictors) > 1:
            value += np.log(predictors[1])
            first[1] += 1 / predictors[1]
            second[1, 1] -= 1 / predictors[1] ** 2
        if len(predictors) > 2:
            value += predictors[2]
            first[2] += 1
        return Terms(value, first, second)

    def log_survival(self, y: np.ndarray, predictors: np.ndarray) -> Terms:
        return self._chain(self.noise.log_survival, y, predictors)

    def survival(self, y: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        return np.exp(self.noise.log_survival(self._standardise(y, predictors)[0])[0])

    @staticmethod
    def _standardise(y: np.ndarray, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        precision = predictors[1] if len(predictors) > 1 else 1.0
        stretch = np.exp(predictors[2]) if len(predictors) > 2 else 1.0
        return (precision * y - predictors[0]) * stretch, stretch

    def _chain(self, function: Callable[[np.ndarray], _Derivatives], y: np.ndarray, predictors: np.ndarray) -> Terms:
        z, stretch = self._standardise(y, predictors)
        value, slope, curvature = function(z)
        dz = np.empty_like(predictors)
        for row, derivative in zip(dz, (-stretch, y * stretch, z), strict=False):
            row[:] = derivative
        first, second = slope * dz, (curvature * dz)[:, None] * dz
        if len(predictors) > 2:  # z is linear in η and ρ, and differentiating by b changes nothing
            second[2] += first
            second[:2, 2] += first[:2]
        return Terms(value, first, second)


@dataclass(frozen=True)
class NumericLaw:
    """A law given by two plain functions of (y, *predictors), and differentiated by central differences."""

    _log_density: Callable[..., np.ndarray]
    _log_survival: Callable[..., np.ndarray]

    def log_density(self, y: np.ndarray, predictors: np.ndarray) -> Terms:
        return _differentiate(self._log_density, y, predictors)

    def log_survival(self, y: np.ndarray, predictors: np.ndarray) -> Terms:
        return _differentiate(self._log_survival, y, predictors)

    def survival(self, y: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        return np.exp(self._log_survival(y, *predictors))


def _differentiate(function: Callable[..., np.ndarray], y: np.ndarray, predictors: np.ndarray) -> Terms:
    step = 1e-4
    shifts = step * np.eye(len(predictors))[:, :, None]
    value = function(y, *predictors)
    up = np.array([function(y, *(predictors + shift)) for shift in shifts])
    down = np.array([function(y, *(predictors - shift)) for shift in shifts])
    second = np.eye(len(shifts))[:, :, None] * (up + down - 2 * value)
    for a, b in combinations(range(len(shifts)), 2):
        both = shifts[a] + shifts[b]
        diagonal = function(y, *(predictors + both)) + function(y, *(predictors - both)) - 2 * value
        second[a, b] = second[b, a] = (diagonal - second[a, a] - second[b, b]) / 2
    return Terms(value, (up - down) / (2 * step), second / step**2)


def _chi2_density(y: np.ndarray, log_half_df: np.ndarray, log_unit: np.ndarray) -> np.ndarray:
    shape = np.exp(log_half_df)
    return shape * (y - log_unit) - np.exp(y - log_unit) - gammaln(shape)


def _chi2_survival(y: np.ndarray, log_half_df: np.ndarray, log_unit: np.ndarray) -> np.ndarray:
    return np.log(gammaincc(np.exp(log_half_df), np.exp(y - log_unit)))


CHI_SQUARED = NumericLaw(_chi2_density, _chi2_survival)  # of the log time, in a fitted unit
