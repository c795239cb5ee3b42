"""Improve an order at no cost, once its backend has ended: choose among ties, and drop needless cuts."""

from dataclasses import dataclass

import numpy as np

from fasrank.ordering.backends import SEARCHING
from fasrank.ordering.heuristics.strength import weakness
from fasrank.ordering.heuristics.ties import approach_in_graph, approach_in_matrix, has_ties
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.scaling import FLOAT_TOLERANCE, whole_values
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Solution
from fasrank.system.clock import now

_LIGHTEST = 1e-12  # of all float weight: with a lighter arc, rounding could hide the cost of a move


@dataclass(frozen=True)
class PolishTuning:
    """What is spent on an order after its backend has ended."""

    most_arcs: int = 500_000  # of a graph: with more, minimal cuts would take over six times as long as `greedy`
    steps: int = 400_000_000  # toward minimal cuts: several seconds, and enough for about two million arcs
    late_steps: int = 5_000_000  # once the time limit has passed: a tenth or two of a second
    descended_arcs: int = 50_000  # with more, to alternate descent and those searches would no longer be quick
    sparse_share: float = 0.2  # a matrix with fewer of its entries filled is read as a list of arcs
    thin: int = 2  # arcs for each item: with fewer and no names, as in a circuit, a graph is no ranking by strength
    most_crossing_items: int = 1000  # a larger drawing is left as it is, since its matrix was never built


TUNING = PolishTuning()


def polished(
    posed: Posed,
    order: np.ndarray,
    backend: str | None,
    proved: bool,
    is_initial: bool,
    deadline: float | None,
    thorough: bool,
) -> np.ndarray:
    """Return an order that costs no more than ``order``. The ``backend`` is None for a user's own."""
    tournament = posed.tournament
    if tournament.crossings is not None:
        if proved or (tournament.n > TUNING.most_crossing_items and not thorough):
            return order
        tournament = Tournament(tournament.to_dense())
    if backend in SEARCHING and not is_initial and _ties_matter(posed, deadline):
        nearer = _break_ties(posed, tournament, order)
        order = nearer if posed.repaired(nearer) is nearer else order
    is_hurried = backend not in SEARCHING or deadline is not None
    exempt = (is_hurried and _is_large(tournament)) or (backend == "borda" and _is_round_robin(tournament))
    if (proved and not may_hide_cuts(tournament)) or (exempt and not thorough):
        return order
    smaller = _minimal(tournament, order, np.inf if thorough else TUNING.steps, None if thorough else deadline)
    if backend == "local_search" and (posed.constraints is not None or not np.array_equal(smaller, order)):
        smaller = _descended(tournament, smaller, deadline)
    return smaller if posed.repaired(smaller) is smaller else order


def with_needed_cuts(solution: Solution) -> np.ndarray:
    """Return an order of a graph that cuts only those of a solution's feedback arcs that close a cycle."""
    posed = Posed(solution.tournament, solution.constraints, solution.order, renumber=True)
    assert posed.initial is not None
    return posed.as_given(_minimal(posed.tournament, posed.initial, TUNING.steps, None))


def _descended(tournament: Tournament, order: np.ndarray, deadline: float | None) -> np.ndarray:
    """Make a changed order a local optimum again, and keep its cuts minimal."""
    from fasrank.ordering.heuristics.descent import descend

    tail, head, weight = tournament.arcs()
    if len(tail) > TUNING.descended_arcs:
        return order
    whole = weight if tournament.is_integer else whole_values(weight, copies=1, seek_step=False)[0]
    graph = Sparse.from_arcs(tournament.n, tail, head, whole)
    while deadline is None or now() < deadline:
        lower = descend(graph, order)
        if tournament.cost_at(positions(lower)) >= tournament.cost_at(positions(order)):
            break
        order = _minimal(tournament, lower, TUNING.steps, deadline)
    return order


def _minimal(tournament: Tournament, order: np.ndarray, steps: float, deadline: float | None) -> np.ndarray:
    """Return an order whose backward arcs are among those of ``order``, and each close a cycle with forward ones."""
    from fasrank.ordering.heuristics.minimal import minimal_in_graph, minimal_in_matrix

    done = 0

    def stop(more: int) -> bool:
        nonlocal done
        done += more
        return done >= (steps if deadline is None or now() < deadline else TUNING.late_steps)

    if _is_filled(tournament):
        return minimal_in_matrix(tournament.to_dense(), order)
    return minimal_in_graph(tournament.arcs(), order, stop)


def _ties_matter(posed: Posed, deadline: float | None) -> bool:
    """Say whether a choice among ties is worth its time, which on a thin graph can match that of the solve."""
    plain = posed.plain
    on_time = deadline is None or now() < deadline
    if not plain.is_sparse:
        return on_time or plain.n**2 <= TUNING.most_arcs
    if posed.initial is None and is_thin(plain):
        return False
    return on_time or not _is_large(plain)


def is_thin(tournament: Tournament) -> bool:
    """Say whether this is a graph with no names and few arcs, among whose orders no choice is made."""
    unnamed = tournament.is_sparse and isinstance(tournament.labels, range)
    return unnamed and len(tournament.arcs()[0]) < TUNING.thin * tournament.n


def may_hide_cuts(tournament: Tournament) -> bool:
    """Say whether an arc is so light that even a proved order may cut it for nothing."""
    if not tournament.is_sparse:
        return not tournament.is_integer
    weight = tournament.arcs()[2]
    if weight.dtype.kind == "f":
        return bool(weight.min() <= FLOAT_TOLERANCE * weight.sum())
    return bool(np.count_nonzero(weight) < len(weight))


def _is_large(tournament: Tournament) -> bool:
    return tournament.is_sparse and len(tournament.arcs()[0]) > TUNING.most_arcs


def _is_round_robin(tournament: Tournament) -> bool:
    """Say whether this is a matrix that compares every pair. Users ask for its Borda count by name."""
    if tournament.is_sparse:
        return False
    compared = tournament.to_dense() > 0
    return int(np.count_nonzero(compared | compared.T)) == tournament.n * (tournament.n - 1)


def _is_filled(tournament: Tournament) -> bool:
    return (
        not tournament.is_sparse
        and int(np.count_nonzero(tournament.to_dense())) > TUNING.sparse_share * tournament.n**2
    )


def _break_ties(posed: Posed, tournament: Tournament, order: np.ndarray) -> np.ndarray:
    """Move, at no cost, toward the user's initial order or else toward a sort by strength."""

    def target() -> np.ndarray:
        if posed.initial is not None:
            return positions(posed.initial) / len(order)
        return weakness(len(order), *posed.plain.arcs())

    if _is_filled(tournament):
        matrix = tournament.to_dense()
        return approach_in_matrix(matrix, order, target()) if has_ties(matrix, order) else order
    tail, head, weight = tournament.arcs()
    if weight.dtype.kind == "f":
        if weight.min(where=weight > 0, initial=np.inf) > _LIGHTEST * weight.sum():
            weight = whole_values(weight, copies=1, seek_step=False)[0]
        else:  # weights that never cancel, so that each item stays between its neighbours
            position = positions(order)
            weight = np.sign(position[head] - position[tail])
    return approach_in_graph((tail, head, weight), order, target())
