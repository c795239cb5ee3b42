"""The whole integer program of a tournament, with no row left to be added later.

Pairs with no arc are filled in until the graph is chordal. Any cycle then has a chord, so a way of directing the pairs
holds no cycle if it holds no directed triangle. For a full matrix these are the usual rows, two for every triple.
"""

import heapq
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fasrank.ordering.mip.program import Program
from fasrank.ordering.problem.split import split_tournament
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.options import option

MAX_ROWS = 1_200_000  # a full matrix of 150 items has 1.1 million, and takes 3 GB to write
MAX_ARCS = 200_000  # net arcs inside strong components

Pair = tuple[int, int]


class Complete(NamedTuple):
    """An order costs ``constant + program.weight @ x``. For ``pairs[k] = (i, j)``, ``x[k]`` is 1 if j precedes i."""

    program: Program
    pairs: list[Pair]
    constant: int | float


def complete_program(tournament: Tournament) -> Complete:
    """Return the program, whose variables are the pairs inside strong components; or refuse one that is too large."""
    split = split_tournament(tournament)
    weights: dict[Pair, int | float] = {}
    for k in split.cyclic.tolist():
        items = split.items[split.span(k)]
        tail, head, weight = split.tournament(k, items.tolist()).arcs()
        if len(weights) + len(weight) > MAX_ARCS:
            raise _too_large(f"{MAX_ARCS:,} arcs on cycles")
        weights.update(zip(zip(items[tail].tolist(), items[head].tolist(), strict=True), weight.tolist(), strict=True))
    triangles = _chordal_triangles(weights)
    number = {pair: k for k, pair in enumerate(weights)}
    sides = [side for u, v, w in triangles for side in ((u, v), (v, w), (w, u))]
    coef = np.array([1 if side in number else -1 for side in sides], np.int64).reshape(-1, 3)
    column = np.array([number[side if side in number else side[::-1]] for side in sides], np.int64).reshape(-1, 3)
    # Either way round a triangle, some side points backward. Against its variable, a side does so by 1 - x.
    coef, column = np.concatenate([coef, -coef]), np.concatenate([column, column])
    rows = np.arange(0, coef.size + 1, 3), column.ravel(), coef.ravel(), 1 - (coef < 0).sum(axis=1)
    program = Program(np.array(list(weights.values())), np.ones(len(weights), np.int64), *rows)
    return Complete(program, list(weights), split.unavoidable)


def _chordal_triangles(weights: dict[Pair, int | float]) -> list[tuple[int, int, int]]:
    """Take away the item with the fewest neighbours, again and again, and join those by new pairs of weight 0."""
    neighbours: dict[int, set[int]] = {}
    for u, v in weights:
        neighbours.setdefault(u, set()).add(v)
        neighbours.setdefault(v, set()).add(u)
    waiting = sorted((len(near), item) for item, near in neighbours.items())
    triangles: list[tuple[int, int, int]] = []
    while waiting:
        degree, item = heapq.heappop(waiting)
        if item not in neighbours or degree != len(neighbours[item]):
            continue
        # The item and its neighbours become a clique, all of whose triangles are still to come.
        if 2 * len(triangles) + (degree + 1) * degree * (degree - 1) // 3 > MAX_ROWS:
            raise _too_large(f"{MAX_ROWS:,} rows, as from a full matrix of over 154 items")
        near = sorted(neighbours.pop(item))
        for u, v in combinations(near, 2):
            triangles.append((item, u, v))
            if v not in neighbours[u]:
                neighbours[u].add(v)
                neighbours[v].add(u)
                weights[u, v] = 0
        for other in near:
            neighbours[other].remove(item)
            heapq.heappush(waiting, (len(neighbours[other]), other))
    return triangles


def _too_large(limit: str) -> ValueError:
    return ValueError(
        f"The whole integer program of this instance has more than {limit}, and is too large to write. "
        f"To solve it with PuLP, which then gets only the rows that it needs, use {option('backend', 'pulp')}."
    )
