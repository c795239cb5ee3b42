"""Survival curves for a model of pairs, which has none: the outcomes of held-out subjects, by their positions."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from fasrank.pairs.additive import AdditiveHazards
from fasrank.pairs.anonymous import stand_ins
from fasrank.pairs.reference import Anchors, in_best_order
from fasrank.pairs.rows import in_chunks
from fasrank.pairs.training import Training

if TYPE_CHECKING:
    from fasrank.pairs.base import MarginModel

_ANCHORS = 60  # few, since a position between two of them is interpolated
_FOLDS, _ENOUGH_FAILURES = 4, 2000  # each fold fits the model again; this many failures fix a curve to about 0.01
_EDGE = 1e-3  # keeps the normal score of a position finite


class PositionCurves:
    """An additive model of the hazard, whose one covariate is a subject's position among anchors.

    It learns from the positions that subjects get when they are held out, since a model is too sure of its own.
    Every fold keeps the anchors in the whole model's order: where margins form a cycle, each would otherwise cut it
    at a different point.
    """

    def __init__(self, model: "MarginModel", training: Training) -> None:
        ordered = in_best_order(model, stand_ins(training.X, training.sources, _ANCHORS, training.seed), training.seed)
        self._anchors = Anchors(model, ordered)
        scores = np.full(len(training.X), np.nan)
        for held in training.held_out(_FOLDS, _ENOUGH_FAILURES):
            refitted = model._for_a_fold()
            refitted.learn(training.subset(~held))
            rows = np.flatnonzero(held)[:: 1 + training.failed[held].sum() // (2 * _ENOUGH_FAILURES)]
            scores[rows] = _scores(refitted, Anchors(refitted, ordered), training.X[rows])
        if np.isnan(scores).all():  # too few failures for folds; the priors then keep the curves close together
            scores = _scores(model, self._anchors, training.X)
        scored = replace(training, X=scores[:, None], sources=np.zeros(1, dtype=np.int64)).subset(~np.isnan(scores))
        self._curves = AdditiveHazards()
        self._curves.learn(scored)
        self._curves._learn_survival(scored)

    def survival(self, model: "MarginModel", Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the curves of the rows of a prepared matrix."""
        return self._curves._survival(_scores(model, self._anchors, Z)[:, None], times)

    def event_free(self, model: "MarginModel", Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return their chances of no event of any cause."""
        return self._curves._event_free(_scores(model, self._anchors, Z)[:, None], times)


def _scores(model: "MarginModel", anchors: Anchors, Z: np.ndarray) -> np.ndarray:
    return -ndtri(np.clip(anchors.place(model, in_chunks(model.profiles, Z)), _EDGE, 1 - _EDGE))
