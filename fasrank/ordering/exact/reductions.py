"""Shrink a component without changing its optimum, and solve what is left.

A matrix loses its `Twins`. In a sparse graph, if a node's only incoming arc weighs at least as much as all its outgoing
arcs, some optimal order puts the node right after that arc's tail, so the two can be merged; likewise for an only
outgoing arc. Chains are the simplest case.

Merging makes parallel arcs, opposed arcs and loops, and clearing those away allows more merging.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from fasrank.ordering.exact.rows import entries_of
from fasrank.ordering.exact.small import settle_small
from fasrank.ordering.exact.small_proofs import settle_with_proofs
from fasrank.ordering.exact.twins import Twins
from fasrank.ordering.problem.component import Dense, Sparse
from fasrank.ordering.problem.graph import net_arcs, positions
from fasrank.ordering.problem.proof import Part, Proof
from fasrank.ordering.problem.search import Search
from fasrank.ordering.problem.split import split_component
from fasrank.ordering.problem.split_search import SplitSearch
from fasrank.system.clock import now

_WORTHWHILE = 0.02  # the share of nodes that a pass must remove
_REPORT_SECONDS = 0.25  # between two liftings of the best order, at least
_REPORT_PAUSE = 20  # times what a lifting took, which keeps lifting to a twentieth of the time


class Reduction:
    """``graph`` has the optimum of ``original`` less ``paid``, and ``lift`` takes its orders back to the original.

    If it is to ``certify``, its ``detours`` take the original's weights to those of ``graph``, as a `Proof` has them.
    """

    def __init__(self, original: Sparse, expired: Callable[[], bool], certify: bool = False) -> None:
        self.graph, self.paid = original, 0
        self.detours: list[np.ndarray] = []
        self._roots = np.arange(original.n if certify else 0)  # the original's node for each of the graph's
        self._passes: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        side = idle = 0
        while idle < 2 and self.graph.n_arcs and not expired():
            idle = 0 if self._merge(after=side == 0) else idle + 1
            side = 1 - side

    def _merge(self, after: bool) -> bool:
        graph = self.graph
        ends = (graph.tail, graph.head) if after else (graph.head, graph.tail)
        root, depth = np.full(graph.n, -1, np.int32), np.zeros(graph.n, np.int32)
        _grow_trees(*ends, graph.weight, np.zeros((4, graph.n), np.int64), root, depth)
        kept = depth == 0
        n = int(np.count_nonzero(kept))
        if graph.n - n <= _WORTHWHILE * graph.n:
            return False
        if len(self._roots):  # what leaves a merged node now leaves its root, and the tree's own arcs pay for that
            moved = ~kept[ends[0]]
            path = self._roots[np.stack([root[ends[0][moved]], ends[0][moved], ends[1][moved]])]
            self.detours.append(np.vstack([path if after else path[::-1], graph.weight[moved]]))
            self._roots = self._roots[kept]
        name = (kept.cumsum(dtype=np.int32) - 1)[root]
        stays = kept[ends[1]]  # the other arcs are the trees' own, and point forward
        *arcs, paid = net_arcs(n, name[graph.tail[stays]], name[graph.head[stays]], graph.weight[stays])
        self.graph, self.paid = Sparse(n, *arcs), self.paid + int(paid)
        self._passes.append((kept, name, depth if after else -depth))
        return True

    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the original's nodes that a proof on ``graph`` speaks of, and the node that each has become."""
        return self._roots, np.arange(self.graph.n)

    def project(self, order: np.ndarray) -> np.ndarray:
        """Return an order of the reduced graph whose lifted cost is at most that of ``order``."""
        for kept, name, _ in self._passes:
            order = name[order[kept[order]]]
        return order.astype(np.int64)

    def lift(self, order: np.ndarray) -> np.ndarray:
        for _, name, depth in reversed(self._passes):
            order = (positions(order)[name] * (2 * len(name)) + depth).argsort(kind="stable")
        return order


@njit(cache=True, nogil=True)
def _grow_trees(
    source: np.ndarray, target: np.ndarray, weight: np.ndarray, work: np.ndarray, root: np.ndarray, depth: np.ndarray
) -> None:
    """Hang each node below the source of its only arc, if that outweighs the arcs that the node is the source of."""
    parent, degree, excess, path = work[0], work[1], work[2], work[3]
    for arc in range(len(source)):
        parent[target[arc]] = source[arc]
        degree[target[arc]] += 1
        excess[target[arc]] += weight[arc]
        excess[source[arc]] -= weight[arc]
    for first in range(len(root)):
        node, length = np.int64(first), 0
        while root[node] < 0:
            if root[node] == -2 or degree[node] != 1 or excess[node] < 0:
                root[node] = node  # -2 marks the present path: a ring of such nodes is opened where it closes
            else:
                root[node], path[length] = -2, node
                node, length = parent[node], length + 1
        for k in range(length - 1, -1, -1):
            if root[path[k]] < 0:
                root[path[k]], depth[path[k]] = root[parent[path[k]]], depth[parent[path[k]]] + 1


def run_reduced(search: Search, run: Callable[[Search], None]) -> None:
    """Call ``run`` on the strong components of the reduced component, or on ``search`` if nothing can be reduced."""
    component = search.component
    reduction = (
        Twins(component)
        if isinstance(component, Dense)
        else Reduction(component, lambda: search.expired, search.certifies)
    )
    graph = reduction.graph
    if graph is search.component or search.expired:
        return run(search)
    if search.certifies:
        search.keep(Proof(reduction.paid, [], reduction.detours))
    search.raise_bound(reduction.paid)
    if graph.n_arcs == 0:
        search.offer(reduction.lift(np.arange(graph.n)))
        return
    split = split_component(graph)
    if not search.warm:
        (settle_with_proofs if search.certifies else settle_small)(split, search.deadline)
    parts = SplitSearch(
        split,
        reduction.project(search.order) if search.warm else None,
        seed=search.seed,
        n_jobs=search.n_jobs,
        options=search.options,
        tolerance=search.tolerance,
        allowance=search.allowance,
    )
    due = now() + _REPORT_SECONDS

    def pass_on(last: bool = False) -> None:
        nonlocal due
        began = now()
        if last or began >= due:
            order = reduction.lift(parts.order())
            # Ties are taken too, so that the last order does not depend on when the others were passed on.
            search.offer(order, force=search.component.cost(order) == search.cost)
            due = now() + max(_REPORT_SECONDS, _REPORT_PAUSE * (now() - began))
        search.raise_bound(int(parts.bound) + reduction.paid)

    parts.report = pass_on
    try:
        parts.run(lambda k: run(parts.search(k)), search.deadline, retry=True)
    finally:
        parts.close()
        pass_on(last=True)
        if search.certifies:
            search.keep(_lifted_proof(reduction, parts))


def _lifted_proof(reduction: Reduction | Twins, pieces: SplitSearch) -> Proof:
    """Restate the proofs of the reduced graph's components, which are not reduced again, on the original's nodes."""
    members, node = reduction.groups()
    members, sizes = members[node.argsort(kind="stable")], np.bincount(node)
    start, bound, parts = sizes.cumsum() - sizes, reduction.paid, []
    for proof, nodes, unit in pieces.witnesses():
        bound += int(unit) * proof.bound
        for part in proof.parts:
            at = nodes[part.members]
            parts.append(Part(part.argument, entries_of(members, start[at], sizes[at]), sizes[at], int(unit)))
    return Proof(bound, parts, reduction.detours)
