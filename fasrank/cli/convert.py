"""``fasrank convert``: write an instance file in another format."""

from pathlib import Path
from typing import Annotated

import typer

from fasrank.cli.instance_options import ReadingOptions, To
from fasrank.cli.option_groups import with_groups
from fasrank.system.progress import progress_bar


@with_groups
def convert(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="The instance file to read.")],
    target: Annotated[Path, typer.Argument(metavar="OUTPUT", help="The file to write; add .gz to compress it.")],
    reading: ReadingOptions,
    to: To = None,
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
    with progress_bar() as show:
        show("Reading", 0, 2)
        tournament = read_instance(source, **reading)
        show("Writing", 1, 2)
        write_instance(tournament, target, to, drop_loops)
