"""Harrell's and Uno's concordance index, with a standard error."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fasrank.metrics.censoring_weights import followed_at, still_followed
from fasrank.metrics.counting import Pairs, risk_ranks, share_of
from fasrank.metrics.designed_pairs import comparable_pairs, inverse_chances
from fasrank.metrics.estimates import Share, with_interval
from fasrank.metrics.inputs import CONVENTIONS, Scored, copies, read_train, require_choice, with_risks
from fasrank.metrics.sorting import sort_floats
from fasrank.metrics.spans import concordant_share
from fasrank.survival.censoring import NoComparablePair
from fasrank.survival.design import Design, Observed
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
    spread : float or ndarray
        What each subject's ``influence`` counts for in the standard error, given its weight.
    designs : tuple of Design
        What it allows for.
    start : float or None
        Under delayed entry, Uno's C leaves out the events before this time, when too few have entered to weigh them.
    """

    method: str
    tau: float | None
    n_pairs: int
    designs: tuple[Design, ...] = ()
    start: float | None = None

    def __str__(self) -> str:
        start = "" if self.start is None else f" from time {self.start:g}"
        horizon = "" if self.tau is None else f" up to time {self.tau:g}"
        form = " in Wolbers' form" if Design.COMPETING in self.designs else ""
        within = " within strata" if Design.STRATA in self.designs else ""
        return f"{self.method.title()}'s C{form}{within}{start}{horizon}: {with_interval(self)}"


