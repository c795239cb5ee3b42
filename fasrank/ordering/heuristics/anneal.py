"""One annealing run, at temperatures read off the arcs that a local optimum leaves backward."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fasrank.ordering.component import Component, Dense
from fasrank.ordering.graph import positions
from fasrank.ordering.heuristics.dense_chain import DenseChain
from fasrank.ordering.heuristics.descent import Expired, descend
from fasrank.ordering.heuristics.sparse_chain import SparseChain

_COOLING = 7  # the order takes shape between the hottest temperature and this fraction of it
_QUENCH_SHARE = 0.1  # of the sweeps: those that then settle the light arcs
_NARROWEST = 256  # a shorter window makes a step no quicker
_WINDOW_LENGTHS = 8  # a window spans this many typical backward arcs


@dataclass(frozen=True)
class Scales:
    """The backward arcs of an order: their mean weight, and their weight and length averaged by weight."""

    mean: float
    heavy: float
    length: float

    @classmethod
    def of(cls, component: Component, order: np.ndarray) -> Scales | None:
        """Return None if no arc points backward."""
        position = positions(order).astype(np.int32)
        if isinstance(component, Dense):
            tail, head = np.nonzero((component.margins > 0) & (position[:, None] > position))
            weight = component.margins[tail, head].astype(np.float64)
        else:
            backward = position[component.tail] > position[component.head]
            tail, head = component.tail[backward], component.head[backward]
            weight = component.weight[backward].astype(np.float64)
        if len(weight) == 0:
            return None
        total = weight.sum()
        length = (weight * (position[tail] - position[head])).sum() / total
        return cls(total / len(weight), (weight * weight).sum() / total, length)

    @property
    def resolution(self) -> float:
        """The rounding of weights that annealing does not notice."""
        return self.mean / 16

    @property
    def window(self) -> int:
        """A stretch of the order long enough to hold nearly every useful move."""
        return max(_NARROWEST, int(_WINDOW_LENGTHS * self.length))

    def cooling(self, sweeps: int, heat: float = 1.0) -> np.ndarray:
        """Return a temperature for each sweep. A ``heat`` of 1 melts an order; half of that keeps its outline."""
        quench = max(int(_QUENCH_SHARE * sweeps), 2)
        levels = np.log([heat * self.heavy, min(heat, 1 / _COOLING) * self.heavy, min(heat, 1 / 30) * self.mean])
        knots = [0, max(sweeps - quench, 1), max(sweeps - 1, 2)]
        return np.exp(np.interp(np.arange(sweeps), knots, levels))


def anneal(component: Component, order: np.ndarray, sweeps: int, seed: int, expired: Expired = None) -> np.ndarray:
    """Return a local optimum no worse than ``order``, after annealing in which each item moves ``sweeps`` times.

    A nearly transitive matrix is annealed in overlapping windows of the order, each kept only if it improves.
    """
    rng = np.random.default_rng(seed)
    order = descend(component, order, expired)
    scales = Scales.of(component, order)
    if scales is None or (expired is not None and expired()):
        return order
    if not isinstance(component, Dense):
        found = SparseChain(component).run(order, scales.cooling(sweeps), rng, expired)
    elif 2 * scales.window > component.n:
        found = DenseChain(component.margins, scales.resolution).run(order, scales.cooling(sweeps), rng, expired)[0]
    else:
        found = order.copy()
        for first in range(0, component.n - scales.window // 2, scales.window // 2):
            items = found[first : first + scales.window]
            part = Dense(component.margins[np.ix_(items, items)])
            items[:] = items[anneal(part, np.arange(part.n), sweeps, int(rng.integers(2**32)), expired)]
            if expired is not None and expired():
                break
    found = descend(component, found, expired)
    return found if component.cost(found) <= component.cost(order) else order
