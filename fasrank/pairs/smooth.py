"""Smooth survival models whose penalties are estimated along with the coefficients."""

import numpy as np
from scipy.spatial.distance import cdist

from fasrank.pairs.base import CurveMargins
from fasrank.pairs.basis import SmoothBasis
from fasrank.pairs.likelihood import GridLikelihood, Link, survival
from fasrank.pairs.training import Training

# Lines, curves and the surface of interactions: each kind has a typical variance, and each covariate its own around it.
_FIRST_VARIANCE = 0.04
_RELATIVE_VARIANCE = np.array([1.0, 0.1, 0.5])
_PULL_TO_TYPICAL = np.array([10.0, 4.0, 2.0])  # in degrees of freedom
_EXTRA_SHRINKAGE = 1.5  # an order suffers less from too much penalty than from too little
_MIN_ROUNDS, _MAX_ROUNDS = 4, 20
_CENTRES = 100
_BANDWIDTH = 1.3


class SmoothModel(CurveMargins):
    """An additive model of survival, optionally with a smooth surface for the interactions.

    Each covariate's line and curves have Gaussian priors, whose variances maximise the approximate marginal
    likelihood. So a curve or an interaction is used as far as the data support it, and no folds are needed.

    Parameters
    ----------
    link : {"hazards", "odds"}
        What is proportional between subjects. Under "odds", differences between them fade with time.
    surface : bool
        Add a Gaussian-kernel function of all covariates together.
    """

    def __init__(self, link: Link = "hazards", surface: bool = False) -> None:
        self.link = link
        self.surface = surface

    def _fit(self, training: Training) -> None:
        if self.link not in ("hazards", "odds"):
            raise ValueError(f"link must be 'hazards' or 'odds', got {self.link!r}.")
        likelihood = GridLikelihood(training, self.link)
        basis = self.basis_ = SmoothBasis(training.X, training.sources, likelihood.residuals)
        design, owners = basis.design(training.X), basis.owners
        kinds = (np.arange(len(owners)) >= basis.n_lines).astype(np.int64)
        coefficients = _fit_with_priors(likelihood, design, np.zeros(len(owners)), owners, kinds)
        self.surface_ = None
        if self.surface and coefficients.any():
            effects = np.array([(design[:, owners == k] @ coefficients[owners == k]).std() for k in np.unique(owners)])
            relevance = effects[np.searchsorted(np.unique(owners), owners[: basis.n_lines])]
            self.surface_ = _Surface(design[:, : basis.n_lines], relevance, len(effects), training.seed)
            bumps = self.surface_.features(design[:, : basis.n_lines])
            extra = (0, bumps.shape[1])
            owners, kinds = np.pad(owners, extra), np.pad(kinds, extra, constant_values=2)
            coefficients = _fit_with_priors(
                likelihood, np.hstack([design, bumps]), np.pad(coefficients, extra), owners, kinds
            )
        self.coefficients_, self.thresholds_ = coefficients, likelihood.thresholds

    def profiles(self, X: np.ndarray) -> np.ndarray:
        design = self.basis_.design(X)
        # Unlike a BLAS product, einsum gives a row the same bits whatever rows come with it.
        score = np.einsum("ij,j->i", design, self.coefficients_[: design.shape[1]])
        if self.surface_ is not None:
            score += self.surface_.value(design[:, : self.basis_.n_lines], self.coefficients_[design.shape[1] :])
        return survival(self.link, score[:, None] + self.thresholds_)


class _Surface:
    """Nyström features of a Gaussian kernel that is narrower along the covariates that matter more.

    The centres are drawn from a normal law like the subjects', so that the model keeps nobody's row.
    """

    def __init__(self, lines: np.ndarray, relevance: np.ndarray, variance: float, seed: int) -> None:
        self._stretch = np.sqrt(relevance / (relevance @ lines.var(axis=0))) / _BANDWIDTH
        mixing = np.random.default_rng(seed).standard_normal((_CENTRES, len(lines))) / np.sqrt(len(lines))
        centres = mixing @ lines
        self._centres = centres * self._stretch
        values, vectors = np.linalg.eigh(self._bumps(centres))
        self._whiten = vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
        bumps = self._bumps(lines[:: 1 + len(lines) // 5000])
        self._mean = bumps.mean(axis=0)
        self._whiten *= np.sqrt(variance / ((bumps @ self._whiten).var(axis=0).sum() + 1e-12))

    def features(self, lines: np.ndarray) -> np.ndarray:
        return (self._bumps(lines) - self._mean) @ self._whiten

    def value(self, lines: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return np.einsum("ij,j->i", self._bumps(lines) - self._mean, self._whiten @ coefficients)

    def _bumps(self, lines: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(lines * self._stretch, self._centres, "sqeuclidean") / 2)


def _fit_with_priors(
    likelihood: GridLikelihood, design: np.ndarray, coefficients: np.ndarray, owners: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """Alternate Newton steps for the coefficients with MacKay's updates for the variance of each group of them."""
    keys, group = np.unique(3 * owners + kinds, return_inverse=True)
    kind = keys % 3
    typical = _FIRST_VARIANCE * _RELATIVE_VARIANCE
    variance = typical[kind]
    for done in range(1, _MAX_ROUNDS + 1):
        gradient, information = likelihood.expand(design, coefficients)
        pull = gradient + information @ coefficients
        for _ in range(2):
            ridge = 1 / variance[group]
            covariance = np.linalg.inv(information + np.diag(ridge))
            target = covariance @ pull
            freedom = np.bincount(group, np.clip(1 - ridge * np.diag(covariance), 0, 1))
            squares = np.bincount(group, target**2)
            prior = np.append(_FIRST_VARIANCE, typical[0] * _RELATIVE_VARIANCE[1:])
            typical = (typical * np.bincount(kind, squares / variance, 3) + 2 * prior) / (
                np.bincount(kind, freedom, 3) + 2
            )
            variance = (squares + _PULL_TO_TYPICAL[kind] * typical[kind]) / (freedom + _PULL_TO_TYPICAL[kind])
        previous, coefficients = coefficients, likelihood.advance(design, coefficients, target, ridge)
        if done >= _MIN_ROUNDS and (design @ (coefficients - previous)).std() < 0.02:
            break
    ridge = _EXTRA_SHRINKAGE / variance[group]
    gradient, information = likelihood.expand(design, coefficients)
    target = np.linalg.solve(information + np.diag(ridge), gradient + information @ coefficients)
    return likelihood.advance(design, coefficients, target, ridge)
