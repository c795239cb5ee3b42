"""Refuse a study once, for all its problems, and with the options that get past them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fasrank.survival.errors import Cause, Problem, TableError
from fasrank.survival.screening import SuspectColumn
from fasrank.system.options import in_shell, option, rerun_with

_SUSPECT = (Cause.ID, Cause.LEAK, Cause.START_STOP)


def refusal(
    readings: Mapping[str | None, list[Problem]], covariates: Sequence[str], excluded: Sequence[str], ids: Sequence[str]
) -> TableError:
    """Return one error for every problem.

    Parameters
    ----------
    readings : dict
        Under None, the problems as the user asked. If the event was unclear, also those under each of its codes.
    covariates, excluded : list of str
        The columns that were to be used, and those that the user left out.
    ids : list of str
        The columns that could still be named as the id.
    """
    found: dict[Any, Problem] = {}
    for problems in readings.values():
        for problem in problems:
            found.setdefault((problem.cause, problem.column), problem)
    kind = SuspectColumn if all(problem.cause in _SUSPECT for problem in found.values()) else TableError
    error = kind(*(_for_a_file(problem, alone=len(found) == 1) for problem in found.values()))
    choices = {code: problems for code, problems in readings.items() if code is not None} or readings
    for code, problems in choices.items():
        options = {} if code is None else {"event_value": code}
        dropped = list(dict.fromkeys(problem.column for problem in problems if problem.column in covariates))
        if len(dropped) == len(covariates) or any(problem.cause == Cause.START_STOP for problem in problems):
            continue
        if named := [problem.column for problem in problems if problem.cause == Cause.ID and problem.column in ids]:
            options["id"] = str(dropped.pop(dropped.index(named[0])))
        if options or dropped:
            first = "Once the rest is corrected, t" if any(p.column not in covariates for p in problems) else "T"
            aim = "o go on without those columns" if code is None else f"o go on with {code!r} as the event"
            command = rerun_with(options | ({"exclude": [*excluded, *dropped]} if dropped else {}))
            error.remedies.append(f"{first}{aim}, {'run' if in_shell() else 'give'}:\n  {command}")
    if error.remedies and any(problem.cause in _SUSPECT for problem in found.values()):
        error.remedies.insert(0, f"To keep a real covariate, list it with the others in {option('covariates')}.")
    return error


def _for_a_file(problem: Problem, alone: bool) -> Problem:
    """The screen advises the user of a DataFrame. For several problems, one command says it better."""
    if problem.cause not in (Cause.ID, Cause.LEAK):
        return problem
    as_id = f", or name it with {option('id', problem.column)}" if problem.cause == Cause.ID else ""
    how = f" with {option('exclude', [problem.column])}{as_id}" if alone else ""
    return replace(problem, advice=f"Leave it out{how}.")
