"""A lower bound for every subset of a small tournament at once.

Share each arc's weight out among the directed triangles that use it. Every order breaks every such triangle, so
ordering a set of items costs at least the shares of the triangles inside it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

_SWEEPS = 40


class TrianglePacking(NamedTuple):
    """Triangles with a share, listed under each of their items.

    Item ``v`` has those from ``start[v]`` to ``start[v + 1]``; ``members`` holds their items as bits.
    """

    total: int
    start: NDArray[np.int64]
    members: NDArray[np.int64]
    share: NDArray[np.int64]


def pack_triangles(margins: NDArray[np.int64]) -> TrianglePacking:
    """Return a nearly maximal packing whose whole-number shares exceed no arc's weight."""
    n, arc = len(margins), margins > 0
    below = np.arange(n)[:, None] < np.arange(n)
    a, b, c = np.nonzero((arc & below)[:, :, None] & arc & (arc.T & below)[:, None, :])
    arcs = np.stack([a * n + b, b * n + c, c * n + a], axis=1)
    unit = float(margins.ravel()[arcs].min(axis=1).mean()) if len(arcs) else 1.0
    share = np.zeros(len(arcs), np.int64)
    _share_out(arcs, margins.flatten(), unit, np.zeros(len(arcs)), np.zeros(n * n), margins.ravel() / unit, share)
    members = (1 << a) | (1 << b) | (1 << c)
    item, triangle = np.nonzero((members >> np.arange(n)[:, None]) & (share > 0))
    return TrianglePacking(
        int(share.sum()), np.searchsorted(item, np.arange(n + 1)), members[triangle], share[triangle]
    )


@njit(cache=True, nogil=True)
def _share_out(
    arcs: NDArray[np.int64],
    left: NDArray[np.int64],
    unit: float,
    wish: NDArray[np.float64],
    price: NDArray[np.float64],
    spare: NDArray[np.float64],
    share: NDArray[np.int64],
) -> None:
    """Fill ``share``: solve the packing roughly by the method of multipliers, then grant what the arcs have left.

    ``wish`` and ``price`` start at zero, and ``spare`` at the weights in ``left`` over ``unit``. Mutates them all.
    """
    for _ in range(_SWEEPS):
        for t in range(len(arcs)):
            profit = 1.0
            for k in range(3):
                profit -= max(0.0, price[arcs[t, k]] - spare[arcs[t, k]])
            change = max(-wish[t], profit / 3.0)
            wish[t] += change
            for k in range(3):
                spare[arcs[t, k]] -= change
        for arc in range(len(price)):
            price[arc] = max(0.0, price[arc] - spare[arc])
    for top_up in range(2):
        for t in range(len(arcs)):
            grant = min(left[arcs[t, 0]], min(left[arcs[t, 1]], left[arcs[t, 2]]))
            if not top_up and wish[t] * unit < grant:
                grant = min(grant, int(wish[t] * unit))
            share[t] += grant
            for k in range(3):
                left[arcs[t, k]] -= grant
