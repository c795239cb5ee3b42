"""State the program for CP-SAT. Only the worker process imports this."""

from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from fasrank.ordering.mip.program import Finding, Program
from fasrank.system.worker_main import report


def minimise(program: Program, hint: np.ndarray, settings: dict[str, Any]) -> Finding:
    """Solve to optimality, reporting each better bound on the way."""
    model = cp_model.CpModel()
    x = [model.new_int_var(0, top, "") for top in program.upper.tolist()]
    for variable, value in zip(x, hint.tolist(), strict=True):
        model.add_hint(variable, value)
    for columns, coefs, rhs in program.rows():
        model.add(cp_model.LinearExpr.weighted_sum([x[k] for k in columns], coefs) >= rhs)
    model.minimize(cp_model.LinearExpr.weighted_sum(x, program.weight.tolist()))

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # more would make the order depend on timing
    solver.parameters.random_seed = settings["seed"] % 2**31
    solver.parameters.linearization_level = 2  # or clauses stay out of the linear relaxation
    solver.parameters.add_lp_constraints_lazily = False
    solver.parameters.root_lp_iterations = 10**6
    solver.parameters.cp_model_presolve = False
    solver.parameters.absolute_gap_limit = solver.parameters.relative_gap_limit = 0
    solver.best_bound_callback = lambda bound: report(Finding(int(max(bound, 0))))
    status = solver.solve(model)
    if status != cp_model.OPTIMAL:
        raise RuntimeError(f"CP-SAT ended with the status {solver.status_name(status)}")
    point = np.array(list(solver.response_proto.solution), dtype=np.int64)
    return Finding(int(program.weight @ point), point)
