"""``fasrank fit``: learn from a training table, and save the model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fasrank.cli import cohort_options as shared
from fasrank.cli.option_groups import with_groups
from fasrank.cli.outcome_options import Outcome, require_outcome
from fasrank.cli.training import CrossValidate, CutPoints, ModelName, Tau, learn, measure_accuracy
from fasrank.system.progress import progress_bar


@with_groups
def fit(
    train: Annotated[Path, Argument(help="Subjects with outcomes, to learn from: CSV, TSV, Excel or Parquet.")],
    outcome: Outcome,
    reading: shared.Reading,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The model file, such as model.fasrank.")],
    id: Annotated[str | None, Option("--id", metavar="COL", help="The ids, which are no covariate.")] = None,
    model: ModelName = "blend",
    tau: Tau = None,
    cut_points: CutPoints = None,
    cross_validate: CrossValidate = True,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
) -> None:
    """Learn from a table with censored outcomes, and save a model for `fasrank rank`.

    The file holds no training row and no code. A summary goes to standard error.
    """
    require_outcome(outcome)
    with shared.notes_in_summary(), progress_bar() as show:
        show("Reading", 0, None)
        from fasrank.cli.cohort_summary import model_tables, summarise
        from fasrank.io.tables import read_study

        _check_model_output(output, train)
        study = read_study(train, **outcome, **reading, id=id)
        ranker = learn(study, id, show, model=model, tau=tau, cut_points=cut_points, random_state=seed, n_jobs=jobs)
        notes = list(study.notes)
        if cross_validate:
            measure_accuracy(ranker, study, notes, show)
        show("Saving", 0, None)
        ranker.set_params(n_jobs=None).save(output)
        tables = model_tables(ranker, study)
    shared.print_summary(summarise(ranker, study.outcome) | tables | {"Saved": str(output)}, notes)


def _check_model_output(output: Path, train: Path) -> None:
    """Refuse to put a model in the place of anything but a model, since ``-o`` is a table in other commands."""
    from fasrank.saving import is_model_file
    from fasrank.system.atomic import check_output

    check_output(output, [train])
    if output.is_file() and output.stat().st_size and not is_model_file(output):
        raise ValueError(f"{output} exists and is not a model. Choose another name, such as model.fasrank.")
