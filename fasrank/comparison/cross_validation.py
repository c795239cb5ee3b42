"""Compare methods on one table by cross-validation, all on the same folds."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fasrank.comparison.fits import Fit, FitTask, Mapper, run_all
from fasrank.comparison.folds import CannotCompare, Subjects
from fasrank.comparison.methods import build_method, method_names
from fasrank.comparison.results import Comparison
from fasrank.comparison.scores import by_group, mean_concordance
from fasrank.metrics.estimates import difference_columns, interval_columns
from fasrank.survival.association import mid_ranks
from fasrank.survival.censoring import horizon
from fasrank.survival.columns import as_names, names_of


def compare(
    X: Any,
    y: Any,
    methods: Sequence[str] | Mapping[str, Any] | None = None,
    *,
    ids: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    strata: Any = None,
    folds: int = 5,
    repeats: int = 1,
    tau: float | None = None,
    covariates: Iterable[Hashable] | None = None,
    categorical: Iterable[Hashable] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    mapper: Mapper | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Cross-validate methods on the same folds of subjects.

    Each held-out fold is ranked as a cohort, and the folds' C-indices are averaged. The intervals allow for which
    subjects were scored, but not for how the fits would vary with other training subjects. A method that
    cannot honour the design is listed as refused. Another library's estimator is refused delayed entry and competing
    risks, unless it names them in an attribute ``designs``.

    Parameters
    ----------
    X : DataFrame or array of shape (n, p)
    y : structured array of shape (n,)
    methods : list of str or dict, optional
        Names from `method_names` (by default all), or a dict from labels to such names, to unfitted estimators,
        or to anything that `PairwiseRanker` takes as its ``model``.
    ids : sequence, optional
        By default, the index of `X`. Rows with one id, and rows that repeat both covariates and outcome, stay in one
        fold. They are also passed as ``groups`` to any ``fit`` that takes it.
    sample_weight, strata : array-like of shape (n,), optional
        For every fit and every C-index.
    groups : array-like of shape (n,), optional
        Labels, such as centres or families. Each stays whole, and gets its own C-index. There are no more folds than
        groups with an event.
    folds, repeats : int
        The number of folds, each with its share of the events, and how often they are drawn anew.
    tau : float, optional
        Score events before this time; by default the automatic horizon. Named pairwise models are fitted for it.
    covariates, categorical : list, optional
        As in `PairwiseRanker`.
    seed : int
    n_jobs : int, optional
        Worker processes; by default every core. A comparison too short to gain from them starts none.
    mapper : callable, optional
        Runs the fits elsewhere: ``mapper(function, tasks)`` yields ``(index, function(tasks[index]))`` in any
        order, or in place of a result an object whose ``message`` says why there is none.
    on_progress : callable, optional
        Called with the number of fits done and their total.

    Returns
    -------
    Comparison
    """
    subjects = Subjects(X, y, ids, covariates, categorical, sample_weight, groups, strata)
    scored_until = horizon(subjects.observed, tau)
    held_out = subjects.folds(scored_until, folds, repeats, seed)
    chosen = methods if isinstance(methods, Mapping) else {name: name for name in as_names(methods) or method_names()}
    built = {
        str(label): (
            build_method(method, names_of(subjects.typed), as_names(categorical), tau, seed, strata is not None),
            subjects.typed if isinstance(method, str) else subjects.given,  # the user's own gets the table as it came
        )
        for label, method in chosen.items()
    }
    fits = fit_folds(built, subjects, held_out, n_jobs=n_jobs, mapper=mapper, on_progress=on_progress)
    return tabulate(fits, subjects, held_out, scored_until, repeats)


def fit_folds(
    methods: dict[str, tuple[Any, Any]],
    subjects: Subjects,
    held_out: list[np.ndarray],
    examine: Callable | None = None,
    **running: Any,
) -> dict[str, list[Any]]:
    """Fit each method, given as an estimator and its table, without each fold. `examine` applies to the first."""
    trainings = [np.delete(np.arange(len(subjects.y)), fold) for fold in held_out]
    tasks = [
        FitTask.of(estimator, table, subjects, training, examine=None if place else examine)
        for training in trainings
        for place, (estimator, table) in enumerate(methods.values())
    ]
    results = run_all(tasks, len(methods), **running)
    return {label: results[place :: len(methods)] for place, label in enumerate(methods)}


def tabulate(
    fits: dict[str, list[Any]],
    subjects: Subjects,
    held_out: list[np.ndarray],
    tau: float,
    repeats: int,
    required: str | None = None,
) -> Comparison:
    """Score the fits of `fit_folds`. Any method but the `required` one may have failed."""
    y = subjects.y
    rows: dict[str, dict[str, Any]] = {}
    risks, scores, refused = {}, {}, []
    for label, results in fits.items():
        if failures := [result for result in results if not isinstance(result, Fit)]:
            message = failures[0].message
            if label == required:
                raise CannotCompare(f"A fold could not be fitted: {message}")
            if beyond := getattr(failures[0], "refused", ()):
                message = f"{label} cannot honour {' or '.join(beyond)}."
                refused.append(label)
            rows[label] = {"error": message}
            continue
        folds = [(fold, fit.risk) for fold, fit in zip(held_out, results, strict=True)]
        risks[label] = sum(np.bincount(fold, mid_ranks(risk), len(y)) for fold, risk in folds) / repeats
        uno = scores[label] = mean_concordance(folds, subjects, repeats, tau=tau, train=subjects.observed)
        rows[label] = {
            "uno": uno.estimate,
            **interval_columns(uno),
            "harrell": mean_concordance(folds, subjects, repeats, method="harrell").estimate,
            **difference_columns(uno - next(iter(scores.values()))),
            "seconds": np.median([fit.seconds for fit in results]),
            "error": "",
        }
    if not scores:
        label, row = next(iter(rows.items()))
        raise CannotCompare(
            "No method could be fitted.", f"{label} failed with: " * (label not in refused) + row["error"]
        )
    reference = next(iter(scores))
    table = pd.DataFrame.from_dict(rows, orient="index", columns=list(rows[reference])).rename_axis("method")
    table = table.sort_values("uno", ascending=False, kind="stable")
    percentiles = pd.DataFrame(risks, getattr(subjects.given, "index", None))
    return Comparison(
        table,
        percentiles,
        y,
        reference,
        tau,
        len(held_out) // repeats,
        repeats,
        sample_weight=subjects.design().get("sample_weight"),
        designs=subjects.designs,
        refused=tuple(refused),
        by_group=by_group(percentiles, subjects, tau),
    )
