"""The Brier score and the AUC at one time, with standard errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.metrics.counting import risk_ranks
from fasrank.metrics.estimates import Share, with_interval
from fasrank.metrics.inputs import CONVENTIONS, require_choice, with_probabilities, with_risks
from fasrank.metrics.status import Status


@dataclass(frozen=True)
class TimedScore(Share):
    """A Brier score or an AUC, with its ``standard_error`` and ``interval()``. One less another is a paired test.

    Attributes
    ----------
    estimate : float
    name : str
    time : float
    uninformed : float
        What it would be if everyone were given the observed chance of the event.
    n_disjoint : int
        About how many independent trials lie behind it.
    """

    name: str
    time: float
    uninformed: float

    def __str__(self) -> str:
        return f"{self.name} at time {self.time:g}: {with_interval(self)}"


def brier(y: Any, probability: ArrayLike, time: float, train: Any = None, convention: str = "default") -> TimedScore:
    """Measure the mean squared error of predicted chances of the event by `time`. Lower is better.

    Subjects who are censored earlier are left out, and the others are weighted up by the censoring curve.

    Parameters
    ----------
    y : structured array of shape (n,)
        From `fasrank.outcome`.
    probability : array-like of shape (n,)
        Each subject's chance of the event by `time`, as from ``predict_probability``. It is one less the survival.
    time : float
    train : structured array, optional
        The outcome from which to estimate the censoring curve; by default `y`.
    convention : {"default", "sksurv", "r"}
        The default agrees with R's riskRegression. ``"sksurv"`` differs where an event and a censoring share a time.

    Returns
    -------
    TimedScore

    Examples
    --------
    >>> from fasrank import outcome
    >>> brier(outcome([1, 3], [1, 0]), [0.5, 0.0], time=2).estimate
    0.125
    """
    require_choice("convention", convention, CONVENTIONS)
    times, event, chance = with_probabilities(y, probability)
    status = Status(times, event, time, train, convention)
    status.require_known()
    score, observed = status.mean((status.case - chance) ** 2), status.mean(status.case).estimate
    uninformed = observed * (1 - observed)
    return TimedScore(score.estimate, score.n_disjoint, lambda: score.influence, "Brier score", status.by, uninformed)


def auc(y: Any, risk: ArrayLike, time: float, train: Any = None, convention: str = "default") -> TimedScore:
    """Measure how often a subject with the event by `time` has a higher risk than one without, in O(n log n).

    This is the cumulative/dynamic AUC, weighted by the censoring curve. Tied risks count half.

    Parameters
    ----------
    y : structured array of shape (n,)
    risk : array-like of shape (n,)
        Higher means an earlier event. A probability will do.
    time, train, convention
        As in `brier`.

    Returns
    -------
    TimedScore
    """
    require_choice("convention", convention, CONVENTIONS)
    times, event, risks = with_risks(y, risk)
    status = Status(times, event, time, train, convention)
    status.require_both()
    known = np.flatnonzero(status.weight)
    weight, case = status.weight[known], status.case[known]
    cases, controls = (mass / mass.sum() for mass in (weight * case, weight * ~case))
    ranks = risk_ranks(risks[known], convention)
    controls_below = _share_below(ranks, controls)
    estimate = float(cases @ controls_below)

    def influence() -> NDArray[np.float64]:
        direct = np.zeros(len(times))
        direct[known] = cases * (controls_below - estimate) + controls * (1 - _share_below(ranks, cases) - estimate)
        return status.influence(direct)

    return TimedScore(estimate, int(min(case.sum(), (~case).sum())), influence, "AUC", status.by, 0.5)


def _share_below(ranks: tuple[np.ndarray, ...], mass: np.ndarray) -> NDArray[np.float64]:
    """Return the mass of the risks below each subject's. A tied risk counts half."""
    rank, lowest, highest = ranks
    below = np.append(0.0, np.cumsum(np.bincount(rank, mass)))
    return (below[lowest] + below[highest + 1]) / 2
