"""Annealing inside a population.

Founders are annealed from the melt, since that is when an order's outline is decided. Children are then reheated part
of the way, while the population shrinks and its members are allowed ever closer. The larger the component, the fewer
and longer the founders' runs, down to a single one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from math import sqrt

import numpy as np

from fasrank.ordering.heuristics.anneal import chain_for
from fasrank.ordering.heuristics.cooling import Cooling, Scales
from fasrank.ordering.heuristics.crew import Crew
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.merge import merge
from fasrank.ordering.heuristics.population import Population
from fasrank.ordering.heuristics.recut import is_thin, recut
from fasrank.ordering.heuristics.sparse_chain import SparseChain

Task = Callable[[], tuple[np.ndarray, int]]

_FOUNDERS = 22  # for each square root of a sweep, over the number of items that interact
_MOST_FOUNDERS = 200
_MOST_PLACES = 20_000_000  # items times members
_FOUNDER_SWEEPS = 200  # at least, if there are several
_FOUNDING_SHARES = 0.35, 0.9  # of the budget: with many founders in a row, and with one
_PREVIEW_SHARE = 0.04  # of a founder's run: a quick one before it, so that an interrupted search has a good order
_FINISH_SWEEPS = 8  # the time that it takes to polish and offer a run on a large graph
_APART = 0.5  # the least distance between members at first, as a share of the founders' spread
_LAST_SIZE = 3
_CHILD_HEATS = 0.04, 0.6
_CHILD_SWEEPS, _THIN_CHILD_SWEEPS = 900, 180  # for each unit of heat
_RECUT_SWEEPS = 50  # the time that recutting takes
_TASK_SECONDS = 5e-4  # a shorter run would spend most of its time in Python


class Evolution:
    """One run on the crew's search, to which it offers every better order."""

    def __init__(self, crew: Crew, scales: Scales) -> None:
        self.crew, self.scales, self.search = crew, scales, crew.search
        self.component = crew.search.component
        self.chain = chain_for(self.component, scales)
        self.population = Population(self.component.n)
        self.thin = is_thin(self.component)
        self.shortest = max(int(_TASK_SECONDS / crew.sweep_seconds), 20)

    def run(self) -> None:
        crew, size = self.crew, self._founder_count()
        if size <= 1 and not self.thin and isinstance(self.chain, SparseChain):
            self._anneal_together(self.chain, _PREVIEW_SHARE)
            self._anneal_together(self.chain, 1 - crew.progress)
            self.search.offer(descend(self.component, self.search.order, crew.expired))
            return
        rounds = max(round(size / crew.width), 1)
        size = rounds * crew.width
        for order, cost in crew.results(self._founders(rounds)):
            self._admit(order, cost, size, 0)
        if (began := crew.progress) >= 1:
            return
        apart = _APART * self.population.spread()
        for order, cost in crew.results(self._children()):
            left = max(1 - crew.progress, 0) / (1 - began)
            self._admit(order, cost, round(_LAST_SIZE * max(size / _LAST_SIZE, 1) ** left), apart * left)

    def _founder_count(self) -> int:
        """Many short runs pay where few items interact, as in a small matrix or in each corner of a circuit."""
        n, sweeps = self.component.n, self.crew.sweeps
        interacting = min(n, 25 * (self.component.n_arcs / n) ** 2)
        affordable = min(sweeps // max(self.shortest, _FOUNDER_SWEEPS), _MOST_PLACES // n, _MOST_FOUNDERS)
        return min(round(_FOUNDERS * sqrt(sweeps) / interacting), affordable)

    def _anneal_together(self, chain: SparseChain, share: float) -> None:
        """Put every thread on one run."""
        crew = self.crew
        sweeps = int(share * crew.sweeps)
        if sweeps < _FINISH_SWEEPS:
            return
        crew.spend(sweeps)
        seconds = None if crew.seconds is None else share * crew.seconds * max(1 - _FINISH_SWEEPS / sweeps, 0.8)
        cooling = Cooling(self.scales, sweeps, seconds=seconds, expired=crew.expired)
        self.search.offer(chain.run(self.search.order, cooling, crew.rng, crew.share))

    def _founders(self, rounds: int) -> Iterator[Task]:
        crew, start, (many, one) = self.crew, self.search.order, _FOUNDING_SHARES
        share = (many + (one - many) / rounds) / rounds
        sweeps = max(int(share * crew.sweeps / crew.width), 2)
        seconds = None if crew.seconds is None else share * crew.seconds
        if (preview := int(_PREVIEW_SHARE * sweeps)) >= self.shortest:
            yield self._task(start, Cooling(self.scales, preview, expired=crew.expired))
        for _ in range(rounds * crew.width):
            # A matrix forms its outline within a few sweeps, but a long, sparse graph would not find its own again.
            if not isinstance(self.chain, SparseChain):
                start = crew.rng.permutation(self.component.n)
            yield self._task(start, Cooling(self.scales, sweeps, seconds=seconds, expired=crew.expired))
            if crew.expired():
                return

    def _children(self) -> Iterator[Task]:
        crew = self.crew
        per_heat = min(crew.sweeps / 12, _THIN_CHILD_SWEEPS if self.thin else _CHILD_SWEEPS)
        while crew.progress < 1:
            heat = float(np.exp(crew.rng.uniform(*np.log(_CHILD_HEATS))))
            cooling = Cooling(self.scales, max(int(per_heat * heat), self.shortest), heat, expired=crew.expired)
            yield self._task(self.population.breed(crew.rng), cooling)

    def _task(self, start: np.ndarray, cooling: Cooling) -> Task:
        self.crew.spend(cooling.sweeps + (_RECUT_SWEEPS if self.thin else 0))
        return partial(self._anneal, start, cooling, self.crew.rng.spawn(1)[0])

    def _anneal(self, start: np.ndarray, cooling: Cooling, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        order = self.chain.run(start, cooling, rng)
        if self.thin and not cooling.stopped():
            order = recut(self.component.to_sparse(), order, rng, cooling.expired)
        order = descend(self.component, order, cooling.expired)
        return order, self.component.cost(order)

    def _admit(self, order: np.ndarray, cost: int, size: int, apart: float) -> None:
        """Even a poor order may hold a part that improves the best one."""
        search = self.search
        if self.crew.expired():
            if cost < search.cost:
                search.offer(order)
            return
        self.population.add(order, cost, size, apart)
        if search.offer(merge(self.component, search.order, order)) and search.cost < cost:
            search.offer(descend(self.component, search.order, self.crew.expired))
            self.population.add(search.order, search.cost, size, apart)
