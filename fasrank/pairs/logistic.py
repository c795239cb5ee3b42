"""Logistic regression on censoring-weighted pairs."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone

from fasrank.pairs.comparable import sample_pairs
from fasrank.pairs.conditional import ConditionalMargins
from fasrank.pairs.training import Training
from fasrank.system.arrays import row_dots

_PAIRS, _PAIRS_IN_FOLD = 200_000, 20_000  # the subjects, not the pairs, limit the accuracy beyond these
_PENALTIES = 0.1 * 3.0 ** np.arange(9, -1, -1)  # strongest first, so that each fit starts from the last
_PENALTY_WITHOUT_FOLDS = 10.0  # firm, since there are then under 20 failures
_FOLDS, _ENOUGH_FAILURES = 5, 2000  # with this many held out, further folds rarely change the choice
_CLEARLY_WORSE = 1.001  # a held-out loss this far above the lowest ends the path of penalties
_MAX_INTERACTING = 24  # a wider table interacts through this many of its columns
_WAVES = 4  # of time, in which a column's effect is sought: up to two full turns


class PairLogistic(ConditionalMargins):
    """The log odds that x fails before x' are w·(x − x'), plus φ(x)ᵀ A φ(x') if there are interactions.

    The linear form is a risk score and never makes a cycle. With interactions, A is skew-symmetric and φ is the
    covariates with their tails flattened.

    Parameters
    ----------
    interactions : bool
    alpha : float or (float, float), optional
        The ridge penalty, against a loss whose weights add up to the number of failures; or one for w and one
        for A. By default they are chosen by folds of subjects, in that order.

    Attributes
    ----------
    coef_ : ndarray
        w, for the standardised covariates.
    skew_ : ndarray
        A, for the columns `interacting_`.
    alphas_ : tuple of float
        The penalties of w and of A.
    """

    def __init__(self, interactions: bool = False, alpha: float | tuple[float, float] | None = None) -> None:
        self.interactions = interactions
        self.alpha = alpha

    def learn(self, training: Training) -> None:
        given = np.ravel(0.0 if self.alpha is None else self.alpha)
        if len(given) not in (1, 2) or not ((given >= 0) & (given < np.inf)).all():
            raise ValueError(f"alpha must be a number of at least 0, or None to choose it, got {self.alpha}.")
        self.interacting_ = _most_telling(training, _MAX_INTERACTING if self.interactions else 0)
        self.alphas_ = self._chosen_penalties(training) if self.alpha is None else (float(given[0]), float(given[-1]))
        loss = _PairLoss(training, _phi(training.X, self.interacting_), _PAIRS)
        self.coef_, self.skew_ = loss.unpack(loss.minimise(*self.alphas_, tolerance=1e-11))
        self._learn_comparability(training)

    def _for_a_fold(self) -> Self:
        return clone(self).set_params(alpha=self.alphas_)

    def _chosen_penalties(self, training: Training) -> tuple[float, float]:
        folds = training.folds(_FOLDS, _ENOUGH_FAILURES)
        if not folds:
            return _PENALTY_WITHOUT_FOLDS, _PENALTY_WITHOUT_FOLDS

        def best(interacting: int, linear: float | None) -> float:
            losses = [_fold_losses(rest, held, interacting) for rest, held in folds]
            lowest, chosen = np.inf, _PENALTIES[0]
            for alpha in _PENALTIES:
                held_out = sum(test(fit.minimise(linear or alpha, alpha, tolerance=1e-6))[0] for fit, test in losses)
                if held_out < lowest:
                    lowest, chosen = held_out, alpha
                elif held_out > lowest * _CLEARLY_WORSE:
                    break
            return float(chosen)

        linear = best(0, None)
        return linear, best(_MAX_INTERACTING, linear) if self.interactions else linear

    def _features(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([row_dots(X, self.coef_), _phi(X, self.interacting_)])

    def _log_odds(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        turned = np.einsum("ij,jk->ik", first[:, 1:], self.skew_)
        return first[:, :1] - second[:, 0] + np.einsum("ik,jk->ij", turned, second[:, 1:])

    def _contrast(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.tanh(self._log_odds(first, second) / 2)

    def _preferences(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.margins(first, second) if self.interactions else first[:, -1:] - second[:, -1]


def _phi(X: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return 1.5 * np.tanh(np.ascontiguousarray(X[:, columns]))


def _fold_losses(rest: Training, held: Training, interacting: int) -> list["_PairLoss"]:
    """Return the loss to fit and the one to judge by. The held-out subjects have no say in which columns interact."""
    columns = _most_telling(rest, interacting)
    return [_PairLoss(part, _phi(part.X, columns), _PAIRS_IN_FOLD) for part in (rest, held)]


def _most_telling(training: Training, count: int) -> np.ndarray:
    """Return the columns that are most related to failing at all, or at some times more than at others."""
    failures = training.X[training.failed]
    when = (np.arange(len(failures)) + 0.5) / len(failures)
    waves = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(1, _WAVES + 1), when))
    evidence = (training.residuals @ training.X) ** 2 + ((waves @ failures) ** 2).sum(axis=0)
    return np.sort(np.argsort(-evidence, kind="stable")[:count])


class _PairLoss:
    """The weighted log loss and its gradient, computed from scores of subjects without a row for each pair."""

    def __init__(self, training: Training, phi: np.ndarray, budget: int) -> None:
        self.X, self.phi, self.pairs = training.X, phi, sample_pairs(training, budget)
        self._upper = np.triu_indices(phi.shape[1], 1)
        self._phi_first, self._phi_later = phi[self.pairs.first], phi[self.pairs.later]
        self._last = np.zeros(self.X.shape[1] + len(self._upper[0]))

    def unpack(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        skew = np.zeros((self.phi.shape[1],) * 2)
        skew[self._upper] = theta[self.X.shape[1] :]
        return theta[: self.X.shape[1]], skew - skew.T

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        (coef, skew), pairs = self.unpack(theta), self.pairs
        score = self.X @ coef
        log_odds = score[pairs.first, None] - score[pairs.later]
        if skew.size:
            log_odds += (self._phi_later @ (self._phi_first @ skew)[:, :, None])[:, :, 0]
        odds_against = np.exp(-np.maximum(log_odds, -500))
        slope = -pairs.weight * odds_against / (1 + odds_against)
        by_score = -np.bincount(pairs.later.ravel(), slope.ravel(), len(score))
        by_score[pairs.first] += slope.sum(axis=1)
        by_skew = self._phi_first.T @ (slope[:, None, :] @ self._phi_later)[:, 0]
        gradient = np.append(by_score @ self.X, (by_skew - by_skew.T)[self._upper])
        return float(np.vdot(pairs.weight, np.log(1 + odds_against))), gradient

    def minimise(self, linear: float, skew: float, tolerance: float) -> np.ndarray:
        """Return the minimiser under the two ridge penalties, starting from the last one."""
        ridge = np.where(np.arange(len(self._last)) < self.X.shape[1], linear, skew)
        scale = np.sqrt(ridge + len(self.pairs.first) / 3)  # makes the curvature about 1 in every direction

        def penalised(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            theta = scaled / scale
            value, gradient = self(theta)
            return value + ridge @ theta**2 / 2, (gradient + ridge * theta) / scale

        options = {"ftol": tolerance, "gtol": 1e-7, "maxiter": 500}
        self._last = minimize(penalised, self._last * scale, jac=True, method="L-BFGS-B", options=options).x / scale
        return self._last
