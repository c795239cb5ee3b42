"""Put a tournament's cyclic components to a rival, check its orders, and keep its claims apart from what is proved."""

import inspect
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from fasrank.ordering.backends import name_of
from fasrank.ordering.heuristics.descent import descend
from fasrank.ordering.problem.checks import checked_order
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.split_search import SplitSearch
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.rivals.answers import NoOrder, as_answer, claimed_bound
from fasrank.ordering.rivals.executable import Executable
from fasrank.ordering.solution import Claim, contradicts
from fasrank.system.clock import now

_CHECK_SECONDS = 0.05  # past a time limit, for the local search that tests a claim


class Referee:
    """One rival's run on the components of ``parts``, whose items have these labels."""

    def __init__(self, rival: Any, parts: SplitSearch, labels: Sequence[Hashable]) -> None:
        self._rival, self._parts, self._labels, self._name = rival, parts, labels, name_of(rival)
        self._call = rival.solve if hasattr(rival, "solve") else _with_settings(rival)
        self._bounds: list[int | float] = []
        self._unproved, self._refuted = set(parts.split.cyclic.tolist()), False

    def run(self, deadline: float | None) -> None:
        """Ask for each component in turn; or, of a program, which takes time to start, for all at once."""
        parts = self._parts
        if not isinstance(self._rival, Executable):
            parts.run(lambda k: self._ask([k], parts.search(k).deadline), deadline, retry=False)
        elif deadline is None or now() < deadline:
            self._ask(parts.split.cyclic.tolist(), deadline)
        if self._refuted:
            warnings.warn(f"{self._name} claims a bound or a proof that a known order shows to be false.", stacklevel=4)

    def claim(self) -> Claim | None:
        """Return what the rival has claimed so far, if anything."""
        if not self._bounds:
            return None
        return Claim(self._parts.split.unavoidable + sum(self._bounds), not self._unproved, self._refuted)

    def _ask(self, components: list[int], deadline: float | None) -> None:
        searches, tournament = [self._parts.search(k) for k in components], self._joined(components)
        seconds = None if deadline is None else max(deadline - now(), 0.0)
        answer = as_answer(self._call(tournament, time_limit=seconds, seed=searches[0].seed))
        if answer.order is None:
            raise NoOrder(f"{self._name} gave no order within its time limit. Give it longer.")
        source = f"{self._name}.solve" if hasattr(self._rival, "solve") else self._name
        position = positions(checked_order(answer.order, tournament.n, f"The order from {source}"))
        starts = np.cumsum([0, *(search.component.n for search in searches)])
        earlier = [search.order for search in searches]
        for search, places in zip(searches, np.split(position, starts[1:-1]), strict=True):
            search.offer(places.argsort(), force=True)
        if answer.lower_bound is None and not answer.optimal:
            return
        cost = tournament.cost_at(position)
        bound = claimed_bound(answer, cost, self._name)
        self._bounds.append(bound)
        if answer.optimal or bound == cost:
            self._unproved.difference_update(components)
        until, known = np.inf if deadline is None else max(deadline, now() + _CHECK_SECONDS), []
        for search, first, start in zip(searches, earlier, starts, strict=False):
            improved = descend(search.component, search.order, lambda: now() >= until)
            known.append(start + min(first, improved, key=search.component.cost))
        self._refuted |= contradicts(tournament.cost_at(positions(np.concatenate(known))), bound)

    def _joined(self, components: list[int]) -> Tournament:
        """Return these components as one tournament of net weights, with their items end to end."""
        split = self._parts.split
        pieces = [split.tournament(k, [self._labels[item] for item in split.items[split.span(k)]]) for k in components]
        if len(pieces) == 1:
            return pieces[0]
        arcs, n = [], 0
        for piece in pieces:
            tail, head, weight = piece.arcs()
            arcs.append((tail + n, head + n, weight))
            n += piece.n
        return Tournament.from_arcs(n, *map(np.concatenate, zip(*arcs, strict=True)))


def _with_settings(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let a plain function leave out ``time_limit`` and ``seed``."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # compiled code may not say
        return lambda tournament, **_: function(tournament)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return function
    return lambda tournament, **given: function(tournament, **{key: given[key] for key in given.keys() & parameters})
