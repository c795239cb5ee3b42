"""Close the gap of one component: tighten its relaxation, add cuts, and branch on what is left."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property

import numpy as np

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
        self.rounds.keep_record()

    def _expired(self) -> bool:
        return now() >= self._until or self.search.expired

    def _anneal(self) -> None:
        """Spend a share of the work on a better order, which lets more columns be fixed and more nodes be closed."""
        search, work = self.search, self.lp.work
        sweeps = int(min(TUNING.anneal_share * work, TUNING.most_anneal) * 1e-9 / sweep_seconds(search.component))
        if sweeps >= TUNING.fewest_anneal_sweeps and work > TUNING.anneal_roundings * self._rounding_work:
            seed = int(self._random.integers(2**32))
            search.offer(anneal(search.component, search.order, sweeps, seed, self._expired))
        self._next_anneal = 2 * work

    def _prove(self) -> Generator[None, None, None]:
        yield from self.rounds.pack()
        bound, lack = 0, np.inf
        # A stall is judged against the gap, so a much better order makes the relaxation worth tightening further.
        while 0 < self._lack(bound) < TUNING.narrowed * lack:
            bound = max(bound, (yield from self._tighten()))
            self.stalled, lack = True, self._lack(bound)
            yield from self._dive(bound)
        self._publish(bound)
        self._pace = TUNING.fine._replace(idle_rounds=None) if self.lp.is_large else TUNING.fine
        if not self._closes(bound) and self._add_cuts():
            bound = max(bound, (yield from self._tighten(cutting=True)))
        yield from self._branch(bound)

    def _add_cuts(self) -> int:
        lp = self.lp
        cuts = odd_cycle_cuts(lp.columns["x"].copy(), lp.rows, lp.entries)
        lp.work += cuts.work
        if self.rounds.record:
            self.rounds.record.note_cuts(cuts, lp.entries)
        return lp.add_rows(cuts.rows, self._pace.idle_rounds or self.rounds.finder.patience + 1)

    def _closes_after_rounding(self, bound: int) -> bool:
        if not self._closes(bound) and not self._expired():
            self.rounds.offer_order(self._expired)
            self.lp.work += self._rounding_work
        return self._closes(bound)

    def _lack(self, bound: int) -> int:
        """Return how much ``bound`` must rise to rule out every order that would keep the gap open."""
        return self.lp.goal(self.search.target) - bound

    def _closes(self, bound: int) -> bool:
        return self._lack(bound) <= 0

    def _publish(self, bound: int) -> None:
        self.search.raise_bound(min(self.lp.rounded_up(bound), self.search.cost))

    def _tighten(self, cutting: bool = False) -> Bounding:
        """Run rounds until the bound closes the gap or stalls short of it, and return the best bound."""
        search, lp = self.search, self.lp
        stall, next_rounding = TUNING.cut_stall if cutting else TUNING.root_stall, self._rounding_work
        for trail in self.rounds.run(self._pace, bool if cutting else _has_wavered, self._expired):
            best = trail[-1]
            if len(trail) % TUNING.rounding_rounds == 0 and lp.work >= next_rounding:
                self._closes_after_rounding(best)
                next_rounding = lp.work + TUNING.rounding_pause * self._rounding_work
            self._publish(best)
            if self._closes(best):
                break
            # Each fixing rests on its own round's duals, and to record them all would cost more than fixing saves.
            if not (self.rounds.record or lp.fix_columns(search.cost)):
                return search.cost << lp.shift
            lack = self._lack(best) + (1 << lp.shift) // 8  # a bound can converge to just one whole unit short
            window = stall.rounds if lp.error <= stall.error * lack else TUNING.patience
            if _gain(trail, window) <= stall.gain * lack:
                break
            yield
            if cutting and len(trail) % TUNING.cut_rounds == 0:
                self._add_cuts()
        return best

    def _dive(self, bound: int) -> Iterator[None]:
        """Look for an order that meets ``bound``.

        Where many orders tie, the point lies between them and rounds badly. Pushing it away from 1/2, again and again
        while the sweeps keep it optimal, takes it to one of them.
        """
        if self._closes_after_rounding(bound):
            return
        lp, saved, eta = self.lp, self.lp.save(), self.rounds.ascent.eta
        costs = [self.search.cost]
        for _ in range(TUNING.dives):
            x = lp.columns["x"]
            before = x.copy()
            noise = TUNING.dive_noise * self._random.normal(size=len(x)) * np.minimum(x, 1 - x)
            x[:] = (3 * x - 1 + noise).clip(0, 1)  # three times as far from 1/2
            self.rounds.run_one(self._pace, average=False, expired=self._expired)
            self.rounds.ascent.eta = eta
            if self._closes_after_rounding(bound):
                return
            costs.append(self.search.cost)
            at_rest = abs(lp.columns["x"][: len(before)] - before).max() < TUNING.at_rest
            far = self._lack(bound) > self.rounds.finder.typical * 2.0**lp.shift
            if at_rest or (far and _gain(costs, TUNING.idle_dives) == 0):
                break
            yield
        lp.restore(saved)

    def _branch(self, bound: int) -> Iterator[None]:
        """Search the tree below the present relaxation, whose bound is ``bound``."""
        if not self._closes_after_rounding(bound):
            from fasrank.ordering.exact.tree import Tree  # its kernels are loaded only if a proof needs them

            with closing(Tree(self.rounds, bound, self._rounding_work, self._expired).search()) as bounds:
                for bound in bounds:
                    self._publish(bound)
                    yield
        self._publish(bound)
