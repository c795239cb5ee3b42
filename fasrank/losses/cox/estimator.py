"""The proportional hazards estimator."""

from collections.abc import Hashable, Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fasrank.losses.base import CurveEstimator
from fasrank.losses.cox.competing import ANY_STRATUM, CompetingFit, fit_causes
from fasrank.losses.summary import coefficient_table, proportionality_table
from fasrank.survival.alignment import aligned
from fasrank.survival.censoring import ObservationCurve
from fasrank.survival.design import Design
from fasrank.survival.groups import read_strata
from fasrank.survival.sample import Sample

_RISK_TIMES = 20  # evenly spaced, over which the cumulative incidence is averaged


class CoxRanker(CurveEstimator):
    """Cox's proportional hazards model. The risk is the log hazard ratio against the mean training subject.

    It honours delayed entry, case weights and strata. Under competing risks it models the hazard of the event and that
    of all other causes, and the risk is the mean cumulative incidence up to `tau_`. With strata, the risk compares
    subjects as if they shared one; probabilities use each subject's own.

    Parameters
    ----------
    alpha : float, "auto" or "ridge"
        The penalty ``alpha * (l1_ratio * Σ|b| + (1 - l1_ratio) * Σb² / 2)`` is added to the loss summed over
        subjects, with b the coefficients of the standardised columns. "ridge" is the number of columns, or a
        power of ten times that if the fit needs it. "auto" is no penalty where the data support that; under
        separation, or with fewer than 3 events for each coefficient, it is "ridge" and a `PenaltyWarning`. With
        ``l1_ratio > 0``, "auto" is about the least that keeps most useless columns out.
    l1_ratio : float
        0 for ridge, 1 for lasso, and an elastic net between.
    ties : {"efron", "breslow"}
        The rule for events that share a time.
    categorical : list of column names, optional
        Columns whose numbers are codes.

    Attributes
    ----------
    coef_ : Series
        Log hazard ratios, by column name and in the table's own units. Under competing risks they are
        cause-specific, and `competing_coef_` has those of the other causes.
    strata_ : list
        The labels of the strata, if there were any.
    log_likelihood_ : float
        The log partial likelihood, without the penalty.
    alpha_ : float
        The penalty that was used.
    aliased_ : list of str
        Columns that earlier ones determine. An unpenalised fit gives them a coefficient of 0.

    Examples
    --------
    >>> from fasrank.simulate import ProportionalHazards
    >>> X, y = ProportionalHazards(n_features=1).sample(20_000)
    >>> CoxRanker().fit(X, y).coef_.round(1).to_dict()
    {'x0': 1.0}
    """

    _honoured = tuple(Design)

    def __init__(
        self,
        alpha: float | str = "auto",
        l1_ratio: float = 0.0,
        ties: str = "efron",
        categorical: Iterable[Hashable] | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.ties = ties
        self.categorical = categorical

    def predict_survival(
        self, X: Any, times: ArrayLike, entry: ArrayLike | None = None, strata: ArrayLike | None = None
    ) -> np.ndarray:
        """Predict each subject's chance of being free of the event. The curves stay flat after the last event.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        times : float or array of shape (k,)
        entry : float or array of shape (n,), optional
            Each subject is known to be free of events, of any cause, at this time.
        strata : label or array of shape (n,), optional
            Needed if the model was fitted with strata.

        Returns
        -------
        ndarray of shape (n, k)
            P(T > t | x). Under competing risks, one minus the cumulative incidence.
        """
        Z, times = self._matrix(X), self._checked_times(times, extrapolate=True)
        return self._survival_after(Z, times, self._checked_entry(X, entry, len(Z)), self._codes(X, strata, len(Z)))

    def predict_probability(
        self, X: Any, time: float | None = None, entry: ArrayLike | None = None, strata: ArrayLike | None = None
    ) -> np.ndarray:
        """Predict each subject's chance of the event by a given time.

        Parameters
        ----------
        X, entry, strata
            As in `predict_survival`.
        time : float, optional
            Up to `last_time_`. By default the horizon `tau_`, or the last time if that is earlier.

        Returns
        -------
        ndarray of shape (n,)
            P(T ≤ time | x).
        """
        check_is_fitted(self, "covariates_")
        return 1 - self.predict_survival(X, self._one_time(time), entry, strata)[:, 0]

    def proportional_hazards(self) -> pd.DataFrame:
        """Test whether each effect is constant over time, as R's ``cox.zph`` does by default.

        Under weights that are not whole the test is robust, so that unlike R's it does not depend on their scale.

        Returns
        -------
        DataFrame
            A row for each column of the table, and "GLOBAL" for all at once, with ``chisq``, ``df`` and ``p``. A small
            p says that the hazard ratio drifts with time, measured by the Kaplan-Meier curve.
        """
        check_is_fitted(self, "covariates_")
        if self._model.inference is None:
            raise ValueError(f"A penalised fit (alpha={self.alpha_:g}) has no p-values. Fit CoxRanker(alpha=0).")
        used = self.covariates_.report_.used
        terms = [
            str(used[source]) if isinstance(used[source], str) else name.partition("=")[0]
            for source, name in zip(self.covariates_.sources_, self._names, strict=True)
        ]
        return proportionality_table(self._model.inference, list(compress(terms, ~self._model.estimate.aliased)))

    def _summary(self) -> pd.DataFrame:
        inference = self._model.inference
        return coefficient_table(self.coef_, self._standard_errors(inference and inference.covariance.diagonal()))

    def _fit(self, sample: Sample) -> None:
        self._model = fit_causes(sample, self.alpha, self.l1_ratio, self.ties, self._names)
        estimate = self._model.estimate
        self._note_penalty(estimate)
        self._risk_slopes = estimate.slopes[0]
        self.coef_, _ = self._in_own_units(estimate.slopes[0])
        self.log_likelihood_ = -estimate.loss
        if isinstance(self._model, CompetingFit):
            self.competing_coef_, _ = self._in_own_units(self._model.other.slopes[0])
            # Before then too few have entered, and one event could decide everyone's incidence.
            self._start = float(np.nextafter(ObservationCurve(sample.observed).start, -np.inf))

    def _risk(self, Z: np.ndarray) -> np.ndarray:
        if not isinstance(self._model, CompetingFit):
            return super()._risk(Z)
        strata = np.full(len(Z), ANY_STRATUM) if hasattr(self, "strata_") else None
        # At a late horizon nearly everyone has had some event, so the incidence there says little of who fails first.
        times = np.linspace(max(self._start, 0.0), self.tau_, _RISK_TIMES + 1)[1:]
        return self._model.incidence(Z, times, np.full(len(Z), self._start), strata).mean(axis=1)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._survival_after(Z, times, None)

    def _survival_after(
        self, Z: np.ndarray, times: np.ndarray, entry: np.ndarray | None, strata: np.ndarray | None = None
    ) -> np.ndarray:
        if strata is None and hasattr(self, "strata_"):
            raise ValueError(
                "The model was fitted with strata, each with its own baseline. "
                "Give each subject's as strata= to predict_survival or predict_probability."
            )
        return self._model.survival(Z, times, entry, strata)

    def _event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._model.event_free(Z, times)

    def _codes(self, X: Any, strata: Any, n: int) -> np.ndarray | None:
        """Return the numbers that training gave to the strata of a table's `n` subjects."""
        if strata is None:
            return None
        if not hasattr(self, "strata_"):
            raise ValueError("The model was fitted without strata. Leave strata= out, or give it to fit too.")
        codes, labels = read_strata([strata] * n if np.ndim(strata) == 0 else aligned(X, strata, "X and strata"), n)
        known = {label: code for code, label in enumerate(self.strata_)}
        if unseen := [label for label in labels if label not in known]:
            raise ValueError(
                f"The stratum {unseen[0]!r} was not in training, so it has no baseline. "
                f"Use those in strata_, such as {self.strata_[0]!r}, or fit again."
            )
        return np.array([known[label] for label in labels], dtype=np.int64)[codes]
