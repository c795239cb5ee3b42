"""``fasrank rank``: put a cohort in order of risk."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Context, Option

from fasrank.cli import cohort_options as shared
from fasrank.cli import fit

if TYPE_CHECKING:
    from fasrank.io.tables import Cohort, Study
    from fasrank.ranker.estimator import PairwiseRanker
    from fasrank.ranker.ranking import Ranking

_FIXED_BY_FIT = ("covariates", "exclude", "categorical", "model", "tau", "cut_points", "seed", "sheet")
_REFITS = 20  # for the report's ranges of ranks


def rank(
    context: Context,
    train: Annotated[
        Path, Argument(help="Subjects with outcomes (CSV, TSV, Excel or Parquet), or a model from `fasrank fit`.")
    ],
    cohort: Annotated[Path, Argument(help="The subjects to rank. Any outcomes in it only score the order.")],
    time: Annotated[str | None, Option(metavar="COL", help="The time to the event or to censoring.")] = None,
    event: Annotated[str | None, Option(metavar="COL", help="Whether the event was seen: 1/0, yes/no.")] = None,
    id: Annotated[str | None, Option("--id", metavar="COL", help="The ids. Without it, rows are numbered.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .xlsx or .parquet.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write a self-contained HTML report.")] = None,
    compare: Annotated[bool, Option(help="Whether the report refits the model, and others beside it.")] = True,
    cross_validate: fit.CrossValidate = True,
    event_value: shared.EventValue = None,
    covariates: shared.Covariates = None,
    exclude: shared.Exclude = None,
    categorical: shared.Categorical = None,
    model: fit.ModelName = "blend",
    tau: fit.Tau = None,
    cut_points: fit.CutPoints = None,
    backend: Annotated[str, Option(metavar="NAME", help="The solver, as in `fasrank solve`.")] = "auto",
    time_limit: Annotated[float | None, Option(min=0, metavar="SECONDS", help="For the solver.")] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    sheet: shared.Sheet = None,
    cohort_sheet: Annotated[str | None, Option(metavar="NAME", help="The cohort's Excel sheet.")] = None,
    decimal: shared.Decimal = None,
) -> None:
    """Rank a cohort by risk, from a table with censored outcomes or from a saved model.

    Writes the columns id, rank, risk, probability and group, highest risk first, to standard output or to -o. A summary
    goes to standard error. Ctrl-C while the solver runs writes the best order so far.

    A table needs --time and --event. A model remembers them and --id, and fixes the options of `fasrank fit`.
    """
    with shared.notes_in_summary(), shared.progress_bar() as show:
        show("Reading", 0, 4)
        from fasrank.cli.cohort_summary import model_tables, ranks_table, summarise
        from fasrank.io.tables import check_table_output, read_study, write_table
        from fasrank.ranker.ranking import RankingInterrupted
        from fasrank.saving import is_model_file

        shared.check_outputs(output, report, [train, cohort])
        solver: dict[str, Any] = {"backend": backend, "time_limit": time_limit, "n_jobs": jobs}
        outcome: dict[str, Any] = {"time": time, "event": event, "event_value": event_value}
        if is_model_file(train):
            study, ranker = None, _load_ranker(train, context, solver)
            subjects = _read_for(ranker, cohort, outcome, id, cohort_sheet, decimal)
        elif time is None or event is None:
            context.fail(f"Missing option '{'--time' if time is None else '--event'}': {train} is no saved model.")
        else:
            study = read_study(
                train,
                cohort,
                **outcome,
                id=id,
                covariates=covariates or (),
                exclude=exclude or (),
                categorical=categorical or (),
                sheet=sheet,
                cohort_sheet=cohort_sheet,
                decimal=decimal,
            )
            assert study.cohort is not None
            subjects = study.cohort
        if output:
            check_table_output(output, rows=len(subjects.ids))
        if study:
            ranker = fit.learn(study, id, show, cut_points, model=model, tau=tau, random_state=seed, **solver)

        show(f"Ordering {len(subjects.ids):,} subjects", 3, 4)
        notes, interrupted = list((study or subjects).notes), False
        try:
            ranking = ranker.rank(subjects.X)
        except RankingInterrupted as stop:
            ranking, interrupted = stop.ranking, True
            notes.append("Interrupted: this is the best order so far." + " No report is written." * bool(report))

    if escaped := write_table(ranks_table(subjects.ids, ranking), output, [train, cohort]):
        notes.append(
            f"Escaped {escaped:,} of the ids with a leading ', because a spreadsheet would run them as formulas. "
            "Excel and Parquet output keep ids exactly."
        )
    if study is None and (time or event) and not len(subjects.y):
        notes.append("No outcomes were read from the cohort, so the order is not scored. Check --time and --event.")
    if study is None and len(subjects.y):
        notes.append(
            "A saved model cannot tell whether these subjects were trained on. "
            "If any were, the figures for this cohort overstate its accuracy."
        )
    refits, comparison = bool(report) and compare and cross_validate, None
    with shared.notes_in_summary(), shared.progress_bar() as show:
        if study and cross_validate and not interrupted:
            comparison = fit.measure_accuracy(ranker, study, notes, show, baselines=refits)
        facts, tables = summarise(ranker, subjects, ranking), model_tables(ranker, study)
    shared.print_summary(facts | tables, notes)
    if interrupted:
        raise KeyboardInterrupt
    if report:
        extras = {"comparison": comparison if refits else None, "facts": facts, "notes": notes}
        _write_report(report, ranker, subjects, ranking, study if refits else None, **extras)


def _load_ranker(path: Path, context: Context, solver: dict[str, Any]) -> "PairwiseRanker":
    """Return a saved ranker, with those of the solver's settings that the user gave."""
    from fasrank.ranker.estimator import PairwiseRanker
    from fasrank.saving import load
    from fasrank.system.options import option

    given = {name for name in context.params if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT"}
    if fixed := [name for name in _FIXED_BY_FIT if name in given]:
        raise BadParameter(f"{path} is already fitted. Give it to `fasrank fit`.", param_hint=option(fixed[0]))
    ranker = load(path)
    if not isinstance(ranker, PairwiseRanker):
        name = type(ranker).__name__
        raise ValueError(f"{path} holds a {name}, and this command needs a ranker. Save PairwiseRanker({name}()).")
    return ranker.set_params(**{name: value for name, value in solver.items() if name in given or name == "n_jobs"})


def _read_for(
    ranker: "PairwiseRanker", path: Path, given: dict[str, Any], id: str | None, sheet: str | None, decimal: str | None
) -> "Cohort":
    """Read a cohort as a saved ranker's training table was read, but for the names that the user gave."""
    from fasrank.io.tables import OutcomeCoding, read_cohort
    from fasrank.survival.errors import Cause, TableError

    origin, given = getattr(ranker, "origin_", None), {name: text for name, text in given.items() if text is not None}
    outcome: OutcomeCoding | None
    if origin:
        outcome = OutcomeCoding(**origin.outcome | given)
        if outcome.event_value != origin.outcome["event_value"]:  # the user says what this cohort's codes mean
            outcome = replace(outcome, codes=[])
    elif given and not given.keys() >= {"time", "event"}:
        raise BadParameter("this model does not name its outcome. Give both --time and --event, or neither.")
    else:
        outcome = OutcomeCoding(**given) if given else None
    read = partial(read_cohort, path, ranker.covariates_, outcome, sheet=sheet, decimal=decimal)
    if id is not None or not origin:
        return read(id)
    try:
        return read(origin.id)
    except TableError as error:
        if (Cause.ABSENT_COLUMN, origin.id) not in [(problem.cause, problem.column) for problem in error.problems]:
            raise
    cohort, note = read(None), f"The cohort has no column {origin.id!r}, so its rows are numbered. --id names another."
    return replace(cohort, notes=[*cohort.notes, note])


def _write_report(
    path: Path, ranker: "PairwiseRanker", cohort: "Cohort", ranking: "Ranking", study: "Study | None", **extras: Any
) -> None:
    """Write the report. With a `study` to refit on, it has each subject's range of ranks."""
    from fasrank.comparison import Accuracy, stability
    from fasrank.plot import write_report

    with shared.notes_in_summary(), shared.progress_bar() as show:
        if study:
            extras["stability"] = stability(
                ranker,
                study.X,
                study.y,
                cohort.X,
                ids=study.ids,
                refits=_REFITS,
                on_progress=partial(show, "Refitting"),
            )
        if origin := getattr(ranker, "origin_", None):
            extras |= {"accuracy": origin.accuracy and Accuracy(*origin.accuracy), "time_label": origin.outcome["time"]}
        show("Drawing the report", 0, 1)
        scored, y = cohort.new_outcomes()
        write_report(path, ranker, cohort.X, y, followed=scored, ids=cohort.ids, ranking=ranking, **extras)
