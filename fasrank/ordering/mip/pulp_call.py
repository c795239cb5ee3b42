"""State the program for PuLP. Only the worker process imports this."""

import inspect
import warnings
from typing import Any

import numpy as np
import pulp

from fasrank.ordering.mip.program import Finding, Program

_TRUSTED_BITS = 22  # solvers' tolerances reach 1e-7 of the objective, so a bound gives up what is below this
_NO_GAP_BY_DEFAULT = {"GLPK_CMD", "CHOCO_CMD"}

warnings.simplefilter("ignore", DeprecationWarning)  # of names that PuLP 4 drops


def minimise(program: Program, settings: dict[str, Any]) -> Finding:
    """Solve to optimality. A solver that cannot be told to close its gap gives a solution but no bound."""
    problem = pulp.LpProblem("order", pulp.LpMinimize)
    x = [pulp.LpVariable(f"x{k}", cat=pulp.LpBinary) for k in range(len(program.weight))]
    for variable, value in zip(x, program.hint.tolist(), strict=True):
        variable.setInitialValue(int(value))
    problem.setObjective(pulp.LpAffineExpression(list(zip(x, program.weight.tolist(), strict=True))))
    for columns, coefs, rhs in program.rows():
        terms = [(x[k], coef) for k, coef in zip(columns, coefs, strict=True)]
        problem.addConstraint(pulp.LpConstraint(pulp.LpAffineExpression(terms), pulp.LpConstraintGE, rhs=rhs))

    kind = getattr(pulp, settings["solver"])
    wanted = {"msg": False, "gapRel": 0, "gapAbs": 0, "warmStart": True, "path": settings["path"]}
    if not issubclass(kind, pulp.COIN_CMD):  # CBC uses one thread unless it is given a number
        wanted["threads"] = 1
    taken = inspect.signature(kind).parameters
    solver = kind(**{name: value for name, value in wanted.items() if name in taken and value is not None})
    solver.tmpDir = "."  # the worker's own folder, by a name with no spaces for a command line to split
    problem.solve(solver)
    # `status` is "Optimal" also for a solver that stopped early.
    if problem.sol_status != pulp.LpSolutionOptimal:
        raise RuntimeError(f"{settings['solver']} ended with {pulp.LpSolution[problem.sol_status]!r}")
    point = np.array([(variable.value() or 0) > 0.5 for variable in x])
    bound = int(program.weight[point].sum()) - (int(program.weight[program.hint].sum()) >> _TRUSTED_BITS)
    return Finding(bound if "gapRel" in taken or settings["solver"] in _NO_GAP_BY_DEFAULT else 0, point)
