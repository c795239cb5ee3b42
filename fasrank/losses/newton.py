"""The one Newton search, for the losses and the smooth models of pairs: with a line search, under an elastic net."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dposv

_STEP_TOLERANCE = 1e-6  # convergence is quadratic, so the error after such a step is far smaller still
_NEAR = 0.05  # after a step this short, the last Hessian is nearly right and may serve again,
_RATE = 0.2  # so long as it gives a step at most this share of the last
_MAX_STEPS = 300  # far more than a fit with a minimum takes
_FLAT, _MAX_FLAT_STEPS = 1e-11, 4  # several steps that gain this little for each subject are on the way to infinity
_SUFFICIENT_DECREASE = 1e-4  # Armijo's usual share of the gain that the slope promises
_ROUNDING = 1e-13  # the relative error of a loss, which must not reject the last, tiny steps
_LENGTHS = 0.5 ** np.arange(50)  # halved down to the precision of a float
_FIRST_FREED = 100  # lasso coefficients freed in one step, until more than this many are in use
_GRAM_ROWS = 2048  # a block of this many stays in the processor's cache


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


class Penalty(NamedTuple):
    """Σ lasso·|θ| + Σ ridge·θ²/2, with a weight for each parameter."""

    lasso: np.ndarray
    ridge: np.ndarray

    def at(self, theta: np.ndarray) -> float:
        return self.lasso @ np.abs(theta) + self.ridge @ theta**2 / 2


class NewtonStep(NamedTuple):
    """A `move` to the minimum of the quadratic model, along which the penalised loss starts with this `slope`.

    It is `exact` if that model was convex and was solved, and `complete` if it frees every parameter that should move.
    """

    move: np.ndarray
    slope: float
    exact: bool
    complete: bool


class NewtonSearch:
    """A point `theta` and its `loss`, which go downhill one step at a time. The penalty may change between steps."""

    def __init__(self, objective: Callable[[np.ndarray], Evaluation], start: np.ndarray, total_weight: float) -> None:
        self._objective, self._total_weight = objective, total_weight
        self.theta, self.loss = start.copy(), objective(start)
        self._active, self._hessian = np.zeros(len(start), dtype=bool), np.empty((0, 0))

    def propose(self, penalty: Penalty, fresh: bool = True) -> NewtonStep | None:
        """Return the full step from here, or None if the loss or its derivatives are not finite.

        Unless it must be `fresh`, the last Hessian serves again, and there is no step if that lacks a parameter.
        """
        theta, (lasso, ridge), move = self.theta, penalty, np.zeros_like(self.theta)
        gradient = self.loss.gradient + ridge * theta
        active, complete = _working_set(theta, gradient, lasso)
        if not active.any():
            return NewtonStep(move, 0.0, exact=True, complete=True)
        if fresh:
            self._active, self._hessian = active, self.loss.hessian(active)
        elif (active & ~self._active).any():
            return None
        hessian = submatrix(self._hessian, active[self._active]) + np.diag(ridge[active])
        if not (_is_finite(self.loss) and np.isfinite(hessian).all()):
            return None
        move[active], exact = _newton_step(hessian, gradient[active], theta[active], lasso[active])
        return NewtonStep(move, gradient @ move + lasso @ (np.abs(theta + move) - np.abs(theta)), exact, complete)

    def size(self, move: np.ndarray) -> float:
        """Return the largest change of a parameter, relative to its value if that exceeds 1."""
        return float((np.abs(move) / np.maximum(1, np.abs(self.theta))).max(initial=0))

    @np.errstate(all="ignore")  # a trial point may overflow, and is then rejected
    def take(self, step: NewtonStep, penalty: Penalty) -> bool:
        """Go along the longest of the halved steps that gains enough, and return whether there was one."""
        value = self.loss.value + penalty.at(self.theta)
        ceiling = value + _ROUNDING * (abs(value) + self._total_weight)
        for length in _LENGTHS:
            theta = self.theta + length * step.move
            loss = self._objective(theta)
            enough = ceiling + _SUFFICIENT_DECREASE * length * step.slope
            if _is_finite(loss) and loss.value + penalty.at(theta) <= enough:
                self.theta, self.loss = theta, loss
                return True
        return False


@np.errstate(all="ignore")  # a search with no minimum overflows before it ends
def minimise(objective: Objective, l1: float, l2: float, total_weight: float) -> tuple[np.ndarray, float]:
    """Return the parameters that minimise the loss plus l1·Σ|slope| + l2·Σ slope²/2, and the loss alone there.

    Raises `NoMinimum`. Convergence is judged by the step, since the gradient also vanishes on the way to infinity.
    """
    penalty = Penalty(*np.zeros((2, len(objective.start))))
    penalty.lasso[objective.slopes], penalty.ridge[objective.slopes] = l1, l2
    search = NewtonSearch(objective, objective.start, total_weight)
    move, flat_steps, previous = np.zeros_like(search.theta), 0, np.inf
    for _ in range(_MAX_STEPS):
        near = previous < _NEAR
        step = search.propose(penalty, fresh=False) if near else None
        if step is None or search.size(step.move) > _RATE * previous:
            step = search.propose(penalty)
        if step is None:
            break
        move, size = step.move, search.size(step.move)
        # A lasso has no standard errors to match, so it is enough that its next step would be tiny at this rate.
        error = size * size / previous if l1 and near and size < previous else size
        if error <= _STEP_TOLERANCE and step.exact and step.complete:
            gain = search.loss.gradient @ move - step.slope / 2  # to second order
            return search.theta + move, float(search.loss.value + gain)
        previous = size if step.exact else np.inf
        before = search.theta
        if not search.take(step, penalty):
            break
        stuck = search.size(search.theta - before) < _ROUNDING
        flat_steps = flat_steps + 1 if stuck or (step.complete and -step.slope < _FLAT * total_weight) else 0
        if flat_steps > _MAX_FLAT_STEPS:
            break
    raise NoMinimum(move)


def _is_finite(loss: Evaluation) -> bool:
    return bool(np.isfinite(loss.value) and np.isfinite(loss.gradient).all())


def gram(left: np.ndarray, weight: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return leftᵀ·diag(weight)·right, a block of rows at a time."""
    total = np.zeros((left.shape[1], right.shape[1]))
    square = left is right and weight.min(initial=0) >= 0  # a matrix times itself takes half the work
    scale = np.sqrt(weight) if square else weight
    for start in range(0, len(weight), _GRAM_ROWS):
        rows = slice(start, start + _GRAM_ROWS)
        block = left[rows] * scale[rows, None]
        total += block.T @ (block if square else right[rows])
    return total


def inverse(information: np.ndarray) -> np.ndarray:
    """Return the inverse of a symmetric matrix, or NaN throughout if it is not positive definite."""
    if not information.size:
        return information
    _, result, failed = dposv(information, np.eye(len(information)))
    return np.full_like(information, np.nan) if failed else result


def columns(design: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return the masked columns, with no copy when that is all of them."""
    if mask.all():
        return design
    return design.compress(mask, axis=1) if design.flags.c_contiguous else design[:, mask]


def submatrix(matrix: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return the masked rows and columns, with no copy when that is all of them."""
    return matrix if mask.all() else matrix.compress(mask, axis=0).compress(mask, axis=1)


def _working_set(theta: np.ndarray, gradient: np.ndarray, lasso: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the parameters to move, and whether they include all that should.

    The lasso holds most at zero. Freeing a few at a time keeps the Hessian small however wide the table is.
    """
    active = (theta != 0) | (lasso == 0)
    if active.all():
        return active, True
    pull = np.where(active, 0, np.abs(gradient) - lasso)
    waiting, room = np.flatnonzero(pull > 0), max(_FIRST_FREED, int(active.sum()))
    active[waiting[np.argsort(-pull[waiting])[:room]]] = True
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
