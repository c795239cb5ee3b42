"""A sparse component as one list of signed neighbours for each node."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from fasrank.ordering.problem.component import Sparse


class Neighbours(NamedTuple):
    """Node v is joined to ``other[start[v]:start[v + 1]]``; ``margin`` is positive on its outgoing arcs."""

    start: np.ndarray
    other: np.ndarray
    margin: np.ndarray


def neighbours(graph: Sparse) -> Neighbours:
    """Merge the outgoing and incoming arcs of each node."""
    in_start, in_tail, in_weight = graph.incoming
    size = 2 * graph.n_arcs
    merged = Neighbours(graph.out_start + in_start, np.empty(size, np.int32), np.empty(size, np.int64))
    _merge(graph.out_start, graph.head, graph.weight, in_start, in_tail, in_weight, merged.other, merged.margin)
    return merged


@njit(cache=True, nogil=True)
def _merge(
    out_start: np.ndarray,
    head: np.ndarray,
    weight: np.ndarray,
    in_start: np.ndarray,
    in_tail: np.ndarray,
    in_weight: np.ndarray,
    other: np.ndarray,
    margin: np.ndarray,
) -> None:
    slot = 0
    for node in range(len(out_start) - 1):
        for arc in range(out_start[node], out_start[node + 1]):
            other[slot], margin[slot] = head[arc], weight[arc]
            slot += 1
        for arc in range(in_start[node], in_start[node + 1]):
            other[slot], margin[slot] = in_tail[arc], -in_weight[arc]
            slot += 1
