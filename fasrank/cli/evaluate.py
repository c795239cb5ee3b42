"""``fasrank evaluate``: the C-index of a risk column."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fasrank.cli.cohort_options import Decimal, Event, EventValue, Sheet, Time, print_summary


def evaluate(
    table: Annotated[Path, Argument(help="A table with risks: CSV, TSV, Excel or Parquet.")],
    time: Time,
    event: Event,
    risk: Annotated[
        list[str], Option("--risk", metavar="COL,...", help="Risks, higher for an earlier event. Several are compared.")
    ],
    outcomes: Annotated[
        Path | None, Option(metavar="FILE", help="The table with the time and the event, if that is another one.")
    ] = None,
    id: Annotated[str, Option("--id", metavar="COL", help="The ids in --outcomes, which join the two tables.")] = "id",
    event_value: EventValue = None,
    tau: Annotated[float | None, Option(metavar="TIME", help="Count only events before this time.")] = None,
    train: Annotated[
        Path | None, Option(metavar="FILE", help="Estimate the censoring curve from this table's outcomes.")
    ] = None,
    convention: Annotated[
        str, Option(metavar="NAME", help="Whose figures to match: default, sksurv or r.")
    ] = "default",
    json: Annotated[bool, Option("--json", help="Print JSON with every digit, and not a table.")] = False,
    sheet: Sheet = None,
    outcomes_sheet: Annotated[str | None, Option(metavar="NAME", help="The Excel sheet of --outcomes.")] = None,
    decimal: Decimal = None,
) -> None:
    """Give the C-index of a risk column, with its interval.

    Prints Harrell's and Uno's C. Each further risk column is tested against the first.
    """
    from fasrank import metrics
    from fasrank.cli.cohort_summary import describe_outcome
    from fasrank.io.tables import read_scores

    read = partial(read_scores, time=time, event=event, event_value=event_value, decimal=decimal)
    y, coding, risks, notes = read(
        table, risks=risk, outcomes=outcomes, id=id, sheet=sheet, outcomes_sheet=outcomes_sheet
    )
    training = train and read(train).y
    scores = metrics.evaluate(y, risks, tau, training, convention)

    if json:
        print(scores.to_json(orient="records", double_precision=15))
    else:
        width = max(map(len, risks))
        for row in scores.to_dict("records"):
            label = f"{row['method'].title()}'s C"
            line = f"{label:<11} of {row['risk']:<{width}}  {row['estimate']:.4f}"
            line += f" (95% interval {row['low']:.4f} to {row['high']:.4f})"
            if row["risk"] != (first := next(iter(risks))):
                line += f"  {row['difference']:+.4f} against {first}, p = {row['p_value']:.2g}"
            print(line)
    horizon = "none; --tau sets one, which steadies Uno's C" if tau is None else f"{tau:g}"
    backwards = scores.loc[scores["high"] < 0.5, "risk"].unique()
    notes += [f"{name!r} ranks worse than chance. A higher risk must mean an earlier event." for name in backwards]
    print_summary({"Subjects": describe_outcome(y, coding), "Horizon": horizon}, notes)
