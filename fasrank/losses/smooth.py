"""Direct maximisation of a smoothed C-index."""

from collections.abc import Hashable, Iterable
from numbers import Real

import numpy as np
from scipy.optimize import minimize

from fasrank.losses.base import RiskEstimator
from fasrank.losses.penalised import count_events
from fasrank.losses.smooth_pairs import ComparablePairs
from fasrank.survival.censoring import CensoringCurve, horizon
from fasrank.survival.sample import Sample

_MIN_SIGMA = 1e-3  # a narrower sigmoid is a step, with no gradient to follow
_GRADIENT_TOLERANCE = 1e-6  # well above the error of the sum over pairs, 1e-9


class SmoothCRanker(RiskEstimator):
    """The linear risk f that maximises Uno's C-index with sigmoid((f_i − f_j) / sigma) for its indicator.

    The problem is not convex. The search starts from a wide sigmoid, where there is one maximum, and follows it
    as the sigmoid narrows; the result is a local maximum. In family D it suits the training population only.

    Parameters
    ----------
    sigma : float or "auto"
        The width of the sigmoid, in standard deviations of f; at least 0.001. "auto" is
        (columns / events) ** (1/3), so it narrows as the data grow.
    tau : float, optional
        The horizon. By default the last time at which a tenth of subjects would still be followed.
    alpha : float or "auto"
        A ridge: the scale of f is fixed by var(f) + alpha·Σb² / events = 1, with b the coefficients of the
        standardised columns. "auto" is the number of columns.
    categorical : list of column names, optional
        Columns whose numbers are codes.

    Attributes
    ----------
    coef_ : Series
        The coefficients of the risk.
    smooth_c_ : float
        The smoothed C-index of the training data.
    sigma_, tau_, alpha_ : float
    """

    def __init__(
        self,
        sigma: float | str = "auto",
        tau: float | None = None,
        alpha: float | str = "auto",
        categorical: Iterable[Hashable] | None = None,
    ) -> None:
        self.sigma = sigma
        self.tau = tau
        self.alpha = alpha
        self.categorical = categorical

    def _fit(self, sample: Sample) -> None:
        Z, time, event, weight = sample.Z, sample.time, sample.event, sample.weight
        censoring = CensoringCurve(time, event, weight)
        self.tau_ = horizon(sample.observed, self.tau)
        counted = weight * (event & (time < self.tau_))
        pairs = ComparablePairs(time, event, weight, counted / np.where(counted > 0, censoring.before(time), 1) ** 2)
        n_columns, n_events = max(Z.shape[1], 1), count_events(counted[counted > 0])
        self.sigma_ = _setting("sigma", self.sigma, (n_columns / n_events) ** (1 / 3), _MIN_SIGMA)
        self.alpha_ = _setting("alpha", self.alpha, n_columns, 0)

        basis = _whitening(Z, weight, self.alpha_ / n_events)
        direction, self.smooth_c_ = _maximise(pairs, Z @ basis, self.sigma_)
        self._risk_slopes = basis @ direction
        self.coef_, _ = self._in_own_units(self._risk_slopes)


def _setting(name: str, value: float | str, automatic: float, least: float) -> float:
    if value == "auto":
        return float(max(automatic, least))
    if not (isinstance(value, Real) and least <= float(value) < np.inf):
        raise ValueError(f"{name} must be 'auto' or a number that is {least:g} or more, got {value!r}.")
    return float(value)


def _whitening(Z: np.ndarray, weight: np.ndarray, ridge: float) -> np.ndarray:
    """Return a basis of the coefficients in which the constraint on the scale is a unit sphere."""
    _, spread, axes = np.linalg.svd(Z * np.sqrt(weight / weight.sum())[:, None], full_matrices=False)
    present = spread > 1e-6
    return axes[present].T / np.sqrt(spread[present] ** 2 + ridge)


def _maximise(pairs: ComparablePairs, design: np.ndarray, sigma: float) -> tuple[np.ndarray, float]:
    """Return the unit vector at a maximum of the smoothed C-index, and that index."""

    def loss(vector: np.ndarray, width: float) -> tuple[float, np.ndarray]:
        length = np.linalg.norm(vector)
        unit = vector / length
        value, by_score = pairs.smooth_c(design @ unit / width)
        gradient = by_score @ design / width
        # Only the direction matters. Holding the length near 1 keeps the size of the gradient meaningful.
        return (length - 1) ** 2 / 20 - value, (length - 1) * unit / 10 - (gradient - (gradient @ unit) * unit) / length

    direction = pairs.smooth_c(np.zeros(len(design)))[1] @ design  # the maximiser under an infinitely wide sigmoid
    if np.linalg.norm(direction) < 1e-12:
        return np.zeros_like(direction), 0.5
    for width in sigma * 3.0 ** np.arange(max(0, int(-np.log(sigma) / np.log(3))), -1, -1):
        tolerance = _GRADIENT_TOLERANCE if width == sigma else 1e-3
        options = {"gtol": tolerance, "ftol": 0, "maxiter": 5000, "maxcor": 20}
        result = minimize(loss, direction / np.linalg.norm(direction), (width,), "L-BFGS-B", True, options=options)
        direction = result.x
    # The last digits of the value can end a line search a little short of the tolerance.
    if not np.abs(result.jac).max() <= 100 * _GRADIENT_TOLERANCE:
        raise ValueError(f"The fit did not converge: at sigma={sigma:g} the loss is too rough. Set a larger sigma=.")
    direction /= np.linalg.norm(direction)
    return direction, -loss(direction, sigma)[0]
