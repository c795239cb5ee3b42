"""Family D: models whose pairwise preferences form cycles, so that no risk orders every pair correctly."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf, ndtr

from fasrank.simulate.model import Model

_NOISE = 0.02  # breaks ties, and leaves the modes apart


class Mixture(Model):
    """A model in which log T is one of a few modes plus N(0, 0.02²)."""

    family = "D"

    @abstractmethod
    def _modes(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the modes of log T and their probabilities, each of shape (n_modes, n)."""

    def _draw_times(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        modes, chances = self._modes(X)
        drawn = (rng.random(len(X)) > chances.cumsum(axis=0)[:-1]).sum(axis=0)
        return rng.lognormal(modes[drawn, np.arange(len(X))], _NOISE)

    def _survival(self, X: np.ndarray, log_times: np.ndarray) -> np.ndarray:
        curves = np.zeros((len(X), len(log_times)))
        for mode, chance in zip(*self._modes(X), strict=True):
            curves += chance[:, None] * ndtr((mode[:, None] - log_times) / _NOISE)
        return np.minimum(curves, 1.0)

    def _margins(self, X: np.ndarray) -> np.ndarray:
        margins = np.zeros((len(X), len(X)))
        for (mode, chance), (other, other_chance) in product(zip(*self._modes(X), strict=True), repeat=2):
            margins += np.outer(chance, other_chance) * erf((other - mode[:, None]) / (2 * _NOISE))
        return margins


@dataclass(frozen=True)
class Wheel(Mixture):
    """Family D: subjects sit on a circle, and each tends to fail before those a little further round.

    With u the angle of the first two covariates as a share of a turn, log T is u - 1 with probability u and
    otherwise u, plus a little noise. Everyone has the same mean log time.

    Parameters
    ----------
    n_features : int
        The number of normal covariates. Only the first two matter.
    centre : (float, float)
        The mean of those two. It changes who is in the population, and nobody's law of T.
    """

    n_features: int = 2
    centre: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if self.n_features < 2:
            raise ValueError(f"The wheel needs n_features of at least 2, got {self.n_features}.")

    def angle(self, X: ArrayLike) -> np.ndarray:
        """Return each row's place on the wheel, in [0, 1].

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
        """
        X = self._checked(X)
        return np.arctan2(X[:, 1], X[:, 0]) / (2 * np.pi) % 1

    def _draw_covariates(self, n: int, rng: np.random.Generator) -> np.ndarray:
        X = super()._draw_covariates(n, rng)
        X[:, :2] += self.centre
        return X

    def _modes(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u = self.angle(X)
        return np.array([u - 1, u]), np.array([u, 1 - u])


@dataclass(frozen=True)
class Dice(Mixture):
    """Family D: each subject rolls one of three non-transitive dice, and the face is their time.

    The dice are (1, 4, 4, 4, 4, 4), (2, 2, 2, 5, 5, 5) and (3, 3, 3, 3, 3, 6), all with mean 3.5. The first fails
    before the second with probability 7/12, the second before the third with 7/12, and the third before the
    first with 25/36. The three covariates are indicators of the die.

    Parameters
    ----------
    shares : (float, float, float)
        How common each die is, in proportion. It changes who is in the population, and nobody's law of T.
    """

    shares: tuple[float, float, float] = (1.0, 1.0, 1.0)
    n_features = 3

    def __post_init__(self) -> None:
        if len(self.shares) != 3 or min(self.shares) < 0 or not 0 < sum(self.shares) < np.inf:
            raise ValueError(f"shares must be three non-negative numbers, not all zero, got {self.shares}.")

    def _draw_covariates(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return np.eye(3)[rng.choice(3, n, p=np.divide(self.shares, sum(self.shares)))]

    def _modes(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        die = X.argmax(axis=1)
        return np.log([[1, 2, 3], [4, 5, 6]])[:, die], np.array([[1, 3, 5], [5, 3, 1]])[:, die] / 6
