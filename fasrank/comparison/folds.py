"""Divide a table's rows into folds, so that no subject is both trained on and scored."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from fasrank.system.options import option


class CannotCompare(ValueError):
    """The table cannot be cross-validated. It has `.reason` without the advice."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason} {advice}".strip())
        self.reason = reason


def number_subjects(ids: Any, n_rows: int) -> np.ndarray:
    """Return each row's subject, numbered from 0. Rows with one id are one subject; a row with none stands alone."""
    if ids is None:
        return np.arange(n_rows)
    if len(ids) != n_rows:
        raise ValueError(f"Got {len(ids):,} ids for {n_rows:,} rows. Give one id for each row.")
    labels = pd.Series(list(ids), dtype=object)
    codes = pd.factorize(labels.mask(labels == ""))[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(n_rows), codes))[0]


def draw_folds(scored: np.ndarray, subject: np.ndarray, folds: int, repeats: int, seed: int) -> list[np.ndarray]:
    """Return the rows of each fold. The folds share out the subjects who have a `scored` event."""
    if folds < 2 or repeats < 1:
        raise ValueError(
            f"Cross-validation needs at least {option('folds', 2)} and {option('repeats', 1)}, "
            f"got {folds} and {repeats}."
        )
    strata = np.bincount(subject, weights=scored) > 0
    if strata.sum() < 2 * folds:
        raise CannotCompare(
            f"{folds} folds need at least {2 * folds} events before the horizon, and there are {strata.sum()}.",
            f"Ask for fewer with {option('folds')}, or for a later horizon with {option('tau')}.",
        )
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # having fewer censored subjects than folds does no harm
        return [np.flatnonzero(np.isin(subject, chosen)) for _, chosen in splitter.split(strata, strata)]
