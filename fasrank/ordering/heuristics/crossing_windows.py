"""Order crossings that are too many for a matrix: sort by barycentre, then improve the order window by window.

To reorder a run of successive items changes no pair with an item outside it, so only its own matrix is needed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from fasrank.ordering.heuristics.anneal import anneal
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.crossings import Crossings
from fasrank.system.clock import now


@dataclass(frozen=True)
class CrossingTuning:
    """Passes begin narrow, since a pass takes time in proportion to its width."""

    widths: tuple[int, ...] = (64, 64, 256, 256, 1024, 1024)  # of the passes with no time limit
    timed_widths: tuple[int, ...] = (256, 2048)  # further passes, in turn: to settle close ties, and to move far
    sweeps: int = 40  # of annealing in the narrower of those: a descent alone would find nothing new


TUNING = CrossingTuning()


def improving_orders(
    crossings: Crossings, given: np.ndarray | None, seed: int, deadline: float | None
) -> Iterator[tuple[np.ndarray, int]]:
    """Yield orders with their costs: a first one that is no worse than ``given``, then one after each pass."""

    def expired() -> bool:
        return deadline is not None and now() >= deadline

    sorts = [key.argsort(kind="stable") for key in (crossings.mean_tops(), crossings.median_tops())]
    order = min(sorts if given is None else [given, *sorts], key=crossings.count)
    yield order, (cost := crossings.count(order))
    rng = np.random.default_rng(seed)
    for turn in range(len(TUNING.widths)) if deadline is None else count():
        late = turn >= len(TUNING.widths)
        width = TUNING.timed_widths[turn % 2] if late else TUNING.widths[turn]
        first_cut = rng.integers(1, width) if late else width // (1 + turn % 2)
        order = order.copy()
        for first, last in pairwise([0, *range(first_cut, crossings.n, width), crossings.n]):
            if expired():
                break
            items, places = order[first:last], np.arange(last - first)
            window = Dense(crossings.take(items).matrix(places, net=True))
            better, before = descend(window, places, expired), window.cost(places)
            if late and width == TUNING.timed_widths[0] and before:
                annealed = anneal(window, better, TUNING.sweeps, int(rng.integers(2**32)), expired)
                better = min(annealed, better, key=window.cost)
            order[first:last] = items[better]
            cost += window.cost(better) - before
        yield order, cost
        if expired():
            return
