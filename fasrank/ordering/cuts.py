"""What to cut: a solution's feedback arcs with the cycles that they break, and the graph without them."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from fasrank.ordering.problem.graph import adjacency, group, positions, strong_components
from fasrank.ordering.problem.paths import Paths
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.store import Arcs
from fasrank.ordering.problem.tournament import Tournament, from_checked
from fasrank.ordering.solution import Solution


class Cut(NamedTuple):
    """A feedback arc, and the items of a cycle that opens with it."""

    tail: Hashable
    head: Hashable
    weight: int | float
    cycle: list[Hashable]


def heaviest_first(tournament: Tournament, order: np.ndarray) -> Arcs:
    """Return the backward arcs, heaviest first, and otherwise by the places of their ends."""
    position, (tail, head, weight) = positions(order), tournament.arcs()
    arcs = np.flatnonzero(position[head] <= position[tail])
    arcs = arcs[(position[tail[arcs]] << 32 | position[head[arcs]]).argsort()]
    arcs = arcs[np.argsort(-weight[arcs], kind="stable")]
    return tail[arcs], head[arcs], weight[arcs]


def cuts(solution: Solution) -> Iterator[Cut]:
    """Yield the feedback arcs, heaviest first, each with a shortest cycle that it closes with what is kept.

    Constraints count as arcs. An arc that closes none, as may be left without the option "minimal", gets a shortest
    cycle of the whole graph.
    """
    posed = Posed(solution.tournament, solution.constraints, solution.order, renumber=True, add_arcs=False)
    assert posed.initial is not None
    labels, (tail, head, _) = posed.plain.labels, posed.plain.arcs()
    rows = zip(*(column.tolist() for column in heaviest_first(posed.plain, posed.initial)), strict=True)
    if posed.constraints is not None:
        tail, head = np.append(tail, posed.constraints.tail), np.append(head, posed.constraints.head)
    paths = Paths.of(tail, head, posed.initial)
    for u, v, paid in rows:
        cycle = paths.cycle(u, v) or paths.cycle(u, v, forward=False)
        yield Cut(labels[u], labels[v], paid, [labels[item] for item in cycle])


def without_cuts(solution: Solution) -> Tournament:
    """Return the tournament with only its forward arcs."""
    tournament, position = solution.tournament, positions(solution.order)
    if not tournament.is_sparse:
        return from_checked(tournament.labels, tournament.to_dense() * (position[:, None] < position))
    tail, head, weight = tournament.arcs()
    kept = position[tail] < position[head]
    return from_checked(tournament.labels, (tail[kept], head[kept], weight[kept]))


def without_lone_items(tournament: Tournament) -> Tournament:
    """Return the graph of the items that have an arc."""
    tail, head, weight = tournament.arcs()
    items, ends = np.unique(np.stack([tail, head]), return_inverse=True)
    tail, head = ends.reshape(2, -1).astype(np.int32)
    return from_checked([tournament.labels[item] for item in items.tolist()], (tail, head, weight))


def group_sizes(tournament: Tournament) -> np.ndarray:
    """Return the sizes of the groups of items that no chain of arcs joins, largest first."""
    if tournament.is_sparse:
        tail, head, weight = tournament.arcs()
        tail, head = tail[weight > 0], head[weight > 0]
        ends = np.append(tail, head), np.append(head, tail)
        start, other, _ = group(tournament.n, *ends, np.zeros(2 * len(tail), np.int64))
    else:
        joined = tournament.to_dense() > 0
        start, other = adjacency(joined | joined.T)
    return np.sort(np.bincount(strong_components(start, other)[0]))[::-1]
