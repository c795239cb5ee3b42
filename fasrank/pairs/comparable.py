"""A weighted sample of the comparable pairs, which stands for all of them."""

from dataclasses import dataclass

import numpy as np

from fasrank.pairs.training import Training


@dataclass(frozen=True, eq=False)
class Pairs:
    """Subjects who fail before the horizon, each with some of those who are known to outlive them.

    Attributes
    ----------
    first : ndarray of shape (failures,)
    later, weight : ndarray of shape (failures, partners)
        Weights add up to the number of failures, the scale of the information in the pairs. Padding has weight 0.
    """

    first: np.ndarray
    later: np.ndarray
    weight: np.ndarray


def sample_pairs(training: Training, budget: int) -> Pairs:
    """Take every comparable pair if they fit the budget; otherwise spread each failure's partners evenly in time."""
    rng, n = np.random.default_rng(training.seed), len(training.time)
    # Whoever had a competing event never fails, so is a partner of later failures too.
    competing = np.flatnonzero(training.observed.ended & ~training.event)
    earlier = np.searchsorted(competing, training.first_later)
    partners = earlier + n - training.first_later
    first = np.flatnonzero(training.failed & (partners > 0) & (training.follow_up.shared > 0))
    failures = training.weight[first].sum()
    if len(first) > budget:
        first = np.sort(rng.choice(first, budget, replace=False))
    earlier, partners = earlier[first, None], partners[first, None]
    width = int(min(budget // max(len(first), 1), partners.max(initial=1)))
    stride = np.maximum(partners / width, 1.0)
    offset = np.where(stride > 1, rng.random((len(first), width)), 0.0)
    drawn = ((np.arange(width) + offset) * stride).astype(np.int64)
    later = np.minimum(n - partners + drawn, n - 1)
    later[drawn < earlier] = competing[drawn[drawn < earlier]]
    weight = (drawn < partners) * stride * training.pair_weights(first[:, None], later)
    return Pairs(first, later, weight * (failures / (weight.sum() or 1.0)))
