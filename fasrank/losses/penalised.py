"""From a loss to coefficients: the choice of penalty, redundant columns, and what to say when there is no minimum."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from fasrank.losses.newton import NoMinimum, Objective, columns, gram, minimise
from fasrank.ordering.limits import require_memory

_EVENTS_PER_COEFFICIENT = 3
_ALIAS_TOLERANCE = 1e-9  # the share of a column's variance that the earlier columns must leave unexplained


class PenaltyWarning(UserWarning):
    """The data do not support an unpenalised fit, so ``alpha="auto"`` added a ridge."""


@dataclass(frozen=True)
class Estimate:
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
    """

    slopes: np.ndarray
    intercepts: np.ndarray
    loss: float
    alpha: float
    aliased: np.ndarray


def fit_penalised(
    build: Callable[[np.ndarray], Objective],
    Z: np.ndarray,
    weight: np.ndarray,
    n_events: float,
    alpha: float | str,
    l1_ratio: float,
    names: Sequence[str] | None = None,
    n_predictors: int = 1,
) -> Estimate:
    """Minimise the loss that `build` makes from the centred, scaled matrix `Z`.

    `weight` is each row's part in the loss. `alpha` and `l1_ratio` are as in `CoxRanker`.
    """
    if alpha != "auto" and not (isinstance(alpha, Real) and 0 <= float(alpha) < np.inf):
        raise ValueError(f"alpha must be 'auto' or a number that is 0 or more, got {alpha!r}.")
    if not (isinstance(l1_ratio, Real) and 0 <= l1_ratio <= 1):
        raise ValueError(f"l1_ratio must be from 0 (ridge) to 1 (lasso), got {l1_ratio!r}.")
    n_columns = Z.shape[1]
    if alpha == "auto" and l1_ratio > 0:
        # About the largest score that a useless column reaches by chance.
        alpha = float(np.sqrt(n_events * np.log(n_columns + 1)) / l1_ratio)
    if alpha != "auto":
        return _fit(build, Z, weight, float(alpha), l1_ratio, names)

    if n_events < _EVENTS_PER_COEFFICIENT * n_columns * n_predictors:
        cause = f"{n_events:.0f} events are too few for {n_columns * n_predictors} unpenalised coefficients."
    else:
        try:
            return _fit(build, Z, weight, 0.0, 0.0, names)
        except _NoFit as error:
            cause = error.cause
    # As a prior, this ridge says that the linear predictor has a variance of about 1.
    estimate = _fit(build, Z, weight, float(n_columns), 0.0, names)
    warnings.warn(f"{cause} Fitted with a ridge, alpha={n_columns}; set alpha= to choose another.", PenaltyWarning, 4)
    return estimate


class _NoFit(ValueError):
    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause


def _fit(
    build: Callable[[np.ndarray], Objective],
    Z: np.ndarray,
    weight: np.ndarray,
    alpha: float,
    l1_ratio: float,
    names: Sequence[str] | None,
) -> Estimate:
    n_rows, n_columns = Z.shape
    if alpha == 0 and n_columns >= (used := np.count_nonzero(weight)):
        raise _NoFit(
            f"There are too many columns ({n_columns}) for the rows that enter the loss ({used}).",
            "Set alpha= above 0, or use fewer columns.",
        )
    if l1_ratio == 0 or alpha == 0:
        require_memory(48 * min(Z.shape) ** 2, f"A fit of {n_columns:,} columns without a lasso")
    aliased = _aliased(Z, weight) if alpha == 0 else np.zeros(n_columns, dtype=bool)
    # A ridge solution lies in the span of the rows, so a wide table needs only that many parameters.
    span = np.linalg.qr(Z.T)[0] if l1_ratio == 0 and n_columns > n_rows else None
    objective = build(columns(Z, ~aliased) if span is None else Z @ span)

    def by_column(theta: np.ndarray) -> np.ndarray:
        slopes = np.zeros((len(objective.slopes), n_columns))
        slopes[:, ~aliased] = theta[objective.slopes] if span is None else theta[objective.slopes] @ span.T
        return slopes

    try:
        theta = minimise(objective, alpha * l1_ratio, alpha * (1 - l1_ratio), float(weight.sum()))
    except NoMinimum as failure:
        moving = np.abs(by_column(failure.direction)).max(axis=0, initial=0)
        raise _diagnosis(moving, np.abs(failure.direction).max(), alpha, names) from None
    with np.errstate(all="ignore"):
        loss = objective(theta).value
    return Estimate(by_column(theta), np.delete(theta, objective.slopes.ravel()), loss, alpha, aliased)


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


def _diagnosis(moving: np.ndarray, largest: float, alpha: float, names: Sequence[str] | None) -> _NoFit:
    """Explain a failed search from how fast each column's coefficient, and any parameter at all, still moved."""
    if not moving.max(initial=0) > 1e-6 * largest:
        return _NoFit(
            "The fit did not converge: the event times do not determine the baseline of this model.",
            "Check that they vary and suit the chosen family, or use CoxRanker.",
        )
    culprits = np.argsort(-moving)[: min(5, np.count_nonzero(moving > 0.2 * moving.max()))]
    listing = ", ".join(repr(str(names[j])) if names is not None else f"column {j}" for j in culprits)
    return _NoFit(
        f"The fit did not converge: the coefficient of {listing} grows without limit. This is separation, as when "
        "a category has no events or a column predicts the outcome exactly.",
        f"Set alpha= above {alpha:g}, or remove the column.",
    )
