"""The protocol for models that predict survival curves, and how other libraries' models are made to follow it."""

from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from fasrank.survival.outcome import split_outcome

_CHUNK = 2000  # subjects for each call to a model that predicts at every training time


class CurveModel(Protocol):
    """A model of the whole survival curve. It needs no base class."""

    def fit(self, X: Any, y: np.ndarray) -> Any:
        """Learn from covariates and an outcome made by `fasrank.outcome`."""

    def predict_survival(self, X: Any, times: np.ndarray) -> np.ndarray:
        """Return P(T > t) with one row for each subject and one column for each time."""


def is_curve_model(model: Any) -> bool:
    """Tell whether a model predicts survival curves, in our way, scikit-survival's or lifelines'."""
    return hasattr(model, "predict_survival") or hasattr(model, "predict_survival_function")


def fresh_curve_model(model: Any) -> CurveModel:
    """Return a copy of a model to fit, which follows `CurveModel` whichever library it is from."""
    if not is_curve_model(model):
        raise TypeError(
            f"{type(model).__name__} predicts no survival curves: it needs fit(X, y) and predict_survival(X, times), "
            "or predict_survival_function as in scikit-survival and lifelines."
        )
    if hasattr(model, "predict_survival"):
        return clone(model, safe=False)
    return _StepFunctions(model) if hasattr(model, "get_params") else _Lifelines(model)


def steps_at(knots: np.ndarray, curves: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Evaluate step curves (one in each row) that start at 1, drop at the sorted knots and keep their last value."""
    index = np.searchsorted(knots, times, side="right") - 1
    return np.where(index >= 0, curves[:, index], 1.0)


class _StepFunctions(BaseEstimator):
    """A scikit-survival model, or a pipeline that ends in one."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.model_ = clone(self.model).fit(X, y)
        return self

    def predict_survival(self, X: np.ndarray, times: np.ndarray) -> np.ndarray:
        survival = np.empty((len(X), len(times)))
        for start in range(0, len(X), _CHUNK):
            curves = self.model_.predict_survival_function(X[start : start + _CHUNK])
            values = np.array([curve.a * curve.y + curve.b for curve in curves])
            survival[start : start + _CHUNK] = steps_at(curves[0].x, values, times)
        return survival


class _Lifelines(BaseEstimator):
    """A lifelines regression fitter, which wants the outcome inside the table."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        time, event = split_outcome(y)
        positive = np.maximum(time, time[time > 0].min() / 2)  # its parametric fitters refuse a time of 0
        table = pd.DataFrame(X).add_prefix("x").assign(time=positive, event=event)
        self.model_ = clone(self.model, safe=False).fit(table, duration_col="time", event_col="event")
        return self

    def predict_survival(self, X: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.model_.predict_survival_function(pd.DataFrame(X).add_prefix("x"), times=times).to_numpy().T
