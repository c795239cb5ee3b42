"""Weighted means of the margins of several models, under one horizon."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fasrank.pairs.base import MarginModel
from fasrank.pairs.curves import GridMargins
from fasrank.pairs.stacking import adapted_weights
from fasrank.pairs.training import Training
from fasrank.survival.design import Observed

# A mean of models that disagree is too cautious, and less so the more they have learnt. On real cohorts these bring
# the calibration slope from 1.1 to near 1.
_CAUTION, _HALVING_FAILURES = 0.17, 500
# A forest's noise in the blend is its share over the root of its trees, so trees in proportion to a fallen share add
# less noise than before. This keeps enough of them for a smooth curve.
_LEAST_CARE = 0.1


class Blend(MarginModel):
    """The weighted mean of several models' margins. Ranking by it gives their consensus.

    `predict_survival` is the same mean of their curves.

    Parameters
    ----------
    models : list
        Anything that `PairwiseRanker` takes as a model: names, classifiers, models of curves, other blends.
    weights : list of float, optional
        In proportion; equal by default.
    adapt : bool
        Move the weights toward those that predict held-out subjects best, as far as the evidence goes,
        and stretch the smooth models' scores a little to make up for the caution of a mean.
        A forest that loses weight grows fewer trees in proportion, and a model with almost none is left out.

    Attributes
    ----------
    weights_ : dict
        Each model's share, by its name.
    models_ : list
        The fitted models whose share is not 0.
    """

    def __init__(self, models: Sequence[Any], weights: Sequence[float] | None = None, adapt: bool = False) -> None:
        self.models = models
        self.weights = weights
        self.adapt = adapt

    def _members(self) -> list[MarginModel]:
        from fasrank.pairs.models import margin_model  # its table of names holds a blend

        return [margin_model(model) for model in self.models]

    def _given_shares(self) -> np.ndarray:
        shares = np.ones(len(self.models)) if self.weights is None else np.asarray(self.weights, dtype=np.float64)
        if shares.shape != (len(self.models),) or not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
            raise ValueError(
                f"A blend needs at least one model, and for each a weight of at least 0, not all 0. "
                f"Got {len(self.models)} models and the weights {self.weights}."
            )
        return shares / shares.sum()

    def learn(self, training: Training) -> None:
        models, shares = self._members(), self._given_shares()
        if self.adapt:
            shares = adapted_weights(models, shares, training)
            fading = 1 + training.weight @ training.failed / _HALVING_FAILURES
            training = replace(training, boldness=1 + _CAUTION * (1 - shares @ shares) / fading)
        names = [name_of(model) for model in self.models]
        names = [name if names.count(name) == 1 else f"{name} {index + 1}" for index, name in enumerate(names)]
        self.weights_ = dict(zip(names, shares.tolist(), strict=True))
        self._shares = shares[shares > 0]
        self.models_ = [model for model, share in zip(models, shares, strict=True) if share > 0]
        for model, own in self._with_training(training):
            model.learn(own)
        self._stops = np.cumsum([model.profiles(training.X[:1]).shape[1] for model in self.models_])

    @property
    def thread_safe(self) -> bool:
        return all(model.thread_safe for model in self.models_)

    @property
    def every_level(self) -> bool:
        return all(model.every_level for model in self._members())

    @property
    def _merges_copies(self) -> bool:
        return all(model._merges_copies for model in self._members())

    def _learn_survival(self, training: Training) -> None:
        for model, own in self._with_training(training):
            model._learn_survival(own)

    def _with_training(self, training: Training) -> Iterator[tuple[MarginModel, Training]]:
        """Yield each fitted model, and the subjects with the care that its share deserves."""
        given = self._given_shares()[np.flatnonzero(list(self.weights_.values()))]
        for model, kept in zip(self.models_, self._shares / np.maximum(given, self._shares), strict=True):
            yield model, replace(training, care=training.care * max(kept, _LEAST_CARE))

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._mean(model._survival(Z, times) for model in self.models_)

    def _event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._mean(model._event_free(Z, times) for model in self.models_)

    def _mean(self, curves: Iterator[np.ndarray]) -> np.ndarray:
        return np.minimum(sum(share * part for share, part in zip(self._shares, curves, strict=True)), 1.0)

    def _require(self, observed: Observed) -> None:
        for model in self._members():
            model._require(observed)

    def _parts(self, profiles: np.ndarray) -> Iterator[tuple[float, MarginModel, np.ndarray]]:
        return zip(self._shares, self.models_, np.split(profiles, self._stops[:-1], axis=1), strict=True)

    def profiles(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([model.profiles(X) for model in self.models_])

    def margins(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        if (left := self.factors(first)) and (right := self.factors(second)):
            return left[0] @ right[1].T
        margins = np.zeros((len(first), len(second)))
        for (share, model, one), (_, _, other) in zip(self._parts(first), self._parts(second), strict=True):
            margins += share * model.margins(one, one if second is first else other)
        return margins

    def comparable_pairs(self, profiles: np.ndarray, counts: np.ndarray) -> float:
        return float(sum(share * model.comparable_pairs(part, counts) for share, model, part in self._parts(profiles)))

    def _curve_models(self) -> list[tuple[float, GridMargins]] | None:
        models = []
        for share, member in zip(self._shares, self.models_, strict=True):
            if (own := member._curve_models()) is None:
                return None
            models += [(share * part, model) for part, model in own]
        return models

    def factors(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        lefts, rights = [], []
        for share, model, part in self._parts(profiles):
            if (factors := model.factors(part)) is None:
                return None
            lefts.append(share * factors[0])
            rights.append(factors[1])
        return np.hstack(lefts), np.hstack(rights)


def name_of(model: Any) -> str:
    """Return a short name for whatever was given as a model."""
    if model is None or isinstance(model, list | tuple):
        return "blend"
    return model if isinstance(model, str) else type(model).__name__
