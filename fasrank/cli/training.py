"""The training that ``fasrank fit`` and ``fasrank rank`` share: its options, the fit and its cross-validation."""

from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from fasrank.system.progress import Show

if TYPE_CHECKING:
    from fasrank.comparison import Comparison
    from fasrank.io.tables import Study
    from fasrank.ranker.estimator import PairwiseRanker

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
    show(f"Learning from {len(study.y):,} subjects", 0, None)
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

    progress = partial(show, "Cross-validating")
    progress(0, None)
    n = len(study.y)
    events = max(np.sum(study.y["event"] & (study.y["time"] < ranker.tau_)), 1)
    size = min(n, max(_VALIDATED_SUBJECTS, int(_VALIDATED_EVENTS * n / events)))
    rows = np.sort(np.random.default_rng(ranker.random_state).choice(n, size, replace=False))
    X, y = study.ranked_by.iloc[rows], study.y[rows]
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
