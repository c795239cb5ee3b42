"""The Brier score and the AUC at one time, with standard errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.metrics.counting import SKSURV_TOLERANCE
from fasrank.metrics.estimates import Share, with_interval
from fasrank.metrics.inputs import CONVENTIONS, require_choice, with_probabilities, with_risks
from fasrank.metrics.sorting import sort_floats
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
    cases, controls = np.flatnonzero(status.case), np.flatnonzero(status.control)
    order, starts = sort_floats(risks[cases], np.zeros(len(cases), dtype=bool))
    cases, first_of_tie = cases[order], np.flatnonzero(starts)
    distinct, share = risks[cases[first_of_tie]], status.weight[cases]
    share /= share.sum()
    tied_share = np.add.reduceat(share, first_of_tie)
    # Controls all weigh alike, so a sort of their bare values will do.
    beaten = np.add(*_tied_span(np.sort(risks[controls]), distinct, convention)) / (2 * len(controls))
    estimate = float(tied_share @ beaten)

    def influence() -> NDArray[np.float64]:
        above = 1 - np.append(0.0, np.cumsum(tied_share))
        first, stop = _tied_span(distinct, risks[controls], convention)
        direct = np.zeros(len(times))
        direct[cases] = share * (beaten[np.cumsum(starts) - 1] - estimate)
        direct[controls] = ((above[first] + above[stop]) / 2 - estimate) / len(controls)
        return status.influence(direct)

    return TimedScore(estimate, min(len(cases), len(controls)), influence, "AUC", status.by, 0.5)


def _tied_span(ascending: np.ndarray, risks: np.ndarray, convention: str) -> tuple[np.ndarray, np.ndarray]:
    """Return for each risk where the values that tie with it begin and end."""
    tolerance = SKSURV_TOLERANCE if convention == "sksurv" else 0.0
    return ascending.searchsorted(risks - tolerance, "left"), ascending.searchsorted(risks + tolerance, "right")
