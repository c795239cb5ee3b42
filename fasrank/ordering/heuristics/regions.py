"""Even, Naor, Schieber and Sudan's region growing, which rounds a fractional cover of the cycles to an order.

The cover x gives each arc a length. Let W be the sum of weight times length. A part's *mass* is its share of that sum,
and W / n for each of its items. From one item of a strong part of mass M, grow a ball outward and one inward, to less
than half the shortest cycle through that item. Of all those balls, cut out the one with the least
``cut / (mass * ln(M / mass))``, and go on with the strong parts of both sides. This is Seymour's form of the rule.

Why it costs at most ``factor(n) * W`` if every cycle has length 1 or more:

- The two balls share only their centre, so one of them stays within 2/3 of M.
- Its mass grows with the radius at least as fast as its cut weighs, and from at least M / 2n. Integrating the growth
  of ``-ln ln(M / mass)`` up to the radius 1/2 gives a ball whose ratio is at most ``K = 2 ln(ln(2n) / ln(3/2))``.
- By induction a part then costs at most ``K * M * ln(M * n / W)``, and the whole has a mass of 2W.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import offsets, positions, strong_components


class Region(NamedTuple):
    """Some items, and the arcs among them by their places in ``items``, sorted by tail."""

    items: np.ndarray
    tail: np.ndarray
    head: np.ndarray
    weight: np.ndarray
    length: np.ndarray

    def mass(self, item_mass: float) -> float:
        return float(self.weight @ self.length) + item_mass * len(self.items)


class Ball(NamedTuple):
    """``members`` begin with the centre. The cut of an outward ball is the arcs that leave it or enter its centre."""

    ratio: float
    members: np.ndarray
    outward: bool


def factor(n: int) -> float:
    """Return the most that the order of a strong component costs, as a multiple of its cover's weight."""
    return 4 * math.log(2 * n) * math.log(math.log(2 * n) / math.log(1.5))


def region_order(graph: Sparse, length: np.ndarray, fallback: np.ndarray, expired: Callable[[], bool]) -> np.ndarray:
    """Return the order for these positive lengths. Parts that are left once time is up keep the order ``fallback``."""
    whole = Region(np.arange(graph.n), graph.tail, graph.head, graph.weight, length)
    item_mass, place = float(graph.weight @ length) / graph.n, positions(fallback)
    order: list[np.ndarray] = []
    waiting = _strong_parts(whole, np.zeros(graph.n, np.int64))[::-1]
    while waiting:
        part = waiting.pop()
        if not isinstance(part, Region):
            order.append(part)
        elif expired():
            order.append(part.items[place[part.items].argsort()])
        else:
            ball = best_ball(part, item_mass)
            # An outward ball goes last, behind its centre, so that just the arcs that were cut point backward.
            side = np.zeros(len(part.items), np.int64)
            side[ball.members], side[ball.members[0]] = 2, 1
            waiting += _strong_parts(part, side if ball.outward else 2 - side)[::-1]
    return np.concatenate(order)


def best_ball(part: Region, item_mass: float) -> Ball:
    """Return the ball of least ratio around the item of a strong part whose arcs have the most mass."""
    n, volume = len(part.items), part.weight * part.length
    centre = int((np.bincount(part.tail, volume, n) + np.bincount(part.head, volume, n)).argmax())
    lengths = csr_array((part.length, part.head, offsets(part.tail, n).astype(np.int32)), shape=(n, n))
    away = dijkstra(lengths, indices=centre)
    closing = part.head == centre
    radius = (away[part.tail[closing]] + part.length[closing]).min() / 2
    toward = dijkstra(lengths.T, indices=centre, limit=radius)
    balls = _grown(part, away, radius, item_mass, True), _grown(part, toward, radius, item_mass, False)
    return min(balls, key=lambda ball: ball.ratio)


def _grown(part: Region, distance: np.ndarray, radius: float, item_mass: float, outward: bool) -> Ball:
    """Return the best ball in one direction. Step k is the radii at which it holds the k + 1 nearest items."""
    near = np.flatnonzero(distance < radius)
    near = near[distance[near].argsort(kind="stable")]
    steps, reached = len(near), np.append(distance[near], radius)
    step_of = np.full(len(part.items), steps)
    step_of[near] = np.arange(steps)
    tail, head = (part.tail, part.head) if outward else (part.head, part.tail)
    arcs = np.flatnonzero(step_of[tail] < steps)
    first, last, weight = step_of[tail[arcs]], step_of[head[arcs]], part.weight[arcs]
    last = np.maximum(first, np.where(last == 0, steps, last))  # an arc back to the centre is always cut

    change = np.zeros(steps + 1, np.int64)  # in whole numbers, so that a heavy arc leaves no error behind
    np.add.at(change, first, weight)
    np.subtract.at(change, last, weight)
    cut = change[:steps].cumsum()
    # An arc's mass joins the ball bit by bit while it is cut, and all the rest of it once both its ends are inside.
    gradual = cut * np.diff(reached)
    rest = weight * np.maximum(part.length[arcs] - (reached[last] - reached[first]), 0)
    at_end = (item_mass + np.bincount(last, rest, steps + 1)[:steps] + gradual).cumsum()
    total = part.mass(item_mass)
    mass = np.clip(total / math.e, at_end - gradual, at_end)  # mass * ln(total / mass) peaks at total / e
    worth = mass * np.log(total / mass) / cut
    best = int(worth.argmax())
    return Ball(1 / worth[best] if worth[best] > 0 else math.inf, near[: best + 1], outward)


def _strong_parts(part: Region, side: np.ndarray) -> list[Region | np.ndarray]:
    """Split each side into strong parts, and list them in order. Between two stand the items that are on no cycle."""
    n, kept = len(side), np.flatnonzero(side[part.tail] <= side[part.head])
    label, count = strong_components(offsets(part.tail[kept], n), part.head[kept])
    members, start = label.argsort(kind="stable"), offsets(label, count)
    place = (positions(members) - start[label]).astype(np.int32)
    inner = kept[label[part.tail[kept]] == label[part.head[kept]]]
    inner = inner[label[part.tail[inner]].argsort(kind="stable")]
    arc_start, items = offsets(label[part.tail[inner]], count), part.items[members]
    pieces: list[Region | np.ndarray] = []
    done = 0
    for k in np.flatnonzero(np.diff(start) > 1).tolist():
        arcs = inner[arc_start[k] : arc_start[k + 1]]
        ends = place[part.tail[arcs]], place[part.head[arcs]]
        strong = Region(items[start[k] : start[k + 1]].copy(), *ends, part.weight[arcs], part.length[arcs])
        pieces += [items[done : start[k]].copy(), strong]  # a view would keep all of ``items`` alive
        done = start[k + 1]
    return [*pieces, items[done:].copy()]