def concordance(
    y: Any,
    risk: ArrayLike,
    method: str = "uno",
    tau: float | None = None,
    train: Any = None,
    convention: str = "default",
    sample_weight: ArrayLike | None = None,
    strata: ArrayLike | None = None,
) -> Concordance:
    """Measure how well `risk` orders the times to event, in O(n log n).

    A pair is comparable when one subject has an event and the other is followed for longer, or is
    censored at that very time. It scores 1 if the event has the higher risk, and 1/2 if the risks tie.
    Under delayed entry the other must have entered before the event. Under competing risks, a subject who had another
    cause first is comparable with every later event too, which gives Wolbers' C.

    Parameters
    ----------
    y : structured array of shape (n,)
        From `fasrank.outcome`.
    risk : array-like of shape (n,)
        Higher means an earlier event. It may be infinite.
    method : {"uno", "harrell"}
        Uno's weights each pair by 1/G(t−)², so that it does not depend on how subjects were censored. Under delayed
        entry, the chance of being under observation takes the place of G.
    tau : float, optional
        Count only pairs whose event comes before this time.
    train : structured array, optional
        The outcome from which to estimate the censoring curve G; by default `y`.
    convention : {"default", "sksurv", "r"}
        ``"sksurv"`` weights by 1/G(t)² and ties risks within 1e-8, as scikit-survival does. ``"r"`` counts
        events at `tau` too and ties times within 1.49e-8, as R's survival package does.
    sample_weight : array-like of shape (n,), optional
        A weight of 2 acts as a repeated row. If some weight is not whole, or the convention is ``"r"``, the standard
        error takes them as sampling weights, whose scale does not matter.
    strata : array-like of shape (n,), optional
        Labels. Only subjects of one stratum are compared.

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
    scored = with_risks(y, risk, sample_weight, strata)
    if convention == "r":
        scored = scored._replace(observed=_merge_close_times(scored.observed))
    source = read_train(train, scored.observed, convention) if method == "uno" else None
    return (_designed if scored.designs else _plain)(scored, method, tau, source, convention)


def _plain(scored: Scored, method: str, tau: float | None, train: Observed | None, convention: str) -> Concordance:
    """Score an outcome without a design, where an event's partners are simply all who come later."""
    time, event, risks = scored.observed.time, scored.observed.event, scored.values
    order, starts = sort_floats(time, ~event)
    event = event[order]
    counted = event.copy()
    counted[len(time) - 1 - starts[::-1].argmax() :] = False  # the last run has no partner
    if tau is not None:
        counted[np.count_nonzero(_before(time, tau, convention)) :] = False
    if not (n_events := np.count_nonzero(counted)):
        raise _no_pair(tau)
    if method == "harrell":
        weight = counted.astype(np.float64)
    elif train is None and convention != "sksurv":
        weight = counted / np.square(still_followed(event[:-1], len(time)))
    else:
        followed = followed_at(time[order], train or scored.observed, convention)
        _require_followed(time[order][counted & (followed == 0)])
        weight = np.divide(1, followed * followed, out=np.zeros(len(time)), where=counted)

    pairs = Pairs(starts, risk_ranks(risks[order], convention), weight, scored.observed.weight)
    estimate, influence = share_of([(order, pairs)], scored.observed.weight)
    disjoint = min(n_events, (len(time) - counted.argmax()) // 2)
    return Concordance(estimate, int(disjoint), influence, method, tau, int(pairs.later.sum()))


def _designed(scored: Scored, method: str, tau: float | None, train: Observed | None, convention: str) -> Concordance:
    time, event, weight, entry, _ = scored.observed
    inverse, start = (np.ones(len(time)), None) if method == "harrell" else inverse_chances(scored, train, convention)
    counted = event & (True if tau is None else _before(time, tau, convention)) & (entry is None or inverse > 0)
    held, ranks = copies(weight), risk_ranks(scored.values, convention)
    if (lost := counted & (inverse == 0)).any():  # which does no harm where such an event has no partner
        unweighted = comparable_pairs(scored.observed, lost, np.ones(len(time)))
        if found := concordant_share(unweighted, ranks, weight, held, scored.strata):
            _require_followed(time[found.partners > 0])
    kinds = comparable_pairs(scored.observed, counted, inverse)
    if not (found := concordant_share(kinds, ranks, weight, held, scored.strata)):
        raise _no_pair(tau, scored.designs)
    estimate, partners, influence = found.estimate, found.partners, found.influence
    disjoint = int(min(held[partners > 0].sum(), held.sum() // 2))
    spread = weight if convention == "r" else weight / np.sqrt(held)
    pairs = int((held * partners).sum())
    return Concordance(estimate, disjoint, influence, method, tau, pairs, scored.designs, start, spread=spread)


def _before(time: np.ndarray, tau: float, convention: str) -> np.ndarray:
    return time <= tau if convention == "r" else time < tau


def _no_pair(tau: float | None, designs: tuple[Design, ...] = ()) -> NoComparablePair:
    horizon = "" if tau is None else f" before {option('tau', tau)}"
    other = " of its stratum" * (Design.STRATA in designs) + " who" + " has entered and" * (Design.ENTRY in designs)
    return NoComparablePair(
        f"No pair is comparable: the C-index needs an event{horizon} and another subject{other} is followed "
        "past it. Check the event column, or score more subjects or a longer time."
    )


def _require_followed(lost: np.ndarray) -> None:
    """Refuse the times of any events at which the censoring curve is 0."""
    if len(lost):
        raise ValueError(
            f"The censoring curve is 0 at time {lost.min():g}, so Uno's weight for that event is infinite. "
            f"Choose a smaller horizon, below {option('tau', float(lost.min()))}."
        )


def _merge_close_times(observed: Observed) -> Observed:
    """Give each chain of times that differ by rounding error the value of its first member."""
    time, entry = observed.time, observed.entry
    distinct, group = np.unique(time if entry is None else np.append(time, entry), return_inverse=True)
    apart = np.append(True, np.diff(distinct) > _R_TIME_TOLERANCE * max(1.0, distinct.mean()))
    time, entered = np.split(distinct[apart][np.cumsum(apart) - 1][group], [len(time)])
    return observed._replace(time=time, entry=None if entry is None else np.minimum(entered, np.nextafter(time, -1)))
