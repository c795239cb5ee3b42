"""The solvers of a comparison, and the one form in which they are timed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fasrank.batch.fingerprint import fingerprint
from fasrank.ordering.backends import BACKENDS, checked_name
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.rivals.answers import Answer
from fasrank.ordering.rivals.naming import backend_named


@dataclass(frozen=True)
class Peer:
    """Another library's solver, which gets the whole instance and none of our preparation.

    Attributes
    ----------
    prepare : callable
        Takes the tournament, and its file unless it has been altered. Returns a function of ``(time_limit, seed)``,
        which alone is timed.
    exact : bool
        Whether it sets out to prove its order.
    keeps_its_limit : bool
        If not, it is killed as soon as its time is up.
    """

    prepare: Callable[[Tournament, str | None], Callable[[float, int], Answer]]
    exact: bool = False
    keeps_its_limit: bool = False


class Entrant(NamedTuple):
    """A solver under the name that the user typed. ``sha256`` changes with the code of a user's own."""

    name: str
    peer: Peer | None = None
    sha256: str | None = None

    @property
    def is_ours(self) -> bool:
        return self.name in BACKENDS


def solver_named(name: str, peers: Mapping[str, Peer]) -> Entrant:
    """Check that a solver can be loaded, before any time is spent on the others."""
    found: Any = peers.get(name) or backend_named(name, peers)
    if isinstance(found, Peer):
        return Entrant(name, found)
    checked_name(found, {})
    return Entrant(name, sha256=None if isinstance(found, str) else fingerprint(found))
