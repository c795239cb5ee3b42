"""The options that name a table's outcome and its study design, which every command on cohorts takes alike."""

from typing import Annotated, TypedDict

from typer import BadParameter, Option


class Outcome(TypedDict, total=False):
    """Those that the user gave, as `read_study` takes them."""

    time: Annotated[str, Option(metavar="COL", help="The time to the event or to censoring.")]
    event: Annotated[str, Option(metavar="COL", help="Whether the event was seen: 1/0, yes/no or true/false.")]
    event_value: Annotated[str, Option(metavar="CODE", help="The code of an event, under any other coding.")]
    competing: Annotated[
        list[str],
        Option(metavar="CODE,...", help="The codes of other causes, or '' for none. The rest count as censored."),
    ]
    start: Annotated[
        str, Option(metavar="COL", help="The date on which the time is 0. With --end, in place of --time.")
    ]
    end: Annotated[str, Option(metavar="COL", help="The date of the event or of censoring. The time is then in days.")]
    until: Annotated[str, Option(metavar="DATE", help="The end of follow-up, where the censored have no --end.")]
    entry: Annotated[
        str, Option(metavar="COL", help="When each subject came under observation, on the scale of the time.")
    ]
    weight: Annotated[str, Option(metavar="COL", help="Case weights: 2 acts as a repeated row.")]
    group: Annotated[str, Option(metavar="COL", help="Centres, families or the like, which stay whole in every fold.")]
    strata: Annotated[str, Option(metavar="COL", help="Strata, for Cox's model and the C-index.")]


def require_outcome(outcome: Outcome, why: str = "") -> None:
    """Fail as wrong usage unless the options name the event, and the time in one way."""
    dated = outcome.keys() & {"start", "end"}
    if dated and "time" in outcome:
        raise BadParameter("Give either --time, or --start and --end.")
    for name in ("start", "end", "event") if dated else ("time", "event"):
        if name not in outcome:
            hint = " (or give dates with --start and --end)" * (name == "time")
            hint += " (name the column of --end again if only events have that date)" * bool(dated and name == "event")
            raise BadParameter(f"Missing option '--{name}'{hint}{why}.")
