"""What every simulated model can do: draw a censored cohort, and say what is true of it."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit

from fasrank.simulate.oracle import Oracle
from fasrank.survival.outcome import outcome
from fasrank.system.memory import require_memory

_PILOT_SIZE = 50_000  # times enough to hit a share of censoring within about 0.002


class Model(ABC):
    """A known law of covariates and event times.

    A subclass gives `_draw_times`, `_survival` and `_margins`. Covariates are standard normal unless it also
    gives `_draw_covariates`.

    Attributes
    ----------
    family : {"A", "B", "C", "D"}
        The narrowest of the paper's families that holds the model.
    n_features : int
        The number of covariates.
    """

    family: ClassVar[str]
    n_features: int

    def sample(self, n: int, censoring: float = 0.3, seed: int | None = 0) -> tuple[np.ndarray, np.ndarray]:
        """Draw a cohort under independent exponential censoring.

        Parameters
        ----------
        n : int
            The number of subjects.
        censoring : float
            The expected share of censored subjects, in [0, 1).
        seed : int or None
            One seed gives the same covariates and event times at every censoring rate.

        Returns
        -------
        X : ndarray of shape (n, n_features)
        y : structured ndarray of shape (n,)
            As from `fasrank.outcome`.
        """
        if n < 1:
            raise ValueError(f"n must be at least 1, got {n}.")
        if not 0 <= censoring < 1:
            raise ValueError(f"censoring is a share, at least 0 and below 1 (0.3 for 30%), got {censoring}.")
        require_memory(8 * n * (self.n_features + 8), f"A sample of {n:,} subjects")
        rng = np.random.default_rng(seed)
        X = self._draw_covariates(n, rng)
        time = self._draw_times(X, rng)
        dropout = rng.exponential(self._mean_follow_up(censoring), n) if censoring else np.inf
        return X, outcome(np.minimum(time, dropout), time <= dropout)

    def survival(self, X: ArrayLike, times: ArrayLike) -> np.ndarray:
        """Return the true P(T > t | x).

        Parameters
        ----------
        X : array of shape (n, n_features)
        times : float or array of shape (k,)

        Returns
        -------
        ndarray of shape (n, k)
        """
        with np.errstate(divide="ignore", over="ignore"):
            return self._survival(self._checked(X), np.log(np.maximum(np.atleast_1d(times), 0.0)))

    def margins(self, X: ArrayLike, tau: float | None = None) -> np.ndarray:
        """Return the true P(i fails first) - P(j fails first).

        With a horizon `tau`, only a first failure before it counts, and the integral is taken on a grid.

        Parameters
        ----------
        X : array of shape (n, n_features)
        tau : float, optional

        Returns
        -------
        ndarray of shape (n, n)
        """
        X = self._checked(X)
        require_memory(40 * len(X) ** 2, f"The true margins of {len(X):,} subjects")
        if tau is None or tau == np.inf:
            margins = self._margins(X)
            return (margins - margins.T) / 2
        if not tau > 0:
            raise ValueError(f"tau must be a positive time, or None for no horizon, got {tau}.")
        # Even steps through the bulk of the event times, and finer ones into both tails.
        grid = np.quantile(self._pilot, np.union1d(np.linspace(0, 1, 400), expit(np.linspace(-10, 10, 200))))
        curves = self.survival(X, np.append(grid[grid < tau], tau))
        first = -np.diff(curves, prepend=1.0) @ curves.T
        return first - first.T

    def pair_probabilities(self, X: ArrayLike) -> np.ndarray:
        """Return the true P(T_i < T_j | x_i, x_j).

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n, n)
        """
        return (1 + self.margins(X)) / 2

    def oracle(self, X: ArrayLike, tau: float | None = None) -> Oracle:
        """Return the judge of risk scores on the cohort `X`, up to the horizon `tau` (None for no horizon).

        Parameters
        ----------
        X : array of shape (n, n_features)
        tau : float, optional

        Returns
        -------
        Oracle
        """
        margins = self.margins(X, tau)
        alive = self.survival(X, [np.inf if tau is None else tau])[:, 0]
        n = len(alive)
        return Oracle(margins, pairs=float(n * (n - 1) - alive.sum() ** 2 + alive @ alive) / 2)

    def best_c(self, tau: float | None = None, n: int = 2000, seed: int = 0) -> float:
        """Return the best expected C-index on a fresh cohort of `n`, which tends to that of the population.

        Parameters
        ----------
        tau : float, optional
            The horizon.
        n, seed : int
            The size of the cohort, and what draws it.

        Returns
        -------
        float
        """
        return self.oracle(self._draw_covariates(n, np.random.default_rng(seed)), tau).best_c

    def _checked(self, X: ArrayLike) -> np.ndarray:
        X = np.asarray(X, dtype=np.float64)
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"X must have shape (n, {self.n_features}), as from sample(), got {X.shape}.")
        if not np.isfinite(X).all():
            raise ValueError("X has missing or infinite values; a simulated model needs every covariate.")
        return X

    @cached_property
    def _pilot(self) -> np.ndarray:
        """A fixed sample of event times, which stands for their law in the population."""
        rng = np.random.default_rng(0)
        batches = (self._draw_covariates(_PILOT_SIZE // 25, rng) for _ in range(25))
        return np.concatenate([self._draw_times(X, rng) for X in batches])

    def _mean_follow_up(self, censoring: float) -> float:
        """Return the mean of the exponential censoring time that censors the given share."""

        def surplus(log_mean: float) -> float:
            return -np.expm1(-self._pilot / np.exp(log_mean)).mean() - censoring

        centre = np.log(np.median(self._pilot))
        return float(np.exp(brentq(surplus, centre - 200, centre + 200, xtol=1e-6)))

    def _draw_covariates(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal((n, self.n_features))

    @abstractmethod
    def _draw_times(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return one event time for each row."""

    @abstractmethod
    def _survival(self, X: np.ndarray, log_times: np.ndarray) -> np.ndarray:
        """Return P(log T > t | x) for each row and each log time."""

    @abstractmethod
    def _margins(self, X: np.ndarray) -> np.ndarray:
        """Return P(T_i < T_j) - P(T_j < T_i) for each pair of rows."""
