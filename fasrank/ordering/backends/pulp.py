"""The integer program on any solver that PuLP reaches.

``options={"solver": NAME}`` takes a name from ``pulp.listSolvers()``, and ``"path"`` a command-line solver's program.
"""

import os
import shutil
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

from fasrank.ordering.mip.digits import Precision
from fasrank.ordering.mip.lazy import prove
from fasrank.ordering.problem.search import Search

OPTIONS = ("solver", "path")
_DEFAULT_SOLVER = "PULP_CBC_CMD"
# These solvers work in doubles, with tolerances of 1e-7 on the objective and of up to 1e-6 on a whole number.
_PRECISION = Precision(exact=22, close=32, in_row=16)


def run(search: Search) -> None:
    """Prove an optimal order, adding constraints as they are needed."""
    prove(search, "fasrank.ordering.mip.pulp_call", _settings(search.options), _PRECISION)


def _settings(options: Mapping[str, Any]) -> dict[str, Any]:
    if not options.keys() & OPTIONS:
        return {"solver": _DEFAULT_SOLVER, "path": None}
    name, path = options.get("solver", "COIN_CMD"), options.get("path")
    if not isinstance(name, str):
        raise TypeError(
            f"Give PuLP's solver by name, such as 'HiGHS', not as {type(name).__name__}: "
            "fasrank sets its gaps and limits itself, so that 'optimal' means proved."
        )
    if path is not None:
        if (found := shutil.which(path)) is None:
            raise ValueError(f"There is no program at the path {str(path)!r}. Give the solver's executable file.")
        path = os.path.abspath(found)
    return {"solver": _known_solver(name, path), "path": path}


@cache
def _known_solver(name: str, path: str | None) -> str:
    import pulp

    known = {solver.lower(): solver for solver in pulp.listSolvers()} | {"cbc": "COIN_CMD" if path else _DEFAULT_SOLVER}
    solver = known.get(name.lower())
    if solver and path and (solver == _DEFAULT_SOLVER or not issubclass(getattr(pulp, solver), pulp.LpSolver_CMD)):
        raise ValueError(f"The solver {solver!r} takes no path. Leave it out, or name a command-line solver.")
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if solver is None or not (path or pulp.getSolver(solver).available()):
            available = ", ".join(pulp.listSolvers(onlyAvailable=True))
            raise ValueError(f"PuLP finds no solver named {name!r} on this machine. Choose one of: {available}.")
    return solver
