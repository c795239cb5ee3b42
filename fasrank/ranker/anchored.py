"""Order a large cohort whose margins are not of low rank, by placing each subject among a solved sample."""

from collections.abc import Callable

import numpy as np

from fasrank.ordering.problem.graph import positions
from fasrank.pairs.reference import Anchors, in_best_order
from fasrank.pairs.rows import spread
from fasrank.ranker.cohort import MergedCohort
from fasrank.system.arrays import row_dots

_FEW_ANCHORS = 16  # for a rough place, at a twentieth of the cost of the final one
_RIDGE = 0.03  # of the first guess, for each anchor: there may be hardly more anchors than columns


class AnchoredOrder:
    """An order of a cohort's groups that is whole at any moment.

    Each group has a place from 0 to 1: first a guess that calls no model, then its place among a few anchors, and
    last its place among all of them.
    """

    def __init__(self, cohort: MergedCohort) -> None:
        self._model, self._rows, self._profiles = cohort.model, cohort.canonical_rows(), cohort.profiles()
        self._places = np.zeros(len(self._profiles))
        self._stages: list[Anchors] = []

    def order(self) -> np.ndarray:
        """Return the best order so far."""
        return np.argsort(self._places, kind="stable")

    def start(self, n_anchors: int, seed: int) -> None:
        """Solve the anchors, and guess everyone's place from them."""
        ordered = in_best_order(self._model, self._rows, seed, n_anchors)
        self._stages = [Anchors(self._model, rows) for rows in (ordered[spread(len(ordered), _FEW_ANCHORS)], ordered)]
        self._places = _guessed_places(self._stages[-1].profiles, self._profiles)

    def improve(self, pairs_per_step: int, expired: Callable[[], bool]) -> None:
        """Place the groups until the order is final, or until ``expired()``, which is asked before each step."""
        for anchors in self._stages:
            step = 1 + pairs_per_step // len(anchors.profiles)
            for start in range(0, len(self._places), step):
                if expired():
                    return
                self._places[start : start + step] = anchors.place(self._model, self._profiles[start : start + step])


def _guessed_places(anchors: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """Place profiles by a ridge regression fitted to the order of the anchors."""
    scale = np.where(np.ptp(anchors, axis=0) > 0, anchors.std(axis=0), 1.0)
    Z = (anchors - anchors.mean(axis=0)) / scale
    slopes = np.linalg.solve(Z @ Z.T + _RIDGE * len(Z) * np.eye(len(Z)), np.arange(len(Z))) @ Z
    guesses = row_dots(profiles, slopes / scale)
    return (positions(np.argsort(guesses, kind="stable")) + 0.5) / len(profiles)
