"""Options that the commands on instance files share."""

from typing import Annotated, TypedDict

from typer import Option

from fasrank.io.endings import ENDINGS, WRITTEN

_NAMES, _WRITTEN = ", ".join(ENDINGS), ", ".join(WRITTEN)


class ReadingOptions(TypedDict, total=False):
    """How an instance file is read: the keywords of `fasrank.read_instance`."""

    format: Annotated[str, Option(metavar="NAME", help=f"The input's format, if the file does not tell: {_NAMES}.")]
    unweighted: Annotated[bool, Option("--unweighted", help="Count arcs: give each the weight 1.")]
    items: Annotated[
        str, Option(metavar="A,B", help="The two columns that name items. Alone: each row is an arc A -> B.")
    ]
    weight: Annotated[
        str, Option(metavar="W", help="The column or attribute of weights; or WA,WB for A -> B and B -> A.")
    ]
    winner: Annotated[
        str, Option(metavar="COL", help="The column with the winner's label, or with the name of its column.")
    ]
    scores: Annotated[
        str, Option(metavar="SA,SB", help="The higher score wins; or one column with A's result: 1, 0.5 or 0.")
    ]
    draw: Annotated[str, Option(metavar="COL", help="The column that marks draws, which give no arc.")]
    omitted: Annotated[
        str, Option(metavar="last|ignored", help="Items that a ballot omits come last, or are not compared.")
    ]


Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
To = Annotated[
    str | None, Option(metavar="NAME", help=f"The format to write, if the ending does not tell: {_WRITTEN}.")
]
