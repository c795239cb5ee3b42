"""Any classifier on pairs, as a correction to logistic regression that counts as far as held-out subjects bear it out.

Each subject is in hundreds of pairs, so a flexible classifier learns who is who, and is far too sure of new subjects.
"""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fasrank.pairs.comparable import sample_pairs
from fasrank.pairs.conditional import ConditionalMargins
from fasrank.pairs.logistic import PairLogistic
from fasrank.pairs.training import Training
from fasrank.survival.curves import seeded_copy
from fasrank.system.arrays import row_dots

_VALUES_PER_CALL = 1 << 22  # 32 MB of pair rows for each call of a classifier
_FOLDS, _ENOUGH_FAILURES = 3, 500  # few, since each fits the classifier again and only one number is chosen
_PAIRS_IN_FOLD = 10_000  # of held-out subjects; the subjects, not the pairs, limit the accuracy beyond these
_LEAST_TRUST = 0.02  # so that the classifier always has a say
_TRUST_WITHOUT_FOLDS = 0.2  # little, since there are then under 20 failures
_SUREST = 0.999  # keeps the log odds finite for a classifier that answers 0 or 1


class PairClassifier(ConditionalMargins):
    """Any scikit-learn classifier, trained on comparable pairs in both orientations.

    It sees the covariates of one subject, those of the other, and their differences. Each pair is weighted by the
    chance that `PairLogistic` gets it wrong, so the classifier's log odds estimate what that model's lack.
    The log odds of a pair are the logistic model's, plus ``trust`` times the classifier's.

    Parameters
    ----------
    classifier : estimator
        If its ``fit`` takes no ``sample_weight``, pairs are drawn in proportion to their weights instead.
    max_pairs : int
        The most pairs to train on. Lower it for a classifier that is slow on many rows.
    trust : float, optional
        Above 0, and at most 1. By default, the value that best predicts the pairs of held-out subjects.
    alpha : float, optional
        The logistic model's penalty; by default it is chosen by folds. Infinity leaves that model out, so that with
        ``trust=1`` the margins are the classifier's alone.

    Attributes
    ----------
    classifier_ : estimator
    coef_ : ndarray
        The logistic model's, for the standardised covariates.
    trust_, alpha_ : float
    """

    every_level = True

    def __init__(
        self, classifier: Any, max_pairs: int = 50_000, trust: float | None = None, alpha: float | None = None
    ) -> None:
        self.classifier = classifier
        self.max_pairs = max_pairs
        self.trust = trust
        self.alpha = alpha

    def learn(self, training: Training) -> None:
        if self.max_pairs < 1:
            raise ValueError(f"max_pairs must be at least 1, got {self.max_pairs}.")
        if self.trust is not None and not 0 < self.trust <= 1:
            raise ValueError(f"trust must be above 0 and at most 1, or None to choose it, got {self.trust}.")
        self._learn_log_odds(training)
        self.trust_ = self._chosen_trust(training) if self.trust is None else float(self.trust)
        self._learn_comparability(training)

    def _for_a_fold(self) -> Self:
        return clone(self).set_params(trust=self.trust_, alpha=self.alpha_)

    def _learn_log_odds(self, training: Training) -> None:
        """Fit the logistic model, and then the classifier to what it gets wrong."""
        self.coef_, self.alpha_ = np.zeros(training.X.shape[1]), np.inf
        if self.alpha != np.inf:
            start = PairLogistic(alpha=self.alpha)
            start.learn(training)
            self.coef_, self.alpha_ = start.coef_, start.alphas_[0]
        first, later, weight = _weighted_pairs(training, self.max_pairs)
        # Rounded, since the last bits depend on the order of the table's rows, and would tip a tree's tied splits.
        weight *= 2 * expit(((later - first) @ self.coef_.round(3)).round(2))

        self.classifier_ = seeded_copy(self.classifier, training.seed)
        settings = {"sample_weight": np.tile(weight, 2)}
        if not has_fit_parameter(self.classifier_, "sample_weight"):
            marks = (np.arange(len(weight)) + 0.5) * (weight.sum() / len(weight))
            drawn = np.searchsorted(weight.cumsum(), marks)
            first, later, settings = first[drawn], later[drawn], {}
        rows = np.vstack([_pair_rows(first, later), _pair_rows(later, first)])
        self.classifier_.fit(rows, np.repeat([1, 0], len(first)), **settings)

    def _chosen_trust(self, training: Training) -> float:
        """Return the multiple of the classifier's log odds with the least log loss on pairs of held-out subjects."""
        parts = []
        for rest, held in training.folds(_FOLDS, _ENOUGH_FAILURES):
            first, later, weight = _weighted_pairs(held, min(self.max_pairs, _PAIRS_IN_FOLD))
            if len(weight):
                fold = clone(self).set_params(alpha=self.alpha_)
                fold._learn_log_odds(rest)
                correction = _log_odds(fold._chance(first, later) - fold._chance(later, first))
                parts.append([(first - later) @ fold.coef_, correction, weight])
        if not parts:
            return _TRUST_WITHOUT_FOLDS
        linear, correction, weight = np.hstack(parts)
        best = minimize_scalar(lambda trust: -weight @ log_expit(linear + trust * correction), bounds=(_LEAST_TRUST, 1))
        return float(best.x)

    def _features(self, X: np.ndarray) -> np.ndarray:
        return X

    def _contrast(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        forward = self._chances(first, second)
        log_odds = _log_odds(forward - (forward if second is first else self._chances(second, first)).T)
        log_odds *= self.trust_
        log_odds += row_dots(first, self.coef_)[:, None] - row_dots(second, self.coef_)
        return np.tanh(log_odds / 2)

    def _chances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the classifier's answer for each row of ``first`` with each row of ``second``."""
        chances = np.empty(len(first) * len(second))
        step = 1 + _VALUES_PER_CALL // (3 * first.shape[1])
        for start in range(0, len(chances), step):
            one, other = np.divmod(np.arange(start, min(start + step, len(chances))), len(second))
            chances[start : start + step] = self._chance(first[one], second[other])
        return chances.reshape(len(first), len(second))

    def _chance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the classifier's answer for each row of ``first`` with the same row of ``second``."""
        rows = _pair_rows(first, second)
        if hasattr(self.classifier_, "predict_proba"):
            return np.asarray(self.classifier_.predict_proba(rows)[:, 1], dtype=np.float64)
        return expit(getattr(self.classifier_, "decision_function", self.classifier_.predict)(rows))


def _weighted_pairs(training: Training, budget: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return for a sample of pairs the covariates of who fails first, those of the other, and the pair's weight."""
    pairs = sample_pairs(training, budget)
    failure, partner = np.nonzero(pairs.weight)
    return training.X[pairs.first[failure]], training.X[pairs.later[failure, partner]], pairs.weight[failure, partner]


def _pair_rows(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hstack([first, second, first - second])


def _log_odds(contrast: np.ndarray) -> np.ndarray:
    """Return the log odds of a chance that exceeds its complement by ``contrast``."""
    return 2 * np.arctanh(np.clip(contrast, -_SUREST, _SUREST))
