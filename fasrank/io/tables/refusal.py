"""Refuse a study once, for all its problems, and with the options that get past them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from fasrank.survival.errors import Cause, Problem, TableError
from fasrank.survival.screening import SuspectColumn
from fasrank.system.options import in_shell, option, rerun_with

_SUSPECT = (Cause.ID, Cause.LEAK, Cause.START_STOP, Cause.ENTRY)


class EventReading(NamedTuple):
    """Options that settle what the event codes mean, and the problems that are left with them."""

    options: dict[str, Any]
    problems: list[Problem]


def refusal(
    readings: Sequence[EventReading],
    covariates: Sequence[str] = (),
    excluded: Sequence[str] = (),
    ids: Sequence[str] = (),
) -> TableError:
    """Return one error for every problem.

    Parameters
    ----------
    readings : list of EventReading
        First the problems as the user asked. If the event codes were unclear, then those under each way to read them.
    covariates, excluded : list of str
        The columns that were to be used, and those that the user left out.
    ids : list of str
        The columns that could still be named as the id.
    """
    found: dict[Any, Problem] = {}
    for _, problems in readings:
        for problem in problems:
            found.setdefault((problem.cause, problem.column), problem)
    kind = SuspectColumn if all(problem.cause in _SUSPECT for problem in found.values()) else TableError
    error = kind(*(_for_a_file(problem, alone=len(found) == 1) for problem in found.values()))
    for reading, problems in readings[1:] or readings:
        entries = [problem.column for problem in problems if problem.cause == Cause.ENTRY]
        options = reading | ({"entry": entries[0]} if entries else {})
        problems = [problem for problem in problems if problem.cause != Cause.ENTRY]
        dropped = list(dict.fromkeys(problem.column for problem in problems if problem.column in covariates))
        if 0 < len(dropped) == len(covariates) or any(problem.cause == Cause.START_STOP for problem in problems):
            continue
        if named := [problem.column for problem in problems if problem.cause == Cause.ID and problem.column in ids]:
            options["id"] = str(dropped.pop(dropped.index(named[0])))
        if options or dropped:
            first = "Once the rest is corrected, t" if any(p.column not in covariates for p in problems) else "T"
            command = rerun_with(options | ({"exclude": [*excluded, *dropped]} if dropped else {}))
            error.remedies.append(f"{first}o go on {_aim(options)}, {'run' if in_shell() else 'give'}:\n  {command}")
    if error.remedies and covariates and any(problem.cause in _SUSPECT for problem in found.values()):
        error.remedies.insert(0, f"To keep a real covariate, list it with the others in {option('covariates')}.")
    return error


def _aim(options: dict[str, Any]) -> str:
    """Say what a command does with these options, or else with its list of columns to leave out."""
    roles = [f"{options['event_value']!r} as the event"] if "event_value" in options else []
    if (competing := options.get("competing")) is not None:
        roles.append(
            f"{' and '.join(map(repr, competing))} as competing" if competing else "all other codes as censored"
        )
    if "entry" in options:
        roles.append(f"{options['entry']!r} as the entry")
    return f"with {', and '.join(roles)}" if roles else "without those columns"


def _for_a_file(problem: Problem, alone: bool) -> Problem:
    """The screen advises the user of a DataFrame. For several problems, one command says it better."""
    if problem.cause == Cause.ENTRY:
        return replace(problem, advice=f"Name it with {option('entry', problem.column)} or, if it is not, rename it.")
    if problem.cause not in (Cause.ID, Cause.LEAK):
        return problem
    as_id = f", or name it with {option('id', problem.column)}" if problem.cause == Cause.ID else ""
    how = f" with {option('exclude', [problem.column])}{as_id}" if alone else ""
    return replace(problem, advice=f"Leave it out{how}.")
