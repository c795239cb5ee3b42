"""Order a large cohort whose margins are not of low rank, by placing each subject among a solved sample."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import Ridge

from fasrank.ordering.low_rank.factored import positions
from fasrank.pairs.reference import Anchors, in_best_order
from fasrank.pairs.rows import spread
from fasrank.ranker.cohort import MergedCohort

_FEW_ANCHORS = 16  # for a rough place, at a twentieth of the cost of the final one
_PAIRS_PER_STEP = 100_000  # between two looks at the clock: about 0.3 s of boosted trees
_RIDGE = 1e-3  # of the first guess, for each anchor; it only keeps the fit regular


class AnchoredOrder:
    """An order of a cohort's groups that is whole at any moment.

    Each group has a place from 0 to 1: first a guess that calls no model, then its place among a few anchors, and
    last its place among all of them.
    """

    def __init__(self, cohort: MergedCohort) -> None:
        self._cohort, self._places = cohort, np.zeros(len(cohort.counts))

    def order(self) -> np.ndarray:
        """Return the best order so far."""
        return np.argsort(self._places, kind="stable")

    def improve(self, seed: int, expired: Callable[[], bool]) -> None:
        """Improve the order until it is final or ``expired()``."""
        model, profiles = self._cohort.model, self._cohort.profiles()
        ordered = in_best_order(model, self._cohort.canonical_rows(), seed)
        anchors = Anchors(model, ordered)
        self._places = _guessed_places(anchors.profiles, profiles)
        self._place_among(Anchors(model, ordered[spread(len(ordered), _FEW_ANCHORS)]), profiles, expired)
        self._place_among(anchors, profiles, expired)

    def _place_among(self, anchors: Anchors, profiles: np.ndarray, expired: Callable[[], bool]) -> None:
        step = 1 + _PAIRS_PER_STEP // len(anchors.profiles)
        for start in range(0, len(profiles), step):
            if expired():
                return
            self._places[start : start + step] = anchors.place(self._cohort.model, profiles[start : start + step])


def _guessed_places(anchors: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """Place profiles by a linear fit to the order of the anchors."""
    scale = np.where(np.ptp(anchors, axis=0) > 0, anchors.std(axis=0), 1.0)
    fit = Ridge(_RIDGE * len(anchors)).fit(anchors / scale, np.arange(len(anchors)))
    guesses = np.einsum("ik,k->i", profiles, fit.coef_ / scale)
    return (positions(np.argsort(guesses, kind="stable")) + 0.5) / len(profiles)
