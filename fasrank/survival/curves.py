"""The protocol for models that predict survival curves, and how other libraries' models are made to follow it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from fasrank.survival.design import Design, Observed
from fasrank.survival.outcome import split_outcome

_PLOTTED = 201  # times at which a survival function offers its values
_OWN_TIMES = 256  # rows for each call that gives all of them at all of their times
_CHUNK = 2000  # subjects for each call to a model that predicts at every training time


class CurveModel(Protocol):
    """A model of the whole survival curve. It needs no base class."""

    def fit(self, X: Any, y: np.ndarray) -> Any:
        """Learn from covariates and an outcome made by `fasrank.outcome`."""

    def predict_survival(self, X: Any, times: np.ndarray) -> np.ndarray:
        """Return P(T > t) with one row for each subject and one column for each time."""


def is_curve_model(model: Any) -> bool:
    """Tell whether a model predicts survival curves, in our way, scikit-survival's or lifelines'."""
    return hasattr(model, "predict_survival") or hasattr(model, "predict_survival_function") or _is_lifelines(model)


def _is_lifelines(model: Any) -> bool:
    """Its Cox fitter has no method for curves until it is fitted, so it is known by its ancestry."""
    return any(
        kind.__module__ == "lifelines.fitters" and kind.__name__ == "RegressionFitter" for kind in type(model).__mro__
    )


def fresh_curve_model(model: Any, seed: int = 0) -> CurveModel:
    """Return a copy of a model to fit, which follows `CurveModel` whichever library it is from."""
    if not is_curve_model(model):
        raise TypeError(
            f"{type(model).__name__} predicts no survival curves: it needs fit(X, y) and predict_survival(X, times), "
            "or predict_survival_function as in scikit-survival and lifelines."
        )
    model = seeded_copy(model, seed)
    if hasattr(model, "predict_survival"):
        return model
    return _Lifelines(model) if _is_lifelines(model) else _StepFunctions(model)


def fitted_curve_model(model: Any, X: np.ndarray, observed: Observed, seed: int = 0) -> CurveModel:
    """Fit a copy of a model. Ours refuse a design that they cannot honour; another library's is given none."""
    fitted: Any = fresh_curve_model(model, seed)
    if not getattr(model, "_reads_designs", False):
        observed.require(type(model).__name__)
    weights = {"sample_weight": observed.weight} if Design.WEIGHTS in observed.designs else {}
    fitted.fit(X, observed.to_outcome(), **weights)
    return fitted


def seeded_copy(model: Any, seed: int) -> Any:
    """Return a copy of a user's model with the seed wherever it has none, so that a fit can be repeated."""
    model = clone(model, safe=False)
    if hasattr(model, "get_params"):
        settings = model.get_params().items()
        model.set_params(**{key: seed for key, value in settings if key.endswith("random_state") and value is None})
    return model


def checked_curves(model: CurveModel, X: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return a model's curves, refusing any that are not falling probabilities."""
    from fasrank.survival.mismatch import unjudged  # it loads pandas

    with unjudged():  # X is a standardised matrix, whose table has been judged
        curves = np.asarray(model.predict_survival(X, times), dtype=np.float64)
    if curves.shape != (len(X), len(times)):
        raise ValueError(f"predict_survival must return shape {(len(X), len(times))}, got {curves.shape}.")
    if not (np.diff(curves, prepend=1.0, append=0.0) <= 1e-6).all():
        raise ValueError(
            f"{type(getattr(model, 'model', model)).__name__} predicted curves that are not probabilities falling "
            "with time. Check that its fit converged, or give it a penalty."
        )
    return curves


def quantile_times(times: np.ndarray, count: int) -> np.ndarray:
    """Return the distinct times if there are at most ``count``, and otherwise some that cut them into equal shares."""
    distinct = np.unique(times)
    if len(distinct) <= count:
        return distinct
    return np.unique(np.quantile(times, np.arange(1, count + 1) / count, method="inverted_cdf"))


def steps_at(knots: np.ndarray, curves: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Evaluate step curves (one in each row) that start at 1, drop at the sorted knots and keep their last value."""
    index = np.searchsorted(knots, times, side="right") - 1
    return np.where(index >= 0, curves[:, index], 1.0)


def at_own_times(curves: Callable[..., np.ndarray], X: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return each row's value of ``curves(X, times)`` at its own time, in work that grows only as the rows do."""
    values, order = np.empty(len(X)), np.argsort(times, kind="stable")
    for start in range(0, len(X), _OWN_TIMES):
        rows = order[start : start + _OWN_TIMES]
        distinct, position = np.unique(times[rows], return_inverse=True)
        values[rows] = curves(X[rows], distinct)[np.arange(len(rows)), position]
    return values


@dataclass(frozen=True, eq=False)
class SurvivalFunction:
    """One subject's chance of being free of the event, as a function of time. `x` and `y` are points to plot."""

    curves: Callable[[tuple[float, ...]], np.ndarray] = field(repr=False)
    row: int
    x: np.ndarray = field(repr=False)

    def __call__(self, times: ArrayLike) -> np.ndarray:
        return self.curves(tuple(np.ravel(times).tolist()))[self.row].reshape(np.shape(times)).copy()[()]

    @property
    def y(self) -> np.ndarray:
        return self(self.x)


def survival_functions(curves: Callable[[Any], np.ndarray], n: int, last_time: float) -> np.ndarray:
    """Split a function that gives `n` subjects' curves into one for each. Calls at the same times share the work."""
    shared, x = lru_cache(maxsize=1)(curves), np.linspace(0, last_time, _PLOTTED)
    return np.array([SurvivalFunction(shared, row, x) for row in range(n)], dtype=object)


class _StepFunctions:
    """A scikit-survival model, or a pipeline that ends in one."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.model.fit(X, y)
        return self

    def predict_survival(self, X: np.ndarray, times: np.ndarray) -> np.ndarray:
        survival = np.empty((len(X), len(times)))
        for start in range(0, len(X), _CHUNK):
            curves = self.model.predict_survival_function(X[start : start + _CHUNK])
            values = np.array([curve.a * curve.y + curve.b for curve in curves])
            survival[start : start + _CHUNK] = steps_at(curves[0].x, values, times)
        return survival


class _Lifelines:
    """A lifelines regression fitter, which wants the outcome inside the table."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        time, event = split_outcome(y)
        positive = np.maximum(time, time[time > 0].min() / 2)  # its parametric fitters refuse a time of 0
        table = pd.DataFrame(X).add_prefix("x").assign(time=positive, event=event)
        self.model.fit(table, duration_col="time", event_col="event")
        return self

    def predict_survival(self, X: np.ndarray, times: np.ndarray) -> np.ndarray:
        curves = self.model.predict_survival_function(pd.DataFrame(X).add_prefix("x"), times=times)
        return steps_at(curves.index.to_numpy(), curves.to_numpy().T, times)  # Aalen's model ignores times=
