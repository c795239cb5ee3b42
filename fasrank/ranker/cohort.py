"""A cohort under a fitted model: its twins, its margins and its tournament."""

from collections.abc import Callable

import numpy as np

from fasrank.ordering.problem.tournament import Tournament
from fasrank.pairs.base import MarginModel
from fasrank.pairs.rows import distinct_rows, in_chunks
from fasrank.system.memory import require_memory


class MergedCohort:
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
        self.low_rank = model.factors(self.profiles[:1]) is not None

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

    def for_each_subject(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a function of covariates to each distinct row once."""
        return function(self._rows)[self._row]

    def canonical_rows(self) -> np.ndarray:
        """Return the subjects' covariates, in an order that does not depend on the given one."""
        return self._rows[np.sort(self._row)]

    def subjects_in(self, order: np.ndarray) -> np.ndarray:
        """Turn an order of the groups into one of the subjects."""
        return np.argsort(np.argsort(order)[self.group], kind="stable")
