"""The ranker of one fold or one bootstrap sample, which is thrown away once it has ordered a cohort."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fasrank.ordering.solve import DENSE_LIMIT
from fasrank.pairs.base import MarginModel
from fasrank.pairs.training import Training
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.ranker.large import ANCHOR_LIMIT
from fasrank.ranker.ranking import Ranking


class TrialRanker(PairwiseRanker):
    """It learns the same margins as `PairwiseRanker`, and orders by them with no proof.

    It learns its probabilities only if they are asked for, and has no `predict`, `explain` or risk groups.
    """

    _unfinished: Training | None

    def _complete(self, model: MarginModel, training: Training) -> None:
        self._unfinished, self.cut_points_ = training, np.empty(0)

    def _finish(self) -> None:
        if self._unfinished is not None:
            self.model_._learn_survival(self._unfinished)
            self._unfinished = None

    def _in_chunks(self, curves: Callable[..., np.ndarray], Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        self._finish()
        return super()._in_chunks(curves, Z, times)

    def rank(self, X: Any, progress: bool = False, entry: ArrayLike | None = None) -> Ranking:
        of_curves = self.model_._curve_models() is not None
        large = len(X) > (DENSE_LIMIT if of_curves else ANCHOR_LIMIT)
        if entry is not None or (large and of_curves):  # these routes take probabilities on their way
            self._finish()
        self.backend = "auto" if large else "local_search"
        return super().rank(X, progress, entry)
