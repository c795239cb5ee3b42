"""The censored likelihood of any parametric law, and its fit on a prepared matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, pairwise

import numpy as np

from fasrank.losses.laws import GUMBEL, LAPLACE, LOGISTIC, NORMAL, Law, LocationScale, Terms
from fasrank.losses.newton import Evaluation, columns, gram, inverse
from fasrank.losses.penalised import PenalisedFit, fit_penalised
from fasrank.system.arrays import all_whole, mean_and_spread, row_dots

AFT_NOISE = {"weibull": GUMBEL, "lognormal": NORMAL, "loglogistic": LOGISTIC}


@dataclass(frozen=True)
class Specification:
    """A law, and how its predictors depend on the covariates.

    Attributes
    ----------
    law : Law
    intercepts : tuple of float
        Starting values for the first predictors. Any further predictor has no intercept.
    varying : tuple of bool
        For each predictor, whether it has a coefficient for each column.
    clock : {"log", "standard", "raw"}
        The law is that of the centred log time, of the standardised time, or of the time as given.
    """

    law: Law
    intercepts: tuple[float, ...]
    varying: tuple[bool, ...]
    clock: str = "log"


@dataclass(frozen=True)
class Clock:
    """The map from a time to the law's variable y, which makes a fit independent of the unit of time."""

    log: bool
    centre: float = 0.0
    spread: float = 1.0

    def __call__(self, time: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return ((np.log(np.maximum(time, 0)) if self.log else time) - self.centre) / self.spread


class CensoredLikelihood:
    """Minus the log-likelihood, as an `Objective`.

    `kind` is 0 for an event at y, 1 for an event after y (censored), and 2 for an event at or before y. A subject who
    enters late has a second row, censored at entry and of negative weight. `subjects` gives each row's row of `Z`.
    """

    def __init__(
        self,
        Z: np.ndarray,
        model: Specification,
        y: np.ndarray,
        kind: np.ndarray,
        weight: np.ndarray,
        subjects: np.ndarray | None = None,
    ) -> None:
        order = np.argsort(kind, kind="stable")
        self.subjects = order if subjects is None else subjects[order]
        self.y, self.weight = y[order], weight[order]
        edges = np.searchsorted(kind[order], range(4))
        functions = (model.law.log_density, model.law.log_survival, self._log_failure)
        self.groups = [(f, slice(a, b)) for f, (a, b) in zip(functions, pairwise(edges), strict=True) if a < b]
        self.law = model.law

        full = np.ones((len(y), 1 + Z.shape[1]), order="F")
        full[:, 1:] = Z.take(self.subjects, axis=0)
        self.designs = [
            full[:, int(k >= len(model.intercepts)) : None if varies else 1] for k, varies in enumerate(model.varying)
        ]
        ends = np.cumsum([design.shape[1] for design in self.designs])
        self.blocks = [slice(end - design.shape[1], end) for design, end in zip(self.designs, ends, strict=True)]
        self.slopes = ends[list(model.varying), None] + np.arange(-Z.shape[1], 0)
        self.start = np.zeros(ends[-1])
        self.start[[block.start for block in self.blocks[: len(model.intercepts)]]] = model.intercepts

    def __call__(self, theta: np.ndarray) -> Evaluation:
        value, first, second = self._terms(theta)

        def hessian(mask: np.ndarray) -> np.ndarray:
            designs = [columns(design, mask[block]) for design, block in zip(self.designs, self.blocks, strict=True)]
            edges = np.cumsum([0] + [design.shape[1] for design in designs])
            parts, total = [slice(*pair) for pair in pairwise(edges)], np.empty((edges[-1], edges[-1]))
            for a, b in combinations_with_replacement(range(len(designs)), 2):
                block = gram(designs[b], -second[a, b] * self.weight, designs[a])
                total[parts[b], parts[a]], total[parts[a], parts[b]] = block, block.T
            return total

        gradient = [(row * self.weight) @ design for row, design in zip(first, self.designs, strict=True)]
        return Evaluation(-float(self.weight @ value), -np.concatenate(gradient), hessian)

    @np.errstate(all="ignore")  # a far subject's terms may underflow
    def covariance(self, theta: np.ndarray) -> np.ndarray:
        """Return the covariance of the maximum `theta`. Weights that are not counts get the sandwich, as in Cox's."""
        if self.law == LocationScale(LAPLACE):  # all its curvature is at its corner, where a maximum puts some subjects
            plain = inverse(self._score_variance(theta, power=1))
        else:
            plain = inverse(self(theta).hessian(np.ones(len(theta), dtype=bool)))
        return plain if all_whole(self.weight) else plain @ self._score_variance(theta, power=2) @ plain

    def _score_variance(self, theta: np.ndarray, power: int) -> np.ndarray:
        """Sum over the subjects the square of each one's score, times a `power` of its weight."""
        first = self._terms(theta).first * np.sign(self.weight)
        by_row = np.hstack([row[:, None] * design for row, design in zip(first, self.designs, strict=True)])
        scores, weight = np.zeros((self.subjects.max() + 1, len(theta))), np.zeros(self.subjects.max() + 1)
        np.add.at(scores, self.subjects, by_row)
        weight[self.subjects] = np.abs(self.weight) ** power
        return gram(scores, weight, scores)

    def _terms(self, theta: np.ndarray) -> Terms:
        predictors = np.array([design @ theta[block] for design, block in zip(self.designs, self.blocks, strict=True)])
        parts = [function(self.y[rows], predictors[:, rows]) for function, rows in self.groups]
        return Terms(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))

    def _log_failure(self, y: np.ndarray, predictors: np.ndarray) -> Terms:
        value, first, second = self.law.log_survival(y, predictors)
        odds = 1 / np.expm1(-value)
        return Terms(np.log(-np.expm1(value)), -odds * first, -odds * (second + (1 + odds) * first[:, None] * first))


