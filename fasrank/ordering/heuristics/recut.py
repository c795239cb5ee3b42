"""Moves on the set of backward arcs, for thin graphs such as circuits.

Their cycles are long, and shifting a cut along one takes many single moves in concert, which annealing seldom makes.
"""

from __future__ import annotations

import numpy as np

from fasrank.ordering.heuristics.descent import Expired, descend
from fasrank.ordering.heuristics.local_ratio import local_ratio_order
from fasrank.ordering.heuristics.merge import merge
from fasrank.ordering.problem.acyclic import keep_acyclic
from fasrank.ordering.problem.component import Component, Sparse
from fasrank.ordering.problem.graph import positions

_THIN_DEGREE = 4  # arcs for each node
_MOST_NODES = 30_000  # putting arcs back takes more than linear time
_ROUNDS = 3
_DISCOUNT = 0.1, 1  # the range of the factor on the backward arcs: from staying near the order to starting afresh
_NOISE = 0.4  # in the logarithm of the weights


def is_thin(component: Component) -> bool:
    return isinstance(component, Sparse) and component.n_arcs / _THIN_DEGREE <= component.n <= _MOST_NODES


def recut(graph: Sparse, order: np.ndarray, rng: np.random.Generator, expired: Expired) -> np.ndarray:
    """Return an order no worse than ``order``.

    Backward arcs that close no cycle are put back. Then each round runs the local-ratio method on noisy weights, with
    the present backward arcs made cheaper, and keeps the parts of its answer that are better.
    """
    arcs = np.lexsort((-graph.weight, _backward(graph, order)))
    restored = keep_acyclic(graph.tail[arcs], graph.head[arcs], order, lambda _: expired is not None and expired())
    order = merge(graph, order, restored)
    for _ in range(_ROUNDS):
        weight = graph.weight * rng.lognormal(0, _NOISE, graph.n_arcs)
        weight[_backward(graph, order)] *= rng.uniform(*_DISCOUNT)
        whole = np.ceil(weight * (2**56 / weight.sum())).astype(np.int64)
        found = local_ratio_order(Sparse(graph.n, graph.tail, graph.head, whole), expired)
        if found is None:
            break
        order = merge(graph, order, descend(graph, found, expired))
    return order


def _backward(graph: Sparse, order: np.ndarray) -> np.ndarray:
    position = positions(order)
    return position[graph.tail] > position[graph.head]
