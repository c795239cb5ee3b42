"""A Cox model on a prepared matrix: its fit, its baseline hazard and its curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fasrank.losses.cox.likelihood import CoxInference, PartialLikelihood
from fasrank.losses.cox.risk_sums import RiskSums
from fasrank.losses.newton import columns
from fasrank.losses.penalised import PenalisedFit, fit_penalised
from fasrank.survival.design import Observed
from fasrank.survival.risk_sets import RiskSets
from fasrank.system.arrays import row_dots


@dataclass(frozen=True)
class CoxFit:
    """A fitted Cox model. `log_hazard[k]` is the log cumulative baseline hazard of `strata[k]` at `times[k]`.

    The steps are sorted by stratum and then by time. A penalised fit has no `inference`.
    """

    estimate: PenalisedFit
    strata: np.ndarray
    times: np.ndarray
    log_hazard: np.ndarray
    inference: CoxInference | None

    def risk(self, Z: np.ndarray) -> np.ndarray:
        """Return the log hazard ratio of each row."""
        return row_dots(Z, self.estimate.slopes[0])

    def baseline(self, times: np.ndarray, stratum: int = 0) -> np.ndarray:
        """Return the log cumulative baseline hazard, carried forward past the last event."""
        steps = steps_of(self.strata, stratum)
        return np.append(-np.inf, self.log_hazard[steps])[np.searchsorted(self.times[steps], times, side="right")]

    def survival(
        self, Z: np.ndarray, times: np.ndarray, entry: np.ndarray | None = None, strata: np.ndarray | None = None
    ) -> np.ndarray:
        """Return P(T > t | z, T > entry), of shape (n, len(times)). `strata` holds each row's code."""
        risk, log_hazard = self.risk(Z)[:, None], np.empty((len(Z), len(times)))
        for stratum, rows in rows_by_stratum(strata):
            baseline = self.baseline(times, stratum)
            if entry is not None:
                baseline = log_difference(baseline, self.baseline(entry[rows], stratum)[:, None])
            log_hazard[rows] = risk[rows] + baseline
        with np.errstate(over="ignore"):
            return np.exp(-np.exp(log_hazard, out=log_hazard), out=log_hazard)

    def event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the chance of no event of any cause, of which this model has one."""
        return self.survival(Z, times)


def steps_of(strata: np.ndarray, stratum: int) -> slice:
    """Return where one stratum lies among sorted codes."""
    return slice(*np.searchsorted(strata, [stratum, stratum + 1]))


def rows_by_stratum(strata: np.ndarray | None) -> Iterator[tuple[int, np.ndarray | slice]]:
    """Yield the code of each stratum that is present, and its rows."""
    if strata is None:
        yield 0, slice(None)
    else:
        yield from pd.Series(strata).groupby(strata).indices.items()


def log_difference(larger: np.ndarray, smaller: np.ndarray) -> np.ndarray:
    """Return log(exp(larger) − exp(smaller)), and minus infinity where that difference is not positive."""
    with np.errstate(all="ignore"):
        return np.where(larger > smaller, larger + np.log(-np.expm1(smaller - larger)), -np.inf)


def fit_cox(
    Z: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    weight: np.ndarray | None = None,
    entry: np.ndarray | None = None,
    *,
    strata: np.ndarray | None = None,
    alpha: float | str = 1.0,
    l1_ratio: float = 0.0,
    ties: str = "efron",
    names: Sequence[str] | None = None,
    about: str = "",
) -> CoxFit:
    """Fit a Cox model with no preparation or checking of the data, for callers that fit many times.

    Parameters
    ----------
    Z : ndarray of shape (n, n_columns)
        Finite float64 columns, roughly centred and scaled.
    time, event : ndarray of shape (n,)
        Float64 and bool, with at least one event.
    weight : ndarray of shape (n,), optional
        Positive sample weights.
    entry : ndarray of shape (n,), optional
        A subject is at risk on (entry, time].
    strata : ndarray of shape (n,), optional
        Integer codes from 0. Each stratum has its own baseline.
    alpha, l1_ratio, ties
        As in `CoxRanker`.
    names : sequence of str, optional
        The columns' names, for messages.
    about : str, optional
        The opening of any message about the fit.

    Returns
    -------
    CoxFit
        With the ``estimate`` and ``survival(Z, times, entry=None, strata=None)``.
    """
    weight = np.ones(len(time)) if weight is None else weight
    sums = _risk_sums(time, event, weight, ties, entry, strata)
    informative, inference = sums.weight * sums.ever_at_risk(), None
    fit = partial(
        fit_penalised, event_weight=sums.weight[sums.events], alpha=alpha, l1_ratio=l1_ratio, names=names, about=about
    )
    if l1_ratio and alpha and entry is None and strata is None:
        from fasrank.losses.cox.sparse_likelihood import SparsePartialLikelihood  # only a lasso pays for loading Numba

        estimate = fit(partial(SparsePartialLikelihood, sums=sums), Z, informative)
    else:
        design = Z.take(sums.order, axis=0)
        if strata is not None:
            _centre_within(design, strata[sums.order], informative)
        estimate = fit(partial(PartialLikelihood, sums=sums), design, informative)
        if estimate.alpha == 0:
            likelihood = PartialLikelihood(columns(design, ~estimate.aliased), sums)
            rising = Observed(time, event, np.ones(len(time)), entry).subset(sums.order[::-1])  # sorts faster
            clock = _failed_before(sums.times, rising)
            inference = likelihood.inference(estimate.slopes[0, ~estimate.aliased], clock)
    return CoxFit(estimate, *_baseline((Z @ estimate.slopes[0])[sums.order], sums), inference)


def _baseline(score: np.ndarray, sums: RiskSums) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the `strata`, `times` and `log_hazard` of a `CoxFit`, from the sorted rows' scores."""
    score, shift = sums.rescale(score)
    jumps = sums.by_group(sums.event_weight / sums.at_risk(sums.weight * np.exp(score)))
    if np.ndim(shift) == 0:
        return sums.strata, sums.times[::-1], np.log(np.cumsum(jumps[::-1])) - shift
    rising = np.lexsort((sums.times, sums.strata))
    parts = np.split((np.log(jumps) - shift)[rising], np.flatnonzero(np.diff(sums.strata)) + 1)
    return sums.strata, sums.times[rising], np.concatenate([np.logaddexp.accumulate(part) for part in parts])


