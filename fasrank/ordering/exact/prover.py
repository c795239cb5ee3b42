"""Close the gap of one component: tighten its relaxation, add cuts, and branch on what is left."""

from collections.abc import Generator, Iterator

import numpy as np

from fasrank.ordering.clock import now
from fasrank.ordering.component import Dense
from fasrank.ordering.exact.ascent import Ascent
from fasrank.ordering.exact.branching import Frontier, Node, PseudoCosts
from fasrank.ordering.exact.cuts import odd_cycle_cuts
from fasrank.ordering.exact.cycles import Cycles
from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.triangles import Triangles
from fasrank.ordering.heuristics.anneal import anneal
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.search import Search

K = dict(steps=10, nsteps=10, avg=6, navg=1, stall=0.3, err=3.0, tol=1e-3, v=0, win=1, cut=20, sb=20, sbr=2, cmax=300, ncut=0,rstall=.05,rerr=1.0, every=4)

_ROUND_WORK = 50_000  # what a round costs beside its sweeps and rows, in the same units
_FIRST_ANNEAL = 20_000_000
_PATIENCE = 60  # rounds without progress after which a point that has not settled is branched on all the same

Rounds = Generator[None, None, int]


class Prover:
    """A proof that can be paused. It offers the orders and bounds that it finds to ``search``.

    ``work`` counts what has been done, roughly in nanoseconds; unlike the clock it is the same on every run.
    Bounds are handled in the relaxation's finer units, and hold for the orders that beat the incumbent.
    """

    def __init__(self, search: Search) -> None:
        self.search = search
        self.lp = Relaxation(search.cost)
        component = search.component
        self.model = (
            Triangles(component, search.order, self.lp)
            if isinstance(component, Dense)
            else Cycles(component, search.order, self.lp)
        )
        self.ascent = Ascent(self.lp, self.model.typical)
        self._most_work = self._until = np.inf
        self._next_anneal, self._anneals = _FIRST_ANNEAL, 0
        self._rounds = self._prove()
        self.nodes = self.rounds = 0

    @property
    def work(self) -> int:
        return self.lp.work

    def advance(self, work: float = np.inf, seconds: float = np.inf) -> None:
        """Go on until the gap is closed, the search expires, or this much more work or time is spent."""
        self._most_work, self._until = self.work + work, now() + seconds
        while not (self.search.closed or self._paused()):
            next(self._rounds, None)
            if self.work >= self._next_anneal and not self.search.closed:
                self._anneal()

    def _paused(self) -> bool:
        return self.work >= self._most_work or now() >= self._until or self.search.expired

    def _anneal(self) -> None:
        """Spend a fifth of the work on a better order: rounding alone can miss the optimum among many ties."""
        search, component = self.search, self.search.component
        sweep = component.n**2 // 2 if isinstance(component, Dense) else 20 * component.n_arcs
        if (sweeps := self.work // 10 // sweep) >= 30:
            self._anneals += 1
            seed = (search.seed + self._anneals) % 2**32
            search.offer(anneal(component, search.order, sweeps, seed, lambda: now() >= self._until or search.expired))
        self._next_anneal = 3 * self.work // 2

    def _prove(self) -> Iterator[None]:
        if self.search.options.get("certificate"):
            yield from self._certify()
        bound = yield from self._tighten(root=True)
        for _ in range(K["cut"]):
            if self._closes(bound) or not self.lp.add_rows(odd_cycle_cuts(self.lp, K["cmax"]), patience=3):
                break
            before, bound = bound, max(bound, (yield from self._tighten(root=False)))
            self._publish(bound)
            if 50 * (bound - before) < self._lack(bound):
                break
        self.root = bound
        yield from self._branch(bound)

    def _round(self, steps: int, average: bool) -> None:
        """Add violated rows, sweep, and work out the bound."""
        lp = self.lp
        first = lp.n_rows == 0 and lp.error == np.inf
        lp.add_rows(self.model.violated(K["tol"], self._paused))
        if first:
            # The first rows are those that the preferences violate; the first centre is the incumbent.
            lp.columns["x"] = lp.columns["tail"] > lp.columns["head"]
        self.ascent.round(steps, average, self._paused)
        lp.evaluate()
        lp.work += _ROUND_WORK
        self.rounds += 1

    def _offer_rounding(self) -> None:
        search = self.search
        search.offer(descend(search.component, self.model.rounded(), lambda: search.expired))

    def _lack(self, bound: int) -> int:
        """Return how much ``bound`` must rise to rule out every order that would keep the gap open."""
        return ((self.search.target - 1) << self.lp.shift) + 1 - bound

    def _closes(self, bound: int) -> bool:
        return self._lack(bound) <= 0

    def _publish(self, bound: int) -> None:
        self.search.raise_bound(min(-(-bound >> self.lp.shift), self.search.cost))

    def _certify(self) -> Iterator[None]:
        """Solve the relaxation with no fixing or cuts, and to the last digit, keeping the best duals as a packing."""
        search, lp = self.search, self.lp
        trail = [0]
        while True:
            self._round(K["steps"], len(trail) > K["avg"])
            if lp.bound > trail[-1]:
                search.packing = lp.packing(self.model.items)
            trail.append(max(trail[-1], lp.bound))
            self._offer_rounding()
            gap = (search.cost << lp.shift) - trail[-1]
            stalled = len(trail) > _PATIENCE and 20 * (trail[-1] - trail[-_PATIENCE]) <= gap
            # Whole weights go on past rounding up, which a checker can do only once for all components together.
            if stalled or (self._closes(trail[-1]) if search.tolerance else gap <= (1 << lp.shift) // 10_000):
                return self._publish(trail[-1])
            self._publish(min(trail[-1], trail[-1] + self._lack(trail[-1]) - 1))
            yield

    def _tighten(self, root: bool, most_rounds: float = np.inf) -> Rounds:
        """Run rounds until the bound closes the gap or stalls short of it, and return the best bound."""
        search, lp = self.search, self.lp
        window, slow, settled = (4, K["rstall"], K["rerr"]) if root else (K["win"], K["stall"], K["err"])
        trail: list[int] = []
        while True:
            self._round(K["steps"] if root else K["nsteps"], len(trail) >= (K["avg"] if root else K["navg"]))
            best = max([lp.bound, *trail[-1:]])
            trail.append(best)
            if root:
                if len(trail) % K["every"] == 0 and not self._closes(best):
                    self._offer_rounding()
                self._publish(best)
                r = len(trail)
                if K["v"] and (r & (r - 1) == 0 or K["v"] > 1):
                    print(r, round(self.work/1e9,3), lp.n_columns, lp.n_rows, lp.n_entries, int(lp.columns["fixed"].sum()), int((abs(lp.columns["x"]-.5)<.49).sum()), lp.bound / 2**lp.shift/search.cost, lp.error / 2**lp.shift/search.cost, search.cost, self.ascent.eta / self.ascent.first_eta, now())
            if self._closes(best):
                return best
            if not lp.fix_columns(search.cost):
                return search.cost << lp.shift
            lack = self._lack(best)
            rounds = window if lp.error <= settled * lack else _PATIENCE
            if len(trail) >= most_rounds or (len(trail) > rounds and best - trail[-1 - rounds] <= slow * lack):
                return best
            yield

    def _branch(self, bound: int) -> Iterator[None]:
        """Search the tree below the present relaxation, whose bound is ``bound``."""
        lp, frontier, costs = self.lp, Frontier(), PseudoCosts()
        least_closed = self.search.cost << lp.shift
        while True:
            self.nodes += 1
            if not self._closes(bound):
                self._offer_rounding()
            if self._closes(bound):
                least_closed = min(least_closed, bound)
            elif lp.columns["fixed"].all():
                # Nothing to branch on: either this point is an order, or a row that is still missing cuts it off.
                yield
                bound = max(bound, (yield from self._tighten(root=False)))
                continue
            else:
                frontier.add((yield from self._children(bound, costs)))
            self._publish(min(least_closed, frontier.least_bound(least_closed)))
            if not frontier:
                return
            yield
            node = frontier.pop()
            bound = node.bound if self._closes(node.bound) else (yield from self._enter(node, costs))

    def _enter(self, node: Node, costs: PseudoCosts, most_rounds: float = np.inf) -> Rounds:
        """Make ``node`` the present relaxation, and tighten it."""
        self.lp.restore(node.parent)
        self.lp.fix(node.column, node.value)
        self.lp.evaluate()
        self.ascent.eta = node.eta
        bound = max(node.bound, (yield from self._tighten(False, most_rounds)))
        costs.record(node, min(bound, self.search.cost << self.lp.shift) - node.bound)
        return bound

    def _children(self, bound: int, costs: PseudoCosts) -> Generator[None, None, list[Node]]:
        """Split the present node on its most promising column, after a short trial of those never tried."""
        saved, eta = self.lp.save(), self.ascent.eta
        candidates = costs.candidates(self.lp.columns)
        for column in costs.untried(candidates[: K["sb"]], saved.x):
            for value in (0, 1):
                yield
                yield from self._enter(Node(bound, saved, column, value, eta), costs, K["sbr"])
        column = costs.choose(candidates, saved.x)
        nearer = int(saved.x[column] > 0.5)
        return [Node(bound, saved, column, value, eta) for value in (1 - nearer, nearer)]
