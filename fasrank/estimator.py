"""The scikit-learn interface that the ranker, the models of pairs and the losses share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fasrank.survival.covariates import Covariates


class SurvivalEstimator(BaseEstimator):
    """An estimator that learns from a raw table and a censored outcome. A higher risk means an earlier event.

    Attributes
    ----------
    covariates_ : Covariates
        How the table was read; ``covariates_.report_`` lists what was imputed or left out.
    """

    def score(self, X: Any, y: Any) -> float:
        """Measure how well a cohort is ordered.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        y : structured array of shape (n,)

        Returns
        -------
        float
            Uno's C-index up to the estimator's ``tau`` or, if it was given none, the automatic horizon of `y`.
        """
        from fasrank.metrics import Scorer  # a fit alone does not pay for loading Numba

        return Scorer(tau=getattr(self, "tau", None) or "auto")(self, X, y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Forget the last fit, and this one too if it fails, so that nothing stale can predict."""
        self._forget()
        try:
            yield
        except BaseException:
            self._forget()
            raise

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)

    def _keep_covariates(self, covariates: Covariates) -> None:
        self.covariates_, self.n_features_in_ = covariates, covariates.n_features_in_
        if hasattr(covariates, "feature_names_in_"):
            self.feature_names_in_ = covariates.feature_names_in_

    def _matrix(self, X: Any) -> np.ndarray:
        """Return a table as the matrix that the model was fitted on."""
        check_is_fitted(self, "covariates_")
        return self.covariates_.matrix(X)


class PredictsCurves(SurvivalEstimator):
    """An estimator that also gives whole survival curves."""

    def predict_survival(self, X: Any, times: ArrayLike) -> np.ndarray:
        """Predict each subject's chance of being free of the event.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        times : float or array of shape (k,)

        Returns
        -------
        ndarray of shape (n, k)
            P(T > t | x).
        """
        times = np.atleast_1d(np.asarray(times, dtype=np.float64))
        if times.ndim != 1 or np.isnan(times).any():
            raise ValueError(f"times must be a flat list of numbers with no NaN, got shape {times.shape}.")
        return self._survival(self._matrix(X), times)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the curves of the rows of a prepared matrix."""
        raise NotImplementedError
