"""``fasrank generate``: make an instance file."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fasrank.cli.instance_options import Seed, To


class Kind(StrEnum):
    RANDOM = "random"
    PLANTED = "planted"
    COHORT = "cohort"


def generate(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help="random, planted or cohort.", case_sensitive=False)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")],
    items: Annotated[int, typer.Option("--items", "-n", metavar="N", help="The number of items.")] = 50,
    arcs: Annotated[
        int | None, typer.Option(metavar="M", help="Make a sparse graph of this many arcs, not a matrix.")
    ] = None,
    max_weight: Annotated[
        int | None, typer.Option(metavar="W", help="The largest weight that is drawn; 100 by default.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The survival model of a cohort; wheel by default.")
    ] = None,
    seed: Seed = 0,
    to: To = None,
) -> None:
    """Make an instance file.

    random draws every weight. planted hides an order that is optimal by construction, and prints its cost. cohort
    holds the true pairwise margins of simulated subjects.
    """
    from fasrank.io.writing import output_format, write_instance
    from fasrank.simulate import instances
    from fasrank.system.atomic import check_output

    check_output(output)
    to = output_format(output, to)
    if kind is Kind.COHORT:
        if arcs is not None or max_weight is not None:
            raise ValueError("A cohort's weights come from its model. Leave out --arcs and --max-weight.")
        write_instance(instances.cohort(items, model or "wheel", seed), output, to)
        return
    if model is not None:
        raise ValueError(f"--model is for a cohort. Leave it out of a {kind} instance.")
    largest = instances.MAX_WEIGHT if max_weight is None else max_weight
    if kind is Kind.RANDOM:
        write_instance(instances.random(items, arcs, largest, seed), output, to)
    else:
        tournament, optimum = instances.planted(items, arcs, largest, seed)
        write_instance(tournament, output, to)
        print(f"optimal cost: {optimum}")
