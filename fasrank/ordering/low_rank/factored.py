"""Order items whose margins are ``A @ B.T``, in time and memory that follow the factors and not the matrix.

A sample is solved densely, and items are placed against it. Each further pass cuts their order into blocks, reorders
the blocks densely, and places the items against those. Where there are very many, the first passes take only some.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from fasrank.ordering.job import Job
from fasrank.ordering.low_rank.placement import MAX_BLOCKS, Placement, block_starts
from fasrank.ordering.low_rank.sampling import draw
from fasrank.ordering.low_rank.sums import as_factor, block_sums, linked_score, net_score
from fasrank.ordering.low_rank.twins import equal_keys, row_keys
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.split import split_tournament
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.arrays import row_dots
from fasrank.system.clock import now


@dataclass(frozen=True)
class LowRankTuning:
    """The tuned numbers of the passes."""

    sample: int = 256  # items in the first dense solve: enough for an outline, which the passes refine
    pilot: int = 30_000  # of more than twice as many items, the first passes take this many
    pilot_passes: int = 5  # enough to settle the outline, whose details the whole cohort would change anyway
    most_passes: int = 13  # later passes gain too little to pay for their dense solves
    placings: int = 1_500_000  # no further pass takes the rows placed past this; a second adds about 2e-7 to C
    settled: float = 1e-6  # a pass that adds less than this share of the score is the last
    batch: int = 4096  # rows that are placed between two looks at the clock


TUNING = LowRankTuning()


def order_factored(A: np.ndarray, B: np.ndarray, seed: int, expired: Callable[[], bool] | None = None) -> np.ndarray:
    """Return a good order, first to last, for the antisymmetric margins ``A @ B.T``.

    Twins (equal rows of ``B``) stay together, and shuffling the rows changes nothing but the order among twins.
    Once ``expired()`` is true, the best order so far is returned.
    """
    return deque(improving_orders(A, B, seed, expired), maxlen=1)[0]


def improving_orders(
    A: np.ndarray, B: np.ndarray, seed: int, expired: Callable[[], bool] | None = None
) -> Iterator[np.ndarray]:
    """Yield ever better orders, from a sort by score to the result of `order_factored`."""
    if len(A) < 2:
        yield np.arange(len(A))
        return
    rows, group = equal_keys(row_keys(B))
    groups = Groups(as_factor(A), as_factor(B), rows, np.bincount(group))
    for order, _ in groups.improving_orders(seed, expired or (lambda: False)):
        yield members_in(order, group)


def members_in(order: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Turn an order of groups into one of their members."""
    return np.argsort(positions(order)[group], kind="stable")


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups of twins: group g has ``counts[g]`` items, whose factors are ``A[rows[g]]`` and ``B[rows[g]]``.

    With ``links``, the margins are those of `linked_score` and ``A`` is ``B``. Curves need only this one factor.
    """

    A: np.ndarray
    B: np.ndarray
    rows: np.ndarray
    counts: np.ndarray
    links: np.ndarray | None = None

    @cached_property
    def by_score(self) -> np.ndarray:
        """The groups in order of their mean margins."""
        return np.argsort(-self._scores, kind="stable")

    def score(self, order: np.ndarray) -> float:
        """Return the sum of the forward margins between the items, for an order of the groups."""
        rows, weights = self.rows[order], self.counts[order]
        if self.links is None:
            return net_score(self.A, self.B, rows, weights)
        return linked_score(self.B, self.links, rows, weights)

    def margins(self, groups: np.ndarray) -> np.ndarray:
        """Return the exactly antisymmetric margins between a few groups."""
        left, right = (factor[self.rows[groups]].astype(np.float64) for factor in (self.A, self.B))
        margins = np.einsum("ik,jk->ij", left, self._turned(right))
        return (margins - margins.T) / 2

    def _turned(self, sums: np.ndarray) -> np.ndarray:
        """Turn sums of rows of ``B`` into the vectors whose dot products with rows of ``A`` are margins."""
        if self.links is None:
            return sums
        turned = np.zeros_like(sums)
        turned[:, :-1] = self.links * sums[:, 1:]
        turned[:, 1:] -= self.links * sums[:, :-1]
        return turned

    def improving_orders(self, seed: int, expired: Callable[[], bool]) -> Iterator[tuple[np.ndarray, float]]:
        """Yield ever better orders of the groups with their scores, from `by_score` on, until ``expired()``."""
        best, rng = self.score(self.by_score), np.random.default_rng(seed)
        yield self.by_score, best
        if expired():
            return
        sample = self._sample(TUNING.sample, rng)
        placement = sample._reordered_blocks(np.arange(len(sample.rows)), seed, warm=False)
        if len(self.rows) > 2 * TUNING.pilot:
            pilot = self._sample(TUNING.pilot, rng)
            for settled, _ in deque(pilot._passes(placement, TUNING.pilot_passes, seed, expired), 1):
                placement = pilot._reordered_blocks(settled, seed, warm=True)
        passes = int(np.clip(TUNING.placings // len(self.rows), 1, TUNING.most_passes))
        for order, score in self._passes(placement, passes, seed, expired):
            if score > best:
                best = score
                yield order, score

    def _passes(
        self, placement: Placement, count: int, seed: int, expired: Callable[[], bool]
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Yield the order and the score after each pass, until they settle."""
        order, previous = self.by_score, -np.inf
        for done in range(count):
            if done:
                placement = self._reordered_blocks(order, seed, warm=True)
            places = np.empty(len(order))
            with threadpool_limits(1, user_api="blas"):  # threads would change the rounding
                for start in range(0, len(order), TUNING.batch):
                    if expired():
                        return
                    batch = order[start : start + TUNING.batch]  # neighbours, which mostly land near each other
                    places[batch] = placement.place_quickly(self.A[self.rows[batch]])
            order = np.argsort(places, kind="stable")
            # Moving the front of the order to its end gains minus twice that front's score.
            order = np.roll(order, -np.append(0.0, (self._scores * self.counts)[order].cumsum()[:-1]).argmin())
            score = self.score(order)
            yield order, score
            if score - previous <= TUNING.settled * abs(score) or expired():
                return
            previous = score

    @cached_property
    def _scores(self) -> np.ndarray:
        """The sum of the margins of one item of each group over all items."""
        total = self._turned(block_sums(self.B, self.rows, self.counts, np.zeros(1, np.int64)))[0]
        return row_dots(self.A, total)[self.rows]

    def _sample(self, size: int, rng: np.random.Generator) -> "Groups":
        groups, counts = np.unique(draw(self.counts, size, rng), return_counts=True)
        return replace(self, rows=self.rows[groups], counts=counts)

    def _reordered_blocks(self, order: np.ndarray, seed: int, warm: bool) -> Placement:
        """Cut an order into blocks, solve the tournament of those, and return its gaps."""
        rows, weights = self.rows[order], self.counts[order].astype(np.float64)
        starts = block_starts(self.B, rows, weights, MAX_BLOCKS)
        sums = block_sums(self.B, rows, weights, starts)
        left, right = sums if self.A is self.B else block_sums(self.A, rows, weights, starts), self._turned(sums)
        with threadpool_limits(1, user_api="blas"):
            margins = left @ right.T
        backend, initial = ("local_search", np.arange(len(starts))) if warm else ("metaheuristic", None)
        tournament = Tournament(np.maximum(margins - margins.T, 0))
        job = Job(tournament, split_tournament(tournament), initial, now(), seed=seed)
        job.run(backend)
        blocks = job.outcome().order
        return Placement.from_blocks(right[blocks], np.add.reduceat(weights, starts)[blocks])
