"""Take arcs one by one, and keep each that closes no cycle with those kept before.

A search settles one arc. Where most arcs do close a cycle, and by long paths, it is far quicker to sift those out
together: one sweep along the order finds all that hundreds of items reach, with a bit for each.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.problem.graph import group, positions
from fasrank.ordering.problem.paths import Paths

_WORDS = 8  # of 64 bits in a sweep: one line of the processor's cache for each item
_SLICE = 20_000_000  # steps of sweeping between two looks at the clock
_SWEEP_SHARE = 0.04  # of the arcs that a sifting could visit: it is due once searches have spent as many on cycles

Stop = Callable[[int], bool]


def keep_acyclic(tail: np.ndarray, head: np.ndarray, order: np.ndarray, stop: Stop) -> np.ndarray:
    """Return an order in which the kept arcs point forward. The earlier an arc is listed, the higher its priority.

    It is made by repairing ``order``, so a good one saves work. After each slice ``stop`` is given the steps that
    the slice took; once it is true, the remaining arcs are passed over.
    """
    paths, kept = Paths(tail, head, order), np.zeros(len(tail), np.bool_)
    done = wasted = 0
    while done < len(tail):
        count, steps, on_cycles = paths.add_acyclic(tail[done:], head[done:], kept[done:])
        done, wasted = done + count, wasted + on_cycles
        if stop(steps):
            break
        n_sweeps = min(len(tail) - done, len(order)) // (64 * _WORDS) + 1
        if done < len(tail) and wasted > _SWEEP_SHARE * n_sweeps * (len(order) + done):
            position = positions(paths.order()).astype(np.int32)
            is_open = ~_closing_cycles(len(order), position[tail], position[head], kept, done, stop)
            tail, head, kept, wasted = tail[is_open], head[is_open], kept[is_open], 0
    return paths.order()


def _closing_cycles(n: int, tail: np.ndarray, head: np.ndarray, kept: np.ndarray, done: int, stop: Stop) -> np.ndarray:
    """Mark the arcs after the first ``done`` that close a cycle with the ``kept`` ones. Items are numbered in order."""
    start, later, _ = group(n, tail[kept], head[kept], np.zeros(np.count_nonzero(kept), np.int64))
    arcs = done + np.flatnonzero(head[done:] < tail[done:])
    arcs = arcs[head[arcs].argsort()]
    sources, targets, closes = head[arcs], tail[arcs], np.zeros(len(arcs), np.bool_)
    scratch, swept = (np.empty((n, _WORDS), np.int64), np.full(n, -1, np.int32)), 0
    while swept < len(arcs):
        swept, steps = _sweep(start, later, sources, targets, swept, *scratch, closes)
        if stop(steps):
            break
    closing = np.zeros(len(tail), np.bool_)
    closing[arcs] = closes
    return closing


@njit(cache=True, nogil=True)
def _sweep(
    start: np.ndarray,
    later: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    first: int,
    bits: np.ndarray,
    sweep_of: np.ndarray,
    reaches: np.ndarray,
) -> tuple[int, int]:
    """From pair ``first`` on, set whether each of the sorted sources reaches its target. Return where to go on.

    An item's ``bits`` say which of a sweep's sources reach it, and count only if it is marked with that sweep.
    """
    steps = 0
    while first < len(sources) and steps < _SLICE:
        last, bit, end = first, -1, 0
        for pair in range(first, len(sources)):
            source = sources[pair]
            if sweep_of[source] != first:
                if bit == 64 * _WORDS - 1:
                    break
                bit, sweep_of[source] = bit + 1, first
                for word in range(_WORDS):
                    bits[source, word] = (word == bit >> 6) << (bit & 63)
            end, last = max(end, targets[pair]), pair + 1
        for item in range(sources[first], end):
            steps += 1
            if sweep_of[item] != first:
                continue
            steps += start[item + 1] - start[item]
            for arc in range(start[item], start[item + 1]):
                other = later[arc]
                if other <= end:
                    known = -1 if sweep_of[other] == first else 0
                    sweep_of[other] = first
                    for word in range(_WORDS):
                        bits[other, word] = bits[other, word] & known | bits[item, word]
        bit = -1
        for pair in range(first, last):
            bit += pair == first or sources[pair] != sources[pair - 1]
            reaches[pair] = sweep_of[targets[pair]] == first and bits[targets[pair], bit >> 6] >> (bit & 63) & 1 == 1
        first = last
    return first, steps
