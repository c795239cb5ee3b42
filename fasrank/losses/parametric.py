"""Maximum likelihood estimators. Each chooses a law, and reports its parameters in their usual form."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fasrank.losses.base import CurveEstimator
from fasrank.losses.laws import CHI_SQUARED, GUMBEL, LAPLACE, NORMAL, LocationScale, NumericLaw
from fasrank.losses.likelihood import ParametricFit, Specification, aft_model, fit_parametric
from fasrank.losses.summary import coefficient_table
from fasrank.survival.design import Design
from fasrank.survival.sample import Sample

_FAMILIES = {
    "exponential": Specification(LocationScale(GUMBEL), (0.0,), (True,)),
    "chi2": Specification(CHI_SQUARED, (0.0, 0.0), (True, False)),
    "normal": Specification(LocationScale(NORMAL), (0.0, 1.0), (True, False), "standard"),
    "laplace": Specification(LocationScale(LAPLACE), (0.0, 1.0), (True, False), "standard"),
}


class ParametricEstimator(CurveEstimator):
    """What the maximum likelihood estimators share. `alpha`, `l1_ratio` and `categorical` are as in `CoxRanker`."""

    _honoured = (Design.WEIGHTS, Design.ENTRY)

    def __init__(
        self, alpha: float | str = "auto", l1_ratio: float = 0.0, categorical: Iterable[Hashable] | None = None
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.categorical = categorical

    def _maximise(self, model: Specification, sample: Sample) -> ParametricFit:
        data = sample.Z, sample.time, sample.event, sample.weight, sample.entry
        self._model = fit_parametric(model, *data, self.alpha, self.l1_ratio, self._names)
        self._note_penalty(self._model.estimate)
        self.log_likelihood_ = self._model.log_likelihood
        return self._model

    def _at_entry(self, Z: np.ndarray, entry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        free = self._model.survival(Z, entry[:, None])
        return free, free

    def _summary(self) -> pd.DataFrame:
        return coefficient_table(self.coef_, self._errors(), self._model.clock.log)

    def _errors(self, predictor: int = 0) -> np.ndarray:
        """Return the standard errors of the coefficients of one of the predictors that vary."""
        fit, covariance = self._model, self._model.estimate.covariance
        if covariance is None:
            return self._standard_errors(None)
        slopes = fit.estimate.slopes[predictor, ~fit.estimate.aliased]
        own = predictor * len(slopes) + np.arange(len(slopes))
        variances = covariance[own, own]
        if predictor == 0 and isinstance(fit.model.law, LocationScale) and fit.model.varying[:2] == (True, False):
            # A coefficient of the location is its slope over the precision, so this is the delta method.
            precision = fit.estimate.intercepts[-1]
            ratio = slopes / precision
            variances = variances - 2 * ratio * covariance[own, -1] + ratio**2 * covariance[-1, -1]
            variances *= (fit.clock.spread / precision) ** 2
        return self._standard_errors(variances)

    def _report(self, slopes: np.ndarray, intercept: float, scale: float, lengthens: bool = True) -> None:
        """Set the attributes from the linear predictor that orders the subjects, which usually `lengthens` life."""
        self._risk_slopes = -slopes if lengthens else slopes
        self.coef_, self.intercept_ = self._in_own_units(slopes, intercept)
        self.scale_ = float(scale)

    def _report_location(self, fit: ParametricFit) -> None:
        """Set the attributes of a `LocationScale` law whose location varies."""
        eta, *precision = fit.estimate.intercepts
        scale = fit.clock.spread / (precision[0] if precision else 1.0)
        self._report(fit.estimate.slopes[0] * scale, fit.clock.centre + eta * scale, scale)


class AFTRanker(ParametricEstimator):
    """The accelerated failure time model log T = intercept + x·coef + scale·ε. The risk is -x·coef, centred.

    Parameters
    ----------
    distribution : {"weibull", "lognormal", "loglogistic"}
        The law of T given x.
    alpha, l1_ratio, categorical
        As in `CoxRanker`. The penalty is on coef / scale, which keeps the problem convex.

    Attributes
    ----------
    coef_ : Series
        Log time ratios: a positive coefficient means a longer life.
    intercept_, scale_, log_likelihood_ : float
    alpha_, aliased_
        As in `CoxRanker`.

    Notes
    -----
    An event at time zero counts as an event at or before the first positive time in the data.
    """

    def __init__(
        self,
        distribution: str = "weibull",
        alpha: float | str = "auto",
        l1_ratio: float = 0.0,
        categorical: Iterable[Hashable] | None = None,
    ) -> None:
        super().__init__(alpha, l1_ratio, categorical)
        self.distribution = distribution

    def _fit(self, sample: Sample) -> None:
        self._report_location(self._maximise(aft_model(self.distribution), sample))


class HeteroscedasticAFTRanker(ParametricEstimator):
    """An AFT model whose noise depends on x too: log T = intercept + x·coef + scale·exp(x·scale_coef)·ε.

    The risk is -x·coef, centred. Under symmetric noise that is an optimal order whatever the scales are.

    Parameters
    ----------
    distribution : {"lognormal", "loglogistic", "weibull"}
    alpha, l1_ratio, categorical
        As in `AFTRanker`. The penalty also applies to `scale_coef_`.

    Attributes
    ----------
    scale_coef_ : Series
        The coefficients of the log scale.
    coef_, intercept_, scale_, log_likelihood_, alpha_, aliased_
        As in `AFTRanker`, except that `scale_` is that of the mean training subject.
    """

    def __init__(
        self,
        distribution: str = "lognormal",
        alpha: float | str = "auto",
        l1_ratio: float = 0.0,
        categorical: Iterable[Hashable] | None = None,
    ) -> None:
        super().__init__(alpha, l1_ratio, categorical)
        self.distribution = distribution

    def _fit(self, sample: Sample) -> None:
        fit = self._maximise(aft_model(self.distribution, (True, False, True)), sample)
        self._report_location(fit)
        self.scale_coef_, _ = self._in_own_units(-fit.estimate.slopes[1])

    def _summary(self) -> pd.DataFrame:
        return pd.concat(
            [super()._summary(), coefficient_table(self.scale_coef_.add_prefix("scale: "), self._errors(1))]
        )


class WeibullShapeRanker(ParametricEstimator):
    """A Weibull model with one scale and a varying shape: S(t | x) = exp(-(t / scale)^k), log k = intercept + x·coef.

    The larger shape of a pair usually outlives the smaller, so the risk is -x·coef, centred.

    Parameters
    ----------
    alpha, l1_ratio, categorical
        As in `CoxRanker`.

    Attributes
    ----------
    coef_ : Series
    intercept_, scale_, log_likelihood_ : float
    alpha_, aliased_
        As in `CoxRanker`.
    """

    def _fit(self, sample: Sample) -> None:
        fit = self._maximise(aft_model("weibull", (False, False, True)), sample)
        eta, shape = fit.estimate.intercepts
        self._report(fit.estimate.slopes[0], np.log(shape), np.exp(fit.clock.centre + eta / shape))


class ExponentialFamilyRanker(ParametricEstimator):
    """A family of laws with one parameter θ = intercept + x·coef, whose survival curves never cross.

    Parameters
    ----------
    family : {"exponential", "chi2", "normal", "laplace"} or callable
        θ is the log mean of an exponential, the log degrees of freedom of a chi-squared, or the location of a
        normal or Laplace time. The last three also fit one `scale_`, so that the unit of time does not matter.
        A callable maps an array of θ to a frozen SciPy distribution, as ``lambda θ: scipy.stats.gamma(np.exp(θ))``
        does. It must be smooth in θ, and suit the times at θ = 0, where the search starts.
    alpha, l1_ratio, categorical
        As in `CoxRanker`.

    Attributes
    ----------
    coef_ : Series
        The coefficients of θ. The risk is θ or -θ, whichever rises as life shortens, centred.
    intercept_, scale_, log_likelihood_ : float
    alpha_, aliased_
        As in `CoxRanker`.
    """

    def __init__(
        self,
        family: str | Callable[[np.ndarray], Any] = "exponential",
        alpha: float | str = "auto",
        l1_ratio: float = 0.0,
        categorical: Iterable[Hashable] | None = None,
    ) -> None:
        super().__init__(alpha, l1_ratio, categorical)
        self.family = family

    def _fit(self, sample: Sample) -> None:
        if callable(self.family):
            law = NumericLaw(partial(_log_density, self.family), partial(_log_survival, self.family))
            fit = self._maximise(Specification(law, (0.0,), (True,), "raw"), sample)
            intercept = fit.estimate.intercepts[0]
            below, above = self.family(intercept + np.array([-0.01, 0.01])).median()
            self._report(fit.estimate.slopes[0], intercept, 1.0, lengthens=above >= below)
        elif self.family not in _FAMILIES:
            raise ValueError(f"family must be {', '.join(map(repr, _FAMILIES))} or a callable, got {self.family!r}.")
        elif self.family == "chi2":
            fit = self._maximise(_FAMILIES["chi2"], sample)
            log_half_df, log_unit = fit.estimate.intercepts
            self._report(fit.estimate.slopes[0], log_half_df + np.log(2), np.exp(fit.clock.centre + log_unit) / 2)
        else:
            self._report_location(self._maximise(_FAMILIES[self.family], sample))


def _log_density(family: Callable[[np.ndarray], Any], time: np.ndarray, theta: np.ndarray) -> np.ndarray:
    return family(theta).logpdf(time)


def _log_survival(family: Callable[[np.ndarray], Any], time: np.ndarray, theta: np.ndarray) -> np.ndarray:
    return family(theta).logsf(time)
