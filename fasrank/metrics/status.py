"""Who is known to have had the event by a time, and the censoring weights behind every metric."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasrank.metrics.estimates import Share
from fasrank.metrics.sorting import sort_floats
from fasrank.survival.censoring import CensoringCurve
from fasrank.survival.outcome import split_outcome


class CannotScore(ValueError):
    """The outcomes do not say enough about the time that was asked for."""


def still_followed(event: np.ndarray, n: int) -> NDArray[np.float64]:
    """Return the censoring curve G just before each of the first subjects of `n` leaves, and after the last of them.

    `event` is in time order with events first, which makes G a running product that needs no second sort.
    """
    followed = np.arange(n + 1, n - len(event), -1.0)  # worked on in place: new arrays would double the time
    np.divide(~event, followed[1:], out=followed[1:])
    followed[0] = 0
    return np.cumprod(np.subtract(1, followed, out=followed), out=followed)


def censoring_curve(time: np.ndarray, event: np.ndarray, train: Any) -> CensoringCurve:
    """Return the censoring curve of `train`, or else of the scored subjects."""
    return CensoringCurve(*((time, event) if train is None else split_outcome(train, need_events=False)))


def followed_at_events(curve: CensoringCurve, times: np.ndarray, convention: str) -> NDArray[np.float64]:
    """Return G(t−) at the times of events, or G(t) as scikit-survival has it."""
    return curve.at(times) if convention == "sksurv" else curve.before(times)


class Status:
    """Each subject's state at the time `by`, weighted so that those whose state is known stand for everyone.

    Attributes
    ----------
    case, control : ndarray of bool
        Who had the event by then, and who was followed past then without it. If more subjects are censored at that
        very time than are followed past it, as when a study ends, they are controls too.
    weight : ndarray
        1/G(t−) for a case at t, 1/G(`by`) for a control, and 0 for a subject who was censored earlier.
    """

    def __init__(
        self, time: np.ndarray, event: np.ndarray, by: float, train: Any = None, convention: str = "default"
    ) -> None:
        if not (np.ndim(by) == 0 and by is not None and 0 < by < np.inf):
            raise ValueError(f"The time must be one positive number, got {by!r}.")
        self.by, self.case, self.control = float(by), event & (time <= by), time > by
        last_seen = (time == by) & ~event
        if study_ends := last_seen.sum() > self.control.sum():
            self.control |= last_seen
        gone = np.flatnonzero(~self.control)
        self._gone = gone[sort_floats(time[gone], ~event[gone])[0]]
        self._own_curve, had_event = train is None, event[self._gone]

        if train is None and convention != "sksurv":
            followed = still_followed(had_event, len(time))
        else:
            curve = censoring_curve(time, event, train)
            at_end = curve.before(by) if study_ends else curve.at(by)
            followed = np.append(followed_at_events(curve, time[self._gone], convention), at_end)
        counted = np.append(had_event, self.control.any())
        if (lost := followed == 0).any():
            if counted[lost].any():
                raise CannotScore(
                    f"The censoring curve is 0 by time {by:g}, so a weight is infinite. Choose an earlier time."
                )
            followed[lost] = 1
        weights = np.divide(counted, followed, out=followed)
        self.weight = np.full(len(time), weights[-1])
        self.weight[self._gone] = weights[:-1]

    @property
    def is_known(self) -> bool:
        """Whether follow-up reaches the time, or ends with an event and so leaves nobody unaccounted for."""
        return bool(self.control.any() or self.case[self._gone[-1:]].any())

    def require_known(self) -> None:
        """Refuse a time that lies past the end of follow-up."""
        if not self.is_known:
            raise CannotScore(f"Nobody is followed until time {self.by:g}. Choose an earlier time, or check its unit.")

    def require_both(self) -> None:
        """Refuse a time by which nobody, or everybody, has had the event."""
        self.require_known()
        if not self.case.any():
            raise CannotScore(f"There is no event by time {self.by:g}. Choose a later time, or check its unit.")
        if not self.control.any():
            raise CannotScore(f"Nobody is still free of the event at time {self.by:g}. Choose an earlier time.")

    def mean(self, values: np.ndarray) -> Share:
        """Return the weighted mean of values between 0 and 1. That of `case` is one less the Kaplan-Meier estimate."""
        n = len(values)
        parts = self.weight * values / n
        estimate = float(parts.sum())
        return Share(estimate, int(np.count_nonzero(self.weight)), lambda: self.influence(parts) - estimate / n)

    def influence(self, direct: np.ndarray) -> NDArray[np.float64]:
        """Return a figure's derivative by each case weight, from that by the log of each subject's `weight`.

        A subject also moves the censoring curve, and with it the weights of everyone who leaves later.
        """
        if not self._own_curve:
            return direct
        gone, n = self._gone, len(direct)
        at_risk = np.arange(n, n - len(gone), -1.0)
        own = np.where(self.case[gone], 0.0, direct.sum() - np.cumsum(direct[gone])) / at_risk
        shared = np.append(0.0, np.cumsum(own / np.maximum(at_risk - 1, 1)))
        through_curve = np.full(n, -shared[-1])
        through_curve[gone] = own - shared[:-1]
        return direct + through_curve


def observed_chance(time: np.ndarray, event: np.ndarray, by: float) -> Share | None:
    """Return the Kaplan-Meier chance of the event by a time, or None if these subjects are not followed that far."""
    status = Status(time, event, by)
    return status.mean(status.case) if status.is_known else None
