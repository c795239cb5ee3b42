"""What a fitted ranker's own training table says of its accuracy."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fasrank.comparison.cross_validation import Comparison, HeldOut, fit_folds, tabulate
from fasrank.comparison.folds import Subjects
from fasrank.comparison.methods import build_method, for_refits
from fasrank.comparison.shuffling import importance, leading_columns, mean_importance
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.survival.columns import as_names, names_of

_FOLDS = 5
_BASELINES = ("cox", "logistic", "forest")


def cross_validate(
    ranker: PairwiseRanker,
    X: Any,
    y: Any,
    ids: Any = None,
    on_progress: Callable[[int, int], None] | None = None,
    baselines: bool = False,
    label: str = "model",
) -> Comparison:
    """Cross-validate a fitted ranker's settings in five folds, at its horizon.

    Parameters
    ----------
    ranker : PairwiseRanker
    X, y, ids, on_progress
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
    subjects = Subjects(X, y, ids, ranker.covariates, ranker.categorical)
    seed = ranker.random_state if isinstance(ranker.random_state, int) else 0
    estimators, examine, time = {label: for_refits(ranker, subjects)}, None, min(ranker.tau_, ranker.last_time_)
    if baselines:
        settings = names_of(subjects.typed), as_names(ranker.categorical), ranker.tau_, seed
        estimators |= {name: build_method(name, *settings) for name in _BASELINES if name != label}
        examine = partial(_examine, time, leading_columns(ranker, X))
    folds = subjects.folds(ranker.tau_, _FOLDS, 1, seed)
    methods = {name: (estimator, subjects.typed) for name, estimator in estimators.items()}
    fits = fit_folds(methods, subjects, folds, examine, n_jobs=ranker.n_jobs, on_progress=on_progress)
    comparison = tabulate(fits, subjects, folds, ranker.tau_, repeats=1, required=label)
    if not baselines:
        return comparison

    chances, importances = zip(*(fit.details for fit in fits[label]), strict=True)
    probability = np.concatenate(chances)[np.argsort(np.concatenate(folds))]
    once = np.unique(subjects.subject, return_index=True)[1]  # a subject's further rows would narrow the intervals
    risk = comparison.risks[label].to_numpy()
    held_out = HeldOut(subjects.y[once], risk[once], probability[once], time, mean_importance(importances))
    return replace(comparison, held_out=held_out)


def _examine(time: float, columns: list[Hashable], fitted: Any, X: Any, y: np.ndarray) -> tuple[np.ndarray, Any]:
    """Return a fold's probabilities and importance. The longest-followed subject may be missing from its fit."""
    time = min(time, fitted.last_time_)
    return fitted.predict_probability(X, time), importance(fitted, X, y, time, columns)
