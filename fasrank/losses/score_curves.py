"""Survival curves for an estimator that gives only a score."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from fasrank.losses.cox.competing import CompetingFit, fit_causes
from fasrank.losses.cox.fit import CoxFit
from fasrank.survival.groups import held_out
from fasrank.survival.sample import Sample
from fasrank.system.arrays import mean_and_spread

Risk = Callable[[np.ndarray], np.ndarray]

_FOLDS, _ENOUGH_EVENTS = 4, 10_000  # each fold fits the model again; this many events fix a curve to about 0.005
_CLIP = 4.0  # deviations, so that one far score neither flattens the slope nor gets a certain outcome


@dataclass(frozen=True)
class ScoreCurves:
    """A Cox model whose one covariate is the score, standardised by `mean` and `spread`."""

    mean: float
    spread: float
    cox: CoxFit | CompetingFit

    @classmethod
    def in_sample(cls, risk: Risk, sample: Sample) -> Self:
        """Learn from the subjects that `risk` was fitted to, or from enough of them."""
        if (events := sample.event.sum()) > _ENOUGH_EVENTS:
            sample = sample.subset(np.random.default_rng(0).random(len(sample.Z)) < _ENOUGH_EVENTS / events)
        return cls._learn(risk(sample.Z), sample)

    @classmethod
    def held_out(cls, refit: Callable[[Sample], Risk], risk: Risk, sample: Sample) -> Self:
        """Learn from the risks that `refit` gives to subjects whom it has not seen, unless no fold can be fitted."""
        sample, groups = sample.for_folds()
        score = np.full(len(groups), np.nan)
        for held in held_out(sample.event, groups, _FOLDS, _ENOUGH_EVENTS, seed=0):
            with suppress(ValueError):  # a part of the table may have no fit where the whole has one
                score[held] = refit(sample.subset(~held))(sample.Z[held])
        scored = ~np.isnan(score)
        return cls._learn(score[scored], sample.subset(scored)) if scored.any() else cls.in_sample(risk, sample)

    @classmethod
    def _learn(cls, score: np.ndarray, sample: Sample) -> Self:
        mean, spread = mean_and_spread(score, sample.weight)
        return cls(mean, spread, fit_causes(sample._replace(Z=_column(score, mean, spread)), "ridge"))

    def survival(self, score: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return P(T > t | score), with a row for each score."""
        return self.cox.survival(_column(score, self.mean, self.spread), times)

    def event_free(self, score: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the chance of no event of any cause, with a row for each score."""
        return self.cox.event_free(_column(score, self.mean, self.spread), times)


def _column(score: np.ndarray, mean: float, spread: float) -> np.ndarray:
    return np.clip((score - mean) / spread, -_CLIP, _CLIP)[:, None]
