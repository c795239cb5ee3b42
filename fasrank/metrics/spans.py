"""Pair each event with the subjects whose span of time covers it, and find the share of concordant pairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasrank.metrics.counting import BEGIN, END, EVENT, sum_over_spans
from fasrank.metrics.sorting import sort_floats


class Spans(NamedTuple):
    """One kind of pair: an event with each partner of its stratum whose span (`begin`, `end`] holds it.

    Every array has a value for each subject. A pair weighs the `event_factor` of the one, the `partner_factor` of the
    other, and both case weights; a factor of 0 means no part in that role. An `event` is at the subject's own `end`,
    and events at one time are no partners of each other.
    """

    begin: np.ndarray
    end: np.ndarray
    event: np.ndarray
    event_factor: np.ndarray
    partner_factor: np.ndarray


class PairShare(NamedTuple):
    """The weighted share of concordant pairs, its derivative by each case weight, and each event's partners."""

    estimate: float
    influence: NDArray[np.float64]
    partners: NDArray[np.float64]


def concordant_share(
    kinds: list[Spans], ranks: tuple[np.ndarray, ...], weight: np.ndarray, held: np.ndarray, strata: np.ndarray | None
) -> PairShare | None:
    """Score all the pairs in O(n log n), or return None if there is none. `held` is the subjects in each row."""
    concordant, total, partners = np.zeros((3, len(weight)))
    for spans in kinds:
        masses = weight * spans.event_factor, weight * spans.partner_factor, held * (spans.partner_factor > 0)
        sums = sum_over_spans(*_marks(spans, strata), ranks, *masses)
        concordant += spans.event_factor * sums.beaten + spans.partner_factor * sums.beaten_by
        total += spans.event_factor * sums.partner_mass + spans.partner_factor * sums.event_mass
        partners += sums.partners
    if not partners.any():
        return None
    twice = (weight * total).sum()  # each pair is in the sums of both its subjects
    estimate = float(np.clip((weight * concordant).sum() / twice, 0, 1))
    return PairShare(estimate, 2 * (concordant - estimate * total) / twice, partners)


def _marks(spans: Spans, strata: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the subject, the kind and the run of each mark, by stratum and then by time with events first."""
    begins = np.flatnonzero(spans.partner_factor)
    ends = np.flatnonzero((spans.partner_factor > 0) | (spans.event_factor > 0))
    subject = np.append(begins, ends)
    kind = np.append(np.full(len(begins), BEGIN, np.int8), np.where(spans.event[ends], EVENT, END).astype(np.int8))
    order, starts = sort_floats(np.append(spans.begin[begins], spans.end[ends]), kind != EVENT)
    run = np.cumsum(starts)
    if strata is not None:
        small = strata.astype(np.min_scalar_type(strata.max()))  # which NumPy sorts by radix
        by_stratum = np.argsort(small[subject][order], kind="stable")
        order, run = order[by_stratum], run[by_stratum]
    return subject[order], kind[order], run
