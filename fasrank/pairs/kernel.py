"""A proportional-odds model, additive but for a smooth surface of interactions."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csc_array
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from fasrank.pairs.additive import HazardLikelihood
from fasrank.pairs.basis import SmoothBasis
from fasrank.pairs.curves import CurveMargins
from fasrank.pairs.priors import SURFACE, GridLikelihood, bounded_exp, fit_with_priors, weighted_gram
from fasrank.pairs.training import Training
from fasrank.system.arrays import row_dots

_CENTRES = 100  # enough for a surface this smooth; each adds a parameter to every Newton step
_BANDWIDTH = 1.3  # in deviations of the subjects' spread: wide, since few events cannot support a rough surface
_SURFACE_ROWS = 5000  # enough to learn that spread
_TINY = 1e-100  # keeps the log of an impossible interval finite


class KernelOdds(CurveMargins):
    """The log odds of having failed by any time are a baseline plus a score, so differences in hazard fade with time.

    The score is a smooth function of each covariate, plus a Gaussian-kernel function of all of them together.
    Penalties are estimated with the coefficients, so each part is used as far as the data support it.

    Under delayed entry the odds are those of failing at each step. The odds of having failed rest on the time before
    entry, which nobody saw, and with age as the scale they make every effect fade.
    """

    by_step_ = False
    surface_: "_Surface | None"

    def _learn_hazard(self, training: Training) -> None:
        basis = self.basis_ = SmoothBasis(training.X, training.sources, training.residuals)
        design, owners = basis.design(training.X), basis.owners
        self.by_step_ = bool(training.missed.any())
        likelihood = (HazardLikelihood if self.by_step_ else _OddsLikelihood)(training, design)
        failing = training.hazard if self.by_step_ else 1 - np.cumprod(1 - training.hazard)
        start = np.append(logit(failing), np.zeros(len(owners)))
        theta = fit_with_priors(likelihood, start, owners, basis.kinds)
        self.baseline_, additive = np.split(theta, [likelihood.size])
        if basis.rotated:  # a surface would need the principal components, which no model may keep
            self.surface_, self.coefficients_ = None, basis.collapse(additive)
            return

        sources, source = np.unique(owners, return_inverse=True)
        effects = np.array([(design[:, owners == k] @ additive[owners == k]).std() for k in sources])
        lines = design[:, : basis.n_lines]
        self.surface_ = _Surface(lines, effects[source[: basis.n_lines]] + 1e-9, len(sources), training.seed)
        likelihood.design = np.hstack([design, self.surface_.bumps(lines) @ self.surface_.whiten])
        extra = (0, self.surface_.whiten.shape[1])
        kinds = np.pad(basis.kinds, extra, constant_values=SURFACE)
        theta = fit_with_priors(likelihood, np.pad(theta, extra), np.pad(owners, extra), kinds, training.boldness)
        self.baseline_, additive, surface = np.split(theta, [likelihood.size, len(start)])
        self.coefficients_ = np.append(additive, self.surface_.whiten @ surface)

    def _fitted_curves(self, X: np.ndarray) -> np.ndarray:
        design = self.basis_.design(X)
        additive, surface = np.split(self.coefficients_, [design.shape[1]])
        score = row_dots(design, additive)
        if self.surface_ is not None:
            score += row_dots(self.surface_.bumps(design[:, : self.basis_.n_lines]), surface)
        spared = 1 / (1 + np.outer(bounded_exp(score), bounded_exp(self.baseline_)))
        return np.cumprod(spared, axis=1) if self.by_step_ else spared


class _Surface:
    """Nyström features of a Gaussian kernel that is narrower along the covariates that matter more.

    Each coordinate of a centre is drawn on its own, so the centres are neither subjects nor mixtures of them.
    ``bumps(lines) @ whiten`` has the given total variance.
    """

    def __init__(self, lines: np.ndarray, relevance: np.ndarray, variance: float, seed: int) -> None:
        lines = lines[:: 1 + len(lines) // _SURFACE_ROWS]
        self._stretch = np.sqrt(relevance / (relevance @ lines.var(axis=0) or 1.0)) / _BANDWIDTH
        centres = np.random.default_rng(seed).standard_normal((_CENTRES, lines.shape[1])) * lines.std(axis=0)
        self._centres, self._mean = centres * self._stretch, np.zeros(_CENTRES)
        values, vectors = np.linalg.eigh(self.bumps(centres))
        self._mean = self.bumps(lines).mean(axis=0)
        self.whiten = vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
        self.whiten *= np.sqrt(variance / ((self.bumps(lines) @ self.whiten).var(axis=0).sum() + 1e-12))

    def bumps(self, lines: np.ndarray) -> np.ndarray:
        bumps = cdist(lines * self._stretch, self._centres, "sqeuclidean")
        bumps *= -0.5
        np.exp(bumps, out=bumps)
        bumps -= self._mean
        return bumps


class _OddsLikelihood(GridLikelihood):
    """P(T ≤ t_k) = expit(baseline_k + score). Each subject's time lies between two of these, or past the last known."""

    def __init__(self, training: Training, design: np.ndarray) -> None:
        size, steps, failed = len(training.grid), training.steps, training.failed
        self.design, self.size, self._counts = design, size, training.weight[:, None]
        # Indices into the baseline with an infinity added at each end.
        self._ends = np.column_stack([steps - failed, np.where(failed, steps, size + 1)])
        self._steps = np.clip(self._ends.ravel() - 1, 0, size - 1)  # any value at an infinite end is 0
        # Half a subject who outlives the grid keeps the baseline finite if nobody else does.
        self._phantom = 0.5 * (self._ends[:, 0] < size).all()

    def derivatives(self, theta: np.ndarray) -> tuple[float, np.ndarray, Callable[[], np.ndarray]]:
        size, (baseline, coefficients) = self.size, np.split(theta, [self.size])
        alive, last = self._alive(baseline, coefficients), expit(baseline[-1])
        chance = np.maximum(alive[:, :1] - alive[:, 1:], _TINY)
        value = (self._counts * np.log(chance)).sum() - self._phantom * np.logaddexp(0, baseline[-1])
        slopes = alive * (1 - alive) * [-1, 1] / chance
        first = self._counts * slopes
        gradient = np.append(self._sums(first), first.sum(axis=1) @ self.design)
        gradient[size - 1] -= self._phantom * last

        def information() -> np.ndarray:
            second, across = first * (slopes + 1 - 2 * alive), first[:, 0] * slopes[:, 1]
            beside = np.bincount(self._ends[:, 0], across, size + 1)[1:size]
            own = np.diag(self._sums(second) + 1e-9) + np.diag(beside, 1) + np.diag(beside, -1)
            own[-1, -1] += self._phantom * last * (1 - last)
            mixed = self._by_step(second + across[:, None]) @ self.design
            scores = weighted_gram(self.design, second.sum(axis=1) + 2 * across)
            return np.block([[own, mixed], [mixed.T, scores]])

        return value if (np.diff(baseline) > 0).all() else -np.inf, gradient, information

    def _alive(self, baseline: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return each subject's chance of outliving the two ends of their interval."""
        return expit(
            -np.concatenate([[-np.inf], baseline, [np.inf]])[self._ends] - (self.design @ coefficients)[:, None]
        )

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Add up each subject's two values at the steps of their two ends."""
        return np.bincount(self._steps, values.ravel(), self.size)

    def _by_step(self, values: np.ndarray) -> csc_array:
        """Return those values as a matrix of steps x subjects."""
        return csc_array((values.ravel(), self._steps, np.arange(0, values.size + 1, 2)), (self.size, len(values)))
