"""Take the better of two orders in each of the independent parts where they differ."""

from __future__ import annotations

import numpy as np
from numba import njit

from fasrank.ordering.problem.component import Component, Dense, Sparse
from fasrank.ordering.problem.graph import offsets, positions, strong_components


def merge(component: Component, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return an order that costs no more than either. Where they tie it follows ``new``, to drift across plateaus."""
    if not isinstance(component, Dense):
        return _merge_sparse(component, old, new)
    merged = new.copy()
    _restore_blocks(component.margins, old, positions(old), merged)
    return merged


@njit(cache=True, nogil=True)
def _restore_blocks(margins: np.ndarray, old: np.ndarray, old_position: np.ndarray, new: np.ndarray) -> None:
    """Cut wherever both orders start with the same set of items; copy to ``new`` the blocks that ``old`` wins."""
    first = reach = gain = 0
    for last in range(len(new)):
        item = new[last]
        for place in range(first, last):
            gain += margins[item, new[place]] * (old_position[item] < old_position[new[place]])
        reach = max(reach, old_position[item])
        if reach == last:
            if gain > 0:
                for place in range(first, last + 1):
                    new[place] = old[place]
            first, gain = last + 1, 0


def _merge_sparse(graph: Sparse, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The parts are the strong components of the arcs that point forward in either order."""
    old_place, new_place = positions(old).astype(np.int32), positions(new).astype(np.int32)
    old_keeps, new_keeps = (place[graph.tail] < place[graph.head] for place in (old_place, new_place))
    kept = old_keeps | new_keeps
    part, count = strong_components(offsets(graph.tail[kept], graph.n), graph.head[kept])
    disputed = np.flatnonzero(old_keeps != new_keeps)
    disputed = disputed[part[graph.tail[disputed]] == part[graph.head[disputed]]]
    gain = np.zeros(count, np.int64)
    np.add.at(gain, part[graph.tail[disputed]], np.where(old_keeps[disputed], 1, -1) * graph.weight[disputed])
    return np.argsort(part.astype(np.int64) * graph.n + np.where(gain[part] > 0, old_place, new_place))
