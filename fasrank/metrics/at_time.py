"""The Brier score and the AUC at one time, with standard errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.metrics.counting import SKSURV_TOLERANCE, risk_ranks
from fasrank.metrics.estimates import Share, with_interval, without
from fasrank.metrics.inputs import CONVENTIONS, Scored, copies, require_choice, with_probabilities, with_risks
from fasrank.metrics.sorting import sort_floats
from fasrank.metrics.spans import Spans, concordant_share
from fasrank.metrics.status import CannotScore, Status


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
    spread : float or ndarray
        What each subject's ``influence`` counts for in the standard error, given its weight.
    left_out : int
        Under delayed entry, the subjects who entered at `time` or later, or too long before to be followed so far.
    """

    name: str
    time: float
    uninformed: float
    left_out: int = 0

    def __str__(self) -> str:
        return f"{self.name} at time {self.time:g}: {with_interval(self)}{without(self.left_out)}"


def brier(
    y: Any,
    probability: ArrayLike,
    time: float,
    train: Any = None,
    convention: str = "default",
    sample_weight: ArrayLike | None = None,
) -> TimedScore:
    """Measure the mean squared error of predicted chances of the event by `time`. Lower is better.

    Subjects who are censored earlier are left out, and the others are weighted up by the censoring curve. One who had
    a competing event is known not to have had the event. As in R and scikit-survival, one curve serves everyone;
    `validate` and `evaluate` also allow for censoring that depends on the covariates or the predictions.

    Parameters
    ----------
    y : structured array of shape (n,)
        From `fasrank.outcome`.
    probability : array-like of shape (n,)
        Each subject's chance of the event by `time`, as from ``predict_probability``. It is one less the survival.
        Under delayed entry it is the chance given no event by the subject's entry.
    time : float
    train : structured array, optional
        The outcome from which to estimate the censoring curve; by default `y`.
    convention : {"default", "sksurv", "r"}
        The default agrees with R's riskRegression. ``"sksurv"`` differs where an event and a censoring share a time.
    sample_weight : array-like of shape (n,), optional
        As in `concordance`.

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
    observed, chance, _ = with_probabilities(y, probability, sample_weight)
    return brier_under(Status(observed, time, train, convention), chance)


def brier_under(status: Status, chance: np.ndarray) -> TimedScore:
    """Return `brier` under the given censoring weights."""
    status.require_known()
    score, seen = status.mean((status.case - chance) ** 2), status.mean(status.case).estimate
    details = "Brier score", status.by, seen * (1 - seen), status.left_out
    return TimedScore(score.estimate, score.n_disjoint, lambda: score.influence, *details, spread=score.spread)


def auc(
    y: Any,
    risk: ArrayLike,
    time: float,
    train: Any = None,
    convention: str = "default",
    sample_weight: ArrayLike | None = None,
    strata: ArrayLike | None = None,
) -> TimedScore:
    """Measure how often a subject with the event by `time` has a higher risk than one without, in O(n log n).

    This is the cumulative/dynamic AUC, weighted by the censoring curve. Tied risks count half. Subjects who had a
    competing event are among those without the event.

    Parameters
    ----------
    y : structured array of shape (n,)
    risk : array-like of shape (n,)
        Higher means an earlier event. A probability will do.
    time, train, convention
        As in `brier`.
    sample_weight, strata
        As in `concordance`.

    Returns
    -------
    TimedScore
    """
    require_choice("convention", convention, CONVENTIONS)
    scored = with_risks(y, risk, sample_weight, strata)
    return auc_under(Status(scored.observed, time, train, convention), scored, convention)


def auc_under(status: Status, scored: Scored, convention: str = "default") -> TimedScore:
    """Return `auc` under the given censoring weights."""
    status.require_both()
    estimate, direct = (_designed_auc if scored.designs or status.conditional else _plain_auc)(
        scored, status, convention
    )
    trials, details = min(status.count(status.case), status.count(status.control)), (status.by, 0.5, status.left_out)
    return TimedScore(estimate, trials, lambda: status.influence(direct()), "AUC", *details, spread=status.spread)


def _designed_auc(scored: Scored, status: Status, convention: str) -> tuple[float, Callable[[], NDArray[np.float64]]]:
    """Return the AUC and its derivative with the censoring curve held fixed. Controls span the time of all cases."""
    case, control, weight = status.case, status.control, scored.observed.weight
    spans = Spans(np.full(len(case), -np.inf), 1.0 * control, case, case * status.inverse, control * status.inverse)
    ranks = risk_ranks(scored.values, convention)
    if not (found := concordant_share([spans], ranks, weight, copies(weight), scored.strata)):
        raise CannotScore(f"No stratum has a subject with the event by time {status.by:g} and one without.")
    return found.estimate, found.influence


def _plain_auc(scored: Scored, status: Status, convention: str) -> tuple[float, Callable[[], NDArray[np.float64]]]:
    """Return the same where all controls weigh alike, so that a sort of their bare values will do."""
    risks = scored.values
    cases, controls = np.flatnonzero(status.case), np.flatnonzero(status.control)
    order, starts = sort_floats(risks[cases], np.zeros(len(cases), dtype=bool))
    cases, first_of_tie = cases[order], np.flatnonzero(starts)
    distinct, share = risks[cases[first_of_tie]], status.inverse[cases]
    share /= share.sum()
    tied_share = np.add.reduceat(share, first_of_tie)
    beaten = np.add(*_tied_span(np.sort(risks[controls]), distinct, convention)) / (2 * len(controls))
    estimate = float(tied_share @ beaten)

    def influence() -> NDArray[np.float64]:
        above = 1 - np.append(0.0, np.cumsum(tied_share))
        first, stop = _tied_span(distinct, risks[controls], convention)
        direct = np.zeros(len(risks))
        direct[cases] = share * (beaten[np.cumsum(starts) - 1] - estimate)
        direct[controls] = ((above[first] + above[stop]) / 2 - estimate) / len(controls)
        return direct

    return estimate, influence


def _tied_span(ascending: np.ndarray, risks: np.ndarray, convention: str) -> tuple[np.ndarray, np.ndarray]:
    """Return for each risk where the values that tie with it begin and end."""
    tolerance = SKSURV_TOLERANCE if convention == "sksurv" else 0.0
    return ascending.searchsorted(risks - tolerance, "left"), ascending.searchsorted(risks + tolerance, "right")
