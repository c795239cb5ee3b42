"""Kernels that grow randomised survival trees on a time grid.

A tree is three arrays over its nodes, and its leaves' curves of hazards. Node k sends a subject to ``child[k]`` if
covariate ``feature[k]`` is at most ``cut[k]``, and otherwise to ``child[k] + 1``. A leaf has feature -1, and its
``child`` is its row among the curves. Indices are unsigned, since Numba tests a signed one for being negative.
Only the last function is called from Python; the others get no wrapper for that, which would be slow to compile.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

MIN_LEAF = 3  # subjects, so that no leaf is one person's outcome
CUTS_PER_FEATURE = 2  # few random cuts keep the trees unlike each other, and need no sort
CROSSING_ALLOWANCE = 3.0  # the chi-squared of early against late risk counts only beyond what noise often gives
_ROUNDS = 4  # times the covariates to be tried, after which a node gives up on finding usable ones
_REDRAWS = 8  # of a second subject, until their value differs from the first's
_UNIT = 2.0**24  # of the log-rank terms. They are whole numbers, since the compiler may not vectorise a sum of floats

Tree = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # feature, child, cut and the leaves' curves


class Growth(NamedTuple):
    """What the trees of a forest are grown from.

    Attributes
    ----------
    columns : ndarray of shape (p, n)
    spans : ndarray of shape (n, 2)
        A subject is at risk from the first of these steps up to the second.
    counts : ndarray of shape (n, 2)
        A subject's weight and their failures.
    candidates : ndarray
        Covariates are drawn evenly from these, until `n_tried` have given a usable split.
    min_failures : float
        In a leaf, seen or expected.
    borrowed : float
        The subjects that a parent's hazard counts for in its children.
    """

    columns: np.ndarray
    spans: np.ndarray
    counts: np.ndarray
    candidates: np.ndarray
    n_tried: int
    min_failures: float
    borrowed: float


def grow_trees(growth: Growth, sample: int, n_steps: int, seeds: np.ndarray) -> list[Tree]:
    """Grow a tree for each seed, on its own `sample` of the subjects, in one call that other threads can run beside."""
    shape = len(seeds), 2 * (sample // MIN_LEAF) + 1
    feature, child = np.empty((2, *shape), np.int32)
    cut, curves, sizes = np.empty(shape), np.empty((*shape, n_steps), np.float32), np.empty(len(seeds), np.int64)
    scratch = _Scratch(
        rows=np.empty(sample, np.uint32),
        values=np.empty(sample),
        terms=np.empty((3, sample), np.int64),
        table=np.zeros((5, n_steps + 1)),
        waiting=np.empty((shape[1], 3), np.int64),
        state=np.empty(1, np.uint64),
    )
    _grow_all(growth, scratch, seeds, feature, child, cut, curves, sizes)
    return [
        (feature[k, :size].copy(), child[k, :size].copy(), cut[k, :size].copy(), curves[k, : (size + 1) // 2].copy())
        for k, size in enumerate(sizes.tolist())
    ]


class _Scratch(NamedTuple):
    rows: np.ndarray  # the tree's subjects; each node has a run of them
    values: np.ndarray  # one covariate of a node's subjects
    terms: np.ndarray  # their log-rank terms
    table: np.ndarray  # sums for each step of the grid
    waiting: np.ndarray  # a stack of nodes, each with the start and the stop of its run
    state: np.ndarray  # of the random numbers


@register_jitable
def _draw(state: np.ndarray) -> float:
    """Return a uniform number in [0, 1) from a linear congruential generator. Mutates ``state``."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(11)) / 9007199254740992.0


@register_jitable
def _describe(growth: Growth, scratch: _Scratch, rows: np.ndarray, borrowed: float, curve: np.ndarray) -> float:
    """Fill ``curve`` with a node's hazards, and the scratch with its subjects' log-rank terms; return its failures.

    The terms are the expected failures, the observed ones, and their difference weighted by a contrast of early and
    late times, which detects curves that cross. Where nobody is at risk, ``curve`` keeps the parent's hazard, which
    elsewhere counts for ``borrowed`` subjects.
    """
    spans, counts, table, terms = growth.spans, growth.counts, scratch.table, scratch.terms
    hazard, leaving, contrast, total, contrasted = table[0], table[1], table[2], table[3], table[4]
    for k in range(len(hazard)):
        hazard[k] = leaving[k] = 0.0
    failures = at_risk = earlier = 0.0
    for row in rows:
        if spans[row, 0]:
            leaving[spans[row, 0]] -= counts[row, 0]
        else:
            at_risk += counts[row, 0]
        leaving[spans[row, 1]] += counts[row, 0]
        hazard[spans[row, 1]] += counts[row, 1]
        failures += counts[row, 1]
    at_risk -= leaving[0]
    for k in range(1, len(hazard)):
        contrast[k] = 3.46 * ((earlier + hazard[k] / 2) / (failures + 1e-9) - 0.5)  # of variance 1 over the failures
        earlier += hazard[k]
        hazard[k] /= (at_risk if at_risk > hazard[k] else hazard[k]) + 1e-9
        if at_risk > 1e-9:  # weights that cancel leave a rounding error
            curve[k - 1] = hazard[k] + (curve[k - 1] - hazard[k]) * borrowed / (at_risk + borrowed)
        at_risk -= leaving[k]
        total[k] = total[k - 1] + hazard[k]
        contrasted[k] = contrasted[k - 1] + hazard[k] * contrast[k]
    for q in range(len(rows) if failures > 2 * growth.min_failures else 0):
        row = rows[q]
        entered, left, weight, observed = spans[row, 0], spans[row, 1], counts[row, 0] * _UNIT, counts[row, 1] * _UNIT
        terms[0, q] = weight * (total[left] - total[entered])
        terms[1, q] = observed
        terms[2, q] = observed * contrast[left] - weight * (contrasted[left] - contrasted[entered])
    return failures


