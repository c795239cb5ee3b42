"""Penalised likelihood in which the penalties are estimated too, by approximate marginal likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from fasrank.losses.newton import Evaluation, NewtonSearch, Penalty

LINE, CURVE, SURFACE, DRIFT = KINDS = range(4)
_GRAM_ROWS = 1024  # a block of this many stays in the processor's cache
_ROUGH_GRAM = 1_000_000  # entries of a design above which single precision pays; it only steers the Newton steps


@dataclass(frozen=True)
class PriorSettings:
    """Each kind of term has a typical prior variance, and each covariate its own around that.

    Attributes
    ----------
    line_variance, score_variance
        First guesses: an effect of 0.2 for each deviation of one covariate, and under 1 for all of them together.
    relative_variance
        Of each kind against a line. Real effects are mostly straight, so curves start small.
    pull_to_typical, pull_to_guess
        In degrees of freedom. They keep a variance that rests on a few coefficients from collapsing to 0.
    extra_shrinkage
        Of the last step: an order suffers less from too much penalty than from too little. Probabilities do
        suffer, so the score is then stretched back to the size that the estimated penalties give it.
    drift_shrinkage
        The same for a drift, which has passed a test. Shrinking it would lend the early effect to the late times.
    updates
        Of the variances for each Newton step, since they need no pass over the subjects.
    min_rounds, max_rounds, settled
        The variances lag behind the coefficients, so a few rounds always run. Then a step of less than one standard
        error ends the search.
    """

    line_variance: float = 0.04
    score_variance: float = 0.8
    relative_variance: tuple[float, ...] = (1.0, 0.1, 0.5, 1.0)
    pull_to_typical: tuple[float, ...] = (10.0, 4.0, 2.0, 2.0)
    pull_to_guess: float = 2.0
    extra_shrinkage: float = 1.5
    drift_shrinkage: float = 0.3
    updates: int = 2
    min_rounds: int = 4
    max_rounds: int = 20
    settled: float = 1.0


_SETTINGS = PriorSettings()


class GridLikelihood(ABC):
    """A concave log likelihood. Its parameters are an unpenalised baseline for each of `size` steps, then the rest."""

    size: int
    design: np.ndarray

    @abstractmethod
    def derivatives(self, theta: np.ndarray) -> tuple[float, np.ndarray, Callable[[], np.ndarray]]:
        """Return the log likelihood, its gradient, and a function that gives the information."""

    def __call__(self, theta: np.ndarray) -> Evaluation:
        value, gradient, information = self.derivatives(theta)
        hessian = cache(information)  # the priors and the step both need it; with no lasso, nothing is masked
        return Evaluation(-value, -gradient, lambda mask: hessian())


def bounded_exp(values: np.ndarray) -> np.ndarray:
    """Return exponentials of which a product of three is still finite."""
    return np.exp(np.clip(values, -200, 200))


def weighted_gram(design: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return designᵀ·diag(weight)·design, with no weight below 0. A product with its own transpose is half the work."""
    roots, total = np.sqrt(np.maximum(weight, 0)), np.zeros((design.shape[1],) * 2)
    precision = np.float32 if design.size > _ROUGH_GRAM else np.float64
    for start in range(0, len(design), _GRAM_ROWS):
        block = slice(start, start + _GRAM_ROWS)
        scaled = (design[block] * roots[block, None]).astype(precision, copy=False)
        total += scaled.T @ scaled
    return total


