"""Prove an order with a MIP solver: solve the program, add the cycles that its answer leaves, and repeat.

A short dual ascent comes first. It chooses the first rows, and leaves out the arcs whose direction it can settle.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fasrank.ordering.exact import dp, method
from fasrank.ordering.exact.reductions import run_reduced
from fasrank.ordering.exact.rounds import Pace, Rounds
from fasrank.ordering.heuristics import metaheuristic
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.mip.program import Finding, Program
from fasrank.ordering.mip.solver_process import borrowed, findings
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.search import Search
from fasrank.system.options import option
from fasrank.system.worker import Worker


@dataclass(frozen=True)
class StartTuning:
    """The tuned numbers of the work that comes before the MIP solver is called."""

    pace: Pace = Pace(10, 1e-3, idle_rounds=5)  # idle rows go early, since each one that stays slows the solver
    rounds: int = 100  # of ascent: together they cost less than one integer solve
    rounding_rounds: int = 5  # between two roundings: successive points give much the same order
    seconds_per_entry: float = 2e-6  # to state a program in Python; with less time left, the ascent goes on instead
    effort: float = 0.2  # of the metaheuristic's fixed work: the solver needs a good order, not the best
    share: float = 0.1  # of a time limit, for the same purpose,
    most_seconds: float = 0.05  # and no more than this


TUNING = StartTuning()


def prove(search: Search, module: str, settings: dict[str, Any], cost_bits: int) -> None:
    """Close the gap with the solver behind ``module``, which is trusted with costs of up to ``cost_bits`` bits.

    Larger costs are rounded down, which keeps every bound valid. If the lost digits decide, `ilp` settles them.
    """
    run_reduced(search, lambda piece: _prove_piece(piece, module, settings, cost_bits))


def _prove_piece(search: Search, module: str, settings: dict[str, Any], cost_bits: int) -> None:
    if dp.takes_over(search.component):
        dp.run(search)
        return
    with borrowed(module) as worker:
        search.offer(descend(search.component, search.order, lambda: search.expired))
        if search.closed or search.expired:
            return
        model = _LazyProgram(search)
        try:
            model.find_first_rows()
            if model.first_bound < search.target and not search.expired:
                _improve_start(search)
            unfinished = True
            while unfinished and not (search.closed or search.expired):
                unfinished = model.solve(worker, settings, cost_bits)
        finally:
            search.raise_bound(model.first_bound)
    if not (search.closed or search.expired):
        method.prove(search)


def _improve_start(search: Search) -> None:
    """Spend a little on a better order: the nearer it is to the bound, the smaller the program."""
    deadline, left = search.deadline, search.seconds_left
    if deadline is not None and left is not None:
        search.deadline = min(deadline, deadline - left + min(TUNING.share * left, TUNING.most_seconds))
    try:
        metaheuristic.improve(search, TUNING.effort)
    finally:
        search.deadline = deadline


class _LazyProgram:
    """The rows found so far: triangles for a dense component, and cycles by shortest paths for a sparse one."""

    def __init__(self, search: Search) -> None:
        self.search, self.rounds, self.first_bound = search, Rounds(search), 0
        self.lp, self.finder = self.rounds.lp, self.rounds.finder

    def expired(self) -> bool:
        return self.search.expired

    def find_first_rows(self) -> None:
        """Start with the rows that the linear relaxation needs, which would otherwise cost many integer solves."""
        for trail in self.rounds.run(TUNING.pace, lambda trail: len(trail) >= TUNING.pace.steps, self.expired):
            self.first_bound = max(self.lp.rounded_up(trail[-1]), 0)
            if self.expired():
                return
            if len(trail) % TUNING.rounding_rounds == 0:
                self.rounds.offer_order(self.expired)
            left = self.search.seconds_left
            too_late = left is not None and left < TUNING.seconds_per_entry * self.lp.n_entries
            if self.first_bound >= self.search.target or (len(trail) >= TUNING.rounds and not too_late):
                return

    def solve(self, worker: Worker, settings: dict[str, Any], cost_bits: int) -> bool:
        """Solve the present program and add the rows that its answer violates; say whether to solve again."""
        search, lp = self.search, self.lp
        place = positions(search.order)[self.finder.items]
        x = place[lp.columns["tail"]] > place[lp.columns["head"]]
        # By the exact dual bound, the other arcs point as they do now in every order that is no worse.
        free = np.abs(lp.columns["reduced"]) <= min((search.cost << lp.shift) - lp.bound, 2**63 - 1)
        weight = lp.columns["weight"] >> lp.shift
        open_cost, settled_cost = int(weight[x & free].sum()), int(weight[x & ~free].sum())
        cost, added = search.cost, 0
        dropped = max(open_cost.bit_length() - cost_bits, 0)
        program = self._program(np.minimum(weight[free], open_cost + 1) >> dropped, x, free)
        if len(program.rhs):
            found = findings(worker, program, {**settings, "seed": search.seed}, self.expired)
        else:
            found = iter([Finding(0, np.zeros_like(program.hint))])
        for bound, point in found:
            if bound << dropped > open_cost:
                raise ValueError(f"A known order beats the MIP solver's bound. Use {option('backend', 'ilp')}.")
            search.raise_bound(settled_cost + (bound << dropped))
            if point is not None and not search.closed:
                x[free] = point
                lp.columns["x"], lp.rows["idle"] = x, 0  # from here on no row is dropped, so that this ends
                added = lp.add_rows(self.finder.violated(TUNING.pace.violation, self.expired), self.finder.patience)
                self.rounds.offer_order(self.expired)
        return added > 0 or search.cost < cost

    def _program(self, weight: np.ndarray, x: np.ndarray, free: np.ndarray) -> Program:
        """State the rows on the free columns, without those that the other columns' values in ``x`` satisfy."""
        rows, column, coef = self.lp.rows, self.lp.entries["column"], self.lp.entries["coef"]
        row, loose = np.arange(len(rows)).repeat(rows["size"]), free[column]
        rhs = rows["rhs"] - np.bincount(row, coef * (x[column] & ~loose), len(rows)).astype(np.int64)
        binding = np.bincount(row, np.minimum(coef, 0) * loose, len(rows)) < rhs
        kept = loose & binding[row]
        start = np.append(0, np.bincount(row[kept], minlength=len(rows))[binding].cumsum())
        return Program(weight, x[free], start, (free.cumsum() - 1)[column[kept]], coef[kept], rhs[binding])
