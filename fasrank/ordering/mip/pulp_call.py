"""Solve the program through PuLP. Only the worker process imports this."""

import inspect
import math
import warnings
from typing import Any

import numpy as np
import pulp

from fasrank.ordering.mip.program import Finding, Program
from fasrank.ordering.mip.pulp_model import state
from fasrank.system.worker_main import report

_TRUSTED_BITS = 22  # solvers' tolerances reach 1e-7 of the objective, so a bound gives up what is below this
_TRUSTED_SHARE = 1 - 1e-5  # of a linear relaxation's value, which is summed from a point printed to 8 digits
_SLOW_ROWS = 500  # from here on a solve may be killed at a time limit, and would leave no bound at all
_NO_GAP_BY_DEFAULT = {"GLPK_CMD", "CHOCO_CMD"}

warnings.simplefilter("ignore", DeprecationWarning)  # of names that PuLP 4 drops


def minimise(program: Program, hint: np.ndarray, settings: dict[str, Any]) -> Finding:
    """Solve to optimality. A solver that cannot be told to close its gap gives a solution but no bound."""
    problem, x = state(program, (f"x{k}" for k in range(len(hint))))
    taken = inspect.signature(getattr(pulp, settings["solver"])).parameters
    if settings["timed"] and len(program.rhs) >= _SLOW_ROWS and "mip" in taken:
        relaxed = _solved(problem, x, settings, mip=False)
        report(Finding(math.floor(_TRUSTED_SHARE * float(program.weight @ relaxed))))
    for variable, value in zip(x, hint.tolist(), strict=True):
        variable.setInitialValue(value)
    point = np.rint(_solved(problem, x, settings, gapRel=0, gapAbs=0, warmStart=True)).astype(np.int64)
    bound = int(program.weight @ point) - (int(program.weight @ hint) >> _TRUSTED_BITS)
    return Finding(bound if "gapRel" in taken or settings["solver"] in _NO_GAP_BY_DEFAULT else 0, point)


def _solved(problem: pulp.LpProblem, x: list[pulp.LpVariable], settings: dict[str, Any], **wanted: Any) -> np.ndarray:
    """Return an optimal point, from a solver with those of the ``wanted`` settings that it takes."""
    kind = getattr(pulp, settings["solver"])
    wanted |= {"msg": False, "path": settings["path"]}
    if not issubclass(kind, pulp.COIN_CMD):  # CBC uses one thread unless it is given a number
        wanted["threads"] = 1
    taken = inspect.signature(kind).parameters
    solver = kind(**{name: value for name, value in wanted.items() if name in taken and value is not None})
    solver.tmpDir = "."  # the worker's own folder, by a name with no spaces for a command line to split
    problem.solve(solver)
    # `status` is "Optimal" also for a solver that stopped early.
    if problem.sol_status != pulp.LpSolutionOptimal:
        raise RuntimeError(f"{settings['solver']} ended with {pulp.LpSolution[problem.sol_status]!r}")
    return np.array([variable.value() or 0 for variable in x], float)
