"""What a fitted ranker's own training table says of its accuracy."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fasrank.comparison.cross_validation import fit_folds, tabulate
from fasrank.comparison.folds import Subjects
from fasrank.comparison.methods import build_method, for_refits
from fasrank.comparison.results import Comparison, HeldOut
from fasrank.comparison.shuffling import importance, leading_columns, mean_importance
from fasrank.metrics.scoring import probability_of
from fasrank.survival.censoring import NoComparablePair
from fasrank.survival.columns import as_names, names_of
from fasrank.survival.outcome import read_outcome

_FOLDS = 5
_BASELINES = ("cox", "logistic", "forest")
_SETTINGS = ("covariates", "categorical", "random_state", "n_jobs")


def cross_validate(
    ranker: Any,
    X: Any,
    y: Any,
    ids: Any = None,
    on_progress: Callable[[int, int], None] | None = None,
    baselines: bool = False,
    label: str = "model",
    *,
    sample_weight: Any = None,
    groups: Any = None,
    strata: Any = None,
) -> Comparison:
    """Cross-validate a fitted ranker's settings in five folds, at its horizon.

    Parameters
    ----------
    ranker : estimator
        One of this library's.
    X, y, ids, on_progress, sample_weight, groups, strata
        As in `compare`.
    baselines : bool
        Gather all that a report shows: Cox, the logistic model and the forest on the same folds, and the ranker's
        held-out probabilities and importance.
    label : str
        The ranker's name in the table.

    Returns
    -------
    Comparison
        With the ranker as its reference.
    """
    covariates, categorical, seed, n_jobs = (getattr(ranker, name, None) for name in _SETTINGS)
    subjects = Subjects(X, y, ids, covariates, categorical, sample_weight, groups, strata)
    seed = seed if isinstance(seed, int) else 0
    estimators, examine, time = {label: for_refits(ranker, subjects)}, None, ranker._one_time(None).item()
    if baselines:
        settings = names_of(subjects.typed), as_names(categorical), ranker.tau_, seed, strata is not None
        estimators |= {name: build_method(name, *settings) for name in _BASELINES if name != label}
        examine = partial(_examine, time, leading_columns(ranker, X))
    folds = subjects.folds(ranker.tau_, _FOLDS, 1, seed)
    methods = {name: (estimator, subjects.typed) for name, estimator in estimators.items()}
    fits = fit_folds(methods, subjects, folds, examine, n_jobs=n_jobs, on_progress=on_progress)
    comparison = tabulate(fits, subjects, folds, ranker.tau_, repeats=1, required=label)
    if not baselines:
        return comparison

    chances, importances = zip(*(fit.details for fit in fits[label]), strict=True)
    probability = np.concatenate(chances)[np.argsort(np.concatenate(folds))]
    once = np.unique(subjects.subject, return_index=True)[1]  # a subject's further rows would narrow the intervals
    risk = comparison.risks[label].to_numpy()
    falls = mean_importance([fold for fold in importances if fold is not None])
    held_out = HeldOut(subjects.y[once], risk[once], probability[once], time, falls, **subjects.design(once))
    return replace(comparison, held_out=held_out)


def _examine(
    time: float, columns: list[Hashable], fitted: Any, X: Any, y: np.ndarray, **design: Any
) -> tuple[np.ndarray, Any]:
    """Return a fold's probabilities and importance. The longest-followed subject may be missing from its fit."""
    time = min(time, fitted.last_time_)
    chances = probability_of(fitted, X, time, read_outcome(y).entry, design.get("strata"))
    try:
        return chances, importance(fitted, X, y, time, columns, **design)
    except NoComparablePair:  # a small centre
        return chances, None
