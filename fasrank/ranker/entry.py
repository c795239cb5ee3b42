"""The margins of subjects who are known to be free of events until their entry."""

from typing import TYPE_CHECKING

import numpy as np

from fasrank.pairs.curves import GridMargins

if TYPE_CHECKING:
    from fasrank.ranker.estimator import PairwiseRanker


class AfterEntry(GridMargins):
    """A fitted ranker's curves, given entry. Its rows are the covariates and, last, the time of entry."""

    def __init__(self, ranker: "PairwiseRanker") -> None:
        self.ranker = ranker
        self.grid_, self.tie_chance_, self.tau_ = ranker._grid, ranker._tie_chance, ranker.tau_
        self.last_time_ = ranker.last_time_

    def profiles(self, X: np.ndarray) -> np.ndarray:
        # Rounding can make a curve rise where the chance of reaching the entry is tiny.
        return np.minimum.accumulate(self._survival(X, self.grid_), axis=1)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.ranker._survival_after(Z[:, :-1], times, Z[:, -1])
