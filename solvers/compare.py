"""`fasrank benchmark`, with the peers of this folder known by name.

python -m solvers.compare DATA/lolib/IO --solvers ilp igraph highs --time-limits 60 --results io.jsonl --plots io
"""

import sys
from collections.abc import Sequence

from fasrank.cli.main import main as run_command
from solvers.peers import PEERS

_DEFAULTS = {"solvers": ["ilp", "igraph", "highs"], "omitted": "ignored"}  # corankco reads ballots so


def main(arguments: Sequence[str]) -> None:
    run_command(["benchmark", *arguments], obj=PEERS, default_map={"benchmark": _DEFAULTS})


if __name__ == "__main__":
    main(sys.argv[1:])
