"""Dynamic programming over subsets, for small components."""

from fasrank.ordering.exact.dp import check, run

__all__ = ["check", "run"]