@register_jitable
def _gain(values: np.ndarray, terms: np.ndarray, n: int, threshold: float, failures: float, least: float) -> float:
    """Return the log-rank statistic of a split of n subjects, or -1 if a side has too few subjects or failures."""
    size = first = second = third = 0
    for q in range(n):
        left = -int(values[q] <= threshold)  # all bits set, or none
        size -= left
        first += left & terms[0, q]
        second += left & terms[1, q]
        third += left & terms[2, q]
    expected, observed, crossing = first / _UNIT, second / _UNIT, third / _UNIT
    if size < MIN_LEAF or n - size < MIN_LEAF:
        return -1.0
    # Either the expected or the observed failures may qualify a side, so a small group at high risk can be split off.
    if (expected < least and observed < least) or (failures - expected < least and failures - observed < least):
        return -1.0
    share, surplus = size / n, observed - expected
    variance = (failures * share * (1 - share) + expected * (1 - expected / failures)) / 2
    crossed = crossing * crossing / variance - CROSSING_ALLOWANCE
    return surplus * surplus / variance + (crossed if crossed > 0 else 0.0)


@register_jitable
def _best_split(growth: Growth, scratch: _Scratch, rows: np.ndarray, failures: float) -> tuple[int, float]:
    """Return the covariate and the cut of the best among a few random splits. The covariate is -1 if none will do."""
    columns, candidates, values, state, n = growth.columns, growth.candidates, scratch.values, scratch.state, len(rows)
    best, feature, cut, tried = -1.0, -1, 0.0, 0
    for _ in range(_ROUNDS * growth.n_tried if failures > 2 * growth.min_failures else 0):
        candidate, usable, gathered = candidates[int(_draw(state) * len(candidates))], 0, False
        for _ in range(CUTS_PER_FEATURE):
            one = other = columns[candidate, rows[int(_draw(state) * n)]]
            for _ in range(_REDRAWS):
                other = columns[candidate, rows[int(_draw(state) * n)]]
                if other != one:
                    break
            if other == one:  # as is usual for a rare level, which so costs no pass over the subjects
                continue
            for q in range(0 if gathered else n):
                values[q] = columns[candidate, rows[q]]
            threshold, gathered = one + _draw(state) * (other - one), True
            gain = _gain(values, scratch.terms, n, threshold, failures, growth.min_failures)
            usable |= gain >= 0
            if gain > best:
                best, feature, cut = gain, candidate, threshold
        tried += usable
        if tried == growth.n_tried:
            break
    return feature, cut


@register_jitable
def _grow(
    growth: Growth, scratch: _Scratch, feature: np.ndarray, child: np.ndarray, cut: np.ndarray, curves: np.ndarray
) -> int:
    """Grow a tree on the scratch's rows, with a curve for every node, and return its number of nodes.

    It goes depth first, so that a small node's subjects stay in the processor's cache for all below it.
    """
    waiting, n_waiting, n_nodes = scratch.waiting, 1, 1
    waiting[0, 0], waiting[0, 1], waiting[0, 2] = 0, 0, len(scratch.rows)
    for k in range(curves.shape[1]):
        curves[0, k] = 0.0
    while n_waiting:
        n_waiting -= 1
        node, start, stop = waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2]
        rows = scratch.rows[start:stop]
        failures = _describe(growth, scratch, rows, growth.borrowed if node else 0.0, curves[node])
        feature[node], cut[node] = _best_split(growth, scratch, rows, failures)
        if feature[node] < 0:
            continue
        column, threshold, n_left = growth.columns[feature[node]], cut[node], np.uint64(0)
        for q in range(len(rows)):
            row = rows[q]
            rows[q], rows[n_left] = rows[n_left], row
            n_left += np.uint64(column[row] <= threshold)
        child[node], middle = n_nodes, start + np.int64(n_left)
        for first, last in ((start, middle), (middle, stop)):
            waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2] = n_nodes, first, last
            for k in range(curves.shape[1]):
                curves[n_nodes, k] = curves[node, k]
            n_waiting, n_nodes = n_waiting + 1, n_nodes + 1
    return n_nodes


@njit(cache=True, nogil=True, error_model="numpy")
def _grow_all(
    growth: Growth,
    scratch: _Scratch,
    seeds: np.ndarray,
    feature: np.ndarray,
    child: np.ndarray,
    cut: np.ndarray,
    curves: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Fill a row of each of the last five arrays for each seed. The leaves' curves are moved to the front."""
    rows, n = scratch.rows, len(growth.spans)
    for tree in range(len(seeds)):
        scratch.state[0], taken, subject = seeds[tree], 0, 0
        while taken < len(rows):  # Knuth's selection sampling
            rows[taken] = subject
            taken += _draw(scratch.state) * (n - subject) < len(rows) - taken
            subject += 1
        sizes[tree], leaves = _grow(growth, scratch, feature[tree], child[tree], cut[tree], curves[tree]), 0
        for node in range(sizes[tree]):
            if feature[tree, node] < 0:
                child[tree, node] = leaves
                for k in range(curves.shape[2]):
                    curves[tree, leaves, k] = curves[tree, node, k]
                leaves += 1
