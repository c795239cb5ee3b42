"""Regression on the time, made consistent under censoring by weights or by augmented targets."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fasrank.losses.base import RiskEstimator
from fasrank.losses.cox.competing import fit_causes
from fasrank.losses.omega import OMEGAS, FenchelYoungLoss, Omega, Units
from fasrank.losses.penalised import fit_penalised
from fasrank.losses.targets import Curves, augmented_targets, require_follow_up, weighted_targets
from fasrank.survival.censoring import CensoringCurve, horizon
from fasrank.survival.curves import fitted_curve_model
from fasrank.survival.sample import Sample


class FenchelYoungRanker(RiskEstimator):
    """Estimate f = Ω'(E[min(T, tau) | x]) and rank by the risk -f. Consistent in families A and B.

    Parameters
    ----------
    omega : {"squared", "log"} or Omega
        "squared" is least squares on the time, and "log" fits the log of its mean.
    augmented : bool
        The augmented form gives every row a target. In the plain form only complete times enter the loss,
        weighted by 1/G, which has more variance.
    regressor : scikit-learn regressor, optional
        Takes the place of the linear model under the squared loss. There is then no `coef_`.
    tau : float, optional
        The horizon. By default the last time at which a tenth of subjects would still be followed.
    working_model : curve model, optional
        What the augmented form expects of a censored subject; by default a ridge Cox model. A poor one adds
        variance and no bias. It is fitted without sample weights.
    alpha, l1_ratio, categorical
        As in `CoxRanker`.

    Attributes
    ----------
    coef_ : Series
        The coefficients of f: a positive one means a longer life.
    intercept_, tau_ : float
    alpha_, aliased_
        As in `CoxRanker`.
    regressor_ : regressor
        The fitted copy of `regressor`, if one was given. It predicts the time over its standard deviation.
    """

    def __init__(
        self,
        omega: str | Omega = "squared",
        augmented: bool = True,
        regressor: Any = None,
        tau: float | None = None,
        working_model: Any = None,
        alpha: float | str = "auto",
        l1_ratio: float = 0.0,
        categorical: Iterable[Hashable] | None = None,
    ) -> None:
        self.omega = omega
        self.augmented = augmented
        self.regressor = regressor
        self.tau = tau
        self.working_model = working_model
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.categorical = categorical

    def _risk(self, Z: np.ndarray) -> np.ndarray:
        if hasattr(self, "regressor_"):
            return -self._time_unit * np.asarray(self.regressor_.predict(Z), dtype=np.float64).ravel()
        return super()._risk(Z) - self._mean_score

    def predict_time(self, X: Any) -> np.ndarray:
        """Return the estimate of E[min(T, tau) | x].

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
        """
        score = -self.predict(X)
        return self._omega().inverse_gradient(score)

    def _omega(self) -> Omega:
        if isinstance(self.omega, Omega):
            return self.omega
        if self.omega not in OMEGAS:
            raise ValueError(f"omega must be 'squared', 'log' or a fasrank.losses.Omega, got {self.omega!r}.")
        return OMEGAS[self.omega]

    def _fit(self, sample: Sample) -> None:
        omega = self._omega()
        if self.regressor is not None and self.omega != "squared":
            raise ValueError("A regressor minimises the squared loss. Use omega='squared', or leave regressor out.")
        censoring = CensoringCurve(sample.time, sample.event, sample.weight)
        self.tau_ = horizon(sample.observed, self.tau)
        require_follow_up(sample, censoring, self.tau_)
        target, weight = weighted_targets(sample, censoring, self.tau_)
        if self.augmented and not weight.all():
            target, weight = augmented_targets(sample, censoring, self.tau_, self._working(sample)), sample.weight
        Z, target, weight = (values[weight > 0] for values in (sample.Z, target, weight))
        if self.regressor is not None:
            self._fit_regressor(Z, target, weight)
            return

        units = Units(omega, target, weight)
        build = partial(FenchelYoungLoss, omega=omega, target=target, weight=weight, units=units)
        estimate = fit_penalised(build, Z, weight, sample.weight[sample.event], self.alpha, self.l1_ratio, self._names)
        self._note_penalty(estimate)
        self._mean_score = units.origin + units.score * estimate.intercepts[0]
        self._risk_slopes = -units.score * estimate.slopes[0]
        self.coef_, self.intercept_ = self._in_own_units(-self._risk_slopes, self._mean_score)

    def _working(self, sample: Sample) -> Curves:
        if self.working_model is None:
            return fit_causes(sample, "ridge", ties="breslow", names=self._names).survival
        unweighted = sample.observed._replace(weight=np.ones(len(sample.Z)))
        return fitted_curve_model(self.working_model, sample.Z, unweighted).predict_survival

    def _fit_regressor(self, Z: np.ndarray, target: np.ndarray, weight: np.ndarray) -> None:
        regressor = clone(self.regressor)
        # A regressor's own settings, such as a margin or a step size, assume a target of about unit size.
        self._time_unit = float(target.std()) or 1.0
        if np.ptp(weight) == 0:
            regressor.fit(Z, target / self._time_unit)
        elif has_fit_parameter(regressor, "sample_weight"):
            regressor.fit(Z, target / self._time_unit, sample_weight=weight)
        else:
            raise ValueError(
                f"{type(regressor).__name__}.fit takes no sample_weight, which censoring weights and sample weights "
                "need. Use augmented=True without sample weights, or another regressor."
            )
        self.regressor_ = regressor
