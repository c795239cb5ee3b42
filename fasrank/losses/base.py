"""What the estimators of one risk for each subject share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fasrank.estimator import SurvivalEstimator
from fasrank.losses.penalised import PenalisedFit
from fasrank.losses.score_curves import Risk, ScoreCurves
from fasrank.survival.alignment import aligned
from fasrank.survival.censoring import automatic_horizon
from fasrank.survival.design import Design
from fasrank.survival.groups import read_strata
from fasrank.survival.sample import Sample, read_sample
from fasrank.system.arrays import row_dots

_AMPLE_EVENTS = 20  # for each column: the usual rule for a regression that needs no shrinking


class RiskEstimator(SurvivalEstimator, ABC):
    """An estimator that takes a raw table and predicts a risk, where higher means an earlier event.

    Attributes
    ----------
    coef_ : Series
        Coefficients by column name, in the table's own units.
    """

    categorical: Iterable[Hashable] | None
    _honoured: tuple[Design, ...] = (Design.WEIGHTS,)

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None, strata: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
            Text categories and missing values are allowed.
        y : structured array of shape (n,)
            From `fasrank.outcome` or scikit-survival.
        sample_weight : array of shape (n,), optional
            How many subjects each row stands for.
        strata : array of shape (n,), optional
            Labels, each with its own baseline hazard. Only `CoxRanker` takes them.

        Returns
        -------
        self

        Raises
        ------
        fasrank.survival.design.UnsupportedDesign
            A ValueError, if the model cannot honour the study's design.
        """
        with self._fitting():
            sample, covariates = read_sample(
                X,
                y,
                sample_weight,
                categorical=self.categorical,
                strata=strata,
                method=type(self).__name__,
                honoured=self._honoured,
            )
            self._keep_covariates(covariates)
            self._names = covariates.get_feature_names_out().tolist()
            if strata is not None:
                self.strata_ = read_strata(aligned(X, strata, "X and strata"), np.size(strata))[1].tolist()
            self._risk_slopes = np.zeros(len(self._names))
            self._fit(sample)
            self.last_time_ = float(sample.time.max())
            if not hasattr(self, "tau_"):
                self.tau_ = automatic_horizon(sample.observed)
            self._learn_survival(sample)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row's risk.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            Higher means an earlier event.
        """
        return self._risk(self._matrix(X))

    @abstractmethod
    def _fit(self, sample: Sample) -> None:
        """Set `_risk_slopes` and the public attributes."""

    def _risk(self, Z: np.ndarray) -> np.ndarray:
        return row_dots(Z, self._risk_slopes)

    def _learn_survival(self, sample: Sample) -> None:
        """Calibrate the risk. A linear one with many events for each column is no surer of its own subjects."""
        if hasattr(self, "regressor_") or sample.event.sum() < _AMPLE_EVENTS * sample.Z.shape[1]:
            self._curves = ScoreCurves.held_out(self._refitted_risk, self._risk, sample)
        else:
            self._curves = ScoreCurves.in_sample(self._risk, sample)

    def _refitted_risk(self, sample: Sample) -> Risk:
        refitted = copy(self)
        if hasattr(self, "alpha_"):
            refitted.set_params(alpha=self.alpha_)
        refitted._fit(sample)
        return refitted._risk

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._curves.survival(self._risk(Z), times)

    def _in_own_units(self, slopes: np.ndarray, intercept: float = 0.0) -> tuple[pd.Series, float]:
        """Turn a linear function of the standardised matrix into one of the table's columns."""
        coef = slopes / self.covariates_.scale_
        return pd.Series(coef, index=self._names, copy=False), float(intercept - coef @ self.covariates_.mean_)

    def _note_penalty(self, estimate: PenalisedFit) -> None:
        self.alpha_ = estimate.alpha
        self.aliased_ = [self._names[j] for j in np.flatnonzero(estimate.aliased)]


class CurveEstimator(RiskEstimator):
    """A `RiskEstimator` whose model is one of whole survival curves."""

    _model: Any
    _extrapolates = True

    def summary(self) -> pd.DataFrame:
        """Tabulate the coefficients with their uncertainty, as R's ``coxph`` and ``survreg`` do.

        Returns
        -------
        DataFrame
            A row for each term of `coef_`, with ``coef`` and its standard error ``se``; ``ratio``, which is exp(coef),
            and its 95% interval from ``low`` to ``high``; and Wald's two-sided ``p``. A penalised fit, or an aliased
            term, has only ``coef`` and ``ratio``, and NaN for the rest.
        """
        check_is_fitted(self, "covariates_")
        return self._summary()

    @abstractmethod
    def _summary(self) -> pd.DataFrame:
        """Return `summary` of a fitted model."""

    def _standard_errors(self, variances: np.ndarray | None) -> np.ndarray:
        """Return the errors in the table's own units, from the variances of the slopes that are not aliased."""
        se = np.full(len(self._names), np.nan)
        if variances is not None:
            se[~self._model.estimate.aliased] = np.sqrt(variances)
        return se / self.covariates_.scale_

    def _learn_survival(self, sample: Sample) -> None:
        """Do nothing, since the model has curves."""

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._model.survival(Z, times)
