"""Blend weights from held-out subjects, shrunk toward a fixed blend."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.base import clone

from fasrank.pairs.base import MarginModel
from fasrank.pairs.curves import CurveMargins
from fasrank.pairs.rows import in_chunks, spread
from fasrank.pairs.training import Training
from fasrank.system.threads import map_in_threads

_FOLDS = 3  # few, since each fits every member again
_ENOUGH_FAILURES = 1000  # with this many held out, no further fold is fitted
_TRIAL_SUBJECTS, _TRIAL_FAILURES = 20_000, 5000  # a fold's fits take the more of these, and rank much as the whole
_TRIAL_CARE = 0.5  # the noise of half as many trees is still far below the differences between the models
_NEGLIGIBLE = 0.02  # of its prior share; a model that is left with less is not worth fitting
_BLOCK, _MAX_BLOCKS = 500, 20  # held-out subjects are compared within blocks, so the work does not grow as n²
_PULL, _NO_PULL = 20.0, 1e-3  # toward the prior, in held-out failures; the second only keeps a solve regular
_COST_FROM_NOISE = 1.5  # in log likelihood; on real cohorts it is nearly always less, and where curves cross 3 to 50
_HALF_DOUBT_FAILURES = 100  # with fewer, the likeliest shares are mostly noise too
_DROPPED = 0.3  # of its prior share; on the wheel, pairs leave the leading model far less
_EM_STEPS = 300  # a share that the outcomes reject is then near 0
_TINY = 1e-12  # keeps a likelihood positive where a model has left no chance
_GAIN_FROM_NOISE = 2.0  # on real cohorts, nine gains in ten are smaller; on the wheel, they are near 40


def adapted_weights(models: Sequence[MarginModel], prior: np.ndarray, training: Training) -> np.ndarray:
    """Return the weights whose blend best predicts which of two held-out subjects fails first.

    The loss is the squared error of the margins, for which censoring-weighted outcomes of pairs are unbiased. It is
    a proper score that needs no order, so it rewards true cycles too. It counts once for each held-out failure,
    against a pull toward ``prior``: a few hundred failures move the weights little unless a model is far better.
    Pairs say little of a curve's shape, so models of curves are also judged by their likelihood.
    """
    folds = [(_thinned(rest), held) for rest, held in training.folds(_FOLDS, _ENOUGH_FAILURES)]
    of_curves = all(isinstance(model, CurveMargins) for model in models)
    n_jobs = training.n_jobs if of_curves and all(model.thread_safe for model in models) else 1
    learnt = list(map_in_threads(_learnt, [(model, rest) for rest, _ in folds for model in models], n_jobs))
    gram, agreement = np.zeros((len(models), len(models))), np.zeros(len(models))
    chances, counts = [], []
    for index, (rest, held) in enumerate(folds):
        fitted = learnt[index * len(models) : (index + 1) * len(models)]
        if of_curves:
            some = held.subset(spread(len(held.X), _BLOCK * _MAX_BLOCKS))
            chances.append(np.column_stack([_outcome_chances(model, rest, some) for model in fitted]))
            counts.append(some.weight)
        for margins, first, weight in _pairs_in_blocks(fitted, held):
            gram += weight * (margins @ margins.T)
            agreement += weight * 2 * (margins @ first)
    weights = _shrunk(gram, agreement, prior)
    if chances:
        failures = training.failed.sum()
        doubt = failures / (failures + _HALF_DOUBT_FAILURES) if training.missed.any() else 0.0
        weights = _unless_refuted(weights, np.vstack(chances), np.concatenate(counts), prior, doubt)
    weights = np.where(weights < _NEGLIGIBLE * prior, 0.0, weights)
    return weights / weights.sum()


def _thinned(training: Training) -> Training:
    """Return enough of the subjects to tell the models apart, as the fits within a fold need them."""
    n = len(training.X)
    size = max(_TRIAL_SUBJECTS, _TRIAL_FAILURES * n // training.failed.sum())
    return replace(training.subset(spread(n, size)), care=_TRIAL_CARE * training.care)


def _learnt(task: tuple[MarginModel, Training]) -> Any:
    model, training = clone(task[0]), task[1]
    model.learn(training)
    return model


def _outcome_chances(model: CurveMargins, fitted_to: Training, held: Training) -> np.ndarray:
    """Return the chance that a model gives to what was seen of each held-out subject, from their entry on."""
    curves = np.pad(in_chunks(model._fitted_curves, held.X), ((0, 0), (1, 0)), constant_values=1.0)
    (missed, steps, failed), rows = fitted_to.spans(held.observed), np.arange(len(curves))
    chance = np.where(failed, curves[rows, steps - 1] - curves[rows, steps], curves[rows, steps])
    return np.maximum(chance, _TINY**2) / np.maximum(curves[rows, missed], _TINY)


def _unless_refuted(
    weights: np.ndarray, chances: np.ndarray, counts: np.ndarray, prior: np.ndarray, doubt: float
) -> np.ndarray:
    """Move to the likeliest shares, if keeping the prior share of the leading model costs clearly more than noise.

    That happens where it has the wrong shape, as proportional odds have where curves cross. Otherwise the likeliest
    shares rank a little worse, since they punish a forest for the roughness of its curves. For that reason the
    given weights also stand if they have dropped that model themselves. The move is at least by `doubt`, which is
    for delayed entry: few pairs then overlap in time, and their weights are very uneven.
    """
    if prior.max() == 1:
        return weights
    leading = np.where(np.arange(len(prior)) == prior.argmax(), prior, 0.0)
    kept, free = (_likeliest(chances, counts, prior, least) for least in (leading, np.zeros(len(prior))))
    evidence = max(counts @ np.log((chances @ free) / (chances @ kept)) / _COST_FROM_NOISE, 0) ** 4
    still_held = min(weights[prior.argmax()] / (_DROPPED * prior.max()), 1)
    return weights + (free - weights) * still_held * max(evidence / (1 + evidence), doubt)


def _likeliest(chances: np.ndarray, counts: np.ndarray, start: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Return the shares, each at least `least`, of the mixture that makes the outcomes likeliest; by the EM method."""
    spare = 1 - least.sum()
    extra = start * spare
    for _ in range(_EM_STEPS):
        extra = extra * ((counts / (chances @ (least + extra))) @ chances)
        extra *= spare / extra.sum()
    return least + extra


