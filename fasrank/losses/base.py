"""The scikit-learn interface that every loss shares."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fasrank.losses.penalised import Estimate
from fasrank.survival.covariates import Covariates
from fasrank.survival.outcome import read_numbers, split_outcome
from fasrank.survival.screening import refuse_text_ids


class Sample(NamedTuple):
    """Checked training data: a standardised matrix, and positive weights."""

    Z: np.ndarray
    time: np.ndarray
    event: np.ndarray
    weight: np.ndarray


class RiskEstimator(BaseEstimator, ABC):
    """An estimator that takes a raw table and predicts a risk, where higher means an earlier event.

    Attributes
    ----------
    coef_ : Series
        Coefficients by column name, in the table's own units.
    covariates_ : Covariates
        How the table was read; `covariates_.report_` lists what was imputed or left out.
    """

    categorical: Iterable[Hashable] | None

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
            Text categories and missing values are allowed.
        y : structured array of shape (n,)
            From `fasrank.outcome` or scikit-survival.
        sample_weight : array of shape (n,), optional
            How many subjects each row stands for.
        """
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        try:
            self._fit(self._prepare(X, y, sample_weight))
        except BaseException:
            self.__dict__.pop("covariates_", None)  # so that a failed fit cannot predict
            raise
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the risk of each row; higher means an earlier event."""
        # Unlike a BLAS product, this rounds every row alike, so identical rows tie.
        return np.einsum("ij,j->i", self._matrix(X), self._risk_slopes)

    def score(self, X: Any, y: Any) -> float:
        """Return Uno's C-index, up to the automatic horizon of `y`."""
        from fasrank.metrics import scorer  # a fit alone does not pay for loading Numba

        return scorer(self, X, y)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "covariates_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @abstractmethod
    def _fit(self, sample: Sample) -> None:
        """Set `_risk_slopes` and the public attributes."""

    def _prepare(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Sample:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None. Use fasrank.outcome(time, event).")
        covariates = Covariates(self.categorical)
        Z = covariates.fit_transform(X)
        if Z.shape[1] > len(covariates.report_.used):  # some column became several
            refuse_text_ids(X, self.categorical)
        time, event = split_outcome(y)
        if len(Z) != len(time):
            raise ValueError(f"X has {len(Z)} rows but y has {len(time)}. Give one outcome for each row.")
        if len(Z) == 1:
            raise ValueError("Got 1 sample, and a risk needs at least two subjects to compare.")
        self.covariates_, self.n_features_in_ = covariates, covariates.n_features_in_
        if hasattr(covariates, "feature_names_in_"):
            self.feature_names_in_ = covariates.feature_names_in_
        self._names = covariates.get_feature_names_out().tolist()
        self._risk_slopes = np.zeros(Z.shape[1])
        if sample_weight is None:
            return Sample(Z, time, event, np.ones(len(Z)))

        weight = _read_weights(sample_weight, event)
        kept = weight > 0
        Z, time, event, weight = Z[kept], time[kept], event[kept], weight[kept]
        # Standardising by weight makes a penalty treat a weight of 2 as it treats a repeated row.
        mean = np.where(np.ptp(Z, axis=0) > 0, np.average(Z, axis=0, weights=weight), Z[0])
        spread = np.sqrt(np.average((Z - mean) ** 2, axis=0, weights=weight))
        spread[spread == 0] = 1
        covariates.mean_ += mean * covariates.scale_
        covariates.scale_ *= spread
        return Sample((Z - mean) / spread, time, event, weight)

    def _matrix(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.covariates_.transform(X)

    def _in_own_units(self, slopes: np.ndarray, intercept: float = 0.0) -> tuple[pd.Series, float]:
        """Turn a linear function of the standardised matrix into one of the table's columns."""
        coef = slopes / self.covariates_.scale_
        return pd.Series(coef, index=self._names), float(intercept - coef @ self.covariates_.mean_)

    def _note_penalty(self, estimate: Estimate) -> None:
        self.alpha_ = estimate.alpha
        self.aliased_ = [self._names[j] for j in np.flatnonzero(estimate.aliased)]


class CurveEstimator(RiskEstimator):
    """A `RiskEstimator` that also predicts survival curves, and so can be the `model` of a `PairwiseRanker`."""

    _model: Any

    def predict_survival(self, X: Any, times: ArrayLike) -> np.ndarray:
        """Return P(T > t | x), with one row for each subject and one column for each time."""
        times = np.atleast_1d(np.asarray(times, dtype=np.float64))
        if times.ndim != 1 or np.isnan(times).any():
            raise ValueError(f"times must be a flat list of numbers with no NaN, got shape {times.shape}.")
        Z = self._matrix(X)
        return self._model.survival(Z, times)


def _read_weights(sample_weight: ArrayLike, event: np.ndarray) -> np.ndarray:
    weight = read_numbers(sample_weight, "sample weight")
    if weight.shape != event.shape:
        raise ValueError(f"Got {len(weight)} sample weights for {len(event)} subjects. Give one for each.")
    if (weight < 0).any():
        raise ValueError(f"The sample weight in row {np.argmax(weight < 0)} is negative. Weights must be 0 or more.")
    if not weight[event].any():
        raise ValueError("Every event has a sample weight of zero, so there is nothing to fit.")
    return weight