def fit_with_priors(
    likelihood: GridLikelihood, start: np.ndarray, owners: np.ndarray, kinds: np.ndarray, boldness: float = 1.0
) -> np.ndarray:
    """Return the baseline and the coefficients, of which those with the same owner and kind share a Gaussian prior.

    Newton's steps for the parameters alternate with MacKay's updates for the priors' variances.
    The score is at last multiplied by `boldness`.
    """
    size = likelihood.size
    priors = _Priors(owners, kinds, likelihood.design[:, : np.count_nonzero(kinds == LINE)].var(axis=0).sum())
    search = NewtonSearch(likelihood, start, len(likelihood.design))

    def step_under(ridge: np.ndarray) -> np.ndarray:
        penalty, before = Penalty(np.zeros(len(start)), np.append(np.zeros(size), ridge)), search.theta
        if step := search.propose(penalty):
            search.take(step, penalty)
        return (search.theta - before)[size:]

    for done in range(1, _SETTINGS.max_rounds + 1):
        information, pull, response = _without_baseline(search, size)
        for _ in range(_SETTINGS.updates):
            ridge = priors.ridge
            priors.update(information, pull)
        moved = step_under(ridge)
        if done >= _SETTINGS.min_rounds and moved @ information @ moved < _SETTINGS.settled:
            break
    step_under(np.where(kinds == DRIFT, _SETTINGS.drift_shrinkage, _SETTINGS.extra_shrinkage) * priors.ridge)
    coefficients = search.theta[size:]
    gained = (boldness * _stretch(coefficients, information, pull, priors.ridge) - 1) * coefficients
    stretched = search.theta + np.append(response @ gained, gained)
    return stretched if np.isfinite(likelihood(stretched).value) else search.theta


def _stretch(coefficients: np.ndarray, information: np.ndarray, pull: np.ndarray, ridge: np.ndarray) -> float:
    """Return the multiple of the coefficients whose score is nearest to that of the best ones under `ridge`."""
    best, weighted = np.linalg.solve(information + np.diag(ridge), pull), information @ coefficients
    return float(np.clip(best @ weighted / (coefficients @ weighted or 1.0), 1, _SETTINGS.extra_shrinkage))


def _without_baseline(search: NewtonSearch, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return I and p of the log likelihood to second order, p·b − b·I·b/2, with the baseline profiled out.

    The third array is how the best baseline moves with b.
    """
    gradient, hessian = search.loss.gradient, search.loss.hessian(np.ones(len(search.theta), dtype=bool))
    mixed = hessian[:size, size:]
    solved = np.linalg.solve(hessian[:size, :size], np.column_stack([gradient[:size], mixed]))
    profiled = mixed.T @ solved
    information = hessian[size:, size:] - profiled[:, 1:]
    return information, profiled[:, 0] - gradient[size:] + information @ search.theta[size:], -solved[:, 1:]


class _Priors:
    """The variance of each group of coefficients. `spread` is the total variance of the lines."""

    def __init__(self, owners: np.ndarray, kinds: np.ndarray, spread: float) -> None:
        keys, self._group = np.unique(len(KINDS) * owners + kinds, return_inverse=True)
        self._kind = keys % len(KINDS)
        self._line_guess = _SETTINGS.score_variance / max(spread, _SETTINGS.score_variance / _SETTINGS.line_variance)
        self._typical = self._line_guess * np.array(_SETTINGS.relative_variance)
        self._variance = self._typical[self._kind]

    @property
    def ridge(self) -> np.ndarray:
        return 1 / self._variance[self._group]

    def update(self, information: np.ndarray, pull: np.ndarray) -> None:
        """Move each variance toward its coefficients' squares for each degree of freedom that they use."""
        ridge, kind, to_guess = self.ridge, self._kind, _SETTINGS.pull_to_guess
        factor, failed = dpotrf(information + np.diag(ridge))
        if failed:  # rounding, under very large counts, where the priors hardly matter
            return
        root = dtrtri(factor)[0]  # of the covariance, which is root @ root.T
        freedom = np.bincount(self._group, np.clip(1 - ridge * np.einsum("ij,ij->i", root, root), 0, 1))
        squares = np.bincount(self._group, (root @ (pull @ root)) ** 2)
        guess = np.append(self._line_guess, self._typical[LINE] * np.array(_SETTINGS.relative_variance[1:]))
        observed = self._typical * np.bincount(kind, squares / self._variance, len(KINDS))
        self._typical = (observed + to_guess * guess) / (np.bincount(kind, freedom, len(KINDS)) + to_guess)
        to_typical = np.array(_SETTINGS.pull_to_typical)[kind]
        self._variance = (squares + to_typical * self._typical[kind]) / (freedom + to_typical)
