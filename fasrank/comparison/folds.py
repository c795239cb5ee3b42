"""A training table whose rows are grouped into subjects, so that no subject is both trained on and scored."""

import heapq
import warnings
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from fasrank.survival.alignment import aligned, require_outcome_for_each
from fasrank.survival.column_types import typed_table
from fasrank.survival.columns import as_names, as_table, names_of, require_columns
from fasrank.survival.design import Design
from fasrank.survival.groups import fold_groups, joined, read_groups, read_strata
from fasrank.survival.outcome import read_outcome
from fasrank.survival.screening import screen
from fasrank.system.errors import AdvisedError
from fasrank.system.options import option

_JITTER = 0.3  # of the log of a group's size: enough for repeats to deal the groups differently


class CannotCompare(AdvisedError):
    """The table cannot be cross-validated."""


class Subjects:
    """A screened training table, to be split or resampled. The parameters are those of `compare`.

    Attributes
    ----------
    given, typed : DataFrame or ndarray
        The covariates as they came, and typed by all of their rows, so that every part is read alike.
    y : structured array
    observed : Observed
        The outcomes with their weights.
    strata, groups : ndarray or None
        Each row's labels.
    subject : ndarray
        Each row's subject, numbered from 0. Rows with one id, and repeated rows of one group, are one subject.
    unit : ndarray
        Likewise, what stays whole in every fold and sample: the group or, without groups, the subject.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        ids: Any,
        covariates: Iterable[Hashable] | None,
        categorical: Iterable[Hashable] | None,
        sample_weight: Any = None,
        groups: Any = None,
        strata: Any = None,
    ) -> None:
        self.observed = read_outcome(aligned(X, y, "X and y"), aligned(X, sample_weight, "X and sample_weight"))
        time, event = self.observed.time, self.observed.event
        ids, table, listed = aligned(X, ids, "X and ids"), as_table(X), as_names(covariates)
        require_outcome_for_each(len(table), len(time))
        if listed:
            require_columns(listed, names_of(table), f"which is listed in {option('covariates')}")
            table = pd.DataFrame(table)[listed]
        self.given, self.typed, self.y = table, typed_table(table, as_names(categorical)), self.observed.to_outcome()
        screen(self.typed, self.observed, listed)

        self.strata = None
        if strata is not None:
            codes, labels = read_strata(aligned(X, strata, "X and strata"), len(time))
            self.strata = labels[codes]
        rows = pd.DataFrame(self.typed)
        if ids is None:  # tables of several centres, put together, often repeat their index
            ids = rows.index if groups is None else range(len(rows))
        named = _labels(ids, len(rows), "id")
        self.groups = None if groups is None else _labels(aligned(X, groups, "X and groups"), len(rows), "group")
        pattern = pd.util.hash_pandas_object(rows, index=False).to_numpy()
        if self.groups is not None:  # rows that are alike by chance must not tie two centres together
            pattern = pattern + pd.factorize(self.groups)[0].astype(np.uint64)
        self.subject = fold_groups(pattern, time, event, read_groups(named, len(rows)))
        self.unit = self.subject if self.groups is None else joined(self.subject, self.groups)

    @property
    def designs(self) -> tuple[Design, ...]:
        """The designs that a method must honour."""
        return self.observed.designs + (Design.STRATA,) * (self.strata is not None)

    def design(self, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """Return the ``sample_weight`` and ``strata`` of some rows, where the study has them."""
        weight = self.observed.weight if Design.WEIGHTS in self.designs else None
        given = {"sample_weight": weight, "strata": self.strata}
        return {name: values[rows] for name, values in given.items() if values is not None}

    def folds(self, tau: float, folds: int, repeats: int, seed: int) -> list[np.ndarray]:
        """Return the rows of each fold. They share out the events before `tau`; few groups make fewer folds."""
        if folds < 2 or repeats < 1:
            raise ValueError(
                f"Cross-validation needs at least {option('folds', 2)} and {option('repeats', 1)}, "
                f"got {folds} and {repeats}."
            )
        time, event, weight, *_ = self.observed
        failed = event & (time < tau) & (weight > 0)
        has_event = np.bincount(self.subject, failed) > 0
        if has_event.sum() < 2 * folds:
            raise CannotCompare(
                f"{folds} folds need at least {2 * folds} events before the horizon, and there are {has_event.sum()}.",
                f"Ask for fewer with {option('folds')}, or for a later horizon with {option('tau')}.",
            )
        if self.groups is not None:
            return self._folds_of_groups(failed, folds, repeats, np.random.default_rng(seed))
        splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # having fewer censored subjects than folds does no harm
            return [np.flatnonzero(np.isin(self.subject, chosen)) for _, chosen in splitter.split(has_event, has_event)]

    def resample(self, rng: np.random.Generator) -> np.ndarray:
        """Return the rows of a bootstrap sample of whole groups, or else of whole subjects."""
        count = self.unit.max() + 1
        if count < 2:
            raise CannotCompare("All subjects are in one group, so every sample of groups would be the same.")
        draws = np.bincount(rng.integers(count, size=count), minlength=count)
        return np.repeat(np.arange(len(self.unit)), draws[self.unit])

    def _folds_of_groups(
        self, failed: np.ndarray, folds: int, repeats: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        events, sizes = np.bincount(self.unit, failed), np.bincount(self.unit)
        if (folds := min(folds, int(np.count_nonzero(events)))) < 2:
            raise CannotCompare(
                "All events before the horizon are in one group, so none can be held out.",
                "Check the groups. Those that share an id count as one.",
            )
        fold, held_out = np.empty(len(sizes), dtype=np.int64), []
        for _ in range(repeats):
            fold[events > 0] = _dealt(events[events > 0], folds, rng)
            fold[events == 0] = _dealt(sizes[events == 0], folds, rng)
            held_out += [np.flatnonzero(fold[self.unit] == index) for index in range(folds)]
        return held_out


def _labels(values: Any, n: int, name: str) -> np.ndarray:
    """Return one label for each row, with an empty one as missing."""
    labels = pd.Series(list(values), dtype=object)
    if len(labels) != n:
        raise ValueError(f"Got {len(labels):,} {name}s for {n:,} rows. Give one {name} for each row.")
    return labels.mask(labels == "").to_numpy()


def _dealt(sizes: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Return a fold for each group: roughly from the largest down, each goes to the fold that has least so far."""
    fold, loads = np.empty(len(sizes), dtype=np.int64), [(0.0, index) for index in range(folds)]
    for group in np.argsort(-sizes * rng.lognormal(0, _JITTER, len(sizes))):
        load, index = loads[0]
        fold[group] = index
        heapq.heapreplace(loads, (load + sizes[group], index))
    return fold
