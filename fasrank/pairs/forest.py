"""A survival forest with random cuts."""

from functools import partial
from itertools import chain
from math import ceil

import numpy as np

from fasrank.pairs.curves import CurveMargins
from fasrank.pairs.leaves import leaf_totals
from fasrank.pairs.training import Training
from fasrank.pairs.trees import Growth, grow_trees
from fasrank.system.threads import map_in_threads

_MAX_SAMPLE = 20_000  # subjects for each tree, which bounds its time and size
_MAX_TRIED = 40  # covariates for each split, which bounds the time on a wide table
_MIN_FAILURES = 3.0  # a leaf with fewer has a curve that is mostly noise
_ENTRIES = 16  # of a lone covariate among the candidates for a split; enough to round a level's share well
_BORROWED = 8.0  # subjects' worth of the parent's hazard, where entry or weights leave a leaf's risk sets thin
_ROWS_IN_BATCH = 20_000  # over the trees that a thread grows in one call: about 5 ms of work


class SurvivalForest(CurveMargins):
    """Randomised trees, each on half of the subjects, whose leaves' hazards are averaged.

    A split is the best of a few random cuts by the log-rank test, with a second test for curves that cross.
    Leaves are sized by their number of failures, so that heavy censoring does not leave them empty.

    Parameters
    ----------
    n_trees : int
    leaf_scale : float
        A leaf has at least this multiple of the square root of a tree's failures, seen or expected, and at least 3.
        Small leaves suit a risk score; the shape of a curve needs large ones.
    effort : float
        Each split tries this multiple of the square root of the number of covariates.
    """

    def __init__(self, n_trees: int = 200, leaf_scale: float = 0.125, effort: float = 1.5) -> None:
        self.n_trees = n_trees
        self.leaf_scale = leaf_scale
        self.effort = effort

    def _learn_hazard(self, training: Training) -> None:
        if not (self.n_trees >= 1 and self.leaf_scale > 0 and self.effort > 0):
            raise ValueError(f"n_trees, leaf_scale and effort must be positive, got {self!r}.")
        (n, p), size = training.X.shape, len(training.grid)
        # Arranging the covariates by their values keeps the random draws from depending on the table's layout.
        association = training.residuals @ training.X
        self.columns_ = np.argsort(np.abs(association), kind="stable")
        self.signs_ = np.where(association < 0, -1.0, 1.0)[self.columns_]
        columns, spans = self._arranged(training.X), np.column_stack([training.missed, training.steps])
        # Leaves are sized in rows, whatever a row weighs.
        counts = np.column_stack([training.weight, training.weight * training.failed]) / training.weight.mean()
        sample = min((n + 1) // 2, _MAX_SAMPLE)
        min_failures = max(_MIN_FAILURES, float(self.leaf_scale * np.sqrt(counts[:, 1].mean() * sample)))
        # A category with many levels would otherwise crowd out the other covariates.
        entries = np.ceil(_ENTRIES / np.sqrt(np.bincount(training.sources)[training.sources])).astype(np.int64)
        candidates = np.repeat(np.arange(p), entries[self.columns_])
        n_tried = int(np.clip(round(self.effort * np.sqrt(p)), 1, _MAX_TRIED))
        borrowed = _BORROWED * float(np.mean(counts[:, 0] ** 2)) if training.observed.designs else 0.0
        growth = Growth(columns, spans.astype(np.uint8), counts, candidates, n_tried, min_failures, borrowed)
        n_trees = ceil(self.n_trees * training.care)
        seeds = np.random.default_rng(training.seed).integers(2**64, size=n_trees, dtype=np.uint64)
        batches = np.array_split(seeds, min(n_trees, 1 + n_trees * sample // _ROWS_IN_BATCH))
        grown = map_in_threads(partial(grow_trees, growth, sample, size), batches, training.n_jobs)
        self.trees_ = list(chain.from_iterable(grown))

    def _arranged(self, X: np.ndarray) -> np.ndarray:
        """Return covariates x subjects, as the trees number and sign them."""
        return np.multiply(X.T[self.columns_], self.signs_[:, None], order="C")

    def _fitted_curves(self, X: np.ndarray) -> np.ndarray:
        return np.cumprod(1 - leaf_totals(self._arranged(X), self.trees_) / len(self.trees_), axis=1)
