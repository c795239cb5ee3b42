"""Improve a nearly transitive matrix window by window, in time that grows with the items and not the pairs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from fasrank.ordering.heuristics.anneal import anneal_window
from fasrank.ordering.heuristics.budget import Budget
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.problem.component import Dense


@dataclass(frozen=True)
class WindowTuning:
    """The tuned numbers of the passes. Heats are as in ``Cooling``."""

    heats: tuple[float, float] = 0.4, 1.5  # drawn log-uniformly; high, since a window's old order is kept if better
    passes: int = 36  # to aim for, because only a new cut lets an item leave its window
    fewest_sweeps: int = 30  # in a pass: a shorter run does not win back what heating loses
    most_sweeps: int = 1000  # beyond, another pass gains more than a longer one
    shift: float = 0.618  # of a window, between passes: golden steps keep successive cuts far apart


TUNING = WindowTuning()


def improve_windows(budget: Budget, matrix: Dense, width: int) -> None:
    """Cut the order into windows at a new offset in each pass, and anneal them side by side."""
    search, order = budget.search, budget.search.order
    sweeps = int(np.clip(budget.sweeps // TUNING.passes, TUNING.fewest_sweeps, TUNING.most_sweeps))
    shift = budget.rng.random()
    while budget.progress < 1:
        shift = (shift + TUNING.shift) % 1
        cuts = [0, *range(1 + int(shift * width), matrix.n, width), matrix.n]
        heat = float(np.exp(budget.rng.uniform(*np.log(TUNING.heats))))
        tasks = (
            partial(anneal_window, matrix, order[first:last], sweeps, heat, budget.rng.spawn(1)[0], budget.expired)
            for first, last in pairwise(cuts)
        )
        order = np.concatenate(list(budget.results(tasks)))
        order = descend(matrix, order, budget.expired)
        budget.spend(sweeps)
        search.offer(order)
