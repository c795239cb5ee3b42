"""An instance's integer program as an LP or MPS file, which is written but not read."""

import tempfile
from pathlib import Path

import numpy as np

from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.memory import require_memory

_DIGITS = 12  # that PuLP writes of a number
_ROW_BYTES = 2500  # that PuLP takes to state and write a row


def write(tournament: Tournament, format: str) -> bytes:
    """Return a file whose optimum is the instance's least cost. ``x_i_j`` is 1 if item j comes before item i."""
    from fasrank.ordering.mip.complete import complete_program
    from fasrank.ordering.mip.pulp_model import state

    program, pairs, constant = complete_program(tournament)
    # Readers disagree on an objective's constant, and PuLP leaves it out, so it weighs a variable that must be 1.
    program = program._replace(weight=np.array([*program.weight.tolist(), constant]), upper=np.append(program.upper, 1))
    program = program.with_row(np.append(np.zeros(len(pairs), np.int64), 1), 1)
    if tournament.is_integer:
        for weight in program.weight.tolist():
            if len(str(weight).rstrip("0")) > _DIGITS:
                raise ValueError(
                    f"The weight {weight} has more than the {_DIGITS} digits that an {format.upper()} file would keep. "
                    "Scale the weights down, or choose another format."
                )
    require_memory(_ROW_BYTES * len(program.rhs), f"An integer program of {len(program.rhs):,} rows")
    problem, _ = state(program, [*(f"x_{i}_{j}" for i, j in pairs), "constant"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program")
        (problem.writeLP if format == "lp" else problem.writeMPS)(str(path))
        return path.read_bytes()
