"""Penalised likelihood in which the penalties are estimated too, by approximate marginal likelihood."""

from typing import Protocol

import numpy as np

# Each kind of term has a typical prior variance, and each covariate its own around that.
LINE, CURVE, SURFACE, DRIFT = range(4)
_LINE_VARIANCE, _SCORE_VARIANCE = 0.04, 0.8  # first guesses, for one line and at most for all together
_RELATIVE_VARIANCE = np.array([1.0, 0.1, 0.5, 1.0])
_PULL_TO_TYPICAL = np.array([10.0, 4.0, 2.0, 2.0])  # in degrees of freedom
_EXTRA_SHRINKAGE = 1.5  # an order suffers less from too much penalty than from too little
_MIN_ROUNDS, _MAX_ROUNDS = 4, 20
_SETTLED = 1.0  # a step of less than one standard error


class Likelihood(Protocol):
    """A concave log likelihood in some coefficients and a baseline, which is not penalised."""

    baseline: np.ndarray
    design: np.ndarray

    def value(self, baseline: np.ndarray, coefficients: np.ndarray) -> float: ...

    def derivatives(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient and the information at the current baseline, whose parameters come first."""


def fit_with_priors(likelihood: Likelihood, start: np.ndarray, owners: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Return the coefficients, and leave the baseline in ``likelihood``.

    Those with the same owner and kind share a Gaussian prior. Newton's steps for the coefficients alternate with
    MacKay's updates for the priors' variances.
    """
    keys, group = np.unique(4 * owners + kinds, return_inverse=True)
    spread = likelihood.design[:, : np.count_nonzero(kinds == LINE)].var(axis=0).sum()
    line_variance = _SCORE_VARIANCE / max(spread, _SCORE_VARIANCE / _LINE_VARIANCE)
    kind, typical = keys % 4, line_variance * _RELATIVE_VARIANCE
    variance, coefficients = typical[kind], start
    for done in range(1, _MAX_ROUNDS + 1):
        model = _Quadratic(likelihood, coefficients)
        for _ in range(2):
            ridge = 1 / variance[group]
            covariance = np.linalg.inv(model.information + np.diag(ridge))
            target = covariance @ model.pull
            freedom = np.bincount(group, np.clip(1 - ridge * np.diag(covariance), 0, 1))
            squares = np.bincount(group, target**2)
            guess = np.append(line_variance, typical[LINE] * _RELATIVE_VARIANCE[1:])
            observed = typical * np.bincount(kind, squares / variance, 4)
            typical = (observed + 2 * guess) / (np.bincount(kind, freedom, 4) + 2)
            variance = (squares + _PULL_TO_TYPICAL[kind] * typical[kind]) / (freedom + _PULL_TO_TYPICAL[kind])
        step = model.step_toward(target, ridge)
        coefficients = coefficients + step
        if done >= _MIN_ROUNDS and step @ model.information @ step < _SETTLED:
            break
    model, ridge = _Quadratic(likelihood, coefficients), _EXTRA_SHRINKAGE / variance[group]
    return coefficients + model.step_toward(np.linalg.solve(model.information + np.diag(ridge), model.pull), ridge)


class _Quadratic:
    """The likelihood to second order about a point, with the baseline profiled out."""

    def __init__(self, likelihood: Likelihood, point: np.ndarray) -> None:
        self._likelihood, self._point = likelihood, point
        gradient, information = likelihood.derivatives(point)
        size = len(likelihood.baseline)
        mixed = information[:size, size:]
        self._follow = np.linalg.solve(information[:size, :size], np.column_stack([gradient[:size], mixed]))
        profiled = mixed.T @ self._follow
        self.information = information[size:, size:] - profiled[:, 1:]
        self.pull = gradient[size:] - profiled[:, 0] + self.information @ point

    def step_toward(self, target: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        """Return the longest of the halved steps on which the penalised likelihood gains; move the baseline along."""
        likelihood, step = self._likelihood, target - self._point
        shift = self._follow[:, 0] - self._follow[:, 1:] @ step

        def gain(length: float) -> float:
            point = self._point + length * step
            return likelihood.value(likelihood.baseline + length * shift, point) - ridge @ point**2 / 2

        before = gain(0.0)
        length = next((length for length in 0.5 ** np.arange(20) if gain(length) >= before), 0.0)
        likelihood.baseline = likelihood.baseline + length * shift
        return length * step
