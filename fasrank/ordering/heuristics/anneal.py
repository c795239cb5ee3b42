"""One annealing run, on whichever chain suits the component."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fasrank.ordering.heuristics import cooling, dense_chain, sparse_chain
from fasrank.ordering.heuristics.cooling import Cooling, Scales
from fasrank.ordering.heuristics.descent import Expired, descend
from fasrank.ordering.heuristics.merge import merge
from fasrank.ordering.problem.component import Component, Dense, Sparse


@dataclass(frozen=True)
class AnnealTuning:
    """The choice of a chain, and of the stretch of the order that it works on."""

    matrix_cost: int = 4  # a sweep of the matrix achieves more than one of the arcs, so it may take this much longer
    matrix_items: int = 2000  # a larger graph is never made dense, so that memory follows its arcs
    narrowest: int = 256  # a shorter window makes a step no quicker
    window_lengths: int = 8  # typical backward arcs that a window spans, so that it holds nearly every useful move


TUNING = AnnealTuning()


def anneal(component: Component, order: np.ndarray, sweeps: int, seed: int, expired: Expired = None) -> np.ndarray:
    """Return a local optimum no worse than ``order``, after annealing in which each item moves ``sweeps`` times.

    A nearly transitive matrix is annealed in overlapping windows of the order.
    """
    rng = np.random.default_rng(seed)
    order = descend(component, order, expired)
    if (expired is not None and expired()) or (scales := Scales.of(component, order)) is None:
        return order
    width = window_width(component, scales)
    if width == component.n:
        found = chain_for(component, scales).run(order, Cooling(scales, sweeps, expired=expired), rng)
        return descend(component, merge(component, order, descend(component, found, expired)), expired)
    assert isinstance(component, Dense)
    for first in range(0, component.n - width // 2, width // 2):
        window = slice(first, first + width)
        order[window] = anneal_window(component, order[window], sweeps, cooling.TUNING.full_heat, rng, expired)
        if expired is not None and expired():
            break
    return descend(component, order, expired)


def window_width(component: Component, scales: Scales) -> int:
    """Return a stretch of the order that holds nearly every useful move: all of it, unless backward arcs are short."""
    width = max(TUNING.narrowest, int(TUNING.window_lengths * scales.length))
    return width if isinstance(component, Dense) and 2 * width <= component.n else component.n


def anneal_window(
    matrix: Dense, items: np.ndarray, sweeps: int, heat: float, rng: np.random.Generator, expired: Expired
) -> np.ndarray:
    """Return ``items``, a stretch of an order, rearranged to cost no more. Its pairs with other items cannot change."""
    part, order = Dense(matrix.margins[np.ix_(items, items)]), np.arange(len(items))
    if (scales := Scales.of(part, order)) is None:
        return items
    found = chain_for(part, scales).run(order, Cooling(scales, sweeps, heat, expired=expired), rng)
    return items[merge(part, order, descend(part, found, expired))]


def sweep_seconds(component: Component) -> float:
    """Return roughly how long a sweep of the component's chain takes."""
    if isinstance(component, Dense) or _suits_matrix(component):
        return dense_chain.sweep_seconds(component.n)
    return sparse_chain.sweep_seconds(component)


def chain_for(component: Component, scales: Scales) -> dense_chain.DenseChain | sparse_chain.SparseChain:
    if isinstance(component, Dense) or _suits_matrix(component):
        return dense_chain.DenseChain(component.to_dense().margins, scales)
    return sparse_chain.SparseChain(component, scales)


def _suits_matrix(graph: Sparse) -> bool:
    affordable = TUNING.matrix_cost * sparse_chain.sweep_seconds(graph)
    return graph.n <= TUNING.matrix_items and dense_chain.sweep_seconds(graph.n) <= affordable
