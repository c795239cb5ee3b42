"""Write down a solution's order and the proof of its bound, so that anyone can check them."""

import warnings
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fasrank.ordering.problem.constraints import checked_constraints
from fasrank.ordering.problem.graph import keys_of
from fasrank.ordering.problem.proof import ProofStep, packed, packed_lists
from fasrank.ordering.problem.tournament import Tournament, as_tournament
from fasrank.ordering.solution import Solution
from fasrank.ordering.verify.check import FORMAT, VERSION, verify
from fasrank.ordering.verify.fields import require
from fasrank.ordering.verify.tally import Tally, Verdict
from fasrank.ordering.verify.weights import Arcs, Drawing, Matrix, Weights
from fasrank.system.names import first_few
from fasrank.system.options import option

_RECORDING = ("auto", "ilp")  # the backends that, when asked to, keep the proof of every bound
_NAMED_PAIRS = 10  # of the constraints, in a message


def make_certificate(solution: Solution) -> dict[str, Any]:
    """Return the certificate of ``solution``.

    Parameters
    ----------
    solution : Solution
        The backends "auto", "ilp" and "dp" record their proof if ``solve`` has ``options={"certificate": True}``.
        Without one, the certificate shows the cost, and as its bound only what every order must pay.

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
    heading, steps = heading_and_steps(solution)
    return heading | {"steps": list(steps)}


def heading_and_steps(solution: Solution) -> tuple[dict[str, Any], Iterator[ProofStep]]:
    """Return a certificate's other fields, and its steps one at a time."""
    if solution.cost is None:
        raise ValueError(f"An order found without the matrix has no bound to certify. Use {option('backend', 'ilp')}.")
    tournament, constraints = solution.tournament, solution.constraints
    first, second = (constraints.tail, constraints.head) if constraints else np.zeros((2, 0), np.int64)
    statements = list(_statements(solution))
    if solution.status == "optimal" and tournament.is_integer and solution.witnesses and solution.backend in _RECORDING:
        cost = bound = Fraction(solution.cost)
    else:  # the solver's figures may be rounded, or rest on more than it has recorded
        tally = Tally(_weights(tournament), np.arange(tournament.n), (first, second))
        for step, _ in statements:
            (tally.add_component if step["rule"] == "component" else tally.add_part)(step)
        cost, bound, _ = tally.verdict(solution.order)
    heading = {
        "format": FORMAT,
        "version": VERSION,
        "cost": str(cost),
        "lower_bound": str(bound),
        "solver": {"backend": solution.backend, "status": solution.status, "lower_bound": solution.lower_bound},
        "items": [str(label) for label in tournament.labels],
        "order": solution.order.tolist(),
        "first": first.tolist(),
        "second": second.tolist(),
    }
    return heading, (step for statement, reasons in statements for some in ([statement], reasons) for step in some)


def _statements(solution: Solution) -> Iterator[tuple[ProofStep, Iterator[ProofStep]]]:
    """Yield each step "component" or "part", with the steps that prove it."""
    for proof, items, unit in solution.witnesses:
        component = {"rule": "component", "items": packed(items), "unit": str(unit), "amount": []}
        if proof.detours:
            component |= zip(("from", "via", "to", "amount"), map(packed, np.hstack(proof.detours)), strict=True)
        yield component, iter(())
        for argument, members, sizes, multiple in proof.parts:
            part = {"rule": "part", **packed_lists("groups", sizes, members), "multiple": multiple}
            yield part | argument.statement(), argument.steps()


def check_certificate(problem: Any, certificate: Any, before: Any = None) -> Verdict:
    """Check every step of a certificate, and recompute its cost and bound.

    Parameters
    ----------
    problem : Tournament, or anything else that ``solve`` takes
    certificate : dict
        From ``make_certificate``, or parsed from its JSON.
    before : iterable of pairs of labels, optional
        The constraints that were given to ``solve``. The order must meet them, and the proof may assume no others.
        By default, those that the certificate lists are assumed, with a warning.

    Returns
    -------
    Verdict
        ``cost`` and ``lower_bound`` as fractions; ``optimal``, true only if that bound closes the gap; and ``before``,
        the pairs of labels that the bound assumes to be in order.

    Raises
    ------
    ValueError
        If the certificate is malformed, is for other items, has a false step, or claims another cost or bound.
    """
    verdict = judge(problem, certificate, before)
    if before is None and verdict.before:
        warnings.warn(
            f"The verdict holds only {assumptions(verdict)}. Give yours as before=, to have them compared.",
            stacklevel=2,
        )
    return verdict


def judge(problem: Any, certificate: Any, before: Any) -> Verdict:
    """Do the work of `check_certificate`, for a caller that will itself say what was assumed."""
    tournament = as_tournament(problem)
    labels = tournament.labels
    wanted = checked_constraints(before, labels)
    verdict, order = verify(labels, _weights(tournament), certificate)
    if before is not None:
        pairs = zip(wanted.tail.tolist(), wanted.head.tolist(), strict=True) if wanted else ()
        given = {(labels[a], labels[b]) for a, b in pairs}
        for a, b in verdict.before:
            require((a, b) in given, f"it assumes {a!r} before {b!r}, which is not among the constraints given")
        require(wanted is None or wanted.allow(order), "its order breaks one of the constraints given")
    return verdict


def assumptions(verdict: Verdict) -> str:
    """Say in words which constraints a verdict rests on."""
    count = len(verdict.before)
    named = first_few((f"{a!r} before {b!r}" for a, b in verdict.before), _NAMED_PAIRS)
    return f"among the orders that meet the certificate's {count:,} constraint{'s' * (count > 1)}: {named}"


def _weights(tournament: Tournament) -> Weights:
    if crossings := tournament.crossings:
        return Drawing(tournament.n, keys_of(crossings.start), crossings.top)
    return Arcs(tournament.n, *tournament.arcs()) if tournament.is_sparse else Matrix(tournament.to_dense())