@dataclass(frozen=True)
class ParametricFit:
    """A parametric model on a prepared matrix. `log_likelihood` is that of the times in their own unit."""

    model: Specification
    clock: Clock
    estimate: PenalisedFit
    log_likelihood: float

    def risk(self, Z: np.ndarray) -> np.ndarray:
        """Return minus the first predictor that varies, which for an AFT model is the location over the scale."""
        return -row_dots(Z, self.estimate.slopes[0])

    def survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return P(T > t | z), of shape (n, len(times)). A column of `times` gives each row its own."""
        predictors = np.zeros((len(self.model.varying), len(Z)))
        predictors[list(self.model.varying)] = [row_dots(Z, slopes) for slopes in self.estimate.slopes]
        predictors[: len(self.model.intercepts)] += self.estimate.intercepts[:, None]
        # Far outside the training data, an exponential of a predictor must stay finite and positive.
        if len(predictors) > 2:
            np.clip(predictors[2], -300, 300, out=predictors[2])
        with np.errstate(all="ignore"):
            return self.model.law.survival(self.clock(np.asarray(times, dtype=np.float64)), predictors[:, :, None])


def fit_parametric(
    model: Specification,
    Z: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    weight: np.ndarray,
    entry: np.ndarray | None,
    alpha: float | str,
    l1_ratio: float,
    names: Sequence[str] | None,
) -> ParametricFit:
    """Maximise the penalised likelihood of `model`. The other arguments are as in `fit_cox`.

    A law of the log time has no density at zero. An event at zero therefore counts as one at or before the
    first positive time, and a subject censored at zero has likelihood 1.
    """
    if len(model.intercepts) > 1 and np.ptp(time[time >= time[event].min()]) == 0:
        raise ValueError(
            f"Every event is at time {time[event][0]:g} and no subject is followed for longer, so the spread of the "
            "times cannot be estimated. Check the time column, or use CoxRanker."
        )
    kind = (~event).astype(np.int8)
    if model.clock != "standard" and (zero := time == 0).any():
        if not (event & ~zero).any():
            raise ValueError("Every event is at time zero, where this model has no density. Use CoxRanker.")
        kind[zero & event] = 2
        time = np.where(zero, time[~zero].min(), time)
        if not (kept := event | ~zero).all():
            Z, time, kind, weight = Z[kept], time[kept], kind[kept], weight[kept]

    clock = _choose_clock(model.clock, time, weight)
    late = np.flatnonzero(np.isfinite(clock(entry))) if entry is not None else np.arange(0)
    build = partial(
        CensoredLikelihood,
        model=model,
        y=clock(time if entry is None else np.append(time, entry[late])),
        kind=np.append(kind, np.ones_like(kind[late])),
        weight=np.append(weight, -weight[late]),
        subjects=np.append(np.arange(len(time)), late),
    )
    fit = partial(fit_penalised, n_predictors=sum(model.varying), covariance=CensoredLikelihood.covariance)
    estimate = fit(build, Z, weight, weight[kind != 1], alpha, l1_ratio, names)
    change_of_variable = (weight * (kind == 0)) @ (np.log(clock.spread) + (np.log(time) if clock.log else 0 * time))
    return ParametricFit(model, clock, estimate, float(-estimate.loss - change_of_variable))


def _choose_clock(kind: str, time: np.ndarray, weight: np.ndarray) -> Clock:
    mean, spread = mean_and_spread(time, weight)
    if kind == "log":  # dividing by the mean makes the starting point the exponential law that fits the times
        return Clock(True, float(np.log(mean)))
    return Clock(False, mean, spread) if kind == "standard" else Clock(False)


def aft_model(distribution: str, varying: tuple[bool, ...] = (True, False)) -> Specification:
    """Return an accelerated failure time model. By default its location varies, and everyone has one scale."""
    if distribution not in AFT_NOISE:
        raise ValueError(f"distribution must be one of {', '.join(map(repr, AFT_NOISE))}, got {distribution!r}.")
    return Specification(LocationScale(AFT_NOISE[distribution]), (0.0, 1.0), varying)


def fit_aft(
    Z: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    weight: np.ndarray | None = None,
    entry: np.ndarray | None = None,
    *,
    distribution: str = "weibull",
    alpha: float | str = 1.0,
    l1_ratio: float = 0.0,
    names: Sequence[str] | None = None,
) -> ParametricFit:
    """Fit an accelerated failure time model with no preparation or checking of the data, like `fit_cox`.

    Parameters
    ----------
    Z, time, event, weight, entry, alpha, l1_ratio, names
        As in `fit_cox`.
    distribution : str
        As in `AFTRanker`.

    Returns
    -------
    ParametricFit
        With ``risk(Z)`` and ``survival(Z, times)``.
    """
    weight = np.ones(len(time)) if weight is None else weight
    return fit_parametric(aft_model(distribution), Z, time, event, weight, entry, alpha, l1_ratio, names)
