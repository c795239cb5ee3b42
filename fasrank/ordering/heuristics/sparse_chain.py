"""Annealing on a list of arcs, in time and memory that follow the arcs.

Each node holds an integer key. In its turn it redraws the gap between its neighbours' keys in which it lies, from the
Boltzmann law, and takes a key there. Sweeps follow the order, forward and backward in turn, so that a path can
shift as a whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numba import njit

from fasrank.ordering.heuristics.cooling import Cooling, Scales
from fasrank.ordering.heuristics.neighbours import neighbours
from fasrank.ordering.heuristics.simd import VECTOR_LENGTH, choose_gap, draw, prefetch
from fasrank.ordering.problem.component import Sparse

_SPAN = 2**30  # of the keys
_CANDIDATES = 96  # a hub weighs only this many of its gaps in a turn
_SLICE_ARCS = 500_000  # between two looks at the clock
_RESPACE = 4  # sweeps after which the keys are spread evenly again
_NOISE = 1024
_CACHED = 20_000  # a graph of fewer nodes stays in the cache


def sweep_seconds(graph: Sparse) -> float:
    """Return roughly how long a sweep takes. This is a fixed formula, so plans made with it are reproducible."""
    return 1e-9 * (4000 + 20 * graph.n + 13 * graph.n_arcs)


class SparseChain:
    """A graph's neighbour lists, with weights rounded to 32 bits."""

    def __init__(self, graph: Sparse, scales: Scales) -> None:
        self.n = graph.n
        self.start, self.other, margin = neighbours(graph)
        weight = scales.clip(graph.weight)
        load = max(np.bincount(ends, weight).max() for ends in (graph.tail, graph.head))
        self.unit = max(load / 2**30, scales.heavy / 2**22)  # a node's arcs and the noise must fit together
        self.margin = np.rint(scales.clip(margin) / self.unit).astype(np.int32)
        self.room = int(np.diff(self.start).max()) + 2 + VECTOR_LENGTH
        self.slice = max(_SLICE_ARCS * graph.n // graph.n_arcs, 1)

    def run(
        self, order: np.ndarray, cooling: Cooling, rng: np.random.Generator, share: Callable[..., Iterable] = map
    ) -> np.ndarray:
        """Sweep once at each temperature, and return the last order.

        ``share`` may be a thread pool's ``map``. The threads then read each other's keys as they change, which does no
        harm, but makes the result depend on timing.
        """
        spacing = _SPAN // self.n
        even, key = (np.arange(self.n) * spacing - _SPAN // 2).astype(np.int32), np.empty(self.n, np.int32)
        gumbel = -rng.gumbel(size=_NOISE + _CANDIDATES + VECTOR_LENGTH) / self.unit

        def take_turns(order: np.ndarray, noise: np.ndarray, seed: int, turns: range) -> None:
            if not cooling.stopped():
                graph, scratch = (self.start, self.other, self.margin), np.zeros((2, self.room), np.int32)
                _turns(*graph, order, key, spacing, noise, seed + turns.start, turns.start, len(turns), *scratch)

        for temperatures in cooling.slices(_RESPACE):
            key[order] = even
            noise, turns = (gumbel * temperatures[-1]).astype(np.int32), range(len(temperatures) * self.n)
            slices = [turns[first : first + self.slice] for first in turns[:: self.slice]]
            list(share(partial(take_turns, order, noise, int(rng.integers(2**62))), slices))
            order = _by_key(key)
        return order


def _by_key(key: np.ndarray) -> np.ndarray:
    """A stable argsort, by way of NumPy's much faster sort."""
    return np.sort((key.astype(np.int64) << 32) | np.arange(len(key))) & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def _turns(
    start: np.ndarray,
    other: np.ndarray,
    margin: np.ndarray,
    order: np.ndarray,
    key: np.ndarray,
    spacing: int,
    noise: np.ndarray,
    state: int,
    first_turn: int,
    turns: int,
    keys: np.ndarray,
    margins: np.ndarray,
) -> None:
    """Redraw ``key`` for ``turns`` nodes, going to and fro through ``order``.

    Indices in the inner loops are unsigned, which spares them Numba's test for negative ones.
    """
    n = len(order)
    place = first_turn % (2 * n)
    for _ in range(turns):
        forward = place < n
        node = order[place if forward else 2 * n - 1 - place]
        if n > _CACHED:
            # Each stage fetches what the next will read: a node's offsets, then its arcs, then its neighbours' keys.
            here, ahead = (place, 1) if forward else (2 * n - 1 - place, -1)
            prefetch(start, order[min(max(here + 8 * ahead, 0), n - 1)])
            coming = order[min(max(here + 4 * ahead, 0), n - 1)]
            prefetch(key, coming)
            for line in range(3):
                prefetch(other, start[coming] + 16 * line)
                prefetch(margin, start[coming] + 16 * line)
            coming = order[min(max(here + ahead, 0), n - 1)]
            for arc in range(np.uint64(start[coming]), np.uint64(start[coming + 1])):
                prefetch(key, other[arc])
        place = place + 1 if place + 1 < 2 * n else 0
        # Entry 0 stands for the gap before all neighbours.
        size, least, most = 1, key[node], key[node]
        for arc in range(np.uint64(start[node]), np.uint64(start[node + 1])):
            seen = key[np.uint32(other[arc])]
            keys[np.uint64(size)], margins[np.uint64(size)] = seen, margin[arc]
            least, most = min(least, seen), max(most, seen)
            size += 1
        keys[0], margins[0] = max(least - spacing, -_SPAN), 0
        if size > _CANDIDATES:
            # A hub weighs the gap that it is in, and a random sample of the others.
            keys[size], margins[size] = key[node], 0
            pick = size
            size += 1
            for slot in range(1, _CANDIDATES):
                keys[slot], keys[pick] = keys[pick], keys[slot]
                margins[slot], margins[pick] = margins[pick], margins[slot]
                state, pick = draw(state, size - slot - 1)
                pick += slot + 1
        state, offset = draw(state, _NOISE)
        low = keys[choose_gap(keys, margins, size, min(size, _CANDIDATES), noise[offset:])]
        high = min(most + spacing, _SPAN)
        for slot in range(np.uint64(size)):
            high = min(high, keys[slot] if keys[slot] > low else _SPAN)
        # The node lands in the eighth of its gap that the sweep has come from, which leaves room for those that follow.
        state, step = draw(state, max(int(high) - int(low), 0) // 8)
        key[node] = low + 1 + step if forward else high - 1 - step
