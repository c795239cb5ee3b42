"""Margins from a model of who fails first, given that the pair is comparable."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils.validation import has_fit_parameter

from fasrank.pairs.additive import AdditiveHazards
from fasrank.pairs.base import MarginModel
from fasrank.pairs.sample import sample_pairs
from fasrank.pairs.training import Training
from fasrank.survival.curves import seeded_copy

_VALUES_PER_CALL = 1 << 22  # 32 MB of pair rows for each call of a classifier


class ConditionalMargins(MarginModel):
    """m = (p(x, x') − p(x', x))·q, where a small survival model gives q, the chance that the pair is comparable.

    A profile is that model's curve, followed by the subject's features.
    """

    designs = AdditiveHazards.designs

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


class PairClassifier(ConditionalMargins):
    """Any scikit-learn classifier, trained on comparable pairs in both orientations.

    It sees the covariates of one subject, those of the other, and their differences.

    Parameters
    ----------
    classifier : estimator
        If its ``fit`` takes no ``sample_weight``, pairs are drawn in proportion to their weights instead.
    max_pairs : int
        The most pairs to train on. Lower it for a classifier that is slow on many rows.
    """

    every_level = True

    def __init__(self, classifier: Any, max_pairs: int = 50_000) -> None:
        self.classifier = classifier
        self.max_pairs = max_pairs

    def learn(self, training: Training) -> None:
        if self.max_pairs < 1:
            raise ValueError(f"max_pairs must be at least 1, got {self.max_pairs}.")
        self.classifier_ = seeded_copy(self.classifier, training.seed)
        pairs = sample_pairs(training, self.max_pairs)
        weight, chosen = pairs.weight.ravel(), np.flatnonzero(pairs.weight)
        settings = {"sample_weight": np.tile(weight[chosen], 2)}
        if not has_fit_parameter(self.classifier_, "sample_weight"):
            marks = (np.arange(len(chosen)) + 0.5) * (weight.sum() / len(chosen))
            chosen, settings = np.searchsorted(weight.cumsum(), marks), {}
        first, later = training.X[pairs.first[chosen // pairs.later.shape[1]]], training.X[pairs.later.ravel()[chosen]]
        rows = np.vstack([_pair_rows(first, later), _pair_rows(later, first)])
        self.classifier_.fit(rows, np.repeat([1, 0], len(chosen)), **settings)
        self._learn_comparability(training)

    def _features(self, X: np.ndarray) -> np.ndarray:
        return X

    def _contrast(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        forward = self._chances(first, second)
        return forward - (forward if second is first else self._chances(second, first)).T

    def _chances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        chances = np.empty(len(first) * len(second))
        step = 1 + _VALUES_PER_CALL // (3 * first.shape[1])
        for start in range(0, len(chances), step):
            one, other = np.divmod(np.arange(start, min(start + step, len(chances))), len(second))
            rows = _pair_rows(first[one], second[other])
            if hasattr(self.classifier_, "predict_proba"):
                chances[start : start + step] = self.classifier_.predict_proba(rows)[:, 1]
            else:
                score = getattr(self.classifier_, "decision_function", self.classifier_.predict)
                chances[start : start + step] = expit(score(rows))
        return chances.reshape(len(first), len(second))


def _pair_rows(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hstack([first, second, first - second])
