"""What ``solve`` returns."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from fasrank.ordering.problem.constraints import Constraints
from fasrank.ordering.problem.labels import as_ranking
from fasrank.ordering.problem.proof import Witness
from fasrank.ordering.problem.tournament import Tournament

if TYPE_CHECKING:
    import pandas as pd

ProofStatus = Literal["optimal", "feasible"]

_SAME_COST = 2e-6  # for fractional costs; proofs of them are good to 1e-6


class Step(NamedTuple):
    """The best cost and bound that were known after ``seconds``."""

    seconds: float
    cost: int | float
    lower_bound: int | float


class Claim(NamedTuple):
    """What a user's own backend says that it has proved. ``refuted`` means that a known order contradicts it."""

    lower_bound: int | float
    optimal: bool
    refuted: bool


def contradicts(cost: int | float, bound: int | float) -> bool:
    """Say whether an order of this cost shows a bound to be false."""
    return bound - cost > (0.5 if isinstance(cost, int) else _SAME_COST * cost)


def relative_gap(cost: float, lower_bound: float) -> float:
    return (cost - lower_bound) / cost if cost else 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """An order, and how far from optimal it can be.

    Attributes
    ----------
    order : ndarray
        Item indices, first to last.
    cost : int, float or None
        The total weight of the backward arcs. None for a factored tournament too large for its matrix.
    lower_bound : int or float
        No order that meets the constraints costs less.
    status : {"optimal", "feasible"}
        "optimal" only when it is proved.
    backend : str
    runtime : float
        Seconds, without the compiling of a first run.
    history : list of Step
        Cost and bound as they improved.
    tournament : Tournament
    witnesses : list
        What a certificate is made from.
    constraints : Constraints or None
        The pairs of ``before``, as the arrays of item indices ``tail`` and ``head``.
    claim : Claim or None
        The ``lower_bound`` and ``optimal`` that your own backend claims, and whether they are ``refuted``.
    """

    order: np.ndarray
    cost: int | float | None
    lower_bound: int | float
    status: ProofStatus
    backend: str
    runtime: float
    history: list[Step]
    tournament: Tournament
    witnesses: list[Witness] = field(default_factory=list)
    constraints: Constraints | None = None
    claim: Claim | None = None

    @property
    def gap(self) -> float | None:
        """``(cost - lower_bound) / cost``, and 0 when both are 0."""
        return None if self.cost is None else relative_gap(self.cost, self.lower_bound)

    @cached_property
    def ranking(self) -> list[Hashable]:
        """The items' labels, first to last."""
        return as_ranking(self.tournament.labels, self.order)

    @cached_property
    def feedback_arcs(self) -> list[tuple[Hashable, Hashable, int | float]]:
        """The arcs whose removal leaves no cycle, as ``(from, to, weight)`` with labels."""
        return self.tournament.feedback_arcs(self.order)

    def to_dict(self) -> dict[str, Any]:
        """Return the ranking and the figures as plain Python values.

        Returns
        -------
        dict
            With the keys ranking, cost, lower_bound, gap, status, backend and runtime; and claim, if there is one.
        """
        names = ("ranking", "cost", "lower_bound", "gap", "status", "backend", "runtime")
        claim = {"claim": self.claim._asdict()} if self.claim else {}
        return {name: getattr(self, name) for name in names} | {"ranking": list(self.ranking)} | claim

    def to_frame(self) -> "pd.DataFrame":
        """Return the ranking as a table.

        Returns
        -------
        DataFrame
            A row for each item, first to last, with the columns item and rank, from 1.
        """
        import pandas as pd

        return pd.DataFrame({"item": pd.Series(list(self.ranking)), "rank": np.arange(1, len(self.order) + 1)})

    def __repr__(self) -> str:
        figures = "" if self.cost is None else f"cost={self.cost}, lower_bound={self.lower_bound}, gap={self.gap:.3%}, "
        return f"Solution({len(self.order):,} items, {figures}status={self.status!r}, backend={self.backend!r})"


class Interrupted(KeyboardInterrupt):
    """Raised on Ctrl-C. ``solution`` holds the best order and bound so far."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution)
        self.solution = solution


class OnInterrupt:
    """Turn a Ctrl-C in the block into `Interrupted`, with the result so far."""

    def __init__(self, solution: Callable[[], Solution]) -> None:
        self._solution = solution

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        while isinstance(error, SystemError):  # Numba's wrapping of one that lands while a kernel returns an array
            error = error.__cause__
        if isinstance(error, KeyboardInterrupt):
            raise Interrupted(self._solution()) from None
