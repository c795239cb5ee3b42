"""Harrell's and Uno's concordance index, with a standard error."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.metrics.counting import mass_below, risk_ranks, time_order
from fasrank.metrics.estimates import Share, with_interval
from fasrank.metrics.inputs import CONVENTIONS, require_choice, with_risks
from fasrank.metrics.status import censoring_curve, followed_at_events, still_followed
from fasrank.survival.censoring import NoComparablePair
from fasrank.system.options import option

METHODS = ("uno", "harrell")
_R_TIME_TOLERANCE = math.sqrt(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Concordance(Share):
    """A C-index. Its ``standard_error`` and ``interval()`` take O(n log n), with the censoring weights held fixed.

    Attributes
    ----------
    estimate : float
        The weighted share of comparable pairs in which the earlier event has the higher risk.
    method, tau
        As given to `concordance`.
    n_pairs : int
        The number of comparable pairs.
    n_disjoint : int
        About how many of them can be chosen so that no two share a subject.
    """

    method: str
    tau: float | None
    n_pairs: int

    def __str__(self) -> str:
        horizon = "" if self.tau is None else f" up to time {self.tau:g}"
        return f"{self.method.title()}'s C{horizon}: {with_interval(self)}"


def concordance(
    y: Any,
    risk: ArrayLike,
    method: str = "uno",
    tau: float | None = None,
    train: Any = None,
    convention: str = "default",
) -> Concordance:
    """Measure how well `risk` orders the times to event, in O(n log n).

    A pair is comparable when one subject has an event and the other is followed for longer, or is
    censored at that very time. It scores 1 if the event has the higher risk, and 1/2 if the risks tie.

    Parameters
    ----------
    y : structured array of shape (n,)
        From `fasrank.outcome`.
    risk : array-like of shape (n,)
        Higher means an earlier event. It may be infinite.
    method : {"uno", "harrell"}
        Uno's weights each pair by 1/G(t−)², so that it does not depend on how subjects were censored.
    tau : float, optional
        Count only pairs whose event comes before this time.
    train : structured array, optional
        The outcome from which to estimate the censoring curve G; by default `y`.
    convention : {"default", "sksurv", "r"}
        ``"sksurv"`` weights by 1/G(t)² and ties risks within 1e-8, as scikit-survival does. ``"r"`` counts
        events at `tau` too and ties times within 1.49e-8, as R's survival package does.

    Returns
    -------
    Concordance
        The ``estimate``, with its ``standard_error`` and ``interval()``.

    Examples
    --------
    >>> from fasrank import outcome
    >>> concordance(outcome([1, 2, 3], [1, 1, 0]), [5, 1, 2], method="harrell").estimate
    0.6666666666666666
    """
    require_choice("method", method, METHODS)
    require_choice("convention", convention, CONVENTIONS)
    if tau is not None and not tau > 0:
        raise ValueError(f"The horizon must be a positive time, got {option('tau', tau)}.")
    time, event, risks = with_risks(y, risk)
    if convention == "r":
        time = _merge_close_times(time)

    order, edges = time_order(time, event)
    event = event[order]
    partners = np.repeat(len(time) - edges[1:], np.diff(edges))
    counted = event & (partners > 0)
    if tau is not None:
        counted[np.count_nonzero(time <= tau if convention == "r" else time < tau) :] = False
    if not counted.any():
        horizon = "" if tau is None else f" before {option('tau', tau)}"
        raise NoComparablePair(
            f"No pair is comparable: the C-index needs an event{horizon} and another subject who is followed "
            "past it. Check the event column, or score more subjects or a longer time."
        )
    if method == "harrell":
        weight = counted.astype(np.float64)
    elif train is None and convention != "sksurv":
        weight = counted / np.square(still_followed(event[:-1], len(time)))
    else:
        weight = _weights_from_curve(time[order], event, counted, train, convention)

    ranks = risk_ranks(risks[order], convention)
    concordant = mass_below(edges, ranks, np.ones(len(time)), counted, later=True)
    estimate = float((weight * concordant).sum() / (weight * partners).sum())
    influence = partial(_influence, estimate, order, edges, ranks, weight, concordant, partners)
    disjoint = min(np.count_nonzero(counted), (len(time) - np.argmax(counted)) // 2)
    return Concordance(estimate, int(disjoint), influence, method, tau, int(partners.sum(where=counted)))


def _weights_from_curve(
    time: np.ndarray, event: np.ndarray, counted: np.ndarray, train: Any, convention: str
) -> np.ndarray:
    """Return 1/G² for each counted event and 0 for everyone else. The arrays are in time order."""
    followed = followed_at_events(censoring_curve(time, event, train), time, convention)
    if (lost := counted & (followed == 0)).any():
        raise ValueError(
            f"The censoring curve is 0 at time {time[lost][0]:g}, so Uno's weight for that event is infinite. "
            f"Choose a smaller horizon, below {option('tau', float(time[lost][0]))}."
        )
    return np.divide(1, followed * followed, out=np.zeros(len(time)), where=counted)


def _influence(
    estimate: float,
    order: np.ndarray,
    edges: np.ndarray,
    ranks: tuple[np.ndarray, ...],
    weight: np.ndarray,
    concordant: np.ndarray,
    partners: np.ndarray,
) -> NDArray[np.float64]:
    """Sum weight·(score − estimate) over the pairs that hold each subject, as the earlier one and as the later."""
    earlier = np.repeat(np.concatenate(([0.0], np.cumsum(weight)))[edges[:-1]], np.diff(edges))
    discordant = mass_below(edges, ranks, weight, np.ones(len(order), dtype=bool), later=False)
    influence = np.empty(len(order))
    influence[order] = weight * (concordant - estimate * partners) + (1 - estimate) * earlier - discordant
    return influence / (weight @ partners)


def _merge_close_times(time: np.ndarray) -> np.ndarray:
    """Give each chain of times that differ by rounding error the value of its first member."""
    distinct, group = np.unique(time, return_inverse=True)
    apart = np.append(True, np.diff(distinct) > _R_TIME_TOLERANCE * max(1.0, distinct.mean()))
    return distinct[apart][np.cumsum(apart) - 1][group]
