"""``fasrank compare``: cross-validate every method on one table."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fasrank.cli import cohort_options as shared
from fasrank.cli.option_groups import with_groups
from fasrank.cli.outcome_options import Outcome, require_outcome
from fasrank.system.progress import progress_bar


@with_groups
def compare(
    table: Annotated[Path, Argument(help="Subjects with outcomes: CSV, TSV, Excel or Parquet.")],
    outcome: Outcome,
    reading: shared.Reading,
    id: Annotated[str | None, Option("--id", metavar="COL", help="The ids. Rows with one id share a fold.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write a self-contained HTML report.")] = None,
    methods: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="By default, all. Differences are from the first.")
    ] = None,
    folds: Annotated[int, Option(min=2, metavar="N", help="The number of folds.")] = 5,
    repeats: Annotated[int, Option(min=1, metavar="N", help="How often to draw the folds anew.")] = 1,
    tau: Annotated[float | None, Option(metavar="TIME", help="Score events before it. By default, automatic.")] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Compare methods on your table by cross-validation.

    Prints each method's C-index with its interval, its paired difference from the first method, and its time.
    """
    require_outcome(outcome)
    with shared.notes_in_summary(), progress_bar() as show:
        show("Reading", 0, None)
        from fasrank import comparison
        from fasrank.batch.tasks import map_tasks
        from fasrank.cli.cohort_summary import describe_design, describe_outcome
        from fasrank.io.tables import read_study, write_table

        shared.check_outputs(output, report, [table])
        study = read_study(table, **outcome, **reading, id=id)
        show("Cross-validating", 0, None)
        result = comparison.compare(
            study.X,
            study.y,
            [name.strip() for item in methods or () for name in item.split(",")],
            ids=study.ids,
            sample_weight=study.weights,
            groups=study.groups,
            strata=study.strata,
            folds=folds,
            repeats=repeats,
            tau=tau,
            covariates=list(study.X.columns),
            seed=seed,
            n_jobs=jobs,
            mapper=partial(map_tasks, scheduler=scheduler) if scheduler else None,
            on_progress=partial(show, "Cross-validating"),
        )

    if output:
        write_table(result.table.reset_index(), output, [table])
    print(result)
    drawn = f", drawn {repeats} times" if repeats > 1 else ""
    facts = {
        "Table": describe_outcome(study.y, study.coding),
        **describe_design(study.outcome),
        "Columns used": ", ".join(study.X.columns),
        "Scoring": f"{result.folds} folds{drawn}; Uno's C up to time {result.tau:g}; seconds to fit and rank one fold",
    }
    shared.print_summary(facts, study.notes)
    if report:
        from fasrank.plot import write_comparison_report

        write_comparison_report(report, result, facts=facts, notes=study.notes, time_label=study.outcome.time_label)
