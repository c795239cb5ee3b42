"""Compare methods on one table by cross-validation, all on the same folds."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.comparison.fits import Fit, FitTask, Mapper, run_all
from fasrank.comparison.folds import CannotCompare, Subjects
from fasrank.comparison.methods import build_method, method_names
from fasrank.metrics import concordance
from fasrank.metrics.estimates import Share, difference_columns, interval_columns
from fasrank.survival.association import mid_ranks
from fasrank.survival.censoring import horizon
from fasrank.survival.columns import as_names, names_of
from fasrank.survival.outcome import read_outcome


class Accuracy(NamedTuple):
    """A cross-validated Uno's C.

    Attributes
    ----------
    estimate, low, high : float
        With its 95% interval.
    tau : float
    folds : int
    """

    estimate: float
    low: float
    high: float
    tau: float
    folds: int

    def __str__(self) -> str:
        return (
            f"{self.estimate:.3f} (95% interval {self.low:.3f} to {self.high:.3f}); "
            f"Uno's C up to time {self.tau:g}, in {self.folds} folds of the training table"
        )


class HeldOut(NamedTuple):
    """The training subjects' outcomes, and what fits that never saw them predicted for `time`."""

    y: np.ndarray
    risk: np.ndarray
    probability: np.ndarray
    time: float
    importance: pd.DataFrame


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
    held_out : HeldOut or None
        More on the reference, which `cross_validate` gathers for a report.
    """

    table: pd.DataFrame
    risks: pd.DataFrame
    y: np.ndarray
    reference: str
    tau: float
    folds: int
    repeats: int
    held_out: HeldOut | None = None

    @property
    def accuracy(self) -> Accuracy:
        """The reference's Uno's C."""
        estimate, low, high = map(float, self.table.loc[self.reference, ["uno", "low", "high"]])
        return Accuracy(estimate, low, high, self.tau, self.folds)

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
        By default, the index of `X`. Rows with one id, and rows that repeat both covariates and outcome, stay in one
        fold. They are also passed as ``groups`` to any ``fit`` that takes it.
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
    subjects = Subjects(X, y, ids, covariates, categorical)
    scored_until = horizon(read_outcome(subjects.y), tau)
    held_out = subjects.folds(scored_until, folds, repeats, seed)
    chosen = methods if isinstance(methods, Mapping) else {name: name for name in as_names(methods) or method_names()}
    built = {
        str(label): (
            build_method(method, names_of(subjects.typed), as_names(categorical), tau, seed),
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
        FitTask(estimator, table, subjects.y, subjects.subject, training, examine=None if place else examine)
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
    risks, scores = {}, {}
    for label, results in fits.items():
        if failures := [result.message for result in results if not isinstance(result, Fit)]:
            if label == required:
                raise CannotCompare(f"A fold could not be fitted: {failures[0]}")
            rows[label] = {"error": failures[0]}
            continue
        folds = [(fold, fit.risk) for fold, fit in zip(held_out, results, strict=True)]
        risks[label] = sum(np.bincount(fold, mid_ranks(risk), len(y)) for fold, risk in folds) / repeats
        uno = scores[label] = _mean_uno(folds, y, subjects.subject, tau)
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
    table = table.sort_values("uno", ascending=False, kind="stable")
    percentiles = pd.DataFrame(risks, getattr(subjects.given, "index", None))
    return Comparison(table, percentiles, y, reference, tau, len(held_out) // repeats, repeats)


def _mean_uno(folds: list[tuple[np.ndarray, np.ndarray]], y: np.ndarray, subject: np.ndarray, tau: float) -> Share:
    """Return the mean of Uno's C over folds, given as their rows and risks. One subject's rows err together."""
    estimate, influence = 0.0, np.zeros(len(y))
    for rows, risk in folds:
        score = concordance(y[rows], risk, tau=tau, train=y)
        estimate += score.estimate / len(folds)
        influence[rows] += score.influence / len(folds)
    disjoint = min(y["event"].sum(), (subject.max() + 1) // 2)
    return Share(estimate, disjoint, lambda: np.bincount(subject, influence).astype(np.float64))
