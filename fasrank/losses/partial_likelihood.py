"""Cox's partial likelihood, and its fit on a prepared matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from fasrank.losses.newton import Evaluation, columns, gram
from fasrank.losses.penalised import Estimate, fit_penalised


class RiskSets:
    """Who is at risk at each distinct event time.

    With the rows in `order` (latest first, and at a shared time the censored first), the risk set at `times[g]`
    is the rows before ``edges[g + 1]``. For each event, Efron's rule takes a `share` of its tied `group` out.
    """

    def __init__(self, time: np.ndarray, event: np.ndarray, weight: np.ndarray, ties: str) -> None:
        if ties not in ("efron", "breslow"):
            raise ValueError(f"ties must be 'efron' or 'breslow', got {ties!r}.")
        self.order = latest_first(time, event)
        self.weight = weight[self.order]
        self.observed = self.weight * event[self.order]
        self.events = np.flatnonzero(event[self.order])
        times = time[self.order[self.events]]
        self.first = np.flatnonzero(np.diff(times, prepend=np.inf))
        size = np.diff(self.first, append=len(times))
        self.times, self.edges = times[self.first], np.append(0, self.events[self.first] + size)
        self.group = np.repeat(np.arange(len(size)), size)
        self.event_weight = (self.by_group(self.weight[self.events]) / size)[self.group]
        self.efron = ties == "efron" and size.max() > 1
        self.share = (np.arange(len(times)) - self.first[self.group]) / size[self.group]

    def by_group(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each event over the events that share a time."""
        return values if len(values) == len(self.first) else np.add.reduceat(values, self.first)

    def rescale(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """Return scores that are safe to exponentiate, and what was taken off those of each risk set.

        Where an outlier enters and outweighs everyone before it by far more than rounding can show, narrowing
        that gap changes no ratio, and keeps the earlier risk sets from underflowing.
        """
        highest = score.max()
        if highest - score.min() < 500:
            return score - highest, highest
        peak = np.maximum.accumulate(score)[self.edges[1:] - 1]
        shift = np.cumsum(np.maximum(np.diff(peak, prepend=peak[0]) - 50, 0))
        shift += peak[-1] - shift[-1]
        return np.minimum(score - self._by_row(shift), 0), shift

    def at_risk(self, hazard: np.ndarray) -> np.ndarray:
        """Return, for each event, the total `hazard` of its risk set."""
        total = np.cumsum(hazard)[self.edges[1:] - 1][self.group]
        return total - self.share * self.by_group(hazard[self.events])[self.group] if self.efron else total

    def exposure(self, jumps: np.ndarray) -> np.ndarray:
        """Return, for each row, the total of the `jumps` of the events at which it was at risk."""
        exposure = self._by_row(np.cumsum(self.by_group(jumps)[::-1])[::-1])
        if self.efron:
            exposure[self.events] -= self.by_group(jumps * self.share)[self.group]
        return exposure

    def squared_means(self, design: np.ndarray, hazard: np.ndarray, at_risk: np.ndarray) -> np.ndarray:
        """Return the weighted sum, over events, of m·mᵀ, where m is the mean row of the risk set."""
        shape = len(self.times), len(hazard)
        # As sparse products, the sums over runs of rows take one pass and no copy of the design.
        totals = csr_array((hazard, np.arange(len(hazard)), self.edges), shape) @ design
        np.cumsum(totals, axis=0, out=totals)
        # Each group is scaled by its first event's total, since the square of a small total would underflow.
        scale = at_risk[self.first, None]
        weight = self.event_weight * (scale[self.group, 0] / at_risk) ** 2
        totals /= scale
        result = gram(totals, self.by_group(weight), totals)
        if self.efron:
            tied = csr_array((hazard[self.events], self.events, np.append(self.first, len(weight))), shape) @ design
            tied /= scale
            cross = gram(totals, self.by_group(weight * self.share), tied)
            result += gram(tied, self.by_group(weight * self.share**2), tied) - cross - cross.T
        return result

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        """Give each row the value of the first risk set that it enters, and 0 if it enters none."""
        return np.repeat(np.append(values, 0), np.diff(self.edges, append=len(self.order)))


def latest_first(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Return the rows by falling time, with the censored first at a shared time."""
    # Non-negative floats sort as their bits do, and the sign bit leaves room for the event in one key.
    return np.argsort((~np.asarray(time, dtype=np.float64).view(np.uint64) << np.uint64(1)) | event)


class PartialLikelihood:
    """Minus the log partial likelihood, as an `Objective`."""

    def __init__(self, Z: np.ndarray, risk_sets: RiskSets) -> None:
        self.design = Z.take(risk_sets.order, axis=0)
        self.risk_sets = risk_sets
        self.start = np.zeros(Z.shape[1])
        self.slopes = np.arange(Z.shape[1])[None]

    def __call__(self, theta: np.ndarray) -> Evaluation:
        sets = self.risk_sets
        score, _ = sets.rescale(self.design @ theta)
        hazard = sets.weight * np.exp(score)
        at_risk = sets.at_risk(hazard)
        expected = hazard * sets.exposure(sets.event_weight / at_risk)

        def hessian(mask: np.ndarray) -> np.ndarray:
            design = columns(self.design, mask)
            return gram(design, expected, design) - sets.squared_means(design, hazard, at_risk)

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

    Returns
    -------
    CoxFit
        With the ``estimate`` and ``survival(Z, times)``.
    """
    weight = np.ones(len(time)) if weight is None else weight
    sets = RiskSets(time, event, weight, ties)
    informative = weight * (time >= sets.times[-1])  # anyone censored before the first event is in no risk set
    estimate = fit_penalised(
        lambda design: PartialLikelihood(design, sets), Z, informative, weight[event], alpha, l1_ratio, names
    )
    score, shift = sets.rescale((Z @ estimate.slopes[0])[sets.order])
    jumps = sets.by_group(sets.event_weight / sets.at_risk(sets.weight * np.exp(score)))
    return CoxFit(estimate, sets.times[::-1], np.logaddexp.accumulate((np.log(jumps) - shift)[::-1]))
