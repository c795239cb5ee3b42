"""The proportional hazards estimator."""

from collections.abc import Hashable, Iterable
from itertools import compress

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fasrank.losses.base import CurveEstimator
from fasrank.losses.cox_fit import fit_cox
from fasrank.losses.summary import coefficient_table, proportionality_table
from fasrank.survival.sample import Sample


class CoxRanker(CurveEstimator):
    """Cox's proportional hazards model. The risk is the log hazard ratio against the mean training subject.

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
        Log hazard ratios, by column name and in the table's own units.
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

    def proportional_hazards(self) -> pd.DataFrame:
        """Test whether each effect is constant over time, as R's ``cox.zph`` does by default.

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
            used[source] if isinstance(used[source], str) else name.partition("=")[0]
            for source, name in zip(self.covariates_.sources_, self._names, strict=True)
        ]
        return proportionality_table(self._model.inference, list(compress(terms, ~self._model.estimate.aliased)))

    def _summary(self) -> pd.DataFrame:
        inference = self._model.inference
        return coefficient_table(self.coef_, self._standard_errors(inference and inference.covariance.diagonal()))

    def _fit(self, sample: Sample) -> None:
        self._model = fit_cox(*sample[:4], alpha=self.alpha, l1_ratio=self.l1_ratio, ties=self.ties, names=self._names)
        estimate = self._model.estimate
        self._note_penalty(estimate)
        self._risk_slopes = estimate.slopes[0]
        self.coef_, _ = self._in_own_units(estimate.slopes[0])
        self.log_likelihood_ = -estimate.loss
