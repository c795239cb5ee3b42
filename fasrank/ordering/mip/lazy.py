"""Prove an order with a MIP solver: solve the program, add the cycles that its answer leaves, and repeat.

Our own code gives the first order and the first rows, and nothing else: every bound comes from the solver.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from fasrank.ordering.exact.rounds import Pace, Rounds
from fasrank.ordering.heuristics import metaheuristic
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.mip.digits import Digits, Precision
from fasrank.ordering.mip.program import Program
from fasrank.ordering.mip.solver_process import borrowed, findings
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.search import Search
from fasrank.system.clock import now
from fasrank.system.options import option
from fasrank.system.worker import Worker


@dataclass(frozen=True)
class StartTuning:
    """The tuned numbers of the work that comes before the MIP solver is called."""

    pace: Pace = Pace(10, 1e-3, idle_rounds=5)  # idle rows go early, since each one that stays slows the solver
    rounds: int = 100  # of ascent: together they cost less than one integer solve
    rounding_rounds: int = 5  # between two roundings: successive points give much the same order
    ascent_share: float = 0.25  # of a time limit: the rest is the solver's
    effort: float = 0.2  # of the metaheuristic's fixed work: the solver needs a good order, not the best
    share: float = 0.1  # of a time limit, for the same purpose,
    most_seconds: float = 0.05  # and no more than this
    few_items: int = 20  # a component this small is solved in far less time than a killed solver takes to restart,
    least_seconds: float = 0.25  # so it gets this long, however small its share of a time limit


TUNING = StartTuning()


def prove(search: Search, module: str, settings: dict[str, Any], precision: Precision) -> None:
    """Close the gap with the solver behind ``module``."""
    if search.deadline is not None and search.component.n <= TUNING.few_items:
        search.deadline = max(search.deadline, now() + TUNING.least_seconds)
    with borrowed(module) as worker:
        search.offer(descend(search.component, search.order, lambda: search.expired))
        if search.expired:
            return
        model = _LazyProgram(search, Digits(precision, approximate=search.tolerance > 0))
        if not model.find_first_rows() and not search.expired:
            _improve_start(search)
        while not (search.closed or search.expired):
            if not model.solve(worker, settings):
                advice = f"Try another solver, or {option('backend', 'ilp')}."
                return warnings.warn(f"The MIP solver ended without a proof. {advice}", stacklevel=2)


def _improve_start(search: Search) -> None:
    """Spend a little on a better order. It is sought apart, since the metaheuristic may also prove a bound."""
    left = search.seconds_left
    deadline = None if left is None else now() + min(TUNING.share * left, TUNING.most_seconds)
    apart = Search(search.component, search.order, deadline=deadline, seed=search.seed, n_jobs=search.n_jobs)
    apart.allowance = search.allowance
    metaheuristic.improve(apart, TUNING.effort)
    search.offer(apart.order)


class _LazyProgram:
    """The rows found so far: triangles for a dense component, and cycles by shortest paths for a sparse one."""

    def __init__(self, search: Search, digits: Digits) -> None:
        self.search, self.rounds, self._digits = search, Rounds(search), digits
        self.lp, self.finder = self.rounds.lp, self.rounds.finder

    def expired(self) -> bool:
        return self.search.expired

    def find_first_rows(self) -> bool:
        """Start with the rows that the linear relaxation needs, which would otherwise cost many integer solves.

        Say whether they already look sufficient for the present order. The ascent's bound is used for nothing else.
        """
        until = self.search.time_after(TUNING.ascent_share)
        for trail in self.rounds.run(TUNING.pace, lambda trail: len(trail) >= TUNING.pace.steps, self.expired):
            if len(trail) % TUNING.rounding_rounds == 0:
                self.rounds.offer_order(self.expired)
            if self.lp.rounded_up(trail[-1]) >= self.search.target:
                return True
            if len(trail) >= TUNING.rounds or now() >= until:
                break
        return False

    def solve(self, worker: Worker, settings: dict[str, Any]) -> bool:
        """Solve the present program and add the rows that its answer violates; say whether there is more to try."""
        search, lp = self.search, self.lp
        place = positions(search.order)[self.finder.items]
        backward = place[lp.columns["tail"]] > place[lp.columns["head"]]
        cost, added = search.cost, 0
        program, hint, stage = self._digits.next_program(self._program(), backward.astype(np.int64), cost)
        run = settings | {"seed": search.seed, "timed": search.deadline is not None}
        for least, point in findings(worker, program, hint, run, self.expired):
            stage = stage._replace(least=least)
            if point is not None:
                lp.columns["x"], lp.rows["idle"] = point[: lp.n_columns], 0  # no row is dropped, so that this ends
                added = lp.add_rows(self.finder.violated(TUNING.pace.violation, self.expired), self.finder.patience)
                self.rounds.offer_order(self.expired)
            bound = self._digits.proved + (least << stage.dropped)
            if bound > search.cost:
                raise ValueError(f"A known order beats the MIP solver's bound. Use {option('backend', 'ilp')}.")
            search.raise_bound(bound)
        if added or search.cost < cost or search.closed or search.expired:
            return True
        return self._digits.go_deeper(stage, search.cost)

    def _program(self) -> Program:
        lp = self.lp
        column, coef, rhs = (
            part.astype(np.int64) for part in (lp.entries["column"], lp.entries["coef"], lp.rows["rhs"])
        )
        weight, start = lp.columns["weight"] >> lp.shift, np.append(0, lp.rows["size"].cumsum())
        return Program(weight, np.ones_like(weight), start, column, coef, rhs)
