"""A pool of good orders that are kept apart."""

from __future__ import annotations

import numpy as np

from fasrank.ordering.problem.graph import positions


class Population:
    """Orders, cheapest first, each held as the places of its items. Distance is the sum of differences in place."""

    def __init__(self, n: int) -> None:
        self.places = np.empty((0, n), np.int32)
        self.costs = np.empty(0, np.int64)

    def add(self, order: np.ndarray, cost: int, size: int, apart: float) -> None:
        """Keep the ``size`` best. Of orders that lie within ``apart``, only the cheapest, and then newest, stays."""
        places = positions(order).astype(np.int32)
        far = np.abs(self.places - places).sum(axis=1) > apart
        if (self.costs[~far] < cost).any():
            return
        costs = np.concatenate([[cost], self.costs[far]])
        best = costs.argsort(kind="stable")[:size]
        self.places, self.costs = np.vstack([places, self.places[far]])[best], costs[best]

    def spread(self) -> float:
        """Return the mean distance from the best order to the others."""
        return float(np.abs(self.places - self.places[0]).sum()) / max(len(self.costs) - 1, 1)

    def breed(self, rng: np.random.Generator) -> np.ndarray:
        """Return a member's order or, as often, the order halfway between two members."""
        parents = rng.integers(len(self.costs), size=rng.integers(1, 3))
        return np.argsort(self.places[parents].sum(axis=0), kind="stable")
