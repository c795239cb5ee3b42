"""Compare methods on one table by cross-validation, all on the same folds."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from fasrank.comparison.fits import FoldFit, FoldTask, fit_fold, run_locally
from fasrank.comparison.folds import CannotCompare, draw_folds, number_subjects
from fasrank.comparison.methods import build_method, method_names
from fasrank.metrics import concordance
from fasrank.metrics.estimates import Share, difference_columns, interval_columns
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.survival.censoring import horizon
from fasrank.survival.column_types import typed_table
from fasrank.survival.columns import as_names, as_table, names_of, require_columns
from fasrank.survival.outcome import outcome, split_outcome
from fasrank.survival.screening import mid_ranks, screen
from fasrank.system.cores import cores
from fasrank.system.options import option

Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[tuple[int, Any]]]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The cross-validated accuracy of several methods.

    Attributes
    ----------
    table : DataFrame
        One row for each method, best first: ``uno`` with its ``standard_error`` and 95% interval (``low``, ``high``),
        ``harrell``, the paired ``difference`` in Uno's C from `reference` with its interval and ``p_value``, the median
        ``seconds`` to fit and rank one fold, and the ``error`` of a method that failed.
    risks : DataFrame
        For each subject and method, the risk percentile given by a model that did not train on that subject.
    y : structured array
        The subjects' outcomes.
    reference : str
        The first method asked for that did not fail.
    tau, folds, repeats
        As used.
    """

    table: pd.DataFrame
    risks: pd.DataFrame
    y: np.ndarray
    reference: str
    tau: float
    folds: int
    repeats: int

    def to_text(self) -> pd.DataFrame:
        """Return the methods that ran, with their figures rounded for reading.

        Returns
        -------
        DataFrame of str
        """
        rows = {
            name: [
                f"{row['uno']:.3f} ({row['low']:.3f} to {row['high']:.3f})",
                f"{row['harrell']:.3f}",
                "-"
                if name == self.reference
                else f"{row['difference']:+.3f} ({row['difference_low']:+.3f} to {row['difference_high']:+.3f})",
                f"{row['seconds']:.3f}",
            ]
            for name, row in self.table[self.table["error"] == ""].iterrows()
        }
        columns = ["Uno's C (95% interval)", "Harrell's C", f"Difference from {self.reference}", "Seconds"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis(columns="Method")

    def __str__(self) -> str:
        failures = [f"{name} failed: {error}" for name, error in self.table["error"].items() if error]
        return "\n".join([self.to_text().to_string(col_space=12), *failures])


def compare(
    X: Any,
    y: Any,
    methods: Sequence[str] | Mapping[str, Any] | None = None,
    *,
    ids: Any = None,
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
    subjects were scored, but not for how the fits would vary with other training subjects.

    Parameters
    ----------
    X : DataFrame or array of shape (n, p)
    y : structured array of shape (n,)
    methods : list of str or dict, optional
        Names from `method_names` (by default all), or a dict from labels to such names, to unfitted estimators,
        or to anything that `PairwiseRanker` takes as its ``model``.
    ids : sequence, optional
        Rows with one id stay in one fold. By default, the index of `X`.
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
    time, event = split_outcome(y)
    y, X, listed, coded = outcome(time, event), as_table(X), as_names(covariates), as_names(categorical)
    if len(X) != len(y):
        raise ValueError(f"X has {len(X):,} rows but y has {len(y):,}. Give one outcome for each subject.")
    if listed:
        require_columns(listed, names_of(X), f"which is listed in {option('covariates')}")
        X = pd.DataFrame(X)[listed]
    typed = typed_table(X, coded)
    screen(typed, time, event, listed)
    scored_until = horizon(time, event, tau)
    index = getattr(X, "index", None)
    subject = number_subjects(index if ids is None else ids, len(y))
    held_out = draw_folds(event & (time < scored_until), subject, folds, repeats, seed)

    chosen = methods if isinstance(methods, Mapping) else {name: name for name in as_names(methods) or method_names()}
    estimators = {str(label): build_method(method, names_of(X), coded, tau, seed) for label, method in chosen.items()}
    # The user's own estimator gets the table as it was given.
    tables = {str(label): typed if isinstance(method, str) else X for label, method in chosen.items()}
    tasks = [FoldTask(estimators[label], tables[label], y, rows) for rows in held_out for label in estimators]
    results: list[Any] = [None] * len(tasks)
    run = mapper or partial(run_locally, n_methods=len(estimators), workers=cores(n_jobs))
    for done, (position, result) in enumerate(run(fit_fold, tasks), 1):
        results[position] = result
        if on_progress:
            on_progress(done, len(tasks))
    fits = {label: results[first :: len(estimators)] for first, label in enumerate(estimators)}
    table, risks, reference = _tabulate(fits, y, subject, held_out, scored_until)
    return Comparison(table, pd.DataFrame(risks, index) / repeats, y, reference, scored_until, folds, repeats)


def compare_with_baselines(
    ranker: PairwiseRanker,
    X: Any,
    y: Any,
    label: str,
    ids: Any = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Cross-validate a fitted ranker's settings, under `label`, beside Cox, the logistic model and the forest.

    Parameters
    ----------
    ranker : PairwiseRanker
    X, y, ids, on_progress
        As in `compare`.
    label : str

    Returns
    -------
    Comparison
    """
    own = clone(ranker).set_params(backend="auto", time_limit=None, n_jobs=1)
    methods = {label: own} | {name: name for name in ("cox", "logistic", "forest") if name != label}
    settings: dict[str, Any] = {
        "covariates": ranker.covariates,
        "categorical": ranker.categorical,
        "seed": ranker.random_state,
        "n_jobs": ranker.n_jobs,
    }
    return compare(X, y, methods, ids=ids, tau=ranker.tau, on_progress=on_progress, **settings)


def _tabulate(
    fits: dict[str, list[Any]], y: np.ndarray, subject: np.ndarray, held_out: list[np.ndarray], tau: float
) -> tuple[pd.DataFrame, dict[str, Any], str]:
    """Return the table, each subject's summed percentiles, and the reference method."""
    rows: dict[str, dict[str, Any]] = {}
    risks, scores = {}, {}
    for label, results in fits.items():
        if failures := [result.message for result in results if not isinstance(result, FoldFit)]:
            rows[label] = {"error": failures[0]}
            continue
        folds = [(fold, fit.risk) for fold, fit in zip(held_out, results, strict=True)]
        risks[label] = sum(np.bincount(fold, mid_ranks(risk), len(y)) for fold, risk in folds)
        uno = scores[label] = _mean_uno(folds, y, subject, tau)
        rows[label] = {
            "uno": uno.estimate,
            **interval_columns(uno),
            "harrell": np.mean([concordance(y[fold], risk, "harrell").estimate for fold, risk in folds]),
            **difference_columns(uno - next(iter(scores.values()))),
            "seconds": np.median([fit.seconds for fit in results]),
            "error": "",
        }
    if not scores:
        label, row = next(iter(rows.items()))
        raise CannotCompare("No method could be fitted.", f"{label} failed with: {row['error']}")
    reference = next(iter(scores))
    table = pd.DataFrame.from_dict(rows, orient="index", columns=list(rows[reference])).rename_axis("method")
    return table.sort_values("uno", ascending=False, kind="stable"), risks, reference


def _mean_uno(folds: list[tuple[np.ndarray, np.ndarray]], y: np.ndarray, subject: np.ndarray, tau: float) -> Share:
    """Return the mean of Uno's C over folds, given as their rows and risks. One subject's rows err together."""
    estimate, influence = 0.0, np.zeros(len(y))
    for rows, risk in folds:
        score = concordance(y[rows], risk, tau=tau, train=y)
        estimate += score.estimate / len(folds)
        influence[rows] += score.influence / len(folds)
    disjoint = min(y["event"].sum(), (subject.max() + 1) // 2)
    return Share(estimate, disjoint, partial(np.bincount, subject, influence))
