"""Read an instance file of any format."""

import logging
from pathlib import Path

from fasrank.io import detect
from fasrank.io.endings import by_ending, checked_format
from fasrank.io.formats import arrays, dimacs, edges, lolib, preflib, table
from fasrank.io.source import load, unzipped
from fasrank.io.text import Text
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.atomic import PathLike

logger = logging.getLogger("fasrank")

_TEXT_READERS = {"lolib": lolib.read, "matrix": table.read, "dimacs": dimacs.read, "preflib": preflib.read}
_ARRAY_READERS = {"npy": arrays.read_npy, "npz": arrays.read_npz, "mtx": arrays.read_market}


def read_instance(path: PathLike, format: str | None = None, unweighted: bool = False) -> Tournament:
    """Read a matrix, a graph or ballots from a file, which may be gzipped.

    Parameters
    ----------
    path : path-like
    format : str, optional
        "lolib", "matrix", "edges", "dimacs", "preflib", "npy", "npz", "mtx", "graphml" or "gml". By default the
        file's ending and content decide, and a file that could be either of two is refused.
    unweighted : bool
        Give every arc the weight 1. Ballots then give one arc for each majority.

    Raises
    ------
    ValueError
        If the file is malformed, ambiguous or too large. The message names the file and, where it can, the line.
    """
    return parse_instance(load(path), path, format, unweighted)


def parse_instance(data: bytes, name: PathLike, format: str | None = None, unweighted: bool = False) -> Tournament:
    """Do as `read_instance` with the bytes of a file called `name`, which need not be on this machine."""
    format = format and checked_format(format)
    try:
        data = unzipped(data)
        return _parse(data, name, format or detect.by_signature(data) or by_ending(Path(name)), unweighted)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _parse(data: bytes, name: PathLike, format: str | None, unweighted: bool) -> Tournament:
    if format in _ARRAY_READERS:
        return _ARRAY_READERS[format](data, unweighted)
    if format in ("graphml", "gml"):
        from fasrank.io.formats import graphs

        return (graphs.read_gml if format == "gml" else graphs.read_graphml)(data, unweighted)
    text = Text(data)
    found = format or detect.by_layout(text)
    if found == "edges":
        tournament = edges.read(text, unweighted, cautious=format is None)
    else:
        tournament = _TEXT_READERS[found](text, unweighted)
    for note in dict.fromkeys(text.notes):
        logger.info("%s: %s", name, note)
    return tournament
