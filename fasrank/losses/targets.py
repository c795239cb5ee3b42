"""Regression targets whose conditional mean is E[min(T, τ) | x], in spite of censoring."""

from collections.abc import Callable

import numpy as np

from fasrank.survival.censoring import CensoringCurve
from fasrank.survival.sample import Sample
from fasrank.system.options import option

Curves = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (matrix, times) to survival probabilities

_LEVELS = np.arange(1, 101) / 101  # quantiles at which Q steps; the target is unbiased for any Q, so few are needed
_CHUNK = 10_000  # subjects whose curves take 8 MB


def require_follow_up(sample: Sample, censoring: CensoringCurve, tau: float) -> None:
    """Refuse a horizon that no subject is followed to, since the mean of min(T, τ) is then unknown."""
    if censoring.before(tau) > 0:
        return
    reachable = censoring.last_well_followed()
    advice = f"Choose a smaller one, such as {option('tau', reachable)}."
    if not (sample.time[sample.event] < reachable).any():
        advice = "Events come too late for a regression on the time: use CoxRanker or PairwiseRanker."
    raise ValueError(
        f"Nobody is followed up to {option('tau', tau)}: the last subject is censored at {sample.time.max():g}. "
        f"{advice}"
    )


def weighted_targets(sample: Sample, censoring: CensoringCurve, tau: float) -> tuple[np.ndarray, np.ndarray]:
    """Return min(U, τ), and weights that are 1/G where it equals min(T, τ) and 0 elsewhere."""
    time = np.minimum(sample.time, tau)
    return time, sample.weight * (sample.event | (sample.time >= tau)) / censoring.before(time)


def augmented_targets(sample: Sample, censoring: CensoringCurve, tau: float, working: Curves) -> np.ndarray:
    """Return a target for every row, censored or not, given a fitted working model of the survival curves.

    With Q(s) = E[min(T, τ) | T > s, x], the target Δ·U/G(U−) + ∫ Q/G dM_C simplifies to V/G(U−) − ∫_{s<U} Q d(1/G),
    where V is U if that is complete and otherwise Q(U). Targets can leave [0, τ]; clipping them would add bias.
    """
    time, complete_weight = weighted_targets(sample, censoring, tau)
    edges = np.union1d([0.0, time.max()], np.quantile(time, _LEVELS, method="inverted_cdf", weights=sample.weight))
    cell = np.minimum(np.searchsorted(edges, time, side="right") - 1, len(edges) - 2)
    inverse, inverse_at_edges = 1 / censoring.before(time), 1 / censoring.before(edges)
    targets = np.empty(len(time))
    for start in range(0, len(time), _CHUNK):
        rows = slice(start, start + _CHUNK)
        expected = _expected_time(working(sample.Z[rows], edges), edges)
        completed = np.where(complete_weight[rows] > 0, time[rows], expected[np.arange(len(expected)), cell[rows]])
        growth = np.diff(np.minimum(inverse[rows, None], inverse_at_edges))
        targets[rows] = completed * inverse[rows] - np.einsum("ik,ik->i", expected, growth)
    return targets


def _expected_time(curves: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return E[min(T, last edge) | T > s] at each edge s but the last, by the trapezoid rule."""
    areas = (curves[:, :-1] + curves[:, 1:]) / 2 * np.diff(edges)
    remaining = np.cumsum(areas[:, ::-1], axis=1)[:, ::-1]
    return edges[:-1] + remaining / np.maximum(curves[:, :-1], 1e-300)
