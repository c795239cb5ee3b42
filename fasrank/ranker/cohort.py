"""A cohort under a fitted model: its twins, its tournament, its best order, and the gaps in which others fit."""

from collections.abc import Callable

import numpy as np

from fasrank.ordering.low_rank.placement import Placement, place_by_margins
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solve import solve
from fasrank.pairs.base import MarginModel
from fasrank.system.memory import require_memory
from fasrank.system.threads import map_in_threads

_REFERENCE, _ANCHORS = 1000, 300  # each anchor costs a call of the model for each subject placed
_CHUNK = 4096


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows, in an order that does not depend on the given one, and each row's index among them."""
    rows = np.add(rows, 0.0, order="C")  # adding 0 turns -0.0 into 0.0
    keys = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    order = np.argsort(keys, kind="stable")
    new = np.ones(len(rows), dtype=bool)
    for start in range(1, len(rows), _CHUNK):
        run = rows[order[start - 1 : start + _CHUNK]]
        new[start : start + _CHUNK] = (run[1:] != run[:-1]).any(axis=1)
    index = np.empty(len(rows), dtype=np.int64)
    index[order] = new.cumsum() - 1
    return rows[order[new]], index


def in_chunks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, n_jobs: int = 1) -> np.ndarray:
    """Apply a function of rows a few thousand at a time, so that its temporary arrays stay small."""
    head = function(rows[:_CHUNK])
    result = np.empty((len(rows), *head.shape[1:]))
    result[:_CHUNK] = head
    starts = range(_CHUNK, len(rows), _CHUNK)
    results = map_in_threads(function, [rows[start : start + _CHUNK] for start in starts], n_jobs)
    for start, values in zip(starts, results, strict=True):
        result[start : start + _CHUNK] = values
    return result


def spread(n: int, size: int) -> np.ndarray:
    """Return at most ``size`` indices, evenly spread below n."""
    return ((np.arange(min(n, size)) + 0.5) * (n / min(n, size))).astype(np.int64)


def is_low_rank(model: MarginModel, profiles: np.ndarray) -> bool:
    return model.factors(profiles[:1]) is not None


class Cohort:
    """Subjects with their twins merged.

    Attributes
    ----------
    profiles : ndarray
        One for each group of twins, in a canonical order.
    group : ndarray of shape (n,)
        Each subject's group.
    counts : ndarray
        Each group's size.
    """

    def __init__(self, model: MarginModel, X: np.ndarray, n_jobs: int = 1) -> None:
        self.model = model
        self._rows, self._row = distinct_rows(X)
        self.profiles, profile = distinct_rows(
            in_chunks(model.profiles, self._rows, n_jobs if model.thread_safe else 1)
        )
        self.group = profile[self._row]
        self.counts = np.bincount(self.group)
        self.low_rank = is_low_rank(model, self.profiles)

    def group_margins(self) -> np.ndarray:
        """Return the exactly antisymmetric margins between the groups."""
        require_memory(40 * len(self.counts) ** 2, f"The margins of {len(self.counts):,} subjects")
        margins = self.model.margins(self.profiles, self.profiles)
        return (margins - margins.T) / 2

    def margins(self) -> np.ndarray:
        """Return the margins between the subjects."""
        require_memory(16 * len(self.group) ** 2, f"The margins of {len(self.group):,} subjects")
        return self.group_margins()[np.ix_(self.group, self.group)]

    def factors(self) -> list[np.ndarray]:
        """Return the two factors of the subjects' margins, which must be of low rank."""
        both = in_chunks(lambda groups: np.stack(self.model.factors(self.profiles[groups]) or (), axis=1), self.group)
        return [both[:, 0], both[:, 1]]

    def merged(self) -> Tournament:
        """Return the tournament of the groups, whose arcs count once for each pair of subjects."""
        return Tournament(np.maximum(self.group_margins(), 0) * np.outer(self.counts, self.counts))

    def canonical_rows(self) -> np.ndarray:
        """Return the subjects' covariates, in an order that does not depend on the given one."""
        return self._rows[np.sort(self._row)]

    def subjects_in(self, order: np.ndarray) -> np.ndarray:
        """Turn an order of the groups into one of the subjects."""
        return np.argsort(np.argsort(order)[self.group], kind="stable")


class Reference:
    """A sample of subjects in their best order, among whom any other subject finds a place.

    Of low-rank margins it keeps only running sums; of others, the sample's profiles, which are its anchors.
    """

    def __init__(self, model: MarginModel, X: np.ndarray, seed: int) -> None:
        self.model = model
        size = _REFERENCE if is_low_rank(model, model.profiles(X[:1])) else _ANCHORS
        sample = Cohort(model, X[spread(len(X), size)])
        profiles, counts = sample.profiles, sample.counts
        factors = model.factors(profiles)
        margins = model.preferences(profiles, profiles)
        weights = np.maximum(margins - margins.T, 0) * np.outer(counts, counts)
        order = solve(weights, "local_search", seed=seed, n_jobs=1).order
        self._gaps = None if factors is None else Placement.from_order(factors[1], order, counts)
        self._anchors = (profiles[order], counts[order]) if factors is None else None

    def place(self, profiles: np.ndarray) -> np.ndarray:
        """Return the share of the sample that comes before each profile, whatever the other profiles are."""
        return in_chunks(self._place, profiles)

    def _place(self, profiles: np.ndarray) -> np.ndarray:
        if self._gaps is not None and (factors := self.model.factors(profiles)):
            return self._gaps.place(factors[0])
        assert self._anchors is not None
        return place_by_margins(self.model.preferences(profiles, self._anchors[0]), self._anchors[1])
