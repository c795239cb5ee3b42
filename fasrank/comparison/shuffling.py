"""How much each column adds to a model's accuracy on subjects that it was not fitted on."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fasrank.metrics import Estimate, concordance, scoring_time
from fasrank.metrics.estimates import interval_columns
from fasrank.metrics.scoring import probability_of
from fasrank.pairs.rows import spread
from fasrank.survival.alignment import aligned, require_outcome_for_each
from fasrank.survival.columns import as_names, as_table, require_columns
from fasrank.survival.errors import TableWarning
from fasrank.survival.groups import read_strata
from fasrank.survival.mismatch import unjudged
from fasrank.survival.outcome import read_outcome

MOST_COLUMNS = 50  # each costs several predictions of the whole table
_MOST_SUBJECTS = 5000  # enough to know a fall in the C-index to about 0.002
_SHUFFLES = 5


def importance(
    model: Any,
    X: Any,
    y: Any,
    time: float | None = None,
    columns: Iterable[Hashable] | None = None,
    seed: int = 0,
    *,
    sample_weight: Any = None,
    strata: Any = None,
) -> pd.DataFrame:
    """Measure how far Uno's C of the predicted probabilities falls when each column is shuffled among the subjects.

    Columns that say the same thing stand in for each other, so each of them may seem to matter little.

    Parameters
    ----------
    model : estimator
        One of this library's, fitted.
    X, y
        Subjects that it was not fitted on. Of more than 5,000, an even sample is used.
    time : float, optional
        The horizon, as in `fasrank.metrics.validate`.
    columns : list, optional
        By default all that the model uses or, of more than 50, those most correlated with its predictions.
    seed : int
    sample_weight, strata : array-like of shape (n,), optional
        As in `fasrank.concordance`. Under delayed entry the probabilities are not given entry, as in `validate`.

    Returns
    -------
    DataFrame
        By column, largest first: the mean fall over five shuffles as ``importance``, with its ``standard_error`` and
        95% interval (``low``, ``high``) for this fitted model.
    """
    observed = read_outcome(aligned(X, y, "X and y"), aligned(X, sample_weight, "X and sample_weight"))
    y, table = observed.to_outcome(), as_table(X)
    require_outcome_for_each(len(table), len(y))
    time = scoring_time(y, model.tau_, observed.weight) if time is None else time
    names = as_names(columns) or leading_columns(model, table)
    counted, rng = np.flatnonzero(observed.weight), np.random.default_rng(seed)
    rows = counted[spread(len(counted), _MOST_SUBJECTS)]
    if strata is not None:
        codes, labels = read_strata(aligned(X, strata, "X and strata"), len(y))
        strata = labels[codes]
    own_chances = probability_of(model, table, time, strata=strata)[rows]
    sample, y, strata = pd.DataFrame(table).iloc[rows], y[rows], None if strata is None else strata[rows]
    score = partial(concordance, y, tau=time, sample_weight=observed.weight[rows], strata=strata)
    whole = score(own_chances)
    if not set(model.covariates_.report_.used) <= set(sample.columns):  # the model took the columns by position
        sample = sample.set_axis(model.covariates_.columns_, axis=1)
    require_columns(names, sample.columns, "whose importance was asked for")

    copies = sample.iloc[np.tile(np.arange(len(y)), _SHUFFLES)]
    shuffles = np.concatenate([rng.permutation(len(y)) for _ in range(_SHUFFLES)])
    falls, copied_strata = {}, None if strata is None else np.tile(strata, _SHUFFLES)
    with unjudged(), warnings.catch_warnings(action="ignore", category=TableWarning):
        for name in names:
            shuffled = copies.copy(deep=False)
            shuffled[name] = sample[name].array[shuffles]
            chances = probability_of(model, shuffled, time, strata=copied_strata)
            scores = [score(chance) for chance in chances.reshape(_SHUFFLES, -1)]
            influence = whole.influence - np.mean([each.influence for each in scores], axis=0)
            fall = whole.estimate - np.mean([each.estimate for each in scores])
            falls[name] = Estimate(float(fall), float(np.linalg.norm(influence * whole.spread)))
    return _tabulate(falls)


def mean_importance(folds: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Average the importance of the same columns over folds that share no subject."""
    mean = pd.concat([fold["importance"] for fold in folds], axis=1).mean(axis=1)
    variance = pd.concat([fold["standard_error"] ** 2 for fold in folds], axis=1).sum(axis=1)
    return _tabulate({name: Estimate(mean[name], np.sqrt(variance[name]) / len(folds)) for name in mean.index})


def leading_columns(model: Any, X: Any) -> list[Hashable]:
    """Return the columns that a model uses or, in a wide table, those most correlated with its predictions."""
    covariates = model.covariates_
    used = list(covariates.report_.used)
    if len(used) <= MOST_COLUMNS:
        return used
    chance = model.predict(X) if hasattr(model, "strata_") else model.predict_probability(X)
    strength = np.abs((chance - chance.mean()) @ covariates.matrix(X))
    strongest = dict.fromkeys(used[covariates.sources_[j]] for j in np.argsort(-strength, kind="stable"))
    return list(strongest)[:MOST_COLUMNS]


def _tabulate(falls: dict[Hashable, Estimate]) -> pd.DataFrame:
    rows = [{"importance": fall.estimate, **interval_columns(fall)} for fall in falls.values()]
    table = pd.DataFrame(rows, pd.Index(list(falls), name="column", tupleize_cols=False))
    return table.sort_values("importance", ascending=False, kind="stable")
