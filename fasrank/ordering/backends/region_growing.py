"""Even, Naor, Schieber and Sudan's approximation: solve the linear relaxation, and round it by growing regions."""

import warnings
from dataclasses import dataclass

import numpy as np

from fasrank.ordering.exact.rounds import Pace, Rounds
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.heuristics.greedy import start_sparse
from fasrank.ordering.heuristics.regions import factor, region_order
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.search import Search
from fasrank.system.clock import now


@dataclass(frozen=True)
class RegionTuning:
    """How far the relaxation is solved. The guarantee is checked against its bound, so none of these can break it."""

    pace: Pace = Pace(12, 0.01)  # regions need the outline of the point, and not its last digits
    window: int = 5  # rounds to look back over
    gain: float = 1e-3  # a bound that rose by no more than this share in those rounds has stalled,
    error: float = 0.01  # if the point and the duals are within this share of complementary
    rounds: int = 200  # after which the point is rounded anyway
    attempts: int = 20  # at rounding, each after more rounds; a point near the optimum needs only one
    share: float = 0.5  # of a time limit, for the relaxation
    floor: float = 1e-3  # of the cover's weight, spread over all arcs so that no cycle has length 0


TUNING = RegionTuning()


def run(search: Search) -> None:
    """Find an order that costs at most ``factor(n)`` times the bound that is reported with it."""
    # The relaxation numbers the items by a good order. That is kept apart, so that the result is the method's own.
    apart = Search(search.component, search.order, deadline=search.deadline)
    start_sparse(apart)
    apart.offer(descend(apart.component, apart.order, lambda: search.expired))
    if search.expired:
        return
    rounds, graph = Rounds(apart), search.component.to_sparse()
    for attempt in range(TUNING.attempts):
        _tighten(rounds, search)
        order = region_order(graph, _lengths(rounds, graph), search.order, lambda: search.expired)
        search.offer(order, force=not (attempt or search.warm or search.expired))
        if search.expired or search.cost <= factor(graph.n) * search.bound:
            return
    warnings.warn("The relaxation did not converge, so region growing's guarantee may not hold.", stacklevel=2)


def _tighten(rounds: Rounds, search: Search) -> None:
    """Run rounds of ascent until the bound stalls, and give it to ``search``."""
    lp, until = rounds.lp, search.time_after(TUNING.share)
    for trail in rounds.run(TUNING.pace, lambda trail: len(trail) > TUNING.window, lambda: now() >= until):
        best = trail[-1]
        search.raise_bound(lp.rounded_up(best))
        stalled = len(trail) > TUNING.window and best - trail[-1 - TUNING.window] <= TUNING.gain * best
        if (stalled and lp.error <= TUNING.error * best) or len(trail) >= TUNING.rounds or now() >= until:
            return


def _lengths(rounds: Rounds, graph: Sparse) -> np.ndarray:
    """Return the relaxation's x for each arc, and a little more. An arc with no column has x = 0."""
    columns, items = rounds.lp.columns, rounds.finder.items
    columns = columns[columns["weight"] > 0]  # the others stand for pairs with no arc
    x = np.zeros(graph.n_arcs)
    x[graph.arc_numbers(items[columns["tail"]], items[columns["head"]])] = columns["x"].clip(0, 1)
    cover = max(float(graph.weight @ x), 1.0)
    return x + TUNING.floor * cover / graph.n_arcs / graph.weight
