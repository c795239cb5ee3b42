"""Margins from a model of who fails first, given that the pair is comparable."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from fasrank.pairs.additive import AdditiveHazards
from fasrank.pairs.base import MarginModel
from fasrank.pairs.training import Training


class ConditionalMargins(MarginModel):
    """m = (p(x, x') − p(x', x))·q, where a small survival model gives q, the chance that the pair is comparable.

    A profile is that model's curve, followed by the subject's features.
    """

    designs = AdditiveHazards.designs
    _merges_copies = True

    @abstractmethod
    def _features(self, X: np.ndarray) -> np.ndarray:
        """Return what `_contrast` needs of each subject."""

    @abstractmethod
    def _contrast(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return p(x, x') − p(x', x) for each row of features in ``first`` and each in ``second``."""

    def _learn_comparability(self, training: Training) -> None:
        features = self._features(training.X)
        self.curves_ = AdditiveHazards(drift=False)
        self.curves_.learn(replace(training, X=features, sources=np.arange(features.shape[1])))

    def profiles(self, X: np.ndarray) -> np.ndarray:
        features = self._features(X)
        return np.hstack([self.curves_.profiles(features), features])

    def margins(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        size = len(self.curves_.grid_)
        features = first[:, size:]
        margins = self._contrast(features, features if second is first else second[:, size:])
        return margins * self.curves_._comparable(first[:, :size], second[:, :size])

    def comparable_pairs(self, profiles: np.ndarray, counts: np.ndarray) -> float:
        return self.curves_.comparable_pairs(profiles[:, : len(self.curves_.grid_)], counts)
