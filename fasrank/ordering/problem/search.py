"""The state that a backend works on: one component, its best order and its best bound."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from fasrank.ordering.problem.allowance import Allowance
from fasrank.ordering.problem.component import Component, score_order
from fasrank.ordering.problem.proof import Proof
from fasrank.system.clock import now


class Search:
    """One backend's run on one component. Costs and bounds are in the component's whole numbers.

    Parameters
    ----------
    component : Dense or Sparse
    order : ndarray, optional
        The first incumbent; a sort by score by default. ``warm`` says that the user gave it.
    deadline : float, optional
        When to stop, on ``clock.now``.
    tolerance : float
        The share of the cost that may stay unproved: 0 when the real weights are whole numbers.
    allowance : Allowance, optional
        Its part of the work if there is no deadline; by default, all of it.
    report : callable, optional
        Called with the search after each change of cost or bound.
    """

    def __init__(
        self,
        component: Component,
        order: np.ndarray | None = None,
        *,
        warm: bool = False,
        deadline: float | None = None,
        seed: int = 0,
        n_jobs: int = 1,
        options: Mapping[str, Any] | None = None,
        tolerance: float = 0.0,
        allowance: Allowance | None = None,
        report: Callable[[Search], None] | None = None,
    ) -> None:
        self.component = component
        first = score_order(component) if order is None else order
        self._best = first, component.cost(first)  # one attribute, so that Ctrl-C cannot part them
        self.bound = 0
        self.proof: Proof | None = None
        self.warm, self.deadline, self.seed, self.n_jobs = warm, deadline, seed, n_jobs
        self.options = dict(options or {})
        self.tolerance, self.allowance, self.report = tolerance, allowance or Allowance(), report

    @property
    def order(self) -> np.ndarray:
        return self._best[0]

    @property
    def cost(self) -> int:
        return self._best[1]

    @property
    def target(self) -> int:
        """The least bound that closes the gap."""
        return self.cost - int(self.tolerance * self.cost)

    @property
    def closed(self) -> bool:
        return self.bound >= self.target

    @property
    def certifies(self) -> bool:
        """Whether a certificate is wanted, so that every bound should come with a proof."""
        return bool(self.options.get("certificate"))

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(self.deadline - now(), 0.0)

    @property
    def expired(self) -> bool:
        return self.deadline is not None and now() >= self.deadline

    def time_after(self, share: float) -> float:
        """Return when this share of the time that is left will have passed: infinity, if there is no deadline."""
        left = self.seconds_left
        return np.inf if left is None else now() + share * left

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        """Bring the deadline forward, for one stage of a backend's work."""
        deadline = self.deadline
        self.deadline = min(now() + seconds, deadline or np.inf)
        try:
            yield
        finally:
            self.deadline = deadline

    def offer(self, order: np.ndarray, force: bool = False) -> bool:
        """Keep a copy of ``order`` if it is better than the incumbent, or if forced; say whether it was kept."""
        order = np.array(order, dtype=np.int64)
        cost = self.component.cost(order)
        if cost >= self.cost and not force:
            return False
        self._best = order, cost
        self._changed()
        return True

    def raise_bound(self, bound: int) -> None:
        """Record that no order costs less than ``bound``."""
        if bound > self.bound:
            self.bound = int(bound)
            self._changed()

    def keep(self, proof: Proof) -> None:
        """Keep ``proof`` if it shows more than any earlier one."""
        if proof.bound > (self.proof.bound if self.proof else 0):
            self.proof = proof

    def _changed(self) -> None:
        if self.report is not None:
            self.report(self)
