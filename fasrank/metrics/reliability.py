"""Do predicted chances come true? Calibration, and the net benefit of acting on them."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fasrank.metrics.estimates import Estimate, Ratio, with_interval, without
from fasrank.metrics.inputs import as_covariates, with_probabilities
from fasrank.metrics.status import Status
from fasrank.survival.association import mid_ranks

if TYPE_CHECKING:
    import pandas as pd

_MOST_GROUPS, _EVENTS_FOR_A_GROUP = 10, 20  # with fewer events, a point of the curve is mostly noise
_SUREST = 1e-6  # a chance of exactly 0 or 1 has no log odds


@dataclass(frozen=True, eq=False)
class Calibration:
    """How well predicted chances of the event by a time agree with what happened.

    Attributes
    ----------
    slope : Estimate
        Of the true log odds on the predicted, with its ``estimate``, ``standard_error`` and ``interval()``. Below 1,
        the predictions are too extreme. It is NaN if they are all alike, or part the subjects perfectly.
    observed_over_expected : Estimate
        Likewise. Above 1, the predictions are too low on the whole.
    observed, expected : float
        The chance of the event (Kaplan-Meier's, or Aalen-Johansen's under competing risks), and the mean prediction.
    curve : DataFrame
        For groups of like predictions: the mean ``predicted``, the ``observed`` with its 95% interval
        (``low``, ``high``), and the ``subjects``. ``observed`` is NaN for a group that is not followed long enough.
    time : float
    left_out : int
        As in `TimedScore`.
    """

    slope: Estimate
    observed_over_expected: Estimate
    observed: float
    expected: float
    curve: "pd.DataFrame"
    time: float
    left_out: int = 0

    @property
    def estimate(self) -> float:
        """The estimate of the slope."""
        return self.slope.estimate

    def __str__(self) -> str:
        return (
            f"Calibration at time {self.time:g}: slope {with_interval(self.slope, 2)}, "
            f"observed over expected {with_interval(self.observed_over_expected, 2)}{without(self.left_out)}"
        )


def calibration(
    y: Any, probability: ArrayLike, time: float, groups: int | None = None, sample_weight: ArrayLike | None = None
) -> Calibration:
    """Compare predicted chances of the event by `time` with the observed ones.

    The slope comes from a logistic regression under the censoring weights, so it assumes no proportional hazards.
    The weights allow for censoring that depends on the predictions.

    Parameters
    ----------
    y, probability, time, sample_weight
        As in `brier`.
    groups : int, optional
        The points of the curve. By default one for every 20 events, from 2 to 10. Equal predictions share a group.

    Returns
    -------
    Calibration
    """
    observed, chance, _ = with_probabilities(y, probability, sample_weight)
    return calibration_under(Status(observed, time, covariates=as_covariates(observed, chance)), chance, groups)


def calibration_under(status: Status, chance: np.ndarray, groups: int | None = None) -> Calibration:
    """Return `calibration` under the given censoring weights."""
    import pandas as pd  # the other metrics do without it

    status.require_both()
    if groups is None:
        groups = int(np.clip(status.count(status.case) // _EVENTS_FOR_A_GROUP, 2, _MOST_GROUPS))
    if groups < 1:
        raise ValueError(f"The curve needs at least one group, got groups={groups}.")

    weight = status.observed.weight * status.judged
    group, points = np.where(status.judged, (mid_ranks(chance, weight) * groups).astype(int), -1), []
    for members in (group == index for index in np.unique(group[status.judged])):
        seen = status.observed_chance(members)
        figures = (seen.estimate, *seen.interval()) if seen else (math.nan,) * 3
        points.append((np.average(chance[members], weights=weight[members]), *figures, status.count(members)))
    curve = pd.DataFrame(points, columns=["predicted", "observed", "low", "high", "subjects"])

    seen, expected = status.mean(status.case), float(np.average(chance, weights=weight))
    ratio = Ratio(math.inf, math.nan)
    if expected > 0:
        of_log = seen.influence / seen.estimate - status.judged * (chance / expected - 1) / weight.sum()
        ratio = Ratio(seen.estimate / expected, seen.estimate / expected * float(np.linalg.norm(of_log * seen.spread)))
    return Calibration(_slope(status, chance), ratio, seen.estimate, expected, curve, status.by, status.left_out)


def net_benefit(
    y: Any,
    probability: ArrayLike,
    time: float,
    thresholds: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> "pd.DataFrame":
    """Return the decision curve: what is gained by treating the subjects whose chance reaches a threshold.

    The net benefit is the share of subjects who are treated and would have had the event by `time`, less the share
    treated in vain times the threshold's odds. Both come from the observed chance among the treated.

    Parameters
    ----------
    y, probability, time, sample_weight
        As in `brier`.
    thresholds : array-like, optional
        From 0 to below 1. By default, 50 from 0 to the 90th percentile of the predictions.

    Returns
    -------
    DataFrame
        By ``threshold``, the net benefit of the ``model`` and of treating ``everyone``; that of treating nobody is 0.
        It is NaN where the treated are not followed long enough.
    """
    import pandas as pd

    observed, chance, _ = with_probabilities(y, probability, sample_weight)
    status = Status(observed, time, covariates=as_covariates(observed, chance))
    status.require_known()
    weight = observed.weight * status.judged
    if thresholds is None:
        thresholds = np.linspace(0, min(np.quantile(chance, 0.9, weights=weight, method="inverted_cdf"), 0.99), 50)
    cuts = np.atleast_1d(np.asarray(thresholds, dtype=np.float64))
    if not ((cuts >= 0) & (cuts < 1)).all():
        raise ValueError("Each threshold must be a probability from 0 to below 1, such as 0.2 for 20%.")

    def treating(chosen: np.ndarray, odds: Any) -> Any:
        if not (treated := weight @ chosen / weight.sum()):
            return 0.0
        seen = status.observed_chance(chosen)
        return treated * (seen.estimate - (1 - seen.estimate) * odds) if seen else math.nan

    model = [treating(chance >= cut, cut / (1 - cut)) for cut in cuts]
    everyone = treating(chance >= 0, cuts / (1 - cuts))
    return pd.DataFrame({"model": model, "everyone": everyone}, pd.Index(cuts, name="threshold"))


def _slope(status: Status, chance: np.ndarray) -> Estimate:
    """Regress the status on the predicted log odds. The standard error allows for the estimated weights."""
    from scipy.optimize import minimize
    from scipy.special import expit, logit

    log_odds, case = logit(chance.clip(_SUREST, 1 - _SUREST)), status.case
    of_cases, of_controls = log_odds[case], log_odds[status.control]
    if of_cases.min() >= of_controls.max() or of_cases.max() <= of_controls.min():
        return Estimate(math.nan, math.nan)
    spread, unit = log_odds.std(), status.inverse / status.observed.weight.sum()
    weight = unit * status.observed.weight
    terms = np.stack([np.ones(len(chance)), (log_odds - log_odds.mean()) / spread])

    def loss(coef: np.ndarray) -> tuple[float, np.ndarray]:
        score = coef @ terms
        return weight @ (np.logaddexp(0, score) - case * score), terms @ (weight * (expit(score) - case))

    def curvature(coef: np.ndarray) -> np.ndarray:
        fitted = expit(coef @ terms)
        return (terms * (weight * fitted * (1 - fitted))) @ terms.T

    as_predicted = np.array([log_odds.mean(), spread])
    coef = minimize(loss, as_predicted, jac=True, hess=curvature, method="trust-exact", options={"gtol": 1e-9}).x
    direct = np.linalg.pinv(curvature(coef))[1] @ terms * unit * (case - expit(coef @ terms))
    return Estimate(float(coef[1] / spread), float(np.linalg.norm(status.influence(direct) * status.spread) / spread))
