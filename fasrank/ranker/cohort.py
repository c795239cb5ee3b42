"""A cohort under a fitted model: its twins, its margins and its tournament."""

import numpy as np

from fasrank.ordering.low_rank.factored import Groups
from fasrank.ordering.low_rank.sums import as_factor
from fasrank.ordering.low_rank.twins import equal_keys, row_keys
from fasrank.ordering.problem.tournament import Tournament
from fasrank.pairs.base import MarginModel
from fasrank.pairs.curves import Undecided
from fasrank.pairs.rows import distinct_rows, in_chunks
from fasrank.system.memory import require_memory
from fasrank.system.threads import map_in_threads

_CHUNK = 2048  # rows whose curves stay in the processor's cache
_MOST_IN_FLOAT64 = 70_000_000  # entries of the factor, or 0.56 GB; float32 then errs by about 1e-7 in a margin


class MergedCohort:
    """Subjects with their twins merged.

    Parameters
    ----------
    model : MarginModel
    X : ndarray of shape (n, p)
        The prepared covariates.
    horizon : ndarray of shape (1,)
        The time of the probabilities.
    n_jobs : int

    Attributes
    ----------
    group : ndarray of shape (n,)
        Each subject's group of twins. The groups' numbers do not depend on the order of the subjects.
    counts : ndarray
        Each group's size.
    """

    def __init__(self, model: MarginModel, X: np.ndarray, horizon: np.ndarray, n_jobs: int = 1) -> None:
        self.model, self._horizon, self._n_jobs = model, horizon, n_jobs if model.thread_safe else 1
        self._rows, self._row = distinct_rows(X)
        self._first, group = equal_keys(self._read_rows())
        self.group = group[self._row]
        self.counts = np.bincount(self.group)

    def _read_rows(self) -> np.ndarray:
        """Keep what is needed of each distinct row, and return a key that twins share."""
        self._profiles = in_chunks(self.model.profiles, self._rows, self._n_jobs)
        return row_keys(self._profiles)

    def profiles(self, groups: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        """Return the profiles of some groups, by default of all."""
        return self._profiles[self._first[groups]]

    def group_margins(self, groups: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        """Return the exactly antisymmetric margins between some groups, by default between all."""
        size = len(self.counts[groups])
        require_memory(40 * size**2, f"The margins of {size:,} subjects")
        profiles = self.profiles(groups)
        margins = self.model.margins(profiles, profiles)
        margins = margins - margins.T
        margins /= 2
        return margins

    def margins(self) -> np.ndarray:
        """Return the margins between the subjects."""
        require_memory(16 * len(self.group) ** 2, f"The margins of {len(self.group):,} subjects")
        return self.group_margins()[np.ix_(self.group, self.group)]

    def merged(self) -> Tournament:
        """Return the tournament of the groups, whose arcs count once for each pair of subjects."""
        weights = self.group_margins()
        np.maximum(weights, 0, out=weights)
        if self.counts.max() > 1:
            weights *= np.outer(self.counts, self.counts)
        return Tournament(weights)

    def factored(self) -> Groups:
        """Return the groups with the factors of their margins, which must be of low rank."""
        A, B = self.model._factors(self.profiles())
        return Groups(as_factor(A), as_factor(B), np.arange(len(A)), self.counts)

    def comparable_pairs(self) -> float:
        """Return the number of pairs of subjects that are expected to be decided before the horizon."""
        return self.model.comparable_pairs(self.profiles(), self.counts)

    def probability(self) -> np.ndarray:
        """Return each subject's chance of the event by the horizon."""
        survival = in_chunks(lambda rows: self.model._survival(rows, self._horizon), self._rows, self._n_jobs)
        return 1 - survival[self._row, 0]

    def canonical_rows(self) -> np.ndarray:
        """Return the subjects' covariates, in an order that does not depend on the given one."""
        return self._rows[np.sort(self._row)]


class CurveCohort(MergedCohort):
    """A large cohort under a mean of models of curves. It keeps one factor: each model's curves, after a 1."""

    def _read_rows(self) -> np.ndarray:
        models, size = self.model._curve_models() or [], len(self._rows)
        self._shares = np.array([share for share, _ in models])
        self._links = np.concatenate([[*np.full(len(model.grid_), share), 0.0] for share, model in models])[:-1]
        width = len(self._links) + 1
        dtype = np.dtype(np.float64 if size * width <= _MOST_IN_FLOAT64 else np.float32)
        require_memory(size * width * dtype.itemsize, f"Ordering {size:,} subjects")
        self._factor, self._survival = np.empty((size, width), dtype), np.zeros(size)
        keys, counts = np.zeros(size, np.uint64), np.bincount(self._row)

        def read(start: int) -> list[Undecided]:
            """Make each curve once, and take all that is needed from it while it is in the cache."""
            chunk, column, undecided = np.s_[start : start + _CHUNK], 0, []
            for share, model in models:
                curves = model.profiles(rows := self._rows[chunk])
                keys[chunk] += row_keys(curves, column)
                own = self._factor[chunk, column : column + 1 + curves.shape[1]]
                own[:, 0], own[:, 1:] = 1.0, curves
                column += own.shape[1]
                self._survival[chunk] += share * model._survival_given(curves, rows, self._horizon)[:, 0]
                undecided.append(Undecided.of(model._undecided(curves), counts[chunk]))
            return undecided

        self._undecided = list(map_in_threads(read, range(0, size, _CHUNK), self._n_jobs))
        return keys

    def factored(self) -> Groups:
        return Groups(self._factor, self._factor, self._first, self.counts, self._links)

    def profiles(self, groups: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        return in_chunks(self.model.profiles, self._rows[self._first[groups]], self._n_jobs)

    def comparable_pairs(self) -> float:
        return float(self._shares @ [Undecided.comparable_pairs(parts) for parts in zip(*self._undecided, strict=True)])

    def probability(self) -> np.ndarray:
        return 1 - np.minimum(self._survival[self._row], 1.0)
