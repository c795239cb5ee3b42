"""The table of backends. Each module here has ``run(search)``, and is loaded only when it is used."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from fasrank.ordering.problem.tournament import Tournament

BACKENDS = {
    "auto": "the best tool for each component, with a bound",
    "ilp": "our exact method: dual ascent, cuts and branching",
    "cpsat": "the integer program on OR-Tools CP-SAT",
    "pulp": "the integer program on any solver that PuLP reaches",
    "dp": "subset dynamic programming, for components of up to 26 items",
    "metaheuristic": "the best order that can be found in the time",
    "local_search": "insertion moves, to a local optimum",
    "greedy": "Eades, Lin and Smyth",
    "borda": "a sort by score",
    "kwiksort": "Ailon, Charikar and Newman",
    "local_ratio": "Demetrescu and Finocchi",
    "region_growing": "Even, Naor, Schieber and Sudan, on our relaxation",
}
SETTLING = ("auto", "ilp", "metaheuristic")  # get only the components that `settle_small` leaves
SEARCHING = (*SETTLING, "cpsat", "pulp", "dp")  # choose among orders of equal cost
RESUMABLE = frozenset({"auto", "ilp", "cpsat", "pulp", "dp"})  # a second run on a component can still prove it


class Solver(Protocol):
    """A user's own backend as an object: it needs this one method."""

    def solve(self, tournament: "Tournament", *, time_limit: float | None, seed: int) -> Any:
        """Return the item indices of one strong component, first to last; or an `Answer`."""


Backend = Solver | Callable[..., Any]


@cache
def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def name_of(backend: str | Backend) -> str:
    if isinstance(backend, str):
        return backend
    return str(getattr(backend, "name", getattr(backend, "__name__", type(backend).__name__)))


def checked_name(backend: str | Backend, options: Mapping[str, Any]) -> str:
    """Return the backend's name, if it is one and takes these options. A module lists its own in ``OPTIONS``."""
    known = {"certificate", "minimal"}
    if isinstance(backend, str):
        if backend not in BACKENDS:
            raise ValueError(f"There is no backend named {backend!r}. Choose one of: {', '.join(BACKENDS)}.")
        known.update(getattr(load(backend), "OPTIONS", ()) if options else ())
    elif not callable(getattr(backend, "solve", backend)) or isinstance(backend, type):
        raise TypeError(
            "A backend is a name, a function, a fasrank.Executable, or an object with a method "
            f"solve(tournament, *, time_limit, seed), got {backend!r}."
        )
    name = name_of(backend)
    if unknown := options.keys() - known:
        raise ValueError(f"The backend {name!r} has no option {min(unknown)!r}. It takes: {', '.join(sorted(known))}.")
    return name
