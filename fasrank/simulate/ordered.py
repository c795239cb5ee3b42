"""Families A, B and C: models whose optimal risk is a linear function of the covariates."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import erf, gamma, ndtr

from fasrank.simulate.model import Model


@dataclass(frozen=True)
class LinearModel(Model):
    """A model in which ``X @ coef`` orders every pair correctly when there is no horizon.

    Parameters
    ----------
    n_features : int
        The number of standard normal covariates.
    signal : float
        The standard deviation of the true risk.
    n_informative : int, optional
        How many of the first covariates matter, equally and with alternating signs. By default, all.
    """

    n_features: int = 10
    signal: float = 1.0
    n_informative: int | None = None

    def __post_init__(self) -> None:
        if self.n_features < 1 or not 0 < self.signal < np.inf:
            raise ValueError(f"n_features and signal must be positive, got {self.n_features} and {self.signal}.")
        if self.n_informative is not None and not 1 <= self.n_informative <= self.n_features:
            raise ValueError(f"n_informative must be from 1 to {self.n_features}, got {self.n_informative}.")

    @property
    def coef(self) -> np.ndarray:
        """The coefficients of the true risk."""
        size = self.n_informative or self.n_features
        return np.pad(np.resize([1.0, -1.0], size), (0, self.n_features - size)) * self.signal / np.sqrt(size)

    def risk(self, X: ArrayLike) -> np.ndarray:
        """Return the optimal risk of each row; higher means an earlier event.

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._checked(X) @ self.coef

    @abstractmethod
    def mean_time(self, X: ArrayLike) -> np.ndarray:
        """Return E[T | x].

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
        """


@dataclass(frozen=True)
class ProportionalHazards(LinearModel):
    """Family A: S(t | x) = exp(-t² exp(risk)).

    Parameters
    ----------
    n_features, signal, n_informative
        The number of covariates, the deviation of the true risk, and how many of the first matter (by default, all).
    """

    family = "A"

    def mean_time(self, X: ArrayLike) -> np.ndarray:
        return gamma(1.5) * np.exp(-self.risk(X) / 2)

    def _draw_times(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.sqrt(rng.exponential(np.exp(-self.risk(X))))

    def _survival(self, X: np.ndarray, log_times: np.ndarray) -> np.ndarray:
        return np.exp(-np.exp(self.risk(X)[:, None] + 2 * log_times))

    def _margins(self, X: np.ndarray) -> np.ndarray:
        risk = self.risk(X)
        return np.tanh((risk[:, None] - risk) / 2)


@dataclass(frozen=True)
class LogNormal(LinearModel):
    """Family A: the accelerated failure time model log T = -risk + ε, with ε standard normal.

    Parameters
    ----------
    n_features, signal, n_informative
        The number of covariates, the deviation of the true risk, and how many of the first matter (by default, all).
    """

    family = "A"

    def noise(self, X: ArrayLike) -> np.ndarray:
        """Return the standard deviation of log T for each row.

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
        """
        return np.ones_like(self.risk(X))

    def mean_time(self, X: ArrayLike) -> np.ndarray:
        return np.exp(self.noise(X) ** 2 / 2 - self.risk(X))

    def _draw_times(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.lognormal(-self.risk(X), self.noise(X))

    def _survival(self, X: np.ndarray, log_times: np.ndarray) -> np.ndarray:
        return ndtr(-(self.risk(X)[:, None] + log_times) / self.noise(X)[:, None])

    def _margins(self, X: np.ndarray) -> np.ndarray:
        risk, variance = self.risk(X), self.noise(X) ** 2
        return erf((risk[:, None] - risk) / np.sqrt(2 * (variance[:, None] + variance)))


@dataclass(frozen=True)
class Heteroscedastic(LogNormal):
    """Family B: log T = -risk + σε, where σ = exp(-risk / 2) / 2 grows with the time, so curves cross.

    Parameters
    ----------
    n_features, signal, n_informative
        The number of covariates, the deviation of the true risk, and how many of the first matter (by default, all).
    """

    family = "B"
    signal: float = 0.7

    def noise(self, X: ArrayLike) -> np.ndarray:
        return np.exp(-self.risk(X) / 2) / 2


@dataclass(frozen=True)
class WeibullShapes(LinearModel):
    """Family C: S(t | x) = exp(-t^k) with the shape k = exp(-risk).

    The larger shape of a pair usually outlives the smaller. But below k ≈ 2.17 it has the lower mean, so a
    regression on the time ranks nine subjects in ten backwards.

    Parameters
    ----------
    n_features, signal, n_informative
        The number of covariates, the deviation of the true risk, and how many of the first matter (by default, all).
    """

    family = "C"
    signal: float = 0.6

    def mean_time(self, X: ArrayLike) -> np.ndarray:
        return gamma(1 + np.exp(self.risk(X)))

    def _draw_times(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.weibull(np.exp(-self.risk(X)))

    def _survival(self, X: np.ndarray, log_times: np.ndarray) -> np.ndarray:
        return np.exp(-np.exp(np.exp(-self.risk(X))[:, None] * log_times))

    def _margins(self, X: np.ndarray) -> np.ndarray:
        # A margin depends on the ratio r <= 1 of the two shapes alone. With g the log of a unit exponential, the
        # larger shape fails first with probability E exp(-exp(r g)), which is smooth enough to tabulate.
        ratios, g = np.linspace(0, 1, 129), np.linspace(-35, 5, 401)
        larger_first = np.trapezoid(np.exp(g - np.exp(g) - np.exp(np.outer(ratios, g))), g)
        risk = self.risk(X)
        difference = risk[:, None] - risk
        return np.sign(difference) * CubicSpline(ratios, 1 - 2 * larger_first)(np.exp(-np.abs(difference)))
