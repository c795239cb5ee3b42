"""Fenchel-Young losses: the convex function Ω that generates one, and the loss of a linear model under it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from fasrank.losses.newton import Evaluation, columns, gram
from fasrank.system.arrays import mean_and_spread

_Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Omega:
    """A strictly convex function Ω of the time, which generates the loss Ω*(f) + Ω(t) − f·t.

    The expected loss is least at f = Ω'(E[T | x]). Each field maps an array to an array, and gives NaN outside
    its domain.

    Parameters
    ----------
    value, gradient, curvature : callable
        Ω, Ω' and Ω'' of a time, in the data's own unit.
    inverse_gradient : callable
        The inverse of Ω', which turns a score f into a mean time.

    Examples
    --------
    >>> inverse_link = Omega(lambda u: -np.log(u), lambda u: -1 / u, lambda u: u**-2.0, lambda f: -1 / f)
    >>> float(inverse_link.loss(-0.5, 2.0))
    0.0
    """

    value: _Function
    gradient: _Function
    curvature: _Function
    inverse_gradient: _Function

    def loss(self, score: ArrayLike, time: ArrayLike) -> np.ndarray:
        """Return the loss of each score against its time, which is 0 where the score predicts that time.

        Parameters
        ----------
        score, time : array-like
            The two broadcast.

        Returns
        -------
        ndarray
        """
        score, time = np.asarray(score, dtype=np.float64), np.asarray(time, dtype=np.float64)
        mean = self.inverse_gradient(score)
        return self.value(time) - self.value(mean) - score * (time - mean)


def _half_square(time: np.ndarray) -> np.ndarray:
    return time**2 / 2


def _entropy(time: np.ndarray) -> np.ndarray:
    return xlogy(time, time) - time


OMEGAS = {
    "squared": Omega(_half_square, np.positive, np.ones_like, np.positive),
    "log": Omega(_entropy, np.log, np.reciprocal, np.exp),
}


class Units:
    """The score of the best constant fit, and units of score and loss in which the problem has curvature 1 there.

    They make the penalty and the test of convergence independent of Ω and of the unit of time.
    """

    def __init__(self, omega: Omega, target: np.ndarray, weight: np.ndarray) -> None:
        centre, spread = mean_and_spread(target, weight)
        mean = np.array([centre])  # a user's functions are promised arrays
        with np.errstate(all="ignore"):
            self.origin = float(np.squeeze(omega.gradient(mean)))
            self.score = spread * float(np.squeeze(omega.curvature(mean)))
            if not (self.score > 0 and np.allclose(omega.inverse_gradient(np.array([self.origin])), mean, atol=0)):
                raise ValueError(
                    f"omega does not hold at the mean time {centre:g}: its domain must include the times, its "
                    "curvature must be positive, and inverse_gradient must undo gradient."
                )
        self.loss = spread * self.score


class FenchelYoungLoss:
    """The weighted loss of a linear score, in `Units` and less a constant, as an `Objective`."""

    def __init__(self, Z: np.ndarray, omega: Omega, target: np.ndarray, weight: np.ndarray, units: Units) -> None:
        self.design = np.column_stack([np.ones(len(Z)), Z])
        self.omega, self.target, self.weight, self.units = omega, target, weight, units
        self.start = np.zeros(1 + Z.shape[1])
        self.slopes = np.arange(1, 1 + Z.shape[1])[None]

    def __call__(self, theta: np.ndarray) -> Evaluation:
        units, weight = self.units, self.weight / self.units.loss
        score = units.origin + units.score * (self.design @ theta)
        mean = self.omega.inverse_gradient(score)

        def hessian(mask: np.ndarray) -> np.ndarray:
            design = columns(self.design, mask)
            return gram(design, weight * units.score**2 / self.omega.curvature(mean), design)

        # Ω(target) is left out: it is constant, and undefined for an augmented target outside the domain.
        value = weight @ (score * (mean - self.target) - self.omega.value(mean))
        return Evaluation(float(value), (weight * units.score * (mean - self.target)) @ self.design, hessian)
