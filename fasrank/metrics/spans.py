"""Pair each event with the subjects whose span of time covers it, and sum over those pairs in O(n log n).

A span is two marks on the time axis: its subject's mass at the end, and minus that mass at the beginning. What covers
an event is then the sum of the marks after it, which the sweep of `counting` gives for the lower risks.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasrank.metrics.counting import mass_below, time_order


class Spans(NamedTuple):
    """The `subjects` who are partners of every event strictly between their `begin` and `end`."""

    subjects: np.ndarray
    begin: np.ndarray
    end: np.ndarray


class SpannedPairs:
    """The pairs of `events`, which lie at `places`, with the subjects of `spans`.

    No span may begin at the place of an event. Every mass and every result has one value for each of all subjects, and
    a pair weighs the product of its event's mass and its partner's. `ranks` comes from `risk_ranks`.
    """

    def __init__(self, events: np.ndarray, places: np.ndarray, spans: Spans, ranks: tuple[np.ndarray, ...]) -> None:
        subject = np.concatenate([events, spans.subjects, spans.subjects])
        place = np.concatenate([places, spans.end, spans.begin])
        sign = np.repeat([0.0, 1.0, -1.0], [len(events), len(spans.subjects), len(spans.subjects)])
        matters = np.flatnonzero(place >= places.min())
        order, self._edges = time_order(place[matters].astype(np.float64), np.ones(len(matters), dtype=bool))
        self._subject, self._sign = subject[matters[order]], sign[matters[order]]
        self._is_event, self._n = self._sign == 0, len(ranks[0])
        self._ranks = tuple(rank[self._subject] for rank in ranks)

    def partners(self, mass: np.ndarray) -> NDArray[np.float64]:
        """Return for each event the mass of its partners."""
        later = np.append(np.cumsum((self._sign * mass[self._subject])[::-1])[::-1], 0.0)
        return self._by_subject(self._is_event * np.repeat(later[self._edges[1:]], np.diff(self._edges)))

    def beaten(self, mass: np.ndarray) -> NDArray[np.float64]:
        """Return for each event the mass of its partners of lower risk. A tied risk counts half."""
        marks = self._sign * mass[self._subject]
        return self._by_subject(mass_below(self._edges, self._ranks, marks, self._is_event, later=True))

    def surplus(self, mass: np.ndarray, level: float) -> NDArray[np.float64]:
        """Return for each partner the sum, over its events, of their mass times (the pair's score − `level`)."""
        marks = self._is_event * mass[self._subject]
        earlier = np.repeat(np.append(0.0, np.cumsum(marks))[self._edges[:-1]], np.diff(self._edges))
        discordant = mass_below(self._edges, self._ranks, marks, ~self._is_event, later=False)
        return self._by_subject(self._sign * ((1 - level) * earlier - discordant))

    def _by_subject(self, values: np.ndarray) -> NDArray[np.float64]:
        return np.bincount(self._subject, values, self._n).astype(np.float64, copy=False)


class WeighedPairs(NamedTuple):
    """Pairs that weigh the `event_factor` of one subject, the `partner_factor` of the other, and both case weights."""

    pairs: SpannedPairs
    event_factor: np.ndarray
    partner_factor: np.ndarray


def concordant_share(kinds: list[WeighedPairs], weight: np.ndarray) -> tuple[float, Callable[[], NDArray[np.float64]]]:
    """Return the weighted share of concordant pairs, and a function that gives its derivative by each case weight."""
    beaten, partners = np.zeros((2, len(weight)))
    for pairs, event_factor, partner_factor in kinds:
        beaten += event_factor * pairs.beaten(weight * partner_factor)
        partners += event_factor * pairs.partners(weight * partner_factor)
    total = weight @ partners
    estimate = float(np.clip(weight @ beaten / total, 0, 1))
    return estimate, partial(_influence, kinds, weight, estimate, beaten - estimate * partners, total)


def _influence(
    kinds: list[WeighedPairs], weight: np.ndarray, estimate: float, as_event: np.ndarray, total: float
) -> NDArray[np.float64]:
    as_partner = sum(kind.partner_factor * kind.pairs.surplus(weight * kind.event_factor, estimate) for kind in kinds)
    return (as_event + as_partner) / total
