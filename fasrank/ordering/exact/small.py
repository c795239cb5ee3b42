"""Prove the easy small components of a split, each by one kernel call and with no search set up for it.

The kernel is a branch and bound on arcs, held as one set of bits for each tail. Its bound packs cycles greedily,
shortest first. That is weaker than the relaxation, but takes microseconds. What it does not prove soon is left alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from fasrank.ordering.exact import dp
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.scaling import FLOAT_TOLERANCE, whole_values
from fasrank.ordering.problem.split import Split
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.clock import now

MAX_ITEMS = 62  # a set of items is one positive int64
_UNCUT, _KEPT = range(2)  # a node of the tree has the arcs that are not cut, and those of them that may not be
_lowest = cast(Callable[[int], int], trailing_zeros)  # the lowest item of a set


@dataclass(frozen=True)
class SmallTuning:
    """When the kernel gives up."""

    most_cycles: int = 48  # in one packing: with more, a greedy bound is seldom near enough
    work: int = 6000  # items and cycles, summed over the nodes: a fraction of what the prover takes to start
    unsplit_arcs: int = 110  # a graph with no more takes longer to split than to solve whole


TUNING = SmallTuning()


def tiny_optimum(tournament: Tournament) -> tuple[np.ndarray, int | float] | None:
    """Return an optimal order of a tiny graph and a bound that proves it, if the kernel finds them without a split."""
    if tournament.n > MAX_ITEMS or not (dp.HAND_OVER.at_once and tournament.is_sparse):
        return None
    tail, head, weight = tournament.arcs()
    if len(tail) > TUNING.unsplit_arcs:
        return None
    scale = None
    if weight.dtype.kind == "f":
        weight, scale = whole_values(weight, copies=1, seek_step=False)
    margins, order = np.zeros((tournament.n, tournament.n), np.int64), np.empty(tournament.n, np.int64)
    unavoidable = _add_arcs(tail, head, weight, margins)
    cost = _branch_and_bound(margins, TUNING.most_cycles, TUNING.work, order)
    if scale is None:
        return (order, unavoidable + cost) if cost >= 0 else None
    rounding = 2 * len(tail)  # each arc may have lost 1, or been raised by 1 and have it taken off the bound
    return (order, scale.real_bound(unavoidable + cost)) if FLOAT_TOLERANCE * cost >= rounding else None


def settle_small(split: Split, deadline: float | None) -> None:
    """Put each component that the kernel proves in an optimal order, and take it off ``split.cyclic``."""
    if not dp.HAND_OVER.at_once:
        return
    settled, optima = {}, 0.0 if split.is_float else 0
    for k in split.cyclic.tolist():
        if split.sizes.item(k) > MAX_ITEMS or (deadline is not None and now() >= deadline):
            break
        margins, scale = split.margins(k), None
        if split.is_float:
            margins, scale = whole_values(margins, copies=2, seek_step=False)
        order = np.empty(len(margins), np.int64)
        cost = _branch_and_bound(margins, TUNING.most_cycles, TUNING.work, order)
        if cost >= 0 and (scale is None or scale.proves(Dense(margins), order, cost, cost)):
            settled[k] = order
            optima += cost if scale is None else scale.real_bound(cost)
    split.settle(settled, optima)


@njit(cache=True, nogil=True)
def solve_and_pack(
    matrices: np.ndarray,
    sizes: np.ndarray,
    most_cycles: int,
    work: int,
    orders: np.ndarray,
    figures: np.ndarray,
    log: np.ndarray,
) -> None:
    """Solve components whose matrices lie end to end, and log the packing at the root of each.

    Column k of ``figures`` gets component k's cost or -1, the weight packed, and the number of its rows in ``log``.
    """
    entry = item = row = 0
    for k in range(len(sizes)):
        n = sizes[k]
        margins = matrices[entry : entry + n * n].reshape(n, n)
        cost = _branch_and_bound(margins, most_cycles, work, orders[item : item + n])
        scratch, spent = np.zeros((4, n + 1), np.int64), np.empty(n * n, np.int64)
        arcs, kept, girth, layers = scratch[0, :n], scratch[1, :n], scratch[2], scratch[3]
        for u in range(n):
            for v in range(n):
                arcs[u] |= (margins[u, v] > 0) << v
        packed, n_cycles, _ = _pack(arcs, kept, margins.copy(), cost, most_cycles, spent, girth, layers, log[row:])
        figures[0, k], figures[1, k], figures[2, k] = cost, packed, n_cycles
        entry, item, row = entry + n * n, item + n, row + n_cycles


@njit(cache=True, nogil=True)
def _add_arcs(tail: np.ndarray, head: np.ndarray, weight: np.ndarray, margins: np.ndarray) -> int:
    """Add the arcs to the zeroed ``margins``, and return the weight that every order pays."""
    unavoidable = 0
    for arc in range(len(tail)):
        u, v = tail[arc], head[arc]
        opposed = margins[v, u] if margins[v, u] > 0 else 0
        unavoidable += weight[arc] if u == v or weight[arc] < opposed else opposed
        margins[u, v] += weight[arc]
        margins[v, u] -= weight[arc]
    return unavoidable


@njit(cache=True, nogil=True)
def _branch_and_bound(margins: np.ndarray, most_cycles: int, work: int, order: np.ndarray) -> int:
    """Fill ``order`` with an optimal one and return its cost; or return -1 at either limit.

    The tree is searched depth first. One child cuts an arc, and its parent goes on as the child that keeps it.
    """
    n = len(margins)
    nodes, paid = np.empty((most_cycles + 1, 2, n), np.int64), np.empty(most_cycles + 1, np.int64)
    left, spent = np.empty((n, n), np.int64), np.empty(n * n, np.int64)
    scratch = np.empty((4, n + 1), np.int64)
    arcs, best_arcs, girth, layers = scratch[0, :n], scratch[1, :n], scratch[2], scratch[3]
    best, depth, paid[0], no_log = 1, 0, 0, scratch[:0]
    for u in range(n):
        nodes[0, _UNCUT, u] = nodes[0, _KEPT, u] = 0
        for v in range(n):
            nodes[0, _UNCUT, u] |= (margins[u, v] > 0) << v
            best += margins[u, v] * (margins[u, v] > 0)
    while depth >= 0:
        uncut, kept = nodes[depth, _UNCUT], nodes[depth, _KEPT]
        for u in range(n):
            arcs[u] = heads = uncut[u]
            while heads:
                left[u, _lowest(heads)] = margins[u, _lowest(heads)]
                heads &= heads - 1
        enough = best - paid[depth]
        packed, n_cycles, n_spent = _pack(arcs, kept, left, enough, most_cycles, spent, girth, layers, no_log)
        bound, work = paid[depth] + packed, work - n - n_cycles
        if work < 0 or n_cycles == most_cycles or depth == most_cycles:
            return -1
        choice = 0
        if bound < best:
            cut, choice = _restore(margins, uncut, arcs, spent[:n_spent], layers)
            if paid[depth] + cut < best:
                best = paid[depth] + cut
                for u in range(n):
                    best_arcs[u] = arcs[u]
        if bound >= best:
            depth -= 1
            continue
        for u in range(n):
            heads = uncut[u]
            while heads:  # to cut an arc adds at least the weight that the packing left of it
                kept[u] |= (left[u, _lowest(heads)] >= best - bound) << _lowest(heads)
                heads &= heads - 1
            nodes[depth + 1, _UNCUT, u], nodes[depth + 1, _KEPT, u] = uncut[u], kept[u]
        u, v = choice // n, choice % n
        kept[u] |= 1 << v
        depth += 1
        nodes[depth, _UNCUT, u] ^= 1 << v
        paid[depth] = paid[depth - 1] + margins[u, v]
    waiting = (1 << n) - 1
    for place in range(n - 1, -1, -1):
        last = n - 1
        while not waiting >> last & 1 or best_arcs[last] & waiting:
            last -= 1
        order[place] = last
        waiting ^= 1 << last
    return best


@njit(cache=True, nogil=True)
def _pack(
    arcs: np.ndarray,
    kept: np.ndarray,
    left: np.ndarray,
    enough: int,
    most_cycles: int,
    spent: np.ndarray,
    girth: np.ndarray,
    layers: np.ndarray,
    log: np.ndarray,
) -> tuple[int, int, int]:
    """Take weight off cycles until ``arcs`` has none, or a limit is reached. Kept arcs have weight without end.

    An arc with no weight ``left`` moves from ``arcs`` to ``spent``, as ``tail * n + head``. Returns the weight packed,
    and the numbers of cycles and of spent arcs. ``girth`` and ``layers`` are scratch space. If ``log`` has rows, each
    cycle's gets its amount, its length and its items.
    """
    n = len(arcs)
    packed = n_cycles = n_spent = 0
    for item in range(n):
        girth[item] = 3  # no cycle through the item is shorter
    for length in range(3, n + 1):
        for item in range(n):
            while girth[item] == length:
                if packed >= enough or n_cycles == most_cycles:
                    return packed, n_cycles, n_spent
                girth[item] = _distance(arcs, item, item, layers)
                if girth[item] > length:
                    break
                amount, cycle = enough - packed, layers  # each layer gives way to its item on the cycle
                cycle[length] = item
                for step in range(length - 1, -1, -1):
                    tails, v = layers[step], cycle[step + 1]
                    while not arcs[_lowest(tails)] >> v & 1:
                        tails &= tails - 1
                    u = cycle[step] = _lowest(tails)
                    if not kept[u] >> v & 1 and left[u, v] < amount:
                        amount = left[u, v]
                for step in range(length):
                    u, v = cycle[step], cycle[step + 1]
                    if not kept[u] >> v & 1:
                        left[u, v] -= amount
                        if left[u, v] == 0:
                            arcs[u] ^= 1 << v
                            spent[n_spent] = u * n + v
                            n_spent += 1
                if len(log):
                    log[n_cycles, 0], log[n_cycles, 1] = amount, length
                    for step in range(length):
                        log[n_cycles, 2 + step] = cycle[step]
                packed += amount
                n_cycles += 1
    return packed, n_cycles, n_spent


@njit(cache=True, nogil=True)
def _restore(
    margins: np.ndarray, uncut: np.ndarray, arcs: np.ndarray, spent: np.ndarray, layers: np.ndarray
) -> tuple[int, int]:
    """Give back to the acyclic ``arcs`` each spent one that closes no cycle, latest first.

    Returns the weight of the others, and the one to branch on: that with most weight into its tail and out of its head.
    """
    n = len(arcs)
    cut, choice, busiest = 0, 0, -1.0
    for k in range(len(spent) - 1, -1, -1):
        u, v = spent[k] // n, spent[k] % n
        if _distance(arcs, v, u, layers) > n:
            arcs[u] |= 1 << v
            continue
        cut += margins[u, v]
        into = out = 0
        for other in range(n):
            into -= (uncut[other] >> u & 1) * margins[u, other]
            out += (uncut[v] >> other & 1) * margins[v, other]
        if 1.0 * into * out > busiest:
            choice, busiest = spent[k], 1.0 * into * out
    return cut, choice


@njit(cache=True, nogil=True)
def _distance(arcs: np.ndarray, source: int, target: int, layers: np.ndarray) -> int:
    """Return the fewest arcs, at least one, that lead to ``target``; or n + 1. ``layers[d]`` gets the items d away."""
    seen = layer = 1 << source
    length = 0
    while layer:
        layers[length], reached = layer, 0
        length += 1
        while layer:
            reached |= arcs[_lowest(layer)]
            layer &= layer - 1
        if reached >> target & 1:
            return length
        layer = reached & ~seen
        seen |= layer
    return len(arcs) + 1
