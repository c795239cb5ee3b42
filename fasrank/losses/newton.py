"""The one optimiser of the linear models: Newton's method with a line search, under an elastic net."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dposv

_STEP_TOLERANCE = 1e-6  # convergence is quadratic, so the error after such a step is near 1e-12
_MAX_STEPS = 300
_MAX_FLAT_STEPS = 4


class Evaluation(NamedTuple):
    """A loss at one point. `hessian(mask)` gives the rows and columns of the masked parameters, on demand."""

    value: float
    gradient: np.ndarray
    hessian: Callable[[np.ndarray], np.ndarray]


class Objective(Protocol):
    """A loss summed over subjects, in parameters whose natural size is about 1.

    `slopes[k, j]` is the position of column j's coefficient in the k-th linear predictor. The other
    parameters are intercepts, which are never penalised.
    """

    start: np.ndarray
    slopes: np.ndarray

    def __call__(self, theta: np.ndarray) -> Evaluation: ...


class NoMinimum(ArithmeticError):
    """The search ended without reaching a minimum; `direction` is the way in which it was still moving."""

    def __init__(self, direction: np.ndarray) -> None:
        self.direction = direction


@np.errstate(all="ignore")  # a trial point may overflow, and the line search then rejects it
def minimise(objective: Objective, l1: float, l2: float, total_weight: float) -> np.ndarray:
    """Return the parameters that minimise the loss plus l1·Σ|slope| + l2·Σ slope²/2, or raise `NoMinimum`.

    Convergence is judged by the step and not by the gradient, which also vanishes on the way to infinity.
    """
    theta = objective.start.copy()
    lasso, ridge = np.zeros((2, len(theta)))
    lasso[objective.slopes], ridge[objective.slopes] = l1, l2

    def evaluate(point: np.ndarray) -> tuple[Evaluation, float]:
        loss = objective(point)
        total = loss.value + lasso @ np.abs(point) + ridge @ point**2 / 2
        return loss, total if np.isfinite(total) and np.isfinite(loss.gradient).all() else np.nan

    loss, value = evaluate(theta)
    step, flat_steps = np.zeros_like(theta), 0
    for _ in range(_MAX_STEPS):
        gradient = loss.gradient + ridge * theta
        active, complete = _working_set(theta, gradient, lasso)
        if not active.any():
            return theta
        hessian = loss.hessian(active) + np.diag(ridge[active])
        if np.isnan(value) or not np.isfinite(hessian).all():
            break
        step = np.zeros_like(theta)
        step[active], exact = _newton_step(hessian, gradient[active], theta[active], lasso[active])
        if exact and complete and (np.abs(step) <= _STEP_TOLERANCE * np.maximum(1, np.abs(theta))).all():
            return theta + step

        slope = gradient @ step + lasso @ (np.abs(theta + step) - np.abs(theta))
        flat_steps = flat_steps + 1 if complete and -slope < 1e-11 * total_weight else 0
        if flat_steps > _MAX_FLAT_STEPS:
            break
        rounding = 1e-13 * (abs(value) + total_weight)
        for length in 0.5 ** np.arange(50):
            trial_loss, trial_value = evaluate(theta + length * step)
            if trial_value <= value + 1e-4 * length * slope + rounding:
                break
        else:
            break
        theta, loss, value = theta + length * step, trial_loss, trial_value
    raise NoMinimum(step)


def gram(left: np.ndarray, weight: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return leftᵀ·diag(weight)·right, in blocks of rows that stay in the processor's cache."""
    total = np.zeros((left.shape[1], right.shape[1]))
    for start in range(0, len(weight), 2048):
        rows = slice(start, start + 2048)
        total += (left[rows] * weight[rows, None]).T @ right[rows]
    return total


def columns(design: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return the masked columns, with no copy when that is all of them."""
    return design if mask.all() else design[:, mask]


def _working_set(theta: np.ndarray, gradient: np.ndarray, lasso: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the parameters to move, and whether they include all that should.

    The lasso holds most at zero. Freeing a few at a time keeps the Hessian small however wide the table is.
    """
    active = (theta != 0) | (lasso == 0)
    if active.all():
        return active, True
    pull = np.where(active, 0, np.abs(gradient) - lasso)
    waiting = np.argsort(-pull)[: np.count_nonzero(pull > 0)]
    room = max(20, int(active.sum()))
    active[waiting[:room]] = True
    return active, len(waiting) <= room


def _newton_step(
    hessian: np.ndarray, gradient: np.ndarray, theta: np.ndarray, lasso: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Return the step to the minimum of the quadratic model, and whether that model was convex and was solved."""
    _, step, failed = dposv(hessian, -gradient)
    convex = not failed
    if failed:
        # Reflecting negative curvature keeps the step downhill. Under a lasso, zero curvature is no fault.
        values, vectors = np.linalg.eigh(hessian)
        floor = max(1e-10 * np.abs(values).max(), 1e-100)
        convex = bool(lasso.any() and values[0] > -floor)
        values = np.maximum(np.abs(values), floor)
        hessian, step = (vectors * values) @ vectors.T, -vectors @ (gradient @ vectors / values)
    if not lasso.any():
        return step, convex

    from fasrank.losses.lasso import lasso_step  # only a lasso pays for loading Numba

    step, solved = lasso_step(hessian, gradient, theta, lasso)
    return step, convex and solved
