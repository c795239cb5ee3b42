"""Cox's partial likelihood, and its fit on a prepared matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fasrank.losses.newton import Evaluation, columns, gram
from fasrank.losses.penalised import Estimate, fit_penalised


class RiskSets:
    """Who is at risk at each event.

    With the rows in `order` (latest first, and at a shared time the censored first), a risk set is a prefix.
    Efron's rule takes a `share` of the tied events out of it, which interpolates between two prefixes.
    """

    def __init__(self, time: np.ndarray, event: np.ndarray, weight: np.ndarray, ties: str) -> None:
        if ties not in ("efron", "breslow"):
            raise ValueError(f"ties must be 'efron' or 'breslow', got {ties!r}.")
        self.order = np.lexsort((event, -time))
        self.weight = weight[self.order]
        self.observed = self.weight * event[self.order]
        rows = np.flatnonzero(event[self.order])
        self.times = time[self.order[rows]]
        first = np.flatnonzero(np.diff(self.times, prepend=np.inf))
        size = np.diff(first, append=len(rows))
        self.without_tied = np.repeat(rows[first], size)
        self.with_tied = self.without_tied + np.repeat(size, size)
        self.event_weight = np.repeat(np.add.reduceat(self.weight[rows], first) / size, size)
        self.share = (rows - self.without_tied) / np.repeat(size, size) * (ties == "efron")
        self._interpolate = bool(self.share.any())

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` along its last axis over the risk set of each event."""
        prefix = np.empty((*values.shape[:-1], values.shape[-1] + 1))
        prefix[..., 0] = 0
        np.cumsum(values, axis=-1, out=prefix[..., 1:])
        sums = prefix.take(self.with_tied, axis=-1)
        if self._interpolate:
            sums += self.share * (prefix.take(self.without_tied, axis=-1) - sums)
        return sums

    def exposure(self, jumps: np.ndarray) -> np.ndarray:
        """Sum the hazard `jumps` of the events that each row was at risk of; the transpose of `sums`."""
        size = len(self.order) + 1
        ending = np.bincount(self.with_tied, jumps * (1 - self.share), size)
        if self._interpolate:
            ending += np.bincount(self.without_tied, jumps * self.share, size)
        return np.cumsum(ending[:0:-1])[::-1]


class PartialLikelihood:
    """Minus the log partial likelihood, as an `Objective`."""

    def __init__(self, Z: np.ndarray, risk_sets: RiskSets) -> None:
        self.design = Z.T.take(risk_sets.order, axis=1).T  # column-major, since sums run down the columns
        self.risk_sets = risk_sets
        self.start = np.zeros(Z.shape[1])
        self.slopes = np.arange(Z.shape[1])[None]

    def __call__(self, theta: np.ndarray) -> Evaluation:
        sets = self.risk_sets
        score = self.design @ theta
        score -= score.max()
        hazard = sets.weight * np.exp(score)
        at_risk = sets.sums(hazard)
        expected = hazard * sets.exposure(sets.event_weight / at_risk)

        def hessian(mask: np.ndarray) -> np.ndarray:
            design = columns(self.design, mask)
            means = np.empty((design.shape[1], len(at_risk)))
            width = 1 + 65_536 // len(design)  # a few columns at a time stay in the processor's cache
            for start in range(0, len(means), width):
                block = slice(start, start + width)
                np.divide(sets.sums(design.T[block] * hazard), at_risk, out=means[block])
            return gram(design, expected, design) - gram(means.T, sets.event_weight, means.T)

        value = sets.event_weight @ np.log(at_risk) - sets.observed @ score
        return Evaluation(float(value), (expected - sets.observed) @ self.design, hessian)


@dataclass(frozen=True)
class CoxFit:
    """A Cox model on a prepared matrix. `log_hazard[k]` is the log cumulative baseline hazard at `times[k]`."""

    estimate: Estimate
    times: np.ndarray
    log_hazard: np.ndarray

    def risk(self, Z: np.ndarray) -> np.ndarray:
        """Return the log hazard ratio of each row."""
        return Z @ self.estimate.slopes[0]

    def survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return P(T > t | z), of shape (n, len(times)), carried forward past the last event."""
        baseline = np.append(-np.inf, self.log_hazard)[np.searchsorted(self.times, times, side="right")]
        with np.errstate(over="ignore"):
            return np.exp(-np.exp(self.risk(Z)[:, None] + baseline))


def fit_cox(
    Z: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    weight: np.ndarray | None = None,
    *,
    alpha: float | str = 1.0,
    l1_ratio: float = 0.0,
    ties: str = "efron",
    names: Sequence[str] | None = None,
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
    alpha, l1_ratio, ties
        As in `CoxRanker`.
    names : sequence of str, optional
        The columns' names, for messages.
    """
    weight = np.ones(len(time)) if weight is None else weight
    sets = RiskSets(time, event, weight, ties)
    informative = weight * (time >= sets.times[-1])  # anyone censored before the first event is in no risk set
    estimate = fit_penalised(
        lambda design: PartialLikelihood(design, sets), Z, informative, weight @ event, alpha, l1_ratio, names
    )
    score = (Z @ estimate.slopes[0])[sets.order]
    jumps = sets.event_weight / sets.sums(sets.weight * np.exp(score - score.max()))
    times = sets.times[::-1]
    last = np.diff(times, append=np.inf) > 0
    return CoxFit(estimate, times[last], np.log(np.cumsum(jumps[::-1])[last]) - score.max())
