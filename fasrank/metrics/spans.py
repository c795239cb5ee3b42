"""Pair each event with the subjects whose span of time covers it, and find the share of concordant pairs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fasrank.metrics.counting import Pairs, Ranks, share_of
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
    """The weighted share of concordant pairs, a call for its derivative by each case weight, and who is in them."""

    estimate: float
    influence: Callable[[], NDArray[np.float64]]
    partners: NDArray[np.float64]  # for each event, the number of subjects whom it is paired with


def concordant_share(
    kinds: list[Spans], ranks: Ranks, weight: np.ndarray, held: np.ndarray, strata: np.ndarray | None
) -> PairShare | None:
    """Score all the pairs in O(n log n), or return None if there is none. `held` is the subjects in each row."""
    partners, swept = np.zeros(len(weight)), []
    for spans in kinds:
        subject, is_end, starts = _marks(spans, strata)
        event_mass, partner_mass = weight * spans.event_factor * spans.event, weight * spans.partner_factor
        rows, masses = np.column_stack([event_mass, partner_mass, held]), np.empty((3, len(subject)))
        _fill(subject, is_end, starts, rows, masses, partners)
        swept.append((subject, Pairs(starts, ranks.of(subject), masses[0], masses[1])))
    return PairShare(*share_of(swept, weight), partners) if partners.any() else None


def _marks(spans: Spans, strata: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each mark's subject, and whether it ends a span and starts a run; by stratum and time, events first."""
    is_partner = spans.partner_factor > 0
    ends = np.flatnonzero(is_partner | (spans.event_factor > 0))
    # No event comes before a span that is open from the start, but for those of another stratum.
    begins = np.flatnonzero(is_partner & (spans.begin > -np.inf) if strata is None else is_partner)
    subject = np.concatenate([ends, begins])
    no_event = np.concatenate([~spans.event[ends], np.ones(len(begins), dtype=bool)])
    order, starts = sort_floats(np.concatenate([spans.end[ends], spans.begin[begins]]), no_event)
    if strata is not None:
        of_mark = strata[subject][order]
        order, starts = _by_stratum(order, starts, of_mark, np.bincount(of_mark).cumsum())
    return subject[order], order < len(ends), starts


@njit(cache=True, nogil=True)
def _by_stratum(
    order: np.ndarray, starts: np.ndarray, strata: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the marks stably by their `strata`, which will end at `stops`, and find the runs again. Mutates `stops`."""
    moved, runs, run = np.empty_like(order), np.empty_like(order), 0
    for place in range(len(order) - 1, -1, -1):
        stratum = strata[place]
        stops[stratum] -= 1
        moved[stops[stratum]], runs[stops[stratum]] = order[place], run
        run += starts[place]
    again = np.ones_like(starts)
    for place in range(1, len(order)):
        again[place] = runs[place] != runs[place - 1]
    return moved, again


@njit(cache=True, nogil=True)
def _fill(
    subject: np.ndarray,
    is_end: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    masses: np.ndarray,
    partners: np.ndarray,
) -> None:
    """Give each mark the `masses` of its subject's row: as an event, as a partner, and in the count of `partners`.

    A beginning takes the last two away. An event with no partner gets no mass, so rounding error cannot stand for one.
    """
    for mark in range(len(subject)):
        sign = 2.0 * is_end[mark] - 1
        masses[0, mark] = rows[subject[mark], 0] * is_end[mark]
        masses[1, mark] = rows[subject[mark], 1] * sign
        masses[2, mark] = rows[subject[mark], 2] * sign * (masses[1, mark] != 0)
    in_later_runs, so_far = 0.0, 0.0
    for mark in range(len(subject) - 1, -1, -1):
        if masses[0, mark]:
            partners[subject[mark]] += in_later_runs
            masses[0, mark] *= in_later_runs > 0
        so_far += masses[2, mark]
        in_later_runs = so_far if starts[mark] else in_later_runs
