"""Close the gap of one component: tighten its relaxation, add cuts, and branch on what is left."""

from collections.abc import Generator, Iterator
from functools import cached_property

import numpy as np

from fasrank.ordering.exact.branching import Frontier, Node, PseudoCosts
from fasrank.ordering.exact.cuts import odd_cycle_cuts
from fasrank.ordering.exact.rounds import Rounds
from fasrank.ordering.exact.tuning import ProverTuning
from fasrank.ordering.heuristics.anneal import anneal, sweep_seconds
from fasrank.ordering.problem.component import Dense
from fasrank.ordering.problem.search import Search
from fasrank.system.clock import now

TUNING = ProverTuning()

Bounding = Generator[None, None, int]  # pauses after each round, and ends with a bound


def _has_wavered(trail: list[int]) -> bool:
    """Say whether a round has failed to raise the best bound. Until then, its last point is better than its mean."""
    return len(set(trail)) < len(trail)


def _gain(trail: list[int], rounds: int) -> float:
    """Return how much the bound rose in the last ``rounds`` rounds; infinity until there have been that many."""
    return trail[-1] - trail[-1 - rounds] if len(trail) > rounds else np.inf


class Prover:
    """A proof that can be paused. It gives the orders and bounds that it finds to ``search``.

    Bounds here are in the relaxation's finer units, and hold for the orders that beat the incumbent.

    Attributes
    ----------
    stalled : bool
        Whether the relaxation alone has done what it can, so that the rest is up to cuts and branching.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.rounds = search, Rounds(search)
        self.lp, self.stalled, self._pace = self.rounds.lp, False, TUNING.rough
        if isinstance(search.component, Dense):
            self._rounding_work = TUNING.rounding_work_per_entry * search.component.n**2
        else:
            self._rounding_work = TUNING.rounding_work_per_arc * search.component.n_arcs
        self._until, self._next_anneal = np.inf, TUNING.first_anneal
        self._proof = self._prove()

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.search.seed)

    def advance(self, work: float = np.inf, seconds: float = np.inf, until_stalled: bool = False) -> None:
        """Go on until the gap is closed, the search expires, or this much more work or time is spent.

        Work is roughly in nanoseconds, but unlike the clock it is the same on every run.
        """
        most, self._until = self.lp.work + work, now() + seconds
        end = min(self._until, self.search.deadline or np.inf)
        while not (self.search.closed or self.lp.work >= most or (until_stalled and self.stalled)):
            began = now()
            # Much of a round cannot be cut short, so a long one is not begun just before the end.
            if began + max(self.rounds.seconds - TUNING.overrun, 0) >= end:
                return
            next(self._proof, None)
            if self.lp.work >= self._next_anneal and not self.search.closed:
                self._anneal()

    def close(self) -> None:
        """Give up the paused proof. It refers to this object, whose arrays would otherwise outlive it."""
        self._proof.close()

    def _expired(self) -> bool:
        return now() >= self._until or self.search.expired

    def _anneal(self) -> None:
        """Spend a share of the work on a better order, which lets more columns be fixed and more nodes be closed."""
        search, work = self.search, self.lp.work
        sweeps = int(TUNING.anneal_share * work * 1e-9 / sweep_seconds(search.component))
        if sweeps >= TUNING.fewest_anneal_sweeps and work > TUNING.anneal_roundings * self._rounding_work:
            seed = int(self._random.integers(2**32))
            search.offer(anneal(search.component, search.order, sweeps, seed, self._expired))
        self._next_anneal = 2 * work

    def _prove(self) -> Generator[None, None, None]:
        yield from self.rounds.pack()
        if self.search.options.get("certificate"):
            yield from self._certify()
        bound, cost = 0, None
        # A stall is judged against the gap, so a better order makes the relaxation worth tightening further.
        while cost != self.search.cost and not self._closes(bound):
            bound = max(bound, (yield from self._tighten(root=True)))
            self.stalled, cost = True, self.search.cost
            yield from self._dive(bound)
        self._publish(bound)
        self._pace = TUNING.fine
        for _ in range(TUNING.cut_rounds):
            if self._closes(bound) or not self.lp.add_rows(odd_cycle_cuts(self.lp), self.rounds.finder.patience + 1):
                break
            before, bound = bound, max(bound, (yield from self._tighten()))
            self._publish(bound)
            if bound - before < TUNING.cut_gain * self._lack(bound):
                break
        yield from self._branch(bound)

    def _closes_after_rounding(self, bound: int) -> bool:
        if not self._closes(bound) and not self._expired():
            self.rounds.offer_order(self._expired)
            self.lp.work += self._rounding_work
        return self._closes(bound)

    def _lack(self, bound: int) -> int:
        """Return how much ``bound`` must rise to rule out every order that would keep the gap open."""
        return ((self.search.target - 1) << self.lp.shift) + 1 - bound

    def _closes(self, bound: int) -> bool:
        return self._lack(bound) <= 0

    def _publish(self, bound: int) -> None:
        self.search.raise_bound(min(self.lp.rounded_up(bound), self.search.cost))

    def _certify(self) -> Iterator[None]:
        """Solve the relaxation with no fixing or cuts, keeping the best duals as a packing of cycles."""
        search, lp = self.search, self.lp
        packed = search.bound << lp.shift if search.packing else 0
        for trail in self.rounds.run(self._pace, _has_wavered, self._expired):
            if (best := trail[-1]) > max([packed, *trail[-2:-1]]):
                search.packing = lp.packing(self.rounds.finder.items)
            self._publish(best)
            if len(trail) % TUNING.rounding_rounds == 0 and self._closes_after_rounding(best):
                return
            if _gain(trail, TUNING.patience) <= TUNING.root_stall.gain * self._lack(best):
                return
            yield

    def _tighten(self, root: bool = False, most_rounds: float = np.inf) -> Bounding:
        """Run rounds until the bound closes the gap or stalls short of it, and return the best bound."""
        search, lp = self.search, self.lp
        stall, next_rounding = TUNING.root_stall if root else TUNING.node_stall, self._rounding_work
        for trail in self.rounds.run(self._pace, _has_wavered if root else bool, self._expired):
            best = trail[-1]
            if root:
                if len(trail) % TUNING.rounding_rounds == 0 and lp.work >= next_rounding:
                    self._closes_after_rounding(best)
                    next_rounding = lp.work + TUNING.rounding_pause * self._rounding_work
                self._publish(best)
            if self._closes(best):
                break
            if not lp.fix_columns(search.cost):
                return search.cost << lp.shift
            lack = self._lack(best) + (1 << lp.shift) // 8  # a bound can converge to just one whole unit short
            window = stall.rounds if lp.error <= stall.error * lack else TUNING.patience
            if len(trail) >= most_rounds or _gain(trail, window) <= stall.gain * lack:
                break
            yield
        return best

    def _dive(self, bound: int) -> Iterator[None]:
        """Look for an order that meets ``bound``.

        Where many orders tie, the point lies between them and rounds badly. Pushing it away from 1/2, again and again
        while the sweeps keep it optimal, takes it to one of them.
        """
        if self._closes_after_rounding(bound):
            return
        lp, saved, eta = self.lp, self.lp.save(), self.rounds.ascent.eta
        for _ in range(TUNING.dives):
            x = lp.columns["x"]
            before = x.copy()
            noise = TUNING.dive_noise * self._random.normal(size=len(x)) * np.minimum(x, 1 - x)
            x[:] = (3 * x - 1 + noise).clip(0, 1)  # three times as far from 1/2
            self.rounds.run_one(self._pace, average=False, expired=self._expired)
            self.rounds.ascent.eta = eta
            if self._closes_after_rounding(bound):
                return
            if abs(lp.columns["x"][: len(before)] - before).max() < TUNING.at_rest:
                break
            yield
        lp.restore(saved)

    def _branch(self, bound: int) -> Iterator[None]:
        """Search the tree below the present relaxation, whose bound is ``bound``."""
        lp, frontier, costs = self.lp, Frontier(), PseudoCosts()
        least_closed = self.search.cost << lp.shift
        while True:
            if self._closes_after_rounding(bound):
                least_closed = min(least_closed, bound)
            elif lp.columns["fixed"].all():
                # Nothing to branch on: either this point is an order, or a row that is still missing cuts it off.
                yield
                bound = max(bound, (yield from self._tighten()))
                continue
            else:
                frontier.add((yield from self._children(bound, costs)))
            self._publish(min(least_closed, frontier.least_bound(least_closed)))
            if not frontier:
                return
            yield
            node = frontier.pop()
            bound = node.bound if self._closes(node.bound) else (yield from self._enter(node, costs))

    def _enter(self, node: Node, costs: PseudoCosts, most_rounds: float = np.inf) -> Bounding:
        """Make ``node`` the present relaxation, and tighten it."""
        self.lp.restore(node.parent)
        self.lp.fix(node.column, node.value)
        self.rounds.ascent.eta = node.eta
        bound = max(node.bound, (yield from self._tighten(most_rounds=most_rounds)))
        costs.record(node, min(bound, self.search.cost << self.lp.shift) - node.bound)
        return bound

    def _children(self, bound: int, costs: PseudoCosts) -> Generator[None, None, list[Node]]:
        """Split the present node on its most promising column, after a short trial of those never tried."""
        saved, eta = self.lp.save(), self.rounds.ascent.eta
        candidates = costs.candidates(self.lp.columns)
        for column in costs.untried(candidates[: TUNING.trial_columns], saved.x):
            for value in (0, 1):
                yield
                yield from self._enter(Node(bound, saved, column, value, eta), costs, TUNING.trial_rounds)
        column = costs.choose(candidates, saved.x)
        nearer = int(saved.x[column] > 0.5)
        return [Node(bound, saved, column, value, eta) for value in (1 - nearer, nearer)]
