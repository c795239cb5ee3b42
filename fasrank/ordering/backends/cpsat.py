"""The integer program on OR-Tools CP-SAT."""

from fasrank.ordering.mip.digits import Precision
from fasrank.ordering.mip.lazy import prove
from fasrank.ordering.problem.search import Search

# CP-SAT is exact in int64; this leaves room to sum 2**26 weights, and its bounds fit a double.
_PRECISION = Precision(exact=36, close=36, in_row=30)


def run(search: Search) -> None:
    """Prove an optimal order, adding constraints as they are needed."""
    prove(search, "fasrank.ordering.mip.ortools_call", {}, _PRECISION)
