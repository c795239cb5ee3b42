"""``fasrank verify``: check a certificate against its instance."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fasrank.cli.instance_options import Draw, Format, Items, Omitted, Scores, Unweighted, Weight, Winner


def verify(
    instance: Annotated[Path, typer.Argument(metavar="INSTANCE", help="The file that was solved.")],
    file: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="From `fasrank solve --certificate`.")],
    format: Format = None,
    unweighted: Unweighted = False,
    items: Items = None,
    weight: Weight = None,
    winner: Winner = None,
    scores: Scores = None,
    draw: Draw = None,
    omitted: Omitted = None,
) -> None:
    """Recompute a certificate's cost and bound in exact arithmetic.

    Fails if either differs from the claim. Give the options that the instance was read with when it was solved.
    """
    from fasrank.io.certificates import read_certificate
    from fasrank.io.instances import read_instance
    from fasrank.ordering.certificate import check_certificate

    certificate = read_certificate(file)
    tournament = read_instance(instance, format, unweighted, items, weight, winner, scores, draw, omitted)
    cost, bound, optimal = check_certificate(tournament, certificate)
    for name, value in (("cost", cost), ("lower bound", bound)):
        print(f"{name + ':':13}{value if value.denominator == 1 else float(value)}")
    if optimal:
        print("verified optimal")
        return
    print(f"verified cost and bound, which leave a gap of {float(100 * (cost - bound) / cost):.3g}%")
    if claim := _further_claim(certificate.get("solver"), float(bound)):
        print(f"not checked: {claim}, which rests on branching, cuts, dynamic programming or a MIP solver")


def _further_claim(solver: Any, checked_bound: float) -> str | None:
    """Return what the solver reported beyond the checked bound, if anything."""
    if not isinstance(solver, dict):
        return None
    if solver.get("status") == "optimal":
        return "the solver's proof that no order is better"
    bound = solver.get("lower_bound")
    if isinstance(bound, int | float) and bound > checked_bound * (1 + 1e-12):
        return f"the solver's bound of {bound}"
    return None
