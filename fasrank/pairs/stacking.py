"""Blend weights from held-out subjects, shrunk toward a fixed blend."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls
from sklearn.base import clone

from fasrank.pairs.base import MarginModel
from fasrank.pairs.training import Training

_FOLDS = 3  # few, since each fits every member again
_ENOUGH_FAILURES = 1000  # with this many held out, no further fold is fitted
_BLOCK, _MAX_BLOCKS = 500, 20  # held-out subjects are compared within blocks, so the work does not grow as n²
_PULL, _NO_PULL = 20.0, 1e-3  # toward the prior, in held-out failures; the second only keeps a solve regular
_GAIN_FROM_NOISE = 2.0  # on real cohorts, nine gains in ten are smaller; on the wheel, they are near 40


def adapted_weights(models: Sequence[MarginModel], prior: np.ndarray, training: Training) -> np.ndarray:
    """Return the weights whose blend best predicts which of two held-out subjects fails first.

    The loss is the squared error of the margins, for which censoring-weighted outcomes of pairs are unbiased. It is
    a proper score that needs no order, so it rewards true cycles too. It counts once for each held-out failure,
    against a pull toward ``prior``: a few hundred failures move the weights little unless a model is far better.
    """
    gram, agreement = np.zeros((len(models), len(models))), np.zeros(len(models))
    for rest, held in training.folds(_FOLDS, _ENOUGH_FAILURES):
        fitted = clone(models)
        for model in fitted:
            model.learn(rest)
        blocks = -(-len(held.X) // _BLOCK)
        for start in range(min(blocks, _MAX_BLOCKS)):
            block = held.subset(np.arange(start, len(held.X), blocks))
            margins = np.array([model.margins(rows := model.profiles(block.X), rows).ravel() for model in fitted])
            weight = block.failed.sum() / len(block.X) ** 2
            gram += weight * margins @ margins.T
            agreement += weight * 2 * margins @ _first_failures(block).ravel()
    return _shrunk(gram, agreement, prior)


def _first_failures(block: Training) -> np.ndarray:
    """Return the censoring weight of each pair in which the row is seen to fail first, and 0 for the others."""
    rows = np.arange(len(block.X))
    return block.failed[:, None] * block.pair_weights(rows[:, None], rows)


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
