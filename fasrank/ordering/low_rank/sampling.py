"""Bound, with a stated confidence, what another order could gain where the items are too many for a proof.

On a random sample of the items, not even the best order of them all costs less than the sample's lower bound. So the
mean over samples of (an order's cost − the lower bound) / pairs is in expectation at least the order's true gap for
each pair. An upper confidence limit of that mean is the bound.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import log

import numpy as np
from scipy.special import stdtrit

from fasrank.ordering.exact.method import proving, run_on_parts
from fasrank.ordering.problem.search import Search
from fasrank.ordering.problem.split import split_tournament
from fasrank.ordering.problem.split_search import SplitSearch
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.clock import now

CONFIDENCE = 0.95


@dataclass(frozen=True)
class SamplingTuning:
    """The tuned numbers of the bound."""

    samples: int = 20
    size: int = 200  # a smaller sample's own best order gains more by chance, and a larger one's bound is slow
    fewest: int = 10  # samples that are taken however little time is left, so that their spread can be judged,
    small_size: int = 40  # with this many items each
    work: float = 3e7  # of the prover on each sample: about 30 ms, in which most of the gap closes
    level: float = 0.995  # of Student's t; above CONFIDENCE, since the gaps are skewed and that makes t too bold


TUNING = SamplingTuning()


def draw(counts: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw at most ``size`` items without replacement from groups with these counts, and return each one's group."""
    ends = counts.cumsum()
    return np.searchsorted(ends, rng.choice(ends[-1], min(size, ends[-1]), replace=False), side="right")


class SampledBound:
    """Random samples of items, each with a lower bound on its cost, by which any order is then judged at once.

    Parameters
    ----------
    margins : callable
        Returns the antisymmetric margins between some groups of twins, given by their numbers.
    counts : ndarray
        Each group's size.
    seed : int
    """

    def __init__(self, margins: Callable[[np.ndarray], np.ndarray], counts: np.ndarray, seed: int) -> None:
        self._margins, self._counts, self._seed = margins, counts, seed
        self._rng = np.random.default_rng([seed, 1])  # apart from the draws that an order is made from
        self._samples: list[tuple[np.ndarray, np.ndarray, float]] = []

    def collect(self, size: int, deadline: float | None = None) -> None:
        """Take and bound samples of ``size`` items: all of them, or as many as there is time for."""
        while len(self._samples) < TUNING.samples and (deadline is None or now() < deadline):
            self._add(size, deadline)

    def gap(self, position: np.ndarray, all_placed: bool = False) -> float:
        """Return the most that another order could save for each pair of items, given each group's position.

        Faults that are too rare to be drawn are allowed for. These may be items that are far astray, unless
        ``all_placed`` says that each was put in its best gap; then they are only pairs.
        """
        while len(self._samples) < TUNING.fewest:
            self._add(TUNING.small_size, None)
        gaps, drawn, worst = [], 0.0, 0.0
        for groups, weights, bound in self._samples:
            cost, pairs = weights[position[groups, None] > position[groups]].sum(), len(groups) * (len(groups) - 1) / 2
            gaps.append(max(cost - bound, 0.0) / pairs)
            if all_placed:
                drawn, worst = drawn + pairs, max(worst, weights.max())
            else:  # a share s of the items is in a share 2s of the pairs
                drawn, worst = drawn + len(groups), max(worst, 2 * (weights + weights.T).mean(axis=1).max())
        error = stdtrit(len(gaps) - 1, TUNING.level) * np.std(gaps, ddof=1) / np.sqrt(len(gaps))
        return float(np.mean(gaps) + error - log(1 - CONFIDENCE) * worst / drawn)

    def _add(self, size: int, deadline: float | None) -> None:
        groups = draw(self._counts, size, self._rng)
        weights = np.maximum(self._margins(groups), 0)
        parts = SplitSearch(split_tournament(Tournament(weights)), None, seed=self._seed)
        parts.run(lambda k: run_on_parts(parts.search(k), _raise_bound), deadline, retry=False)
        parts.close()
        if deadline is None or now() < deadline:  # a bound that was cut short would be needlessly weak
            self._samples.append((groups, weights, parts.bound))


def _raise_bound(search: Search) -> None:
    with proving(search) as prover:
        prover.advance(TUNING.work * search.allowance.share, until_stalled=True)
