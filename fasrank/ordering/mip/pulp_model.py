"""State a program in PuLP's terms."""

import warnings
from collections.abc import Iterable

import pulp

from fasrank.ordering.mip.program import Program


def state(program: Program, names: Iterable[str]) -> tuple[pulp.LpProblem, list[pulp.LpVariable]]:
    """Return the problem, and its variables under these names."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of names that PuLP 4 drops
        problem = pulp.LpProblem("order", pulp.LpMinimize)
        x = [
            pulp.LpVariable(name, 0, top, pulp.LpInteger)
            for name, top in zip(names, program.upper.tolist(), strict=True)
        ]
        problem.setObjective(pulp.LpAffineExpression(list(zip(x, program.weight.tolist(), strict=True))))
        for columns, coefs, rhs in program.rows():
            terms = [(x[k], coef) for k, coef in zip(columns, coefs, strict=True)]
            problem.addConstraint(pulp.LpConstraint(pulp.LpAffineExpression(terms), pulp.LpConstraintGE, rhs=rhs))
    return problem, x
