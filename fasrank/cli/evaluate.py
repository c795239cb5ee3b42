"""``fasrank evaluate``: the C-index of a risk column."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fasrank.cli.cohort_options import Decimal, Event, EventValue, Sheet, Time, naming_options, print_summary


def evaluate(
    table: Annotated[Path, Argument(help="A table with outcomes and risks: CSV, TSV, Excel or Parquet.")],
    time: Time,
    event: Event,
    risk: Annotated[
        list[str], Option("--risk", metavar="COL,...", help="Risks, higher for an earlier event. Several are compared.")
    ],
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
    decimal: Decimal = None,
) -> None:
    """Give the C-index of a risk column, with its interval.

    Prints Harrell's and Uno's C. Each further risk column is tested against the first.
    """
    from fasrank import metrics
    from fasrank.io.tables import read_scores
    from fasrank.io.tables.summary import describe_outcome

    with naming_options():
        y, coding, risks = read_scores(
            table, time=time, event=event, risks=risk, event_value=event_value, sheet=sheet, decimal=decimal
        )
        training = train and read_scores(train, time=time, event=event, event_value=event_value, decimal=decimal)[0]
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
    notes = [f"{name!r} ranks worse than chance. A higher risk must mean an earlier event." for name in backwards]
    print_summary({"Subjects": describe_outcome(y, coding), "Horizon": horizon}, notes)
