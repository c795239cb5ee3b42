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

_FOUNDERS = 22  # for each square root of a sweep, over the number of items that interact
_MOST_FOUNDERS = 200
_FOUNDING_SHARE = 0.35  # of the budget, with many founders
_APART = 0.3  # the least distance between members at first, as a share of the founders' spread
_LAST_SIZE = 3
_TASK_SECONDS = 5e-4  # a shorter run would spend most of its time in Python
_CHILD_SWEEPS = 300
_CHILD_HEATS = (0.12, 0.6)
_THIN_CHILD_SWEEPS = 60
_RECUTS = 3  # after each run on a thin graph
_RECUT_SWEEPS = 50  # what those cost, with the rest of a task
_FINISH = 8  # the sweeps that could be made while a run is polished and offered
_PREVIEW_SHARE = 0.04  # of a founder's run: a quick one before it, so that an interrupted search has a good order


class Evolution:
    """One run on the crew's search, to which it offers every better order."""

    def __init__(self, crew: Crew, scales: Scales) -> None:
        self.crew, self.scales, self.search = crew, scales, crew.search
        self.component = crew.search.component
        self.chain = chain_for(self.component, scales)
        self.population = Population(self.component.n)
        self.thin = is_thin(self.component)
        self.shortest = max(int(_TASK_SECONDS / crew.sweep_seconds), 30)

    def run(self) -> None:
        crew, n = self.crew, self.component.n
        interacting = min(n, 25 * (self.component.n_arcs / n) ** 2)
        size = min(
            round(_FOUNDERS * sqrt(crew.sweeps) / interacting), crew.sweeps // max(self.shortest, 200), _MOST_FOUNDERS
        )
        if size <= 1 and not self.thin and isinstance(self.chain, SparseChain):
            self._anneal_together(self.chain, _PREVIEW_SHARE)
            self._anneal_together(self.chain, 1 - crew.progress)
            self.search.offer(descend(self.component, self.search.order, crew.expired))
            return
        size = crew.width * max(round(size / crew.width), 1)
        for order, cost in crew.results(self._founders(size)):
            self._admit(order, cost, size, 0)
        began, apart = crew.progress, _APART * self.population.spread()
        if began >= 1:
            return
        for order, cost in crew.results(self._children()):
            left = max(1 - crew.progress, 0) / (1 - began)
            self._admit(order, cost, round(_LAST_SIZE * max(size / _LAST_SIZE, 1) ** left), apart * left)

    def _anneal_together(self, chain: SparseChain, share: float) -> None:
        """Put every thread on one run."""
        crew = self.crew
        sweeps = int(share * crew.sweeps)
        if sweeps < _FINISH:
            return
        crew.spend(sweeps)
        seconds = None if crew.seconds is None else share * crew.seconds * max(1 - _FINISH / sweeps, 0.8)
        cooling = Cooling(self.scales, sweeps, seconds=seconds, expired=crew.expired)
        self.search.offer(chain.run(self.search.order, cooling, crew.rng, crew.share))

    def _founders(self, size: int) -> Iterator[Callable[[], tuple[np.ndarray, int]]]:
        crew, start = self.crew, self.search.order
        share = (_FOUNDING_SHARE + (0.9 - _FOUNDING_SHARE) / size) / size
        seconds = None if crew.seconds is None else share * crew.seconds * crew.width
        sweeps = max(int(share * crew.sweeps), 2)
        if (preview := int(_PREVIEW_SHARE * sweeps)) >= self.shortest:
            yield self._task(start, Cooling(self.scales, preview, expired=crew.expired))
        for _ in range(size):
            yield self._task(start, Cooling(self.scales, sweeps, seconds=seconds, expired=crew.expired))
            if crew.expired():
                return

    def _children(self) -> Iterator[Callable[[], tuple[np.ndarray, int]]]:
        crew = self.crew
        sweeps = max(min(crew.sweeps // 40, _THIN_CHILD_SWEEPS if self.thin else _CHILD_SWEEPS), self.shortest)
        while crew.progress < 1:
            heat = float(np.exp(crew.rng.uniform(*np.log(_CHILD_HEATS))))
            yield self._task(self.population.breed(crew.rng), Cooling(self.scales, sweeps, heat, expired=crew.expired))

    def _task(self, start: np.ndarray, cooling: Cooling) -> Callable[[], tuple[np.ndarray, int]]:
        self.crew.spend(cooling.sweeps + (_RECUT_SWEEPS if self.thin else 0))
        return partial(self._anneal, start, cooling, self.crew.rng.spawn(1)[0])

    def _anneal(self, start: np.ndarray, cooling: Cooling, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        order = self.chain.run(start, cooling, rng)
        if self.thin:
            order = recut(self.component.to_sparse(), order, _RECUTS, rng, cooling.expired)
        order = descend(self.component, order, cooling.expired)
        return order, self.component.cost(order)

    def _admit(self, order: np.ndarray, cost: int, size: int, apart: float) -> None:
        """Even a poor order may hold a part that improves the best one."""
        self.population.add(order, cost, size, apart)
        if self.search.offer(merge(self.component, self.search.order, order)) and self.search.cost < cost:
            self.search.offer(descend(self.component, self.search.order, self.crew.expired))
            self.population.add(self.search.order, self.search.cost, size, apart)
