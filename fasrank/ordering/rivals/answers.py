"""What a rival returns, and what it claims. A claim is never taken for a proof."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from fasrank.ordering.solution import contradicts

_SOLVER_NOISE = 1e-6  # of a bound on whole weights: what a solver in floats may add before it is rounded up


class Answer(NamedTuple):
    """An order from your own backend, with what it claims.

    Attributes
    ----------
    order : sequence of int or None
        Item indices, first to last; None if time ran out before there was one.
    lower_bound : int or float, optional
        It claims that no order of the tournament that it was given costs less.
    optimal : bool
        It claims to have proved the order.
    """

    order: Any
    lower_bound: int | float | None = None
    optimal: bool = False


class NoOrder(TimeoutError):
    """A rival's time ran out before it had an order."""


def as_answer(result: Any) -> Answer:
    """Read a bare order, an `Answer`, or a `Solution` or mapping with an order, a lower bound and a status."""
    if isinstance(result, Answer):
        return result
    if isinstance(result, Mapping) and "order" in result:
        optimal = result.get("optimal") or result.get("status") == "optimal"
        return Answer(result["order"], result.get("lower_bound"), bool(optimal))
    if hasattr(result, "order") and hasattr(result, "lower_bound"):
        return Answer(result.order, result.lower_bound, getattr(result, "status", None) == "optimal")
    return Answer(() if result is None else result)


def claimed_bound(answer: Answer, cost: int | float, name: str) -> int | float:
    """Return the bound that an answer claims, given its order's cost. One that meets the cost claims a proof."""
    bound = 0 if answer.lower_bound is None else answer.lower_bound
    if not (isinstance(bound, Real) and float(bound) < math.inf):
        raise ValueError(f"The lower bound from {name} must be a finite number, got {bound!r}.")
    number: int | float = max(int(bound) if isinstance(bound, Integral) else float(bound), 0)
    if isinstance(cost, float):
        number = float(number)
    elif isinstance(number, float):
        number = math.ceil(number - min(_SOLVER_NOISE * max(number, 1), 0.5))
    if contradicts(cost, number):
        return number
    return cost if answer.optimal or number >= cost else number
