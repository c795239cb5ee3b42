"""``fasrank fit``: learn from a training table, and save the model. Also the training that ``fasrank rank`` shares."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from fasrank.cli import cohort_options as shared
from fasrank.cli.option_groups import with_groups
from fasrank.cli.outcome_options import Outcome, require_outcome
from fasrank.system.progress import progress_bar

if TYPE_CHECKING:
    from fasrank.comparison import Comparison
    from fasrank.io.tables import Study
    from fasrank.ranker.estimator import PairwiseRanker

Show = Callable[[str, int, int], None]

ModelName = Annotated[
    str,
    Option(
        metavar="NAME",
        help="blend, logistic (prints its coefficients), interactions, cox, additive, kernel, forest, coarse_forest, "
        "or a likelihood method of `fasrank compare`.",
    ),
]
Tau = Annotated[
    float | None, Option(metavar="TIME", help="The horizon of ranks and probabilities. By default, automatic.")
]
CutPoints = Annotated[
    str | None, Option(metavar="P,...", help="The probabilities that part the groups. By default, training's thirds.")
]
CrossValidate = Annotated[bool, Option(help="Whether to measure the C-index, which takes five more fits.")]

# A larger table is cross-validated on a sample, which has this many subjects or, if that is more, this many events.
# The interval is then within about 0.03 of the estimate, and five fits cost no more than one of 20,000 subjects.
_VALIDATED_SUBJECTS, _VALIDATED_EVENTS = 4000, 400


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
        show("Reading", 0, 4)
        from fasrank.cli.cohort_summary import model_tables, summarise
        from fasrank.io.tables import read_study

        _check_model_output(output, train)
        study = read_study(train, **outcome, **reading, id=id)
        ranker = learn(study, id, show, model=model, tau=tau, cut_points=cut_points, random_state=seed, n_jobs=jobs)
        notes = list(study.notes)
        if cross_validate:
            measure_accuracy(ranker, study, notes, show)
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


def learn(study: "Study", id: str | None, show: Show, cut_points: str | None, **settings: Any) -> "PairwiseRanker":
    """Return a ranker with these settings, fitted to a study and marked with its origin."""
    from fasrank.cli.cohort_summary import describe_outcome
    from fasrank.pairs.stratified import StratifiedCox
    from fasrank.ranker.estimator import PairwiseRanker
    from fasrank.ranker.origin import Origin
    from fasrank.system.options import rerun_with

    try:
        cuts = None if cut_points is None else [float(cut) for cut in cut_points.split(",")]
    except ValueError:
        raise BadParameter("give probabilities between commas, such as 0.1,0.25", param_hint="--cut-points") from None
    if study.strata is not None:
        if (model := settings["model"]) != "cox":
            raise ValueError(f"{model} cannot honour strata. Use Cox's model:\n  {rerun_with({'model': 'cox'})}")
        settings["model"] = StratifiedCox()
    show(f"Learning from {len(study.y):,} subjects", 1, 4)
    ranker = PairwiseRanker(covariates=list(study.ranked_by.columns), cut_points=cuts, **settings)
    ranker.fit(study.ranked_by, study.y, study.weights, study.together)
    ranker.origin_ = Origin(asdict(study.outcome), id, describe_outcome(study.y, study.coding))
    return ranker


def measure_accuracy(
    ranker: "PairwiseRanker", study: "Study", notes: list[str], show: Show, baselines: bool = False
) -> "Comparison | None":
    """Cross-validate a ranker, and keep the C-index in its origin. If that cannot be done, add a note."""
    import numpy as np

    from fasrank.comparison import CannotCompare, cross_validate
    from fasrank.pairs.blend import name_of

    n = len(study.y)
    events = max(np.sum(study.y["event"] & (study.y["time"] < ranker.tau_)), 1)
    size = min(n, max(_VALIDATED_SUBJECTS, int(_VALIDATED_EVENTS * n / events)))
    rows = np.sort(np.random.default_rng(ranker.random_state).choice(n, size, replace=False))
    X, y, progress = study.ranked_by.iloc[rows], study.y[rows], partial(show, "Cross-validating")
    design = {"ids": study.ids, "sample_weight": study.weights, "groups": study.groups, "strata": study.strata}
    sampled: dict[str, Any] = {name: values.take(rows) for name, values in design.items() if values is not None}
    try:
        label = name_of(ranker.model)
        result = cross_validate(ranker, X, y, on_progress=progress, baselines=baselines, label=label, **sampled)
    except CannotCompare as error:
        notes.append(f"The model could not be cross-validated. {error.reason}")
        return None
    ranker.origin_ = replace(ranker.origin_, accuracy=tuple(result.accuracy), sampled=size if size < n else None)
    if baselines and size < n:
        notes.append(f"The cross-validated figures are for a random {size:,} of the {n:,} training subjects.")
    return result
