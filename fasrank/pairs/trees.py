"""Kernels that grow randomised survival trees on a time grid.

A tree is four arrays over its nodes. Node k sends a subject to ``child[k]`` if covariate ``feature[k]`` is at most
``cut[k]``, and otherwise to ``child[k] + 1``. A leaf has feature -1; once the tree is grown, its ``child`` becomes
its row among the leaves' curves of hazards.
"""

import numpy as np
from numba import njit

MIN_LEAF = 3  # subjects, so that no leaf is one person's outcome
CUTS_PER_FEATURE = 2  # few random cuts keep the trees unlike each other, and need no sort
CROSSING_ALLOWANCE = 3.0  # the chi-squared of early against late risk counts only beyond what noise often gives


@njit(cache=True, nogil=True)
def _draw(state: np.ndarray) -> float:
    """Return a uniform number in [0, 1) from a linear congruential generator. Mutates ``state``."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (state[0] >> np.uint64(11)) / 9007199254740992.0


@njit(cache=True, nogil=True)
def _describe(
    spans: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    start: int,
    stop: int,
    borrowed: float,
    curve: np.ndarray,
    table: np.ndarray,
    terms: np.ndarray,
) -> float:
    """Fill ``curve`` with a node's hazards, and ``terms`` with its subjects' log-rank terms.

    The terms are the expected failures, the observed less the expected, and that difference weighted by a contrast
    of early and late times, which detects curves that cross. Where nobody is at risk, ``curve`` keeps the parent's
    hazard, which elsewhere counts for ``borrowed`` subjects. ``table`` is scratch. Returns the number of failures.
    """
    hazard, leaving, contrast, total, contrasted = table[0], table[1], table[2], table[3], table[4]
    for k in range(len(hazard)):
        hazard[k] = leaving[k] = 0.0
    failures = 0.0
    for q in range(start, stop):
        row = rows[q]
        leaving[spans[row, 0]] -= counts[row, 0]
        leaving[spans[row, 1]] += counts[row, 0]
        hazard[spans[row, 1]] += counts[row, 1]
        failures += counts[row, 1]
    at_risk, earlier = -leaving[0], 0.0
    for k in range(1, len(hazard)):
        contrast[k] = 3.46 * ((earlier + hazard[k] / 2) / (failures + 1e-9) - 0.5)  # of variance 1 over the failures
        earlier += hazard[k]
        hazard[k] /= max(at_risk, hazard[k]) + 1e-9
        if at_risk > 1e-9:  # weights that cancel leave a rounding error
            curve[k - 1] = hazard[k] + (curve[k - 1] - hazard[k]) * borrowed / (at_risk + borrowed)
        at_risk -= leaving[k]
        total[k] = total[k - 1] + hazard[k]
        contrasted[k] = contrasted[k - 1] + hazard[k] * contrast[k]
    for q in range(start, stop):
        row = rows[q]
        entered, k, weight, observed = spans[row, 0], spans[row, 1], counts[row, 0], counts[row, 1]
        terms[q, 0] = weight * (total[k] - total[entered])
        terms[q, 1] = observed - terms[q, 0]
        terms[q, 2] = observed * contrast[k] - weight * (contrasted[k] - contrasted[entered])
    return failures


@njit(cache=True, nogil=True)
def _gain(
    column: np.ndarray,
    threshold: float,
    rows: np.ndarray,
    start: int,
    stop: int,
    terms: np.ndarray,
    failures: float,
    min_failures: float,
) -> float:
    """Return the log-rank statistic of a split, or -1 if a side has too few subjects or failures."""
    size = expected = surplus = crossing = 0.0
    for q in range(start, stop):
        left = 1.0 * (column[rows[q]] <= threshold)
        size += left
        expected += left * terms[q, 0]
        surplus += left * terms[q, 1]
        crossing += left * terms[q, 2]
    if size < MIN_LEAF or stop - start - size < MIN_LEAF:
        return -1.0
    # Either the expected or the observed failures may qualify a side, so a small group at high risk can be split off.
    if expected < min_failures and expected + surplus < min_failures:
        return -1.0
    if failures - expected < min_failures and failures - expected - surplus < min_failures:
        return -1.0
    share = size / (stop - start)
    variance = (failures * share * (1 - share) + expected * (1 - expected / failures)) / 2
    crossed = crossing * crossing / variance - CROSSING_ALLOWANCE
    return surplus * surplus / variance + (crossed if crossed > 0 else 0.0)


@njit(cache=True, nogil=True)
def grow(
    columns: np.ndarray,
    spans: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    n_tried: int,
    min_failures: float,
    borrowed: float,
    state: np.ndarray,
    tree: np.ndarray,
    cut: np.ndarray,
    curves: np.ndarray,
    table: np.ndarray,
    terms: np.ndarray,
) -> int:
    """Grow one tree on the subjects ``rows``, and return its number of nodes.

    A subject is at risk from step ``spans[i, 0]`` up to ``spans[i, 1]``; ``counts[i]`` is its weight and its failures.
    ``columns`` is covariates x subjects, and features are drawn evenly from ``candidates``. The rows of ``tree`` are
    feature, child, and each node's span in ``rows``. Mutates ``rows`` and everything from ``state`` on.
    """
    feature, child, starts, stops = tree[0], tree[1], tree[2], tree[3]
    starts[0], stops[0] = 0, len(rows)
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, stop = starts[node], stops[node]
        failures = _describe(spans, counts, rows, start, stop, borrowed if node else 0.0, curves[node], table, terms)
        feature[node], best, tried = -1, -1.0, 0
        for _ in range(4 * n_tried if failures > 2 * min_failures else 0):
            candidate = candidates[int(_draw(state) * len(candidates))]
            column, usable = columns[candidate], 0
            for _ in range(CUTS_PER_FEATURE):
                one = other = column[rows[start + int(_draw(state) * (stop - start))]]
                for _ in range(8):
                    if other == one:
                        other = column[rows[start + int(_draw(state) * (stop - start))]]
                if other != one:
                    threshold = one + _draw(state) * (other - one)
                    gain = _gain(column, threshold, rows, start, stop, terms, failures, min_failures)
                    usable |= gain >= 0
                    if gain > best:
                        best, feature[node], cut[node] = gain, candidate, threshold
            tried += usable
            if tried == n_tried:
                break
        if feature[node] >= 0:
            middle = start
            for q in range(start, stop):
                if columns[feature[node], rows[q]] <= cut[node]:
                    rows[q], rows[middle] = rows[middle], rows[q]
                    middle += 1
            child[node] = n_nodes
            starts[n_nodes], stops[n_nodes], starts[n_nodes + 1], stops[n_nodes + 1] = start, middle, middle, stop
            for k in range(curves.shape[1]):
                curves[n_nodes, k] = curves[n_nodes + 1, k] = curves[node, k]
            n_nodes += 2
        node += 1
    return n_nodes
