"""Censoring weights: a comparable pair counts for the inverse of the chance that both were still followed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fasrank.losses import fit_cox
from fasrank.pairs.basis import SmoothBasis
from fasrank.survival.censoring import ObservationCurve
from fasrank.survival.curves import checked_curves, fitted_curve_model, fresh_curve_model, quantile_times
from fasrank.survival.design import Design, Observed
from fasrank.survival.drop_out import DropOut, significant

_KNOTS = 64  # times at which each subject's chance is kept, so that memory grows as n
_FLOOR = 0.03  # a model's smaller chances are mostly extrapolation, and would let a few pairs decide everything
_RIDGE = 10.0  # keeps that model's weights moderate


@dataclass(frozen=True, eq=False)
class FollowUp:
    """The chance that a subject is under observation when another one fails.

    Attributes
    ----------
    shared : ndarray of shape (n,)
        1/K at each subject's own time, which is 0 before the start of `ObservationCurve`.
    own : ndarray of shape (n, knots), optional
        Each subject's G(t− | x) at a few times, if censoring depends on the covariates.
    knot : ndarray of shape (n,)
        The one of those times that is nearest to each subject's own.
    """

    shared: np.ndarray
    own: np.ndarray | None
    knot: np.ndarray

    def inverse(self, subjects: np.ndarray, when: np.ndarray) -> np.ndarray:
        """Return one over the chance of each of the `subjects` at the time of the subject `when`. They broadcast."""
        return self.shared[when] if self.own is None else 1 / self.own[subjects, self.knot[when]]

    def subset(self, rows: np.ndarray) -> Self:
        """Keep some subjects."""
        own = None if self.own is None else self.own[rows]
        return replace(self, shared=self.shared[rows], own=own, knot=self.knot[rows])


def follow_up(X: np.ndarray, observed: Observed, tau: float, censoring: Any, seed: int = 0) -> FollowUp:
    """Estimate who is followed for how long.

    ``censoring`` is "marginal" for the Kaplan-Meier curve, a curve model to fit to the censoring time, or "auto" for
    an additive Cox model if a score test finds that censoring depends on a covariate, and otherwise Kaplan-Meier.
    Under delayed entry the chance is the same for everyone, since a model of censoring says nothing of who enters.
    """
    if isinstance(censoring, str) and censoring not in ("auto", "marginal"):
        raise ValueError(f"censoring= must be 'auto', 'marginal' or a model of survival curves, got {censoring!r}.")
    model = None if isinstance(censoring, str) else fresh_curve_model(censoring, seed)
    if model is not None:
        observed.require("A model of censoring", (Design.COMPETING, Design.WEIGHTS))
    time, weight, ended = observed.time, observed.weight, observed.ended
    ends = time[ended & (time < tau)]
    knots = quantile_times(ends, 2 * _KNOTS)
    knots = knots[::2] if len(knots) > _KNOTS else knots
    nearest = np.searchsorted((knots[1:] + knots[:-1]) / 2, time)
    marginal = FollowUp(ObservationCurve(observed).inverse(time), None, nearest)
    lost = ~ended & (time < ends.max())
    if not lost.any() or observed.entry is not None or (model is None and censoring == "marginal"):
        return marginal

    just_before = np.nextafter(knots, -np.inf)
    # At a shared time the events leave first, so they were not at risk of that time's censoring.
    exits = np.where(ended, np.maximum(np.nextafter(time, -np.inf), 0), time)
    if model is not None:
        model = fitted_curve_model(censoring, X, Observed(exits, ~ended, weight), seed)
        own = checked_curves(model, X, np.maximum(just_before, 0))
    else:
        drop, last = DropOut.before(ends.max(), observed), time[lost].max()
        design = SmoothBasis(X, np.arange(X.shape[1]), drop.lost - drop.expected).design(X)
        if not significant(drop.scores(design)).any():
            return marginal
        own = fit_cox(design, exits, ~ended & (time <= last), weight, alpha=_RIDGE).survival(design, just_before)
    return replace(marginal, own=np.maximum(own, _FLOOR))