def _risk_sums(
    time: np.ndarray,
    event: np.ndarray,
    weight: np.ndarray,
    ties: str,
    entry: np.ndarray | None,
    strata: np.ndarray | None,
) -> RiskSums:
    if entry is None and strata is None:
        return RiskSums(time, event, weight, ties)

    from fasrank.losses.cox.leaving_sums import LeavingRiskSums  # a plain outcome does not pay for loading Numba

    return LeavingRiskSums(time, event, weight, ties, entry, strata)


def _centre_within(design: np.ndarray, strata: np.ndarray, weight: np.ndarray) -> None:
    """Take off each stratum's mean. That changes no likelihood, and shows which columns the strata determine."""
    starts = np.flatnonzero(np.diff(strata, prepend=-1))
    total = np.maximum(np.add.reduceat(weight, starts), np.finfo(np.float64).tiny)
    means = np.add.reduceat(design * weight[:, None], starts) / total[:, None]
    design -= np.repeat(means, np.diff(starts, append=len(design)), axis=0)


def _failed_before(times: np.ndarray, observed: Observed) -> np.ndarray:
    """Return one minus the Kaplan-Meier curve just before `times`. Unweighted, it is the clock of R's `cox.zph`."""
    return RiskSets(observed).incidence(np.nextafter(times, -np.inf))
