"""Branch and cut below a tightened relaxation, in batches that threads can share without changing the result.

A batch is planned from the results that have been taken in so far, and these are taken in the order of their batches,
a fixed number behind. All that changes the tree, the pool or the incumbent happens on the caller's thread.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from queue import LifoQueue
from typing import NamedTuple

import numpy as np

from fasrank.ordering.exact.batch import Batch, Branching, Plan, Splitter
from fasrank.ordering.exact.branching import FREE, Frontier, Node, PseudoCosts, summarise
from fasrank.ordering.exact.cuts import Cuts, odd_cycle_cuts
from fasrank.ordering.exact.pool import Pool
from fasrank.ordering.exact.rounds import Rounds
from fasrank.ordering.exact.tuning import TreeTuning
from fasrank.ordering.exact.vectors import LANES
from fasrank.system.threads import map_in_threads

TUNING = TreeTuning()


class _TreeTask(NamedTuple):
    batch: Batch
    wants_cuts: bool


class _Result(NamedTuple):
    branchings: list[Branching]
    work: int
    cuts: Cuts | None = None


class Tree:
    """A node is closed in one way only: its duals, on rows of the pool, prove a bound given its fixed columns.

    Those are the root's and the ones that were branched on. ``rounds`` lends its finder and counts the work, and its
    relaxation has proved ``bound``.
    """

    def __init__(self, rounds: Rounds, bound: int, rounding_work: int, expired: Callable[[], bool]) -> None:
        self._rounds, self._rounding_work, self._expired = rounds, rounding_work, expired
        self._lp = lp = rounds.lp
        self._pool, self._frontier, self._costs = Pool(lp, TUNING.memory), Frontier(), PseudoCosts()
        self._weights, self._record = lp.columns["weight"].copy(), rounds.record
        if self._record:
            self._record.begin_tree(self._pool)
        self._least_closed = rounds.search.cost << lp.shift
        self._running: deque[list[Plan]] = deque()
        self._splitters: LifoQueue[Splitter] = LifoQueue()  # the last to be used is the one still in the cache
        for _ in range(TUNING.ahead):
            self._splitters.put(Splitter())
        self._next_rows = self._next_rounding = self._next_cuts = 0.0  # in work
        self._usual_rise = 0.0
        lp.evaluate()
        fixed = np.where(lp.columns["fixed"], lp.columns["x"] > 0.5, FREE).astype(np.int8)
        numbers = np.argsort(lp.rows["key"])  # shuffled, so that a row seldom waits for the one before it
        rows = lp.rows[numbers]
        rows["key"] = numbers
        self._frontier.add(Node(fixed, *summarise(lp.columns, rows), lp.bound, bound, lp.bound, rounds.ascent.eta))

    def search(self) -> Generator[int, None, None]:
        """Yield the bound of the whole tree after each batch, until no node is open."""
        ahead = 1 if self._lp.is_large else TUNING.ahead  # the lanes of a large one take too much memory to have twice
        with closing(map_in_threads(self._run, self._tasks(), self._rounds.search.n_jobs, ahead)) as results:
            for result in results:
                if self._running.popleft():
                    self._take(result)
                    running = [plan.node.proved for plans in self._running for plan in plans]
                    yield min(self._least_closed, self._frontier.least_bound(self._least_closed), *running)
        yield self._least_closed

    def _tasks(self) -> Iterator[_TreeTask]:
        """A task has no plans if the tree must wait for an earlier one."""
        while self._frontier or any(self._running):
            goal = self._lp.goal(self._rounds.search.target)
            busy = sum(map(bool, self._running)) >= TUNING.fewest_running + len(self._frontier) // LANES
            plans = [] if busy else self._plans(goal)
            pool = self._pool.view
            wants_cuts = bool(plans) and self._lp.work >= self._next_cuts and len(pool.entries) < TUNING.most_entries
            if wants_cuts:
                self._next_cuts = np.inf  # until these have come
            self._running.append(plans)
            yield _TreeTask(Batch(plans, pool, self._weights, goal, TUNING.stages, TUNING.violation), wants_cuts)

    def _plans(self, goal: int) -> list[Plan]:
        """Take nodes from the frontier until the lanes are full."""
        plans: list[Plan] = []
        room = LANES
        while self._frontier and room >= 2:
            node = self._frontier.pop()
            if node.proved >= goal:
                self._close(node)
                continue
            wanted = self._trials_for(node, goal)
            if wanted > room:  # it would get under half of them
                self._frontier.add(node)
                break
            trials = self._costs.candidates(node, min(wanted, room // 2))
            # With nothing to branch on, either the point is an order, or a row that is still missing cuts it off.
            whole = wanted > 0 and not (len(trials) and TUNING.whole < node.point[0, trials[0]] < 1 - TUNING.whole)
            if whole or self._lp.work >= self._next_rows:
                self._find_rows(node, whole)
            plans.append(Plan(node, trials))
            room -= plans[-1].width
        return plans

    def _trials_for(self, node: Node, goal: int) -> int:
        """Try more columns for each level that is likely to lie below the node, and none if it may close as it is."""
        if node.estimate >= goal and node.repeats == 0:
            return 0
        if len(self._frontier) < TUNING.few_nodes:
            return LANES // 2
        return int(min(1 + TUNING.level_trials * max(goal - node.estimate, 0) / max(self._usual_rise, 1), LANES // 2))

    def _find_rows(self, node: Node, whole: bool) -> None:
        """Add the cycles that the node's point violates to the pool, and now and then round it to an order."""
        lp, began, size = self._lp, self._lp.work, len(node.fixed)
        x = lp.columns["x"]
        x[:size], x[size:] = node.point[0], 0
        lp.columns["reduced"][:size] = node.point[1].clip(-(2.0**62), 2.0**62)
        missed = self._pool.add(self._rounds.finder.violated(TUNING.violation, self._expired))
        lp.work += TUNING.pool_work
        if lp.n_columns > len(self._weights):
            self._weights = lp.columns["weight"].copy()
        pause = min(1 + TUNING.missed_share * len(node.rows) / (missed + 1), TUNING.longest_pause)
        self._next_rows = lp.work + pause * (lp.work - began)
        if whole or lp.work >= self._next_rounding:
            self._rounds.offer_order(self._expired)
            lp.work += self._rounding_work
            self._next_rounding = lp.work + TUNING.rounding_pause * self._rounding_work

    def _run(self, task: _TreeTask) -> _Result:
        """The part of the search that runs on any thread."""
        if not task.batch.plans:
            return _Result([], 0)
        splitter = self._splitters.get()
        branchings, work = splitter.run(task.batch, self._expired)
        self._splitters.put(splitter)
        if not task.wants_cuts:
            return _Result(branchings, work)
        pool, node = task.batch.pool, min(branchings[0].children, key=lambda child: child.estimate)
        x = node.point[0].astype(np.float64)
        return _Result(branchings, work, odd_cycle_cuts(x, pool.rows.take(pool.recent), pool.entries))

    def _take(self, result: _Result) -> None:
        lp = self._lp
        lp.work += result.work
        if cuts := result.cuts:
            if self._record:
                self._record.note_cuts(cuts, self._pool.view.entries)
            self._pool.add(cuts.rows)
            lp.work += cuts.work
            self._next_cuts = lp.work + TUNING.cut_pause * cuts.work
        goal = lp.goal(self._rounds.search.target)
        for (node, trials), children, rises in result.branchings:
            self._costs.record(node, trials, rises)
            numbered = self._record.note_children(node, children) if self._record else children
            for child in sorted(numbered, key=lambda child: -child.estimate):
                if len(trials):
                    self._usual_rise += TUNING.rise_fade * (max(child.estimate - node.estimate, 0) - self._usual_rise)
                if child.proved >= goal:
                    self._close(child)
                else:
                    self._pool.use(child.rows)
                    self._frontier.add(child)

    def _close(self, node: Node) -> None:
        self._least_closed = min(self._least_closed, node.proved)
        if self._record:
            self._record.note_leaf(node.number, self._rounds.search.cost)
