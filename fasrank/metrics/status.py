"""Who is known to have had the event by a time, and the censoring weights behind every measure at that time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasrank.metrics.censoring_weights import from_start, since_entry, with_curve, within_groups
from fasrank.metrics.estimates import Share
from fasrank.metrics.inputs import copies, read_train
from fasrank.survival.design import Observed


class CannotScore(ValueError):
    """The outcomes do not say enough about the time that was asked for."""


class Status:
    """Each subject's state at the time `by`, weighted so that those whose state is known stand for everyone.

    If censoring depends on the `covariates`, a finite matrix, G is that of a subject's own group. They cannot go
    with `train`.

    Attributes
    ----------
    case, control : ndarray of bool
        Who had the event by then, and who had another cause first or was followed past then. If more subjects are
        censored at that very time than are followed past it, as when a study ends, they are controls too.
    inverse : ndarray
        1/G(t−) for an event of any cause at t, 1/G(`by`) for another control, and 0 for one who was censored earlier.
    judged : ndarray of bool
        Everyone, but for those who entered at `by` or later, or so long before that hardly anyone is followed so far.
    spread : float or ndarray
        As in `Share`.
    conditional : bool
        Whether G depends on the covariates.
    """

    def __init__(
        self,
        observed: Observed,
        by: float,
        train: Any = None,
        convention: str = "default",
        covariates: np.ndarray | None = None,
    ) -> None:
        if not (np.ndim(by) == 0 and by is not None and 0 < by < np.inf):
            raise ValueError(f"The time must be one positive number, got {by!r}.")
        time, event, weight, entry, _ = self.observed = observed
        self.by, source = float(by), read_train(train, observed, convention)
        free = time > by if entry is None else (time > by) & (entry < by)
        last_seen = (time == by) & ~observed.ended
        if study_ends := last_seen.any() and weight[last_seen].sum() > (weight * free).sum():
            free |= last_seen
        until = by if study_ends else np.nextafter(by, np.inf)
        if entry is not None:
            chance, bands = since_entry(observed, self.by, not study_ends, source, covariates)
        elif covariates is not None:
            chance, bands = within_groups(observed, free, until, covariates)
        else:
            chance, bands = from_start(observed, free, until, source, convention)

        self.conditional = any(band.by_covariates for band in bands)
        self._censored, self._bands = ~(free | observed.ended), bands if source is None else []
        self.judged = ~np.isnan(chance)
        known = self.judged & ~self._censored
        usable = chance > 0
        if (known & ~usable).any():
            raise CannotScore(
                f"The censoring curve is 0 by time {by:g}, so a weight is infinite. Choose an earlier time."
            )
        chance[~usable] = 1
        self.inverse = np.divide(known, chance, out=chance)
        self.case, self._free = known & event & ~free, known & free
        self.control = known & ~self.case
        self._copies = None if (weight == 1).all() else copies(weight)
        self.spread = 1.0 if self._copies is None else weight / np.sqrt(self._copies)

    @property
    def left_out(self) -> int:
        """How many subjects are not `judged`."""
        return self.count(~self.judged)

    @property
    def is_known(self) -> bool:
        """Whether follow-up reaches the time, or ends with an event and so leaves nobody unaccounted for."""
        if self._free.any():
            return True
        time = self.observed.time
        return self.observed.entry is None and not self._censored[time == time.max()].any()

    def count(self, members: np.ndarray) -> int:
        """Return the number of subjects in the rows of a mask."""
        return int(np.count_nonzero(members) if self._copies is None else self._copies[members].sum())

    def require_known(self) -> None:
        """Refuse a time that lies past the end of follow-up."""
        if self.is_known:
            return
        if self.observed.entry is not None and self.by <= self.observed.entry.min():
            raise CannotScore(f"Nobody has entered before time {self.by:g}. Choose a later time, on the entry's scale.")
        raise CannotScore(f"Nobody is followed until time {self.by:g}. Choose an earlier time, or check its unit.")

    def require_both(self) -> None:
        """Refuse a time by which nobody, or everybody, has had the event."""
        self.require_known()
        if not self.case.any():
            raise CannotScore(f"There is no event by time {self.by:g}. Choose a later time, or check its unit.")
        if not self.control.any():
            raise CannotScore(f"Nobody is still free of the event at time {self.by:g}. Choose an earlier time.")

    def mean(self, values: np.ndarray) -> Share:
        """Return the weighted mean of values between 0 and 1. That of `case` is the Aalen-Johansen estimate."""
        if self.observed.entry is not None:
            return self._mean_among(values, self.judged)
        weight = self.observed.weight
        total, parts = weight.sum(), self.inverse * values
        estimate = float((parts if self._copies is None else weight * parts).sum() / total)
        known = self._known(self.judged)
        return Share(estimate, known, lambda: self.influence(parts / total) - estimate / total, spread=self.spread)

    def observed_chance(self, members: np.ndarray) -> Share | None:
        """Return the chance of the event among some of the subjects, or None if they are not followed that far."""
        if self.observed.entry is not None:
            return self._mean_among(self.case, members) if self.inverse[members].any() else None
        own = Status(self.observed.subset(members), self.by)
        if not own.is_known:
            return None
        if self.conditional and self.inverse[members].any():
            return self._mean_among(self.case, members)
        return own.mean(own.case)

    def influence(self, direct: np.ndarray) -> NDArray[np.float64]:
        """Return a figure's derivative by each case weight, from the `direct` one through its product with `inverse`.

        A subject also moves the censoring curve, and with it the weights of everyone who leaves later. That is added
        in place.
        """
        for members, leaving, _ in self._bands:
            weight = None if self._copies is None else self.observed.weight[members]
            direct[members] = with_curve(leaving, self._censored[members], weight, direct[members])
        return direct

    def _mean_among(self, values: np.ndarray, members: np.ndarray) -> Share:
        """Divide by the sum of the weights, which is only near the number of `members` unless G is their own."""
        share = self.inverse * members / (self.observed.weight @ (self.inverse * members))
        estimate = min(float(self.observed.weight @ (share * values)), 1.0)
        known = self._known(members)
        return Share(estimate, known, lambda: self.influence(share * (values - estimate)), spread=self.spread)

    def _known(self, members: np.ndarray) -> int:
        return self.count((self.case | self.control) & members)
