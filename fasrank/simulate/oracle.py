"""The expected C-index of any risk score on one cohort, from the true margins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Oracle:
    """Scores risks on one cohort without drawing its outcomes. Get one from `Model.oracle`.

    Attributes
    ----------
    margins : ndarray of shape (n, n)
        The true P(i fails first) - P(j fails first).
    pairs : float
        The expected number of pairs with a failure before the horizon.
    """

    margins: np.ndarray
    pairs: float

    def __post_init__(self) -> None:
        if not self.pairs > 0:
            raise ValueError("No pair can be compared: give at least two subjects, and a later horizon.")

    def expected_c(self, risk: ArrayLike) -> float:
        """Return the expected C-index of `risk`, where higher means an earlier event and a tie counts half.

        Parameters
        ----------
        risk : array of shape (n,)

        Returns
        -------
        float
        """
        risk = np.asarray(risk, dtype=np.float64)
        if risk.shape != (len(self.margins),) or np.isnan(risk).any():
            raise ValueError(f"risk must be {len(self.margins)} numbers with no NaN, got shape {risk.shape}.")
        return 0.5 + float(np.einsum("ij,ij->", self.margins, risk[:, None] > risk)) / (2 * self.pairs)

    def excess_risk(self, risk: ArrayLike) -> float:
        """Return `best_c` less the expected C-index of `risk`.

        Parameters
        ----------
        risk : array of shape (n,)

        Returns
        -------
        float
        """
        return self.best_c - self.expected_c(risk)

    @property
    def best_risk(self) -> np.ndarray:
        """Risks in the best order found: exact without cycles, and from `fasrank.solve` with them."""
        return self._best[0]

    @cached_property
    def best_c(self) -> float:
        """The expected C-index of `best_risk`."""
        return self.expected_c(self.best_risk)

    @property
    def max_gain(self) -> float:
        """The most by which any order could exceed `best_c`; 0 when the margins have no cycle."""
        return self._best[1]

    @cached_property
    def _best(self) -> tuple[np.ndarray, float]:
        wins = (self.margins > 0).sum(axis=1).astype(np.float64)
        if not ((self.margins > 0) & (wins[:, None] <= wins)).any():
            return wins, 0.0

        from fasrank.ordering.solve import solve  # only cycles pay for loading the solver

        solution = solve(np.maximum(self.margins, 0))
        assert solution.cost is not None  # it is unknown only for a factored tournament
        return -np.argsort(solution.order).astype(np.float64), (solution.cost - solution.lower_bound) / self.pairs
