"""Summaries of the training subjects that a model may keep, since none holds a value of any one of them."""

import numpy as np

from fasrank.pairs.rows import distinct_rows

FEWEST_POOLED = 3  # subjects behind any number that is kept
_TAIL = 0.005  # the share at each end that no quantile reaches, as it is where typing errors lie
_STAND_IN_KNOTS = 20


def blurred_quantiles(ordered: np.ndarray, count: int) -> np.ndarray:
    """Return at most ``count`` distinct quantiles of sorted values, each the mean of a few that no other one uses."""
    n, width = len(ordered), min(FEWEST_POOLED, len(ordered))
    margin = max(int(_TAIL * n) - width // 2, 0)
    starts = np.linspace(margin, n - width - margin, min(count, (n - 2 * margin) // width)).astype(np.int64)
    windows = ordered[starts[:, None] + np.arange(width)]
    return np.unique(np.clip(windows.mean(axis=1), windows[:, 0], windows[:, -1]))  # a mean of ties may round off them


def mid_shares(ordered: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return the share of the sorted values that lies below each knot, with ties counting half."""
    return (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")) / (2 * len(ordered))


def common_values(ordered: np.ndarray, shares: np.ndarray, n_knots: int) -> np.ndarray:
    """Return the sorted values at these shares, or for one that few subjects have, a value near it that none has."""
    values, knots = ordered[(shares * len(ordered)).astype(np.int64)], blurred_quantiles(ordered, n_knots)
    sharing = np.searchsorted(ordered, values, side="right") - np.searchsorted(ordered, values)
    return np.where(sharing >= FEWEST_POOLED, values, np.interp(shares, mid_shares(ordered, knots), knots))


def stand_ins(X: np.ndarray, sources: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Make up subjects, each of whose columns is drawn on its own from its distribution in `X`.

    A row that many subjects share names nobody, and is drawn whole as often as it occurs.
    """
    rng = np.random.default_rng(seed)
    made = np.empty((count, X.shape[1]))
    for source in np.unique(sources):
        columns = np.flatnonzero(sources == source)
        if len(columns) == 1:
            made[:, columns[0]] = common_values(np.sort(X[:, columns[0]]), rng.random(count), _STAND_IN_KNOTS)
        else:
            made[:, columns] = X[np.ix_(rng.integers(len(X), size=count), columns)]
    row, drawn = distinct_rows(X)[1], rng.integers(len(X), size=count)
    common = np.bincount(row)[row[drawn]] >= max(FEWEST_POOLED, len(X) / _STAND_IN_KNOTS)
    made[common] = X[drawn[common]]
    return made
