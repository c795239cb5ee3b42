"""The options that name a table's outcome and its study design, which every command on cohorts takes alike."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeAlias

from typer import BadParameter, Option

Outcome: TypeAlias = dict[str, Any]  # those that the user gave, as `read_study` takes them


def _column(flag: str, help: str) -> Any:
    return Annotated[str | None, Option(flag, metavar="COL", help=help)]


_OPTIONS = {
    "time": _column("--time", "The time to the event or to censoring."),
    "event": _column("--event", "Whether the event was seen: 1/0, yes/no or true/false."),
    "event_value": Annotated[str | None, Option(metavar="CODE", help="The code of an event, under any other coding.")],
    "competing": Annotated[
        list[str] | None,
        Option(metavar="CODE,...", help="The codes of other causes, or '' for none. The rest count as censored."),
    ],
    "start": _column("--start", "The date on which the time is 0. With --end, in place of --time."),
    "end": _column("--end", "The date of the event or of censoring. The time is then in days."),
    "entry": _column("--entry", "When each subject came under observation, on the scale of the time."),
    "weight": _column("--weight", "Case weights: 2 acts as a repeated row."),
    "group": _column("--group", "Centres, families or the like, which stay whole in every fold."),
    "strata": _column("--strata", "Strata, for Cox's model and the C-index."),
}


def with_outcome(command: Callable[..., None]) -> Callable[..., None]:
    """Put all these options in the place of a command's parameter ``outcome``, which then receives those given."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _OPTIONS}
        command(**arguments, outcome={name: value for name, value in values.items() if value is not None})

    keyword, parameters = inspect.Parameter.KEYWORD_ONLY, []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == "outcome":
            parameters += [
                inspect.Parameter(name, keyword, default=None, annotation=_OPTIONS[name]) for name in _OPTIONS
            ]
        else:
            parameters.append(parameter.replace(kind=keyword))
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    return run


def require_outcome(outcome: Outcome, why: str = "") -> None:
    """Fail as wrong usage unless the options name the event, and the time in one way."""
    dated = outcome.keys() & {"start", "end"}
    if dated and "time" in outcome:
        raise BadParameter("Give either --time, or --start and --end.")
    for name in ("start", "end", "event") if dated else ("time", "event"):
        if name not in outcome:
            dates = " (or give dates with --start and --end)" * (name == "time")
            raise BadParameter(f"Missing option '--{name}'{dates}{why}.")
