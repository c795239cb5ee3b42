"""Improve a nearly transitive matrix window by window, in time that grows with the items and not the pairs."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

import numpy as np

from fasrank.ordering.heuristics.anneal import anneal_window
from fasrank.ordering.heuristics.crew import Crew
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.problem.component import Dense

_HEATS = 0.4, 1.5
_PASSES = 36  # at least, if each can have enough sweeps
_SWEEPS = (30, 1000)


def improve_windows(crew: Crew, matrix: Dense, width: int) -> None:
    """Cut the order into windows at a new offset in each pass, and anneal them side by side."""
    search, order = crew.search, crew.search.order
    sweeps = int(np.clip(crew.sweeps // _PASSES, *_SWEEPS))
    shift = crew.rng.random()
    while crew.progress < 1:
        shift = (shift + 0.618) % 1  # golden steps keep successive cuts far apart
        cuts = [0, *range(1 + int(shift * width), matrix.n, width), matrix.n]
        heat = float(np.exp(crew.rng.uniform(*np.log(_HEATS))))
        tasks = (
            partial(anneal_window, matrix, order[first:last], sweeps, heat, crew.rng.spawn(1)[0], crew.expired)
            for first, last in pairwise(cuts)
        )
        order = np.concatenate(list(crew.results(tasks)))
        order = descend(matrix, order, crew.expired)
        crew.spend(sweeps)
        search.offer(order)
