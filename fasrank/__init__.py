"""Rank a cohort by risk from censored survival data, by solving minimum weight feedback arc set.

Public names load on first use, so that importing the package costs almost nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_SUBPACKAGES = ("comparison", "losses", "metrics", "pairs", "plot", "simulate")
_HOMES = {
    "Interrupted": "ordering.solution",
    "PairwiseRanker": "ranker.estimator",
    "Ranking": "ranker.ranking",
    "Solution": "ordering.solution",
    "Tournament": "ordering.problem.tournament",
    "check_certificate": "ordering.certificate",
    "concordance": "metrics",
    "make_certificate": "ordering.certificate",
    "outcome": "survival.outcome",
    "read_instance": "io.instances",
    "solve": "ordering.solve",
    "solve_many": "batch",
}

__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"fasrank.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fasrank' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"fasrank.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