def _pairs_in_blocks(models: list[MarginModel], held: Training) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Yield for each block of subjects the models' margins of all its pairs, their outcomes, and a pair's weight.

    An outcome is the pair's censoring weight if its first subject is seen to fail first, and otherwise 0.
    """
    blocks = -(-len(held.X) // _BLOCK)
    for start in range(min(blocks, _MAX_BLOCKS)):
        block = held.subset(np.arange(start, len(held.X), blocks))
        rows = np.arange(len(block.X))
        margins = np.array([model.margins(own := model.profiles(block.X), own).ravel() for model in models])
        first = block.failed[:, None] * block.pair_weights(rows[:, None], rows)
        yield margins, first.ravel(), block.failed.sum() / len(rows) ** 2


def _shrunk(gram: np.ndarray, agreement: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Minimise w·gram·w − 2·w·agreement, plus a pull toward the prior, over w ≥ 0; return w as shares.

    The pull weakens when free weights beat every multiple of the prior by more than noise would.
    """

    def best(pull: float) -> np.ndarray:
        root = np.linalg.cholesky(gram + pull * np.eye(len(prior)))
        return nnls(root.T, np.linalg.solve(root, agreement + pull * prior))[0]

    gain = best(_NO_PULL) @ agreement - max(prior @ agreement, 0) ** 2 / (prior @ gram @ prior + _NO_PULL)
    weights = best(_PULL / (1 + (gain / _GAIN_FROM_NOISE) ** 2))
    return weights / weights.sum() if weights.any() else prior
