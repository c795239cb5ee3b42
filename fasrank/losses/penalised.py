"""From a loss to coefficients: the choice of penalty, redundant columns, and what to say when there is no minimum."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from fasrank.losses.newton import NoMinimum, Objective, columns, gram, minimise
from fasrank.metrics.inputs import copies
from fasrank.system.errors import AdvisedError
from fasrank.system.memory import require_memory

_EVENTS_PER_COEFFICIENT = 3  # with fewer, an unpenalised fit is mostly noise even if it exists
_ALIAS_TOLERANCE = 1e-9  # the share of a column's variance that the earlier columns must leave unexplained

Covariance = Callable[[Any, np.ndarray], np.ndarray]  # from an objective and its minimum


class PenaltyWarning(UserWarning):
    """The data do not support an unpenalised fit, so ``alpha="auto"`` added a ridge."""


class NoFitError(AdvisedError):
    """The loss has no minimum that the search could reach."""


@dataclass(frozen=True)
class PenalisedFit:
    """A converged fit on a standardised matrix.

    Attributes
    ----------
    slopes : ndarray of shape (n_predictors, n_columns)
    intercepts : ndarray
        The unpenalised parameters.
    loss : float
        The loss without its penalty.
    alpha : float
        The penalty that was used.
    aliased : ndarray of bool, shape (n_columns,)
        Columns held at zero in an unpenalised fit because earlier ones determine them.
    covariance : ndarray or None
        Of an unpenalised fit, if asked for: of the slopes that are not aliased, row by row, and then the intercepts.
    """

    slopes: np.ndarray
    intercepts: np.ndarray
    loss: float
    alpha: float
    aliased: np.ndarray
    covariance: np.ndarray | None


def fit_penalised(
    build: Callable[[np.ndarray], Objective],
    Z: np.ndarray,
    weight: np.ndarray,
    event_weight: np.ndarray,
    alpha: float | str,
    l1_ratio: float,
    names: Sequence[str] | None = None,
    n_predictors: int = 1,
    about: str = "",
    covariance: Covariance | None = None,
) -> PenalisedFit:
    """Minimise the loss that `build` makes from the centred, scaled matrix `Z`.

    `weight` is each row's part in the loss, and `event_weight` holds the sample weights of the events. `alpha` and
    `l1_ratio` are as in `CoxRanker`. A message about the fit opens with `about`. An unpenalised estimate has
    the `covariance`, if that is given.
    """
    if alpha not in ("auto", "ridge") and not (isinstance(alpha, Real) and 0 <= float(alpha) < np.inf):
        raise ValueError(f"alpha must be 'auto', 'ridge' or a number that is 0 or more, got {alpha!r}.")
    if not (isinstance(l1_ratio, Real) and 0 <= l1_ratio <= 1):
        raise ValueError(f"l1_ratio must be from 0 (ridge) to 1 (lasso), got {l1_ratio!r}.")
    if alpha == "ridge" and l1_ratio > 0:
        raise ValueError(f"alpha='ridge' contradicts l1_ratio={l1_ratio}. For a lasso, use 'auto' or a number.")
    fit = partial(_fit, build, Z, weight, names, about, covariance, l1_ratio)
    if not isinstance(alpha, str):
        return fit(float(alpha))

    n_columns, n_events = Z.shape[1], count_events(event_weight)
    unit = event_weight.sum() / n_events
    if l1_ratio > 0:  # about the largest score that a useless column reaches by chance
        return _raise_until_fit(fit, unit * np.sqrt(n_events * np.log(n_columns + 1)) / l1_ratio)
    ridge = unit * n_columns  # as a prior, this says that the linear predictor has a variance of about 1
    if alpha == "ridge":
        return _raise_until_fit(fit, ridge)
    if n_events < _EVENTS_PER_COEFFICIENT * n_columns * n_predictors:
        cause = f"{about}There are too few events ({n_events:.0f}) for the coefficients ({n_columns * n_predictors})."
    else:
        try:
            return fit(0.0)
        except NoFitError as error:
            cause = error.reason
    estimate = _raise_until_fit(fit, ridge)
    message = f"{cause} Fitted with a ridge instead, alpha={estimate.alpha:g}; set alpha= to choose another."
    warnings.warn(message, PenaltyWarning, stacklevel=2)
    return estimate


def count_events(event_weight: np.ndarray) -> float:
    """Return the number of events, where a whole weight is a count. The scale of sampling weights does not matter."""
    return float(copies(event_weight).sum())


def _raise_until_fit(fit: Callable[[float], PenalisedFit], alpha: float) -> PenalisedFit:
    """Fit with a penalty that grows tenfold at a time, as one may have to when a scale can shrink onto one subject."""
    for factor in (1, 10, 100, 1000):
        with suppress(NoFitError):
            return fit(float(alpha * factor))
    return fit(float(alpha * 10_000))


def _fit(
    build: Callable[[np.ndarray], Objective],
    Z: np.ndarray,
    weight: np.ndarray,
    names: Sequence[str] | None,
    about: str,
    covariance: Covariance | None,
    l1_ratio: float,
    alpha: float,
) -> PenalisedFit:
    n_rows, n_columns = Z.shape
    if alpha == 0 and n_columns >= (used := np.count_nonzero(weight)):
        raise NoFitError(
            f"{about}There are too many columns ({n_columns}) for the rows that enter the loss ({used}).",
            "Set alpha= above 0, or use fewer columns.",
        )
    if l1_ratio == 0 or alpha == 0:
        require_memory(48 * min(Z.shape) ** 2, f"A fit of {n_columns:,} columns without a lasso", "Set l1_ratio=")
    aliased = _aliased(Z, weight) if alpha == 0 else np.zeros(n_columns, dtype=bool)
    # A ridge solution lies in the span of the rows, so a wide table needs only that many parameters.
    span = np.linalg.qr(Z.T)[0] if l1_ratio == 0 and n_columns > n_rows else None
    objective = build(columns(Z, ~aliased) if span is None else Z @ span)

    def by_column(theta: np.ndarray) -> np.ndarray:
        slopes = np.zeros((len(objective.slopes), n_columns))
        slopes[:, ~aliased] = theta[objective.slopes] if span is None else theta[objective.slopes] @ span.T
        return slopes

    try:
        theta, loss = minimise(objective, alpha * l1_ratio, alpha * (1 - l1_ratio), float(weight.sum()))
    except NoMinimum as failure:
        moving = np.abs(by_column(failure.direction)).max(axis=0, initial=0)
        raise _diagnosis(moving, np.abs(failure.direction).max(), alpha, names, about) from None
    intercepts, matrix = np.delete(np.arange(len(theta)), objective.slopes.ravel()), None
    if alpha == 0 and covariance is not None:
        order = np.append(objective.slopes, intercepts)
        matrix = covariance(objective, theta)[np.ix_(order, order)]
    return PenalisedFit(by_column(theta), theta[intercepts], loss, alpha, aliased, matrix)


def _aliased(Z: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Mark each column that is constant, or a linear function of earlier columns, on the weighted rows."""
    share = weight / weight.sum()
    mean = share @ Z
    residual = gram(Z, share, Z) - np.outer(mean, mean)
    aliased = np.zeros(len(mean), dtype=bool)
    for j in range(len(mean)):
        aliased[j] = residual[j, j] < _ALIAS_TOLERANCE
        if not aliased[j]:
            residual[j + 1 :, j + 1 :] -= np.outer(residual[j + 1 :, j], residual[j, j + 1 :] / residual[j, j])
    return aliased


def _diagnosis(moving: np.ndarray, largest: float, alpha: float, names: Sequence[str] | None, about: str) -> NoFitError:
    """Explain a failed search from how fast each column's coefficient, and any parameter at all, still moved."""
    if not moving.max(initial=0) > 1e-6 * largest:
        return NoFitError(
            f"{about}The fit did not converge: the event times do not determine the baseline of this model.",
            "Check that they vary and suit the chosen family, or use CoxRanker.",
        )
    culprits = np.argsort(-moving)[: min(5, np.count_nonzero(moving > 0.2 * moving.max()))]
    listing = ", ".join(repr(str(names[j])) if names is not None else f"column {j}" for j in culprits)
    return NoFitError(
        f"{about}The fit did not converge: the coefficient of {listing} keeps growing. This is separation, as when "
        "a category has no events or very few subjects, or columns predict the outcome exactly.",
        f"Set alpha= above {alpha:g}, or remove the column.",
    )
