"""``fasrank convert``: write an instance file in another format."""

from pathlib import Path
from typing import Annotated

import typer

from fasrank.cli.instance_options import Draw, Format, Items, Omitted, Scores, To, Unweighted, Weight, Winner


def convert(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="The instance file to read.")],
    target: Annotated[Path, typer.Argument(metavar="OUTPUT", help="The file to write; add .gz to compress it.")],
    format: Format = None,
    to: To = None,
    unweighted: Unweighted = False,
    items: Items = None,
    weight: Weight = None,
    winner: Winner = None,
    scores: Scores = None,
    draw: Draw = None,
    omitted: Omitted = None,
    drop_loops: Annotated[
        bool, typer.Option("--drop-loops", help="Leave out self-loops, which a matrix cannot hold.")
    ] = False,
) -> None:
    """Write an instance file in another format, told by the output's ending; .lp and .mps get its integer program."""
    from fasrank.io.instances import read_instance
    from fasrank.io.writing import output_format, write_instance
    from fasrank.system.atomic import check_output

    check_output(target, [source])
    to = output_format(target, to)
    tournament = read_instance(source, format, unweighted, items, weight, winner, scores, draw, omitted)
    write_instance(tournament, target, to, drop_loops)
