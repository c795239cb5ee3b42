"""``fasrank evaluate``: the discrimination of risks, and the calibration of probabilities."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from fasrank.cli.cohort_options import Decimal, Sheet, print_summary
from fasrank.cli.option_groups import with_groups
from fasrank.cli.outcome_options import Outcome, require_outcome

_LABELS = {
    "harrell": "Harrell's C",
    "uno": "Uno's C",
    "auc": "AUC",
    "brier": "Brier score",
    "slope": "Calibration slope",
    "observed_over_expected": "Observed/expected",
}


@with_groups
def evaluate(
    table: Annotated[Path, Argument(help="A table with risks: CSV, TSV, Excel or Parquet.")],
    outcome: Outcome,
    risk: Annotated[
        list[str] | None,
        Option("--risk", metavar="COL,...", help="Risks, higher for an earlier event. Several are compared."),
    ] = None,
    probability: Annotated[
        list[str] | None, Option(metavar="COL,...", help="Chances of the event by the time in --at, from 0 to 1.")
    ] = None,
    at: Annotated[
        float | None, Option(metavar="TIME", help="The time for the AUC, the Brier score and calibration.")
    ] = None,
    outcomes: Annotated[
        Path | None, Option(metavar="FILE", help="The table with the time and the event, if that is another one.")
    ] = None,
    id: Annotated[str, Option("--id", metavar="COL", help="The ids in --outcomes, which join the two tables.")] = "id",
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
    """Score columns of risks or probabilities against outcomes, with intervals.

    Prints Harrell's and Uno's C, with --at the AUC, and for probabilities the Brier score and calibration. Each further
    column is tested against the first.
    """
    require_outcome(outcome)
    if "group" in outcome:
        message = "evaluate makes no folds, so it cannot honour groups. To compare only within them, give --strata."
        raise BadParameter(message, param_hint="--group")
    if "weight" in outcome and train:
        raise BadParameter("its censoring curve cannot honour case weights. Leave one out.", param_hint="--train")
    from fasrank import metrics
    from fasrank.cli.cohort_summary import describe_design, describe_outcome
    from fasrank.io.tables import read_scores

    y, coding, risks, chances, notes, design, weights, strata = read_scores(
        table,
        **outcome,
        decimal=decimal,
        risks=risk or (),
        probabilities=probability or (),
        outcomes=outcomes,
        id=id,
        sheet=sheet,
        outcomes_sheet=outcomes_sheet,
    )
    training = None
    if train:
        outcome.pop("strata", None)  # one censoring curve serves them all
        censoring = read_scores(train, **outcome, decimal=decimal)
        training, notes = censoring.y, notes + censoring.notes
    scores = metrics.evaluate(y, risks, tau, training, convention, chances, at, weights, strata)
    if json:
        print(scores.to_json(orient="records", double_precision=15))
    else:
        print(*_lines([row.dropna().to_dict() for _, row in scores.iterrows()]), sep="\n")

    facts = {
        "Subjects": describe_outcome(y, coding),
        **describe_design(design),
        "Horizon": "none; --tau sets one, which steadies Uno's C" if tau is None else f"{tau:g}",
    }
    if at is not None:
        facts["Time"] = f"{at:g}, for all but the C-index"
    if "censoring" in scores:
        facts["Censoring"] = "depends on the predictions; the measures at one time allow for that"
    backwards = scores.loc[scores["method"].isin(["harrell", "uno"]) & (scores["high"] < 0.5), "risk"].unique()
    notes += [f"{name!r} ranks worse than chance. A higher risk must mean an earlier event." for name in backwards]
    print_summary(facts, notes)


def _lines(rows: list[dict[str, Any]]) -> Iterator[str]:
    """Yield a line for each measure, and then the calibration curves."""
    from fasrank.metrics.estimates import without

    label_width = max(len(_LABELS[row["method"]]) for row in rows)
    name_width = max(len(row["risk"]) for row in rows)
    first: dict[str, str] = {}
    for row in rows:
        reference = first.setdefault(row["method"], row["risk"])
        line = f"{_LABELS[row['method']]:<{label_width}} of {row['risk']:<{name_width}}  {_figure(row, 'estimate')}"
        if "difference" in row:
            line += f"  {row['difference']:+.4f} against {reference}, p = {row['p_value']:.2g}"
        if row.get("start"):
            line += f", from time {row['start']:g}"
        yield line + without(int(row.get("left_out", 0)))
    for row in (row for row in rows if "curve" in row):
        yield f"\nCalibration curve of {row['risk']}\nSubjects  Predicted  Observed"
        for point in row["curve"]:
            yield f"{point['subjects']:>8,}  {point['predicted']:<9.4f}  {_figure(point, 'observed')}"


def _figure(row: dict[str, Any], name: str) -> str:
    if not math.isfinite(row.get(name, math.nan)):
        return "undefined"
    return f"{row[name]:.4f} (95% interval {row['low']:.4f} to {row['high']:.4f})"
