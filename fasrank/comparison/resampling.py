"""How far each subject's rank would move with another training sample."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import clone

from fasrank.comparison.fits import Fit, FitTask, run_all
from fasrank.comparison.folds import CannotCompare, Subjects
from fasrank.comparison.keywords import fit_keywords
from fasrank.comparison.methods import for_refits
from fasrank.metrics import risk_of
from fasrank.survival.columns import as_table
from fasrank.system.options import option


def stability(
    ranker: Any,
    X: Any,
    y: Any,
    cohort: Any,
    top: int | None = None,
    *,
    ids: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    strata: Any = None,
    entry: Any = None,
    refits: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """Refit a model on bootstrap samples of its training subjects, and rank the cohort with each refit.

    Parameters
    ----------
    ranker : estimator
        One of this library's. If it is not fitted, a copy is fitted to `X` and `y`.
    X, y
        The training table and its outcomes.
    cohort : DataFrame or array
    top : int, optional
        The length of the list that you would act on; by default a tenth of the cohort.
    ids, seed, n_jobs, on_progress
        As in `compare`. Rows with one id, and repeated rows, are drawn together.
    sample_weight, groups, strata : array-like, optional
        Of the training table. Groups are drawn whole, so a range from a few centres is rough.
    entry : array-like, optional
        Of the cohort, as in ``rank``.
    refits : int
        From 39 on, the range leaves out 2.5% at each end. With fewer it is the whole range, and covers less.

    Returns
    -------
    DataFrame
        Under the cohort's index: the ranker's own ``rank``; the range from ``low`` to ``high`` that holds it and 95% of
        the refits' ranks; and ``in_top``, the share of the refits that put the subject among the first `top`.
        ``attrs`` has ``top`` and the number of ``refits`` that could be fitted.
    """
    size = len(as_table(cohort))
    top = math.ceil(size / 10) if top is None else top
    if top < 1 or top % 1 or refits < 2:
        raise ValueError(f"Give a whole {option('top')} of at least 1 and at least 2 refits, got {top} and {refits}.")
    columns_read = getattr(ranker, "covariates", None), getattr(ranker, "categorical", None)
    subjects = Subjects(X, y, ids, *columns_read, sample_weight, groups, strata)
    if hasattr(ranker, "n_features_in_"):
        fit_keywords(ranker, subjects.y, subjects.design())  # refuses at once what every refit would
    else:
        ranker = FitTask.of(clone(ranker), as_table(X), subjects, np.arange(len(subjects.y))).fit()
    own = rankdata(-risk_of(ranker, cohort, entry))

    estimator, rng = for_refits(ranker, subjects), np.random.default_rng(seed)
    samples = (subjects.resample(rng) for _ in range(refits))
    tasks = [FitTask.of(estimator, subjects.typed, subjects, rows, cohort=cohort, entry=entry) for rows in samples]
    results = run_all(tasks, n_jobs=n_jobs, on_progress=on_progress)
    risks = np.array([result.risk for result in results if isinstance(result, Fit)])
    if failures := [result.message for result in results if not isinstance(result, Fit)]:
        summary = f"{len(failures)} of {refits} refits failed, the first with: {failures[0]}"
        if 2 * len(failures) >= refits:
            raise CannotCompare(summary)
        warnings.warn(summary, stacklevel=2)

    first, last = (rankdata(-risks, method, axis=1) for method in ("min", "max"))
    low, high = np.quantile((first + last) / 2, [0.025, 0.975], axis=0, method="weibull")
    columns = {
        "rank": own,
        "low": np.floor(np.minimum(low, own)).astype(int),
        "high": np.ceil(np.maximum(high, own)).astype(int),
        "in_top": np.clip((top + 1 - first) / (last + 1 - first), 0, 1).mean(axis=0),  # twins share the last places
    }
    table = pd.DataFrame(columns, cohort.index if isinstance(cohort, pd.DataFrame | pd.Series) else None)
    table.attrs = {"top": int(top), "refits": len(risks)}
    return table
