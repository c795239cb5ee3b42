"""What a subject is compared with when a probability is explained."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fasrank.pairs.anonymous import common_values

SIZE = 32  # made-up subjects; the time to explain grows with it, and the error falls with its root


@dataclass(frozen=True, eq=False)
class Background:
    """Coarse quantiles of each column by itself. Which values belonged to one subject is not kept.

    Attributes
    ----------
    quantiles : ndarray of shape (SIZE, p)
        Standardised covariates, none of them a value that few subjects have.
        A category's levels appear in their training shares.
    sources : ndarray of shape (p,)
        The table's column that each covariate comes from.
    """

    quantiles: np.ndarray
    sources: np.ndarray

    @classmethod
    def of(cls, Z: np.ndarray, sources: np.ndarray) -> Self:
        """Summarise a training matrix."""
        blocks = np.split(Z, np.flatnonzero(np.diff(sources)) + 1, axis=1)
        return cls(np.hstack([_quantiles(block) for block in blocks]), sources)

    def subjects(self) -> np.ndarray:
        """Return made-up subjects who share out each column's quantiles at random: a Latin hypercube."""
        rows = np.tile(np.arange(len(self.quantiles))[:, None], self.sources.max() + 1)
        dealt = np.random.default_rng(0).permuted(rows, axis=0)
        return np.take_along_axis(self.quantiles, dealt[:, self.sources], axis=0)


def _quantiles(block: np.ndarray) -> np.ndarray:
    """Return the middle of each of `SIZE` equal shares of one column, or of one category's indicators."""
    shares, ordered = (np.arange(SIZE) + 0.5) / SIZE, block[np.lexsort(block.T)]
    if block.shape[1] > 1:
        return ordered[(shares * len(ordered)).astype(np.int64)]
    return common_values(ordered[:, 0], shares, SIZE)[:, None]
