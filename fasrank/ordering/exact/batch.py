"""Split several nodes at once: try a few columns of each in the lanes, and keep the two children of the best."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fasrank.ordering.exact import simd_ascent
from fasrank.ordering.exact.ascent import next_eta
from fasrank.ordering.exact.branching import FREE, Node, best_trial, summarise
from fasrank.ordering.exact.pool import PoolView
from fasrank.ordering.exact.relaxation import COLUMN, ROW, exact_bound
from fasrank.ordering.exact.rows import with_room
from fasrank.ordering.exact.vectors import LANES, zero_vectors

_SLICE = 2_000_000  # terms visited between two looks at the clock
_TERM_WORK, _LEAVE_WORK, _CHILD_WORK = 2, 30, 50_000  # a term in a sweep; a row or column of a child; the rest of it


class Plan(NamedTuple):
    """A node, and the columns to try. With none, it takes one lane and is only tightened."""

    node: Node
    trials: np.ndarray

    @property
    def width(self) -> int:
        return 2 * len(self.trials) or 1


class Batch(NamedTuple):
    """Plans that fit in the lanes together, and all else that their branchings depend on."""

    plans: list[Plan]
    pool: PoolView
    weights: np.ndarray  # of the columns
    goal: int  # the bound that closes a node
    stages: tuple[int, ...]  # each takes in violated rows, then moves the centre so often; the last is averaged
    violation: float  # the least that makes a row worth taking in


class Branching(NamedTuple):
    """``children`` cover the plan's node. ``rises[2 * k + v]`` is what fixing its trial k at v is thought to gain."""

    plan: Plan
    children: list[Node]
    rises: np.ndarray


class Splitter:
    """The arrays in which one thread carries out a batch. Nothing passes from one batch to the next."""

    def __init__(self) -> None:
        self._columns, self._rows = np.zeros(0, COLUMN), np.zeros(0, ROW)
        self._packed, self._terms = np.zeros(0, simd_ascent.PACKED), np.zeros(0, simd_ascent.TERM)
        self._count = self._steps = self._work = 0

    def run(self, batch: Batch, expired: Callable[[], bool]) -> tuple[list[Branching], int]:
        """Return the branching of each plan, and the work that they took."""
        self._clear(batch)
        pool, firsts = tuple(batch.pool), [0]
        for plan in batch.plans:
            node = plan.node
            self._count = simd_ascent.enter(node[:4], node.eta, plan.trials, firsts[-1], pool, self._space, self._count)
            firsts.append(firsts[-1] + plan.width)
        for stage, steps in enumerate(batch.stages, 1):
            self._count, read = simd_ascent.pack_violated(pool, self._space, self._count, batch.violation)
            self._work += _TERM_WORK * read
            self._sweep(steps, stage == len(batch.stages), expired)
        gains = simd_ascent.estimate(self._space, self._count, self._steps).tolist()
        branchings = [
            self._branching(batch, plan, first, gains) for plan, first in zip(batch.plans, firsts, strict=False)
        ]
        self._slot_of[self._packed["number"][: self._count]] = 0
        return branchings, self._work

    def _clear(self, batch: Batch) -> None:
        if len(batch.weights) != len(self._columns):
            self._columns = np.zeros(len(batch.weights), COLUMN)
            self._columns["weight"] = batch.weights
            self._of_columns = zero_vectors(4 * len(batch.weights)).reshape(4, -1, LANES)
        if len(batch.pool.rows) >= len(self._packed):
            self._packed = with_room(self._packed, 0, len(batch.pool.rows) + 1)
            self._rows, self._slot_of = np.zeros(len(self._packed), ROW), np.zeros(len(self._packed), np.int32)
            self._of_rows = zero_vectors(3 * len(self._packed)).reshape(3, -1, LANES)
        self._terms = with_room(self._terms, 0, len(batch.pool.entries))
        self._of_columns.view(np.uint8).fill(0)  # as bytes, which is several times quicker
        self._space = self._slot_of, self._packed, self._terms, self._of_columns, self._of_rows
        self._count, self._work = 1, 0

    def _sweep(self, steps: int, summing: bool, expired: Callable[[], bool]) -> None:
        size = 2 * int(self._packed["end"][self._count - 1]) + len(self._columns)
        self._steps = 0
        while self._steps < steps and not (self._steps and expired()):
            chunk = min(max(_SLICE // size, 1), steps - self._steps)
            simd_ascent.sweep(self._space, self._count, chunk, summing)
            self._steps += chunk
        self._work += _TERM_WORK * size * self._steps

    def _branching(self, batch: Batch, plan: Plan, first: int, gains: list[float]) -> Branching:
        node, trials = plan
        estimates = [node.bound + gain / node.eta for gain in gains[first : first + plan.width]]
        rises = [estimate - node.estimate for estimate in estimates]
        fixed = np.full(len(self._columns), FREE, np.int8)
        fixed[: len(node.fixed)] = node.fixed
        if len(trials):
            best, children = best_trial(rises, batch.goal - node.estimate), []
            for value in (0, 1):
                fixed, lane = fixed.copy(), 2 * best + value
                fixed[trials[best]] = value
                children.append(self._child(batch.pool, node, fixed, first + lane, estimates[lane]))
        else:
            children = [self._child(batch.pool, node, fixed, first, estimates[0])._replace(repeats=node.repeats + 1)]
        return Branching(plan, children, np.array(rises))

    def _child(self, pool: PoolView, parent: Node, fixed: np.ndarray, lane: int, estimate: float) -> Node:
        state = fixed, parent.rows, parent.duals, parent.point
        kept, primal, dual = simd_ascent.leave(
            state, parent.eta, lane, self._steps, pool.rows, self._space, self._count, self._columns, self._rows
        )
        rows = self._rows[:kept]
        bound, _ = exact_bound(self._columns, rows, pool.entries)
        self._work += _LEAVE_WORK * (self._count + len(fixed)) + _CHILD_WORK
        proved, eta = max(bound, parent.proved), next_eta(parent.eta, primal, dual)
        return Node(fixed, *summarise(self._columns, rows), bound, proved, max(estimate, bound), eta)
