"""A solved sample of subjects, among whom any other subject finds a place."""

from typing import TYPE_CHECKING

import numpy as np

from fasrank.ordering.low_rank.placement import Placement, place_by_margins
from fasrank.ordering.solve import solve
from fasrank.pairs.rows import distinct_rows, in_chunks, spread

if TYPE_CHECKING:
    from fasrank.pairs.base import MarginModel

_LOW_RANK_SAMPLE = 1000  # places then differ by a tenth of a percentile
_ANCHORS = 300  # fewer, since each anchor costs a call of the model for each subject placed


class Reference:
    """A sample of subjects in their best order, among whom any other subject finds a place.

    Of low-rank margins it keeps only running sums; of others, the sample's profiles, which are its anchors.
    """

    def __init__(self, model: "MarginModel", X: np.ndarray, seed: int) -> None:
        self.model = model
        size = _ANCHORS if model.factors(model.profiles(X[:1])) is None else _LOW_RANK_SAMPLE
        rows, row = distinct_rows(X[spread(len(X), size)])
        profiles, profile = distinct_rows(model.profiles(rows))
        counts = np.bincount(profile[row])
        factors = model.factors(profiles)
        margins = model._preferences(profiles, profiles)
        weights = np.maximum(margins - margins.T, 0) * np.outer(counts, counts)
        order = solve(weights, "local_search", seed=seed, n_jobs=1).order
        self._gaps = None if factors is None else Placement.from_order(factors[1], order, counts)
        self._anchors = (profiles[order], counts[order]) if factors is None else None

    def place(self, profiles: np.ndarray) -> np.ndarray:
        """Return the share of the sample that comes before each profile, whatever the other profiles are."""
        return in_chunks(self._place, profiles)

    def _place(self, profiles: np.ndarray) -> np.ndarray:
        if self._gaps is not None and (factors := self.model.factors(profiles)):
            return self._gaps.place(factors[0])
        assert self._anchors is not None
        return place_by_margins(self.model._preferences(profiles, self._anchors[0]), self._anchors[1])
