"""Which rows must stay in one fold, so that no model is judged on a subject whom it has seen."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fasrank.survival.errors import Cause, Problem, TableError, locate

_FAILURES_IN_FOLD = 4  # with fewer, what is held out says nothing
_LARGEST_REPEAT = 0.1  # of the table; more rows alike than that are a common kind of subject, not one subject


def fold_groups(pattern: ArrayLike, time: np.ndarray, event: np.ndarray, ids: ArrayLike | None = None) -> np.ndarray:
    """Number the groups of rows that share an id or repeat one another, in order of first appearance.

    Parameters
    ----------
    pattern : array of shape (n,)
        Any key that is equal where the covariates are.
    time, event : ndarray of shape (n,)
    ids : array of shape (n,), optional

    Returns
    -------
    ndarray of int, shape (n,)
    """
    repeat = _repeats(_codes(pattern), _codes(2 * _codes(time) + event))
    return repeat if ids is None else joined(repeat, ids)


def joined(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Number the sets of rows that are linked by sharing a label of either kind. A missing label links nothing."""
    n = np.size(first)
    rows, others = (_codes(read_groups(labels, n)) for labels in (first, second))
    links = coo_array((np.ones(n), (rows, n + others)), shape=(2 * n, 2 * n))
    return _codes(connected_components(links, directed=False)[1][rows])


def held_out(failed: np.ndarray, groups: np.ndarray, count: int, enough: int, seed: int) -> Iterator[np.ndarray]:
    """Yield masks of whole groups to hold out, until ``enough`` failures were held out or the folds are used up.

    Given rows in order of time, the folds are alike in their outcomes. There are none if the failures are too few
    to put several in each, and a fold is passed over if it has no failure or leaves only a few.
    """
    if failed.sum() < _FAILURES_IN_FOLD * count:
        return
    groups = _codes(groups)
    has_failure = np.bincount(groups, failed) > 0
    rounds = np.tile(np.arange(count), (-(-len(has_failure) // count), 1))
    dealt = np.random.default_rng(seed).permuted(rounds, axis=1).ravel()
    fold = np.empty(len(has_failure), dtype=np.int64)
    fold[np.argsort(has_failure, kind="stable")] = dealt[: len(fold)]
    seen = 0
    for held in (fold[groups] == index for index in range(count)):
        if seen < enough and failed[held].any() and failed[~held].sum() >= _FAILURES_IN_FOLD:
            seen += failed[held].sum()
            yield held


def read_groups(groups: Any, n: int) -> np.ndarray:
    """Check a user's labels of groups, and return them as numbers. A row without a label is a group of its own."""
    codes = _codes(_labels(groups, n, "groups"))
    return np.where(codes < 0, n + np.arange(n), codes)


def read_strata(strata: Any, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Check a user's labels of strata. Return each row's number, and the labels in order of first appearance."""
    codes, labels = pd.factorize(_labels(strata, n, "strata"))
    if (codes < 0).any():
        row, place = locate(strata, int(np.argmax(codes < 0)))
        finding, advice = f"The stratum is missing in {place}.", "Give that subject one, or remove the subject."
        raise TableError(Problem(Cause.MISSING, getattr(strata, "name", None), finding, advice, row))
    return codes.astype(np.int64), labels.astype(object)


def _labels(values: Any, n: int, name: str) -> np.ndarray:
    numeric = isinstance(dtype := getattr(values, "dtype", None), np.dtype) and dtype.kind in "biuf"
    labels = np.asarray(values, dtype=None if numeric else object)
    if labels.shape not in {(n,), (n, 1)}:
        raise ValueError(f"{name} needs one label for each of the {n} rows, got shape {labels.shape}.")
    return labels.ravel()


def _repeats(pattern: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Give one number to rows that have the same covariates and outcome, unless chance explains that.

    With a few categories and a few distinct times, different subjects are often alike. Holding all of them out
    together would leave a model nothing to learn their outcome from.
    """
    n = len(pattern)
    cell = _codes(pattern * n + outcome)
    alike, same_covariates, same_outcome = (np.bincount(codes)[codes] for codes in (cell, pattern, outcome))
    alike_by_chance = (same_covariates - alike) * same_outcome / n
    repeated = (alike_by_chance < 1) & (alike <= _LARGEST_REPEAT * n)
    return _codes(np.where(repeated, cell, n + np.arange(n)))


def _codes(values: ArrayLike) -> np.ndarray:
    return pd.factorize(np.asarray(values))[0].astype(np.int64)
