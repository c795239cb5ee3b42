"""Measures of association that the screen shares."""

from math import lgamma, log

import numpy as np

MIN_ROWS = 10  # in fewer, chance alone makes honest columns look like leaks
UNLIKELY = log(3e4)  # the least `surprise` that counts


def mid_ranks(values: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """Return the share of the values below each one, counting equal ones as half."""
    codes = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(codes, weight)
    return ((np.cumsum(counts) - counts / 2) / counts.sum())[codes]


def correlation(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return Pearson's correlation with `target` along the last axis, passing over NaN. It is 0 for a constant."""
    known, sides = ~np.isnan(values), []
    for side in (values, target):
        if known.all() and known.size:
            centred = side - side.mean(axis=-1, keepdims=True)
        else:
            mean = np.where(known, side, 0).sum(axis=-1, keepdims=True) / np.maximum(known.sum(-1, keepdims=True), 1)
            centred = np.where(known, side - mean, 0)
        sides.append(centred / np.abs(centred).max(axis=-1, keepdims=True, initial=1e-300))
    first, second = sides
    norm = np.sqrt((first * first).sum(axis=-1) * (second * second).sum(axis=-1))
    return (first * second).sum(axis=-1) / np.maximum(norm, 1e-300)


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return Spearman's correlation of two arrays without gaps."""
    return float(correlation(mid_ranks(first), mid_ranks(second)))


def log_choose(n: float, k: float) -> float:
    """Return the logarithm of the binomial coefficient."""
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def surprise(marked: np.ndarray, group: np.ndarray) -> float:
    """Return minus the log of the chance that just so many of the `marked` rows would fall in the `group`."""
    inside, total, size = int((marked & group).sum()), int(marked.sum()), int(group.sum())
    return log_choose(len(group), total) - log_choose(size, inside) - log_choose(len(group) - size, total - inside)


def only_among(marked: np.ndarray, group: np.ndarray, least_share: float) -> bool:
    """Some of the `group` are `marked`, and but for a few slips nobody else."""
    if marked.all():
        return False
    inside, outside = marked[group].mean(), marked[~group].mean()
    return inside > least_share and outside <= 0.04 * inside and surprise(marked, group) > UNLIKELY
