"""Write down a solution's order and the multipliers behind its bound, so that anyone can check them."""

from collections.abc import Iterator
from math import lcm
from typing import Any

from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Solution
from fasrank.ordering.verify import FORMAT, VERSION, Arc, Verdict, evaluate, verify
from fasrank.system.options import option


def make_certificate(solution: Solution) -> dict[str, Any]:
    """Return the certificate of ``solution``.

    Parameters
    ----------
    solution : Solution
        The backends "auto" and "ilp" keep their multipliers when ``solve`` is given ``options={"certificate": True}``.
        Without any, the certificate shows the cost, and as its bound only what every order must pay.

    Returns
    -------
    dict
        Plain values, ready for ``json.dump``.

    Examples
    --------
    >>> from fasrank import solve
    >>> ring = Tournament.from_edges([("a", "b", 3), ("b", "c", 2), ("c", "a", 4)])
    >>> check_certificate(ring, make_certificate(solve(ring, options={"certificate": True})))
    Verdict(cost=Fraction(2, 1), lower_bound=Fraction(2, 1), optimal=True)
    """
    if solution.cost is None:
        raise ValueError(f"An order found without the matrix has no bound to certify. Use {option('backend', 'ilp')}.")
    multipliers, order = solution.multipliers(), solution.order.tolist()
    denominator = lcm(*{value.denominator for _, value in multipliers})
    cycles: list[Any] = [[cycle, value.numerator * (denominator // value.denominator)] for cycle, value in multipliers]
    verdict = evaluate(_arcs(solution.tournament), order, cycles, denominator)
    return {
        "format": FORMAT,
        "version": VERSION,
        "cost": str(verdict.cost),
        "lower_bound": str(verdict.lower_bound),
        "solver": {"backend": solution.backend, "status": solution.status, "lower_bound": solution.lower_bound},
        "items": [str(label) for label in solution.tournament.labels],
        "order": order,
        "denominator": denominator,
        "cycles": cycles,
    }


def check_certificate(problem: Any, certificate: Any) -> Verdict:
    """Recompute a certificate's cost and bound.

    Parameters
    ----------
    problem : Tournament, or anything else that ``solve`` takes
    certificate : dict
        From ``make_certificate``, or parsed from its JSON.

    Returns
    -------
    Verdict
        ``cost`` and ``lower_bound`` as fractions, and ``optimal``, true only if that bound closes the gap.

    Raises
    ------
    ValueError
        If the certificate is malformed, is for other items, or claims another cost or bound.
    """
    tournament = problem if isinstance(problem, Tournament) else Tournament(problem)
    return verify(tournament.labels, _arcs(tournament), certificate)


def _arcs(tournament: Tournament) -> Iterator[Arc]:
    return zip(*(column.tolist() for column in tournament.arcs()), strict=True)
