"""Improve an order of a sparse graph by solving parts of the problem exactly.

A step frees some of the backward arcs, and leaves the others out as already paid for. What remains has few cycles, so
its best order is quickly found, and that may turn any of the forward arcs. Such a move shifts many items in concert,
which annealing seldom does.
"""

from dataclasses import dataclass

import numpy as np

from fasrank.ordering.exact.method import proving, run_on_parts
from fasrank.ordering.heuristics.anneal import chain_for, sweep_seconds
from fasrank.ordering.heuristics.cooling import Cooling, Scales
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.merge import merge
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.search import Search
from fasrank.ordering.problem.split import split_component
from fasrank.ordering.problem.split_search import SplitSearch


@dataclass(frozen=True)
class NeighbourhoodTuning:
    """Work is in the prover's units."""

    first_size: int = 100  # backward arcs freed
    growth: float = 1.15  # of that number after a step that was solved, and its fall after one that was not
    proof_work: int = 20_000_000  # for one step: many small steps gain more than a few large ones
    proof_setups: int = 3  # or the work of setting up this many steps, if that is more
    setup_work: int = 200  # for each arc, to split and reduce the graph and to take the result back
    patience: int = 8  # steps with no gain, after which the steps get more work
    work_growth: float = 1.5
    blur: float = 0.3  # in the logarithm of an arc's distance from the centre, so that no two steps are the same
    drift_sweeps: int = 12  # of cool annealing after a step: it crosses plateaus, where the prover changes nothing
    drift_heat: float = 0.08


TUNING = NeighbourhoodTuning()


def step_work(graph: Sparse) -> int:
    """Return roughly the work of one step."""
    setup = TUNING.setup_work * graph.n_arcs
    return setup + max(TUNING.proof_work, TUNING.proof_setups * setup)


def solve_neighbourhoods(search: Search, graph: Sparse, work: float = np.inf) -> None:
    """Offer better orders until the time or ``work`` is spent, or a step has freed every arc and been solved."""
    if (scales := Scales.of(graph, search.order)) is None:
        return
    rng, chain = np.random.default_rng(search.seed), chain_for(graph, scales)
    drift = Cooling(scales, TUNING.drift_sweeps, TUNING.drift_heat, expired=lambda: search.expired)
    size, allowed, idle = float(TUNING.first_size), float(step_work(graph)), 0
    while work > 0 and not (search.closed or search.expired):
        cost, kept = search.cost, _kept_arcs(graph, search.order, int(size), rng)
        part = Sparse(graph.n, graph.tail[kept], graph.head[kept], graph.weight[kept])
        order, spent, solved = _solve(search, part, min(allowed, work), int(rng.integers(2**32)))
        search.offer(descend(graph, order, drift.expired))
        if solved and kept.all():
            return
        drifted = descend(graph, chain.run(search.order, drift, rng), drift.expired)
        search.offer(merge(graph, search.order, drifted), force=True)
        work -= spent + 1e9 * drift.sweeps * sweep_seconds(graph)
        size = min(size * TUNING.growth, graph.n_arcs) if solved else max(size / TUNING.growth, 1)
        idle = idle + 1 if search.cost == cost else 0
        if idle == TUNING.patience:
            allowed, idle = allowed * TUNING.work_growth, 0


def _kept_arcs(graph: Sparse, order: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Mark the forward arcs, and about the ``size`` backward arcs whose ends lie nearest to those of a random one."""
    position = positions(order)
    tail, head = position[graph.tail], position[graph.head]
    kept = tail < head
    backward = np.flatnonzero(~kept)
    centre = rng.choice(backward)
    distance = np.maximum(abs(tail[backward] - tail[centre]), abs(head[backward] - head[centre]))
    kept[backward[np.argsort(distance * rng.lognormal(0, TUNING.blur, len(backward)))[:size]]] = True
    return kept


def _solve(search: Search, part: Sparse, allowed: float, seed: int) -> tuple[np.ndarray, int, bool]:
    """Return an order of ``part`` no worse than the search's, the work spent, and whether the order is the best."""
    pieces = SplitSearch(split_component(part), search.order, search.tolerance, seed=seed)
    spent = TUNING.setup_work * part.n_arcs

    def prove(piece: Search) -> None:
        nonlocal spent
        with proving(piece) as prover:
            prover.advance(allowed - spent)
        spent += prover.lp.work

    def run(k: int) -> None:
        if not search.expired:
            pieces.search(k).deadline = search.deadline
            run_on_parts(pieces.search(k), prove)

    pieces.run(run, None, retry=False)
    pieces.close()
    return pieces.order(), spent, not search.expired and all(piece.closed for piece, _ in pieces.searches.values())
