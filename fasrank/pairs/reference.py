"""A solved sample of subjects, among whom any other subject finds a place."""

from typing import TYPE_CHECKING

import numpy as np

from fasrank.ordering.low_rank.placement import Placement, place_by_margins
from fasrank.ordering.solve import solve
from fasrank.pairs.anonymous import FEWEST_POOLED, blurred_quantiles, mid_shares, stand_ins
from fasrank.pairs.rows import distinct_rows, in_chunks, spread
from fasrank.pairs.training import Training

if TYPE_CHECKING:
    from fasrank.pairs.base import MarginModel

_LOW_RANK_SAMPLE = 1000  # percentiles are then within about 1.5 of those among all subjects
_ANCHORS = 300  # fewer, since each anchor costs a call of the model for each subject placed
_PERCENTILES = 60  # knots from places among stand-ins to percentiles among subjects


def in_best_order(model: "MarginModel", X: np.ndarray, seed: int, size: int = _ANCHORS) -> np.ndarray:
    """Return at most ``size`` rows, spread evenly over `X`, with the highest risk first and twins side by side."""
    X = X[spread(len(X), size)]
    rows, row = distinct_rows(X)
    profiles, profile = distinct_rows(model.profiles(rows))
    counts = np.bincount(profile[row])
    margins = model._preferences(profiles, profiles)
    weights = np.maximum(margins - margins.T, 0) * np.outer(counts, counts)
    order = solve(weights, "local_search", seed=seed, n_jobs=1).order
    return X[np.argsort(np.argsort(order)[profile[row]], kind="stable")]


class Anchors:
    """The profiles of rows in a given order, against each of which another subject is compared."""

    def __init__(self, model: "MarginModel", ordered: np.ndarray) -> None:
        rows, row = distinct_rows(ordered)
        profiles = model.profiles(rows)[row]
        starts = np.flatnonzero(np.append(True, (profiles[1:] != profiles[:-1]).any(axis=1)))
        self.profiles, self.counts = profiles[starts], np.diff(starts, append=len(profiles))

    def place(self, model: "MarginModel", profiles: np.ndarray) -> np.ndarray:
        """Return the share of the anchors that comes before each profile, whatever the other profiles are."""
        return in_chunks(lambda some: place_by_margins(model._preferences(some, self.profiles), self.counts), profiles)


class Reference:
    """Gives any subject a percentile among the training subjects, and keeps nothing of any one of them.

    Of low-rank margins it keeps sums over blocks of neighbours in the best order. Other margins need anchors. These
    are stand-ins, and a few quantiles turn a place among them into one among the subjects.
    """

    def __init__(self, model: "MarginModel", training: Training) -> None:
        self._gaps: Placement | None = None
        if model.factors(model.profiles(training.X[:1])) is not None:
            sample = Anchors(model, in_best_order(model, training.X, training.seed, _LOW_RANK_SAMPLE))
            blocks = max(sample.counts.sum() // FEWEST_POOLED, 2)
            self._gaps = _pooled(model._factors(sample.profiles)[1], sample.counts, blocks)
            return
        made_up = stand_ins(training.X, training.sources, _ANCHORS, training.seed)
        self._anchors = Anchors(model, in_best_order(model, made_up, training.seed))
        subjects = training.X[spread(len(training.X), _ANCHORS)]
        places = np.sort(self._anchors.place(model, model.profiles(subjects)))
        knots = blurred_quantiles(places, _PERCENTILES)
        self._places, self._shares = (np.r_[0.0, inner, 1.0] for inner in (knots, mid_shares(places, knots)))

    def place(self, model: "MarginModel", profiles: np.ndarray) -> np.ndarray:
        """Return the share of the training subjects that comes before each profile."""
        if self._gaps is not None:
            return self._gaps.place(model._factors(profiles)[0])
        return np.interp(self._anchors.place(model, profiles), self._places, self._shares)


def _pooled(factor: np.ndarray, counts: np.ndarray, blocks: int) -> Placement:
    """Sum the ordered rows of a factor in blocks, each closed as soon as it has its share of the subjects."""
    least, starts, size = counts.sum() // blocks, [0], 0
    for row, (count, left) in enumerate(zip(counts, counts[::-1].cumsum()[::-1], strict=True)):
        if size >= least and left >= least:
            starts.append(row)
            size = 0
        size += count
    return Placement.from_blocks(np.add.reduceat(factor * counts[:, None], starts), np.add.reduceat(counts, starts))
