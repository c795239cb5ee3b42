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


def stand_ins(X: np.ndarray, sources: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Make up subjects, each of whose columns is drawn on its own from its distribution in `X`.

    A row that many subjects share names nobody, and is drawn whole as often as it occurs.
    """
    rng = np.random.default_rng(seed)
    made = np.empty((count, X.shape[1]))
    for source in np.unique(sources):
        columns = np.flatnonzero(sources == source)
        made[:, columns] = X[np.ix_(rng.integers(len(X), size=count), columns)]
        if len(columns) == 1:
            made[:, columns[0]] = _without_rare_values(made[:, columns[0]], np.sort(X[:, columns[0]]), rng)
    row, drawn = distinct_rows(X)[1], rng.integers(len(X), size=count)
    common = np.bincount(row)[row[drawn]] >= max(FEWEST_POOLED, len(X) / _STAND_IN_KNOTS)
    made[common] = X[drawn[common]]
    return made


def _without_rare_values(values: np.ndarray, ordered: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Replace each value that few subjects have by one near it, between two blurred quantiles."""
    below = np.searchsorted(ordered, values)
    sharing = np.searchsorted(ordered, values, side="right") - below
    knots = blurred_quantiles(ordered, _STAND_IN_KNOTS)
    near = np.interp((below + sharing * rng.random(len(values))) / len(ordered), mid_shares(ordered, knots), knots)
    return np.where(sharing >= FEWEST_POOLED, values, near)
