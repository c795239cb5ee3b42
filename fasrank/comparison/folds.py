"""A training table whose rows are grouped into subjects, so that no subject is both trained on and scored."""

import warnings
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from fasrank.survival.alignment import aligned
from fasrank.survival.column_types import typed_table
from fasrank.survival.columns import as_names, as_table, names_of, require_columns
from fasrank.survival.groups import fold_groups, read_groups
from fasrank.survival.outcome import outcome, read_outcome, split_outcome
from fasrank.survival.screening import screen
from fasrank.system.options import option


class CannotCompare(ValueError):
    """The table cannot be cross-validated. It has `.reason` without the advice."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason} {advice}".strip())
        self.reason = reason


class Subjects:
    """A screened training table, to be split or resampled. The parameters are those of `compare`.

    Attributes
    ----------
    given, typed : DataFrame or ndarray
        The covariates as they came, and typed by all of their rows, so that every part is read alike.
    y : structured array
    subject : ndarray
        Each row's subject, numbered from 0. Rows with one id, and repeated rows, are one subject.
    """

    def __init__(
        self, X: Any, y: Any, ids: Any, covariates: Iterable[Hashable] | None, categorical: Iterable[Hashable] | None
    ) -> None:
        time, event = split_outcome(aligned(X, y, "X and y"))
        ids, table, listed = aligned(X, ids, "X and ids"), as_table(X), as_names(covariates)
        if len(table) != len(time):
            raise ValueError(f"X has {len(table):,} rows but y has {len(time):,}. Give one outcome for each subject.")
        if listed:
            require_columns(listed, names_of(table), f"which is listed in {option('covariates')}")
            table = pd.DataFrame(table)[listed]
        self.given, self.typed, self.y = table, typed_table(table, as_names(categorical)), outcome(time, event)
        screen(self.typed, read_outcome(self.y), listed)

        rows = pd.DataFrame(self.typed)
        labels = pd.Series(list(rows.index if ids is None else ids), dtype=object)
        if len(labels) != len(rows):
            raise ValueError(f"Got {len(labels):,} ids for {len(rows):,} rows. Give one id for each row.")
        pattern = pd.util.hash_pandas_object(rows, index=False)
        self.subject = fold_groups(pattern, time, event, read_groups(labels.mask(labels == ""), len(rows)))

    def folds(self, tau: float, folds: int, repeats: int, seed: int) -> list[np.ndarray]:
        """Return the rows of each fold. The folds share out the subjects who have an event before `tau`."""
        if folds < 2 or repeats < 1:
            raise ValueError(
                f"Cross-validation needs at least {option('folds', 2)} and {option('repeats', 1)}, "
                f"got {folds} and {repeats}."
            )
        strata = np.bincount(self.subject, weights=self.y["event"] & (self.y["time"] < tau)) > 0
        if strata.sum() < 2 * folds:
            raise CannotCompare(
                f"{folds} folds need at least {2 * folds} events before the horizon, and there are {strata.sum()}.",
                f"Ask for fewer with {option('folds')}, or for a later horizon with {option('tau')}.",
            )
        splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # having fewer censored subjects than folds does no harm
            return [np.flatnonzero(np.isin(self.subject, chosen)) for _, chosen in splitter.split(strata, strata)]

    def resample(self, rng: np.random.Generator) -> np.ndarray:
        """Return the rows of a bootstrap sample of whole subjects."""
        count = self.subject.max() + 1
        draws = np.bincount(rng.integers(count, size=count), minlength=count)
        return np.repeat(np.arange(len(self.subject)), draws[self.subject])
