"""Options that the commands on instance files share."""

from typing import Annotated

import typer

from fasrank.io.endings import ENDINGS, PROGRAMS

_NAMES, _WRITTEN = ", ".join(ENDINGS), ", ".join([*ENDINGS, *PROGRAMS])

Format = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"The input's format, if the file does not tell: {_NAMES}.")
]
Unweighted = Annotated[bool, typer.Option("--unweighted", help="Count arcs: give each the weight 1.")]
Items = Annotated[
    str | None, typer.Option(metavar="A,B", help="The two columns that name items. Alone: each row is an arc A -> B.")
]
Weight = Annotated[
    str | None, typer.Option(metavar="W", help="The column or attribute of weights; or WA,WB for A -> B and B -> A.")
]
Winner = Annotated[
    str | None, typer.Option(metavar="COL", help="The column with the winner's label, or with the name of its column.")
]
Scores = Annotated[
    str | None, typer.Option(metavar="SA,SB", help="The higher score wins; or one column with A's result: 1, 0.5 or 0.")
]
Draw = Annotated[str | None, typer.Option(metavar="COL", help="The column that marks draws, which give no arc.")]
Omitted = Annotated[
    str | None, typer.Option(metavar="last|ignored", help="Items that a ballot omits come last, or are not compared.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
To = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"The format to write, if the ending does not tell: {_WRITTEN}.")
]
