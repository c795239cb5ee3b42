"""Annealing inside a population.

The initial members are annealed from a high temperature, since that is when an order's outline is decided. Children are
then reheated part of the way, while the population shrinks and its members are allowed ever closer. The larger the
component, the fewer and longer the initial runs, down to a single one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import sqrt

import numpy as np

from fasrank.ordering.heuristics.anneal import chain_for
from fasrank.ordering.heuristics.budget import Budget
from fasrank.ordering.heuristics.cooling import Cooling, Scales
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.merge import merge
from fasrank.ordering.heuristics.population import Population
from fasrank.ordering.heuristics.recut import is_thin, recut
from fasrank.ordering.heuristics.sparse_chain import SparseChain

Task = Callable[[], tuple[np.ndarray, int]]


@dataclass(frozen=True)
class EvolutionTuning:
    """How the budget is split between initial runs and children. Heats are as in ``Cooling``."""

    size_factor: int = 22  # members = this * sqrt(sweeps) / interacting items: more time buys more runs, and longer
    interaction: int = 25  # times the squared degree: the items that one item's place depends on, in a sparse graph
    largest_size: int = 200  # each new order is compared with every member
    most_places: int = 20_000_000  # items times members, which bounds the population's memory
    last_size: int = 3  # by the end, all effort goes to the few best
    apart: float = 0.5  # of the initial spread: the least distance between members at first, against early convergence

    initial_sweeps: int = 200  # at least, if there are several runs; shorter ones give poor outlines
    initial_share_of_many: float = 0.35  # of the budget: with many members, their children gain the most
    initial_share_of_one: float = 0.9  # with one, a slow cooling does
    preview_share: float = 0.04  # of an initial run: a quick one before it, so that Ctrl-C finds a good order
    finish_sweeps: int = 8  # the time kept back to polish and offer a run on a large graph,
    least_cooling_share: float = 0.8  # so long as this share of the run's time is left for cooling

    child_heats: tuple[float, float] = 0.04, 0.6  # drawn log-uniformly, as the useful heat differs between instances
    child_sweeps: int = 900  # for each unit of heat: a hotter child has more to rebuild
    thin_child_sweeps: int = 180  # fewer on a thin graph, where recutting does much of the work
    fewest_children: int = 12  # shortens the children of a small budget, so that it pays for this many at full heat
    recut_sweeps: int = 50  # the time that recutting takes

    task_seconds: float = 5e-4  # a shorter run would spend most of its time in Python
    task_sweeps: int = 20  # and one of fewer sweeps would hardly cool


TUNING = EvolutionTuning()


class Evolution:
    """One run on the budget's search, to which it offers every better order."""

    def __init__(self, budget: Budget, scales: Scales) -> None:
        self.budget, self.scales, self.search = budget, scales, budget.search
        self.component = budget.search.component
        self.chain = chain_for(self.component, scales)
        self.population = Population(self.component.n)
        self.thin = is_thin(self.component)
        self.shortest = max(int(TUNING.task_seconds / budget.sweep_seconds), TUNING.task_sweeps)

    def run(self) -> None:
        budget, size = self.budget, self._initial_size()
        if size <= 1 and not self.thin and isinstance(self.chain, SparseChain):
            self._anneal_together(self.chain, TUNING.preview_share)
            self._anneal_together(self.chain, 1 - budget.progress)
            self.search.offer(descend(self.component, self.search.order, budget.expired))
            return
        rounds = max(round(size / budget.planned_threads), 1)
        size = rounds * budget.planned_threads
        for order, cost in budget.results(self._initial_runs(rounds)):
            self._admit(order, cost, size, 0)
        if (began := budget.progress) >= 1:
            return
        apart = TUNING.apart * self.population.spread()
        for order, cost in budget.results(self._children()):
            left = max(1 - budget.progress, 0) / (1 - began)
            shrunk = round(TUNING.last_size * max(size / TUNING.last_size, 1) ** left)
            self._admit(order, cost, shrunk, apart * left)

    def _initial_size(self) -> int:
        """Many short runs pay where few items interact, as in a small matrix or in each corner of a circuit."""
        n, sweeps = self.component.n, self.budget.sweeps
        interacting = min(n, TUNING.interaction * (self.component.n_arcs / n) ** 2)
        affordable = min(sweeps // max(self.shortest, TUNING.initial_sweeps), TUNING.most_places // n)
        return min(round(TUNING.size_factor * sqrt(sweeps) / interacting), affordable, TUNING.largest_size)

    def _anneal_together(self, chain: SparseChain, share: float) -> None:
        """Put every thread on one run."""
        budget = self.budget
        sweeps = int(share * budget.sweeps)
        if sweeps < TUNING.finish_sweeps:
            return
        budget.spend(sweeps)
        cooling_share = max(1 - TUNING.finish_sweeps / sweeps, TUNING.least_cooling_share)
        seconds = None if budget.seconds is None else share * budget.seconds * cooling_share
        cooling = Cooling(self.scales, sweeps, seconds=seconds, expired=budget.expired)
        self.search.offer(chain.run(self.search.order, cooling, budget.rng, budget.race))

    def _initial_runs(self, rounds: int) -> Iterator[Task]:
        budget, start = self.budget, self.search.order
        many, one = TUNING.initial_share_of_many, TUNING.initial_share_of_one
        share = (many + (one - many) / rounds) / rounds
        sweeps = max(int(share * budget.sweeps / budget.planned_threads), 2)
        seconds = None if budget.seconds is None else share * budget.seconds
        if (preview := int(TUNING.preview_share * sweeps)) >= self.shortest:
            yield self._task(start, Cooling(self.scales, preview, expired=budget.expired))
        for _ in range(rounds * budget.planned_threads):
            # A matrix forms its outline within a few sweeps, but a long, sparse graph would not find its own again.
            if not isinstance(self.chain, SparseChain):
                start = budget.rng.permutation(self.component.n)
            yield self._task(start, Cooling(self.scales, sweeps, seconds=seconds, expired=budget.expired))
            if budget.expired():
                return

    def _children(self) -> Iterator[Task]:
        budget = self.budget
        wanted = TUNING.thin_child_sweeps if self.thin else TUNING.child_sweeps
        per_heat = min(budget.sweeps / TUNING.fewest_children, wanted)
        while budget.progress < 1:
            heat = float(np.exp(budget.rng.uniform(*np.log(TUNING.child_heats))))
            cooling = Cooling(self.scales, max(int(per_heat * heat), self.shortest), heat, expired=budget.expired)
            yield self._task(self.population.breed(budget.rng), cooling)

    def _task(self, start: np.ndarray, cooling: Cooling) -> Task:
        self.budget.spend(cooling.sweeps + (TUNING.recut_sweeps if self.thin else 0))
        return partial(self._anneal, start, cooling, self.budget.rng.spawn(1)[0])

    def _anneal(self, start: np.ndarray, cooling: Cooling, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        order = self.chain.run(start, cooling, rng)
        if self.thin and not cooling.stopped():
            order = recut(self.component.to_sparse(), order, rng, cooling.expired)
        order = descend(self.component, order, cooling.expired)
        return order, self.component.cost(order)

    def _admit(self, order: np.ndarray, cost: int, size: int, apart: float) -> None:
        """Even a poor order may hold a part that improves the best one."""
        search = self.search
        if self.budget.expired():
            if cost < search.cost:
                search.offer(order)
            return
        self.population.add(order, cost, size, apart)
        if search.offer(merge(self.component, search.order, order)) and search.cost < cost:
            search.offer(descend(self.component, search.order, self.budget.expired))
            self.population.add(search.order, search.cost, size, apart)
