"""``fasrank rank``: put a cohort in order of risk."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fasrank.cli import cohort_options as shared

if TYPE_CHECKING:
    from fasrank.io.tables import Study
    from fasrank.ranker.estimator import PairwiseRanker
    from fasrank.ranker.ranking import Ranking


def rank(
    train: Annotated[Path, Argument(help="Subjects with outcomes, to learn from: CSV, TSV, Excel or Parquet.")],
    cohort: Annotated[Path, Argument(help="The subjects to rank. Any outcomes in it only score the order.")],
    time: shared.Time,
    event: shared.Event,
    id: Annotated[str | None, Option("--id", metavar="COL", help="The ids. Without it, rows are numbered.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write a self-contained HTML report.")] = None,
    compare: Annotated[bool, Option(help="Whether the report cross-validates the model beside others.")] = True,
    event_value: shared.EventValue = None,
    covariates: shared.Covariates = None,
    exclude: shared.Exclude = None,
    categorical: shared.Categorical = None,
    model: Annotated[
        str,
        Option(
            metavar="NAME",
            help="blend, logistic (prints its coefficients), interactions, cox, additive, kernel, forest, "
            "or a likelihood method of `fasrank compare`.",
        ),
    ] = "blend",
    tau: Annotated[float | None, Option(metavar="TIME", help="The horizon. By default, automatic.")] = None,
    backend: Annotated[str, Option(metavar="NAME", help="The solver, as in `fasrank solve`.")] = "auto",
    time_limit: Annotated[float | None, Option(min=0, metavar="SECONDS", help="For the solver.")] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    sheet: shared.Sheet = None,
    cohort_sheet: Annotated[str | None, Option(metavar="NAME", help="The cohort's Excel sheet.")] = None,
    decimal: shared.Decimal = None,
) -> None:
    """Rank a cohort by risk, learning from a table with censored outcomes.

    Writes the columns id, rank and risk, highest risk first, to standard output or to -o. A summary goes to standard
    error. Ctrl-C while the solver runs writes the best order so far.
    """
    with shared.notes_in_summary(), shared.progress_bar() as show:
        show("Reading", 0, 4)
        from fasrank.cli.cohort_summary import ranks_table, summarise
        from fasrank.io.tables import check_table_output, read_study, write_table
        from fasrank.ranker.estimator import PairwiseRanker
        from fasrank.ranker.ranking import RankingInterrupted

        shared.check_outputs(output, report, [train, cohort])
        study = read_study(
            train,
            cohort,
            time=time,
            event=event,
            event_value=event_value,
            id=id,
            covariates=covariates or (),
            exclude=exclude or (),
            categorical=categorical or (),
            sheet=sheet,
            cohort_sheet=cohort_sheet,
            decimal=decimal,
        )
        assert study.cohort is not None
        if output:
            check_table_output(output, rows=len(study.cohort.ids))

        show(f"Learning from {len(study.y):,} subjects", 1, 4)
        ranker = PairwiseRanker(model, backend, tau, time_limit, seed, jobs, covariates=list(study.X.columns))
        ranker.fit(study.X, study.y)
        show(f"Ordering {len(study.cohort.ids):,} subjects", 3, 4)
        notes, interrupted = list(study.notes), False
        try:
            ranking = ranker.rank(study.cohort.X)
        except RankingInterrupted as stop:
            ranking, interrupted = stop.ranking, True
            notes.append("Interrupted: this is the best order so far." + " No report is written." * bool(report))

    if escaped := write_table(ranks_table(study.cohort.ids, ranking), output, [train, cohort]):
        notes.append(
            f"Escaped {escaped:,} of the ids with a leading ', because a spreadsheet would run them as formulas. "
            "Excel and Parquet output keep ids exactly."
        )
    facts = summarise(study, ranker, ranking, model)
    shared.print_summary(facts | _coefficients(ranker), notes)
    if interrupted:
        raise KeyboardInterrupt
    if report:
        with shared.notes_in_summary(), shared.progress_bar() as show:
            _write_report(report, study, ranker, ranking, facts, model if compare else None, time, show)


def _coefficients(ranker: "PairwiseRanker") -> dict[str, str]:
    if ranker.model != "logistic":
        return {}
    width = max(map(len, ranker.coefficients_.index))
    lines = [f"{name:<{width}}  {value:+.4g}" for name, value in ranker.coefficients_.items()]
    return {"Coefficients": "\n".join(["log odds of failing first, for each unit above the other subject", *lines])}


def _write_report(
    path: Path,
    study: "Study",
    ranker: "PairwiseRanker",
    ranking: "Ranking",
    facts: dict[str, str],
    compared_as: str | None,
    time: str,
    show: Callable[[str, int, int], None],
) -> None:
    from fasrank.comparison import CannotCompare, cross_validate
    from fasrank.plot import write_report

    assert study.cohort is not None
    comparison, notes = None, list(study.notes)
    if compared_as:
        try:
            comparison = cross_validate(
                ranker, study.X, study.y, study.ids, partial(show, "Cross-validating"), True, compared_as
            )
        except CannotCompare as error:
            notes.append(f"The model could not be cross-validated. {error.reason}")
    show("Drawing the report", 0, 1)
    cohort, (scored, y) = study.cohort, study.cohort.new_outcomes()
    write_report(
        path,
        ranker,
        cohort.X,
        y,
        followed=scored,
        ids=cohort.ids,
        ranking=ranking,
        comparison=comparison,
        facts=facts,
        notes=notes,
        time_label=time,
    )
