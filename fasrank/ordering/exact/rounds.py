"""The one loop that tightens a relaxation: add the violated rows, ascend, and work out the bound."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fasrank.ordering.exact import greedy_packing
from fasrank.ordering.exact.ascent import Ascent
from fasrank.ordering.exact.cycles import Cycles
from fasrank.ordering.exact.record import PackingRecord, Record
from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.triangles import Triangles
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.proof import Part, Proof
from fasrank.ordering.problem.search import Search
from fasrank.system.clock import now

_ROUND_WORK = 50_000  # what a round costs beside its sweeps and rows


class Pace(NamedTuple):
    """How one round is run."""

    steps: int  # moves of the ascent's centre
    violation: float  # the least that makes a row worth adding
    idle_rounds: int | None = None  # after which an unused row is dropped; by default, as the finder advises


class Rounds:
    """The relaxation of a search's component, and the rounds that tighten it.

    Each call takes ``expired``, which is polled between slices of work and cuts a round short.

    Attributes
    ----------
    lp : Relaxation
    record : Record or None
        Of the proof, if a certificate is wanted.
    seconds : float
        How long the last round took, once its rows were found.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.lp, self.seconds = search, Relaxation(search.cost), 0.0
        self.record = Record(self.lp.shift) if search.certifies else None

    @cached_property
    def finder(self) -> Triangles | Cycles:
        """The finder of violated rows. It numbers the items by the best order at its first use."""
        component, order = self.search.component, self.search.order
        if isinstance(component, Dense):
            return Triangles(component, order, self.lp)
        return Cycles(component, order, self.lp)

    @cached_property
    def ascent(self) -> Ascent:
        return Ascent(self.lp, self.finder.typical)

    def pack(self) -> Iterator[None]:
        """On a large sparse graph, start the duals from a greedy packing. Its bound is given out after each slice."""
        search, component = self.search, self.search.component
        if isinstance(component, Dense) or component.n_arcs < greedy_packing.TUNING.fewest_arcs:
            return
        greedy = greedy_packing.GreedyPacking(component)
        for work in greedy.grow():
            self.lp.work += work
            if search.certifies:
                part = Part.on(PackingRecord(component, greedy.packing()), np.arange(component.n))
                search.keep(Proof(greedy.total, [part]))
            search.raise_bound(greedy.total)
            yield
        assert isinstance(self.finder, Cycles)
        self.finder.start_from(greedy.packing())
        yield

    def run(self, pace: Pace, average: Callable[[list[int]], bool], expired: Callable[[], bool]) -> Iterator[list[int]]:
        """Run rounds until the caller stops. After each, yield the trail: the best bound as of every round so far.

        ``average`` says from the trail whether the next round should end at the mean of its points.
        """
        trail: list[int] = []
        while True:
            self.run_one(pace, average(trail), expired)
            trail.append(max([self.lp.bound, *trail[-1:]]))
            yield trail

    def run_one(self, pace: Pace, average: bool, expired: Callable[[], bool]) -> None:
        rows = self.finder.violated(pace.violation, expired)
        began = now()
        self.lp.add_rows(rows, pace.idle_rounds or self.finder.patience)
        self.ascent.round(pace.steps, average, expired)
        self.lp.evaluate()
        if self.record:
            self.record.note_root(self.lp)
        self.lp.work += _ROUND_WORK
        self.seconds = now() - began

    def keep_record(self) -> None:
        """Give the search the record of the proof, to which nothing more is added."""
        if self.record and self.lp.n_columns:
            self.record.end(self.lp.columns)
            self.search.keep(Proof(self.record.bound, [Part.on(self.record, self.finder.items)]))

    def offer_order(self, expired: Callable[[], bool]) -> None:
        """Turn the present point into an order, improve it by local search, and offer it."""
        self.search.offer(descend(self.search.component, self.finder.rounded(expired), expired))
