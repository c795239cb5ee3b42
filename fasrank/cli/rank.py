"""``fasrank rank``: put a cohort in order of risk."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from fasrank.cli import cohort_options as shared
from fasrank.cli import training
from fasrank.cli.option_groups import with_groups
from fasrank.cli.outcome_options import Outcome, require_outcome
from fasrank.system.progress import progress_bar

if TYPE_CHECKING:
    from fasrank.io.tables import Cohort, Study
    from fasrank.ranker.estimator import PairwiseRanker
    from fasrank.ranker.ranking import Ranking

_REFITS = 20  # for the report's ranges of ranks


@with_groups
def rank(
    context: Context,
    train: Annotated[
        Path, Argument(help="Subjects with outcomes (CSV, TSV, Excel or Parquet), or a model from `fasrank fit`.")
    ],
    cohort: Annotated[Path, Argument(help="The subjects to rank. Any outcomes in it only score the order.")],
    outcome: Outcome,
    reading: shared.Reading,
    id: Annotated[str | None, Option("--id", metavar="COL", help="The ids. Without it, rows are numbered.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write a self-contained HTML report.")] = None,
    compare: Annotated[bool, Option(help="Whether the report refits the model, and others beside it.")] = True,
    cross_validate: training.CrossValidate = True,
    model: training.ModelName = "blend",
    tau: training.Tau = None,
    cut_points: training.CutPoints = None,
    backend: Annotated[str, Option(metavar="NAME", help="The solver, as in `fasrank solve`.")] = "auto",
    time_limit: Annotated[float | None, Option(min=0, metavar="SECONDS", help="For the solver.")] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    cohort_sheet: Annotated[str | None, Option(metavar="NAME", help="The cohort's Excel sheet.")] = None,
) -> None:
    """Rank a cohort by risk, from a table with censored outcomes or from a saved model.

    Writes the columns id, rank, risk, probability and group, highest risk first, to standard output or to -o. A summary
    goes to standard error. Ctrl-C while the solver runs writes the best order so far.

    A table needs --time and --event. A model remembers its columns, and fixes the options of `fasrank fit`.
    """
    with shared.notes_in_summary(), progress_bar() as show:
        show("Reading", 0, None)
        from fasrank.cli.cohort_summary import model_tables, ranks_table, summarise
        from fasrank.cli.saved_model import coding_for, load_ranker, read_for, scoring_notes
        from fasrank.io.tables import check_table_output, read_study, write_table
        from fasrank.ranker.ranking import RankingInterrupted
        from fasrank.saving import is_model_file

        shared.check_outputs(output, report, [train, cohort])
        solver: dict[str, Any] = {"backend": backend, "time_limit": time_limit, "n_jobs": jobs}
        if is_model_file(train):
            study, ranker = None, load_ranker(train, context, solver)
            coding = coding_for(ranker, outcome)
            subjects = read_for(ranker, cohort, coding, id, sheet=cohort_sheet, decimal=reading.get("decimal"))
        else:
            require_outcome(outcome, f": {train} is no saved model")
            study = read_study(train, cohort, **outcome, **reading, id=id, cohort_sheet=cohort_sheet)
            assert study.cohort is not None
            subjects, coding = study.cohort, study.outcome
        if output:
            check_table_output(output, rows=len(subjects.ids))
        if study:
            ranker = training.learn(study, id, show, cut_points, model=model, tau=tau, random_state=seed, **solver)

        show(f"Ordering {len(subjects.ids):,} subjects", 0, None)
        notes, interrupted = list((study or subjects).notes), False
        try:
            ranking = ranker.rank(subjects.X, entry=subjects.entry)
        except RankingInterrupted as stop:
            ranking, interrupted = stop.ranking, True
            notes.append("Interrupted: this is the best order so far." + " No report is written." * bool(report))

    if escaped := write_table(ranks_table(subjects.ids, ranking), output, [train, cohort]):
        notes.append(
            f"Escaped {escaped:,} of the ids with a leading ', because a spreadsheet would run them as formulas. "
            "Excel and Parquet output keep ids exactly."
        )
    if study is None:
        notes += scoring_notes(subjects, outcome)
    notes += _late_entries(subjects, ranker.tau_)
    refits, comparison = bool(report) and compare and cross_validate, None
    with shared.notes_in_summary(), progress_bar() as show:
        if study and cross_validate and not interrupted:
            comparison = training.measure_accuracy(ranker, study, notes, show, baselines=refits)
        show("Summarising", 0, None)
        facts, tables = summarise(ranker, coding, subjects, ranking), model_tables(ranker, study)
    shared.print_summary(facts | tables, notes)
    if interrupted:
        raise KeyboardInterrupt
    if report:
        extras: dict[str, Any] = {"comparison": comparison if refits else None, "facts": facts, "notes": notes}
        extras |= {"time_label": coding.time_label} if coding and coding.event else {}
        _write_report(report, ranker, subjects, ranking, study if refits else None, **extras)


def _late_entries(cohort: "Cohort", horizon: float) -> list[str]:
    if cohort.entry is None or not (late := int((cohort.entry >= horizon).sum())):
        return []
    return [
        f"{late:,} of the subjects enter at or after the horizon, so they have no risk before it and come last. "
        "A later --tau would rank them."
    ]


def _write_report(
    path: Path, ranker: "PairwiseRanker", cohort: "Cohort", ranking: "Ranking", study: "Study | None", **extras: Any
) -> None:
    """Write the report. With a `study` to refit on, it has each subject's range of ranks."""
    from fasrank.comparison import Accuracy, stability
    from fasrank.plot import write_report

    with shared.notes_in_summary(), progress_bar() as show:
        if study:
            show("Refitting", 0, _REFITS)
            extras["stability"] = stability(
                ranker,
                study.ranked_by,
                study.y,
                cohort.X,
                ids=study.ids,
                sample_weight=study.weights,
                groups=study.groups,
                entry=cohort.entry,
                refits=_REFITS,
                seed=ranker.random_state,
                n_jobs=ranker.n_jobs,
                on_progress=partial(show, "Refitting"),
            )
        if origin := getattr(ranker, "origin_", None):
            extras["accuracy"] = origin.accuracy and Accuracy(*origin.accuracy)
        show("Drawing the report", 0, None)
        scored, y = cohort.new_outcomes()
        extras |= {"entry": cohort.entry, "sample_weight": cohort.weights, "strata": cohort.strata}
        write_report(path, ranker, cohort.X, y, followed=scored, ids=cohort.ids, ranking=ranking, **extras)
