"""Options that the commands on instance files share."""

from typing import Annotated

import typer

from fasrank.io.endings import ENDINGS

_NAMES = ", ".join(ENDINGS)

Format = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"The input's format, if the file does not tell: {_NAMES}.")
]
Unweighted = Annotated[bool, typer.Option("--unweighted", help="Count arcs: give each the weight 1.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
To = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"The format to write, if the ending does not tell: {_NAMES}.")
]
