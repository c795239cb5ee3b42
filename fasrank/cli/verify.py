"""``fasrank verify``: check a certificate against its instance."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from fasrank.cli.instance_options import ReadingOptions
from fasrank.cli.option_groups import with_groups


@with_groups
def verify(
    instance: Annotated[Path, typer.Argument(metavar="INSTANCE", help="The file that was solved.")],
    file: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="From `fasrank solve --certificate`.")],
    reading: ReadingOptions,
    before: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Pairs that the order must meet. The proof may assume no others."),
    ] = None,
    require_optimal: Annotated[bool, typer.Option("--require-optimal", help="Fail if a gap is left.")] = False,
) -> None:
    """Check each step of a certificate, and recompute its cost and bound, in exact arithmetic.

    Fails if a step or a claim is wrong. Give the options that the instance was read with when it was solved.
    """
    from fasrank.io.certificates import open_certificate
    from fasrank.io.instances import read_instance
    from fasrank.ordering.certificate import assumptions, judge

    with open_certificate(file) as certificate:
        tournament = read_instance(instance, **reading)
        pairs = _pairs(before, reading.get("items"), tournament.labels) if before else None
        verdict = judge(tournament, certificate, pairs)
    cost, bound, optimal = verdict
    for name, value in (("cost", cost), ("lower bound", bound)):
        print(f"{name + ':':13}{value if value.denominator == 1 else float(value)}")
    scope = f", {assumptions(verdict)}" if verdict.before else ""
    if optimal:
        print(f"verified optimal{scope}")
        return
    print(f"verified cost and bound, which leave a gap of {float(100 * (cost - bound) / cost):.3g}%{scope}")
    if claim := _further_claim(certificate.get("solver"), float(bound)):
        print(f"not checked: {claim}, of which this certificate holds no record")
    if require_optimal:
        raise ValueError("The certificate leaves a gap. To close it, solve with --backend ilp and no time limit.")


def _pairs(path: Path, items: str | None, labels: Sequence[Hashable]) -> list[tuple[Hashable, Hashable]]:
    from fasrank.io.guidance import label_of, read_pairs

    label = label_of(labels)
    return [(label(a), label(b)) for a, b in read_pairs(path, items)]


def _further_claim(solver: Any, checked_bound: float) -> str | None:
    """Return what the solver reported beyond the checked bound, if anything."""
    if not isinstance(solver, dict):
        return None
    if solver.get("status") == "optimal":
        return "the solver's proof that no order is better"
    bound = solver.get("lower_bound")
    if isinstance(bound, int | float) and bound > checked_bound * (1 + 1e-9):
        return f"the solver's bound of {bound}"
    return None
