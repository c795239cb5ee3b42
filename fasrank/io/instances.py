"""Read an instance file of any format."""

import warnings
from pathlib import Path

from fasrank.io import detect
from fasrank.io.delimited import Delimited
from fasrank.io.endings import by_ending, checked_format
from fasrank.io.errors import FileError, naming
from fasrank.io.formats import arrays, dimacs, edges, graphs, lolib, matrix, ocr, preflib
from fasrank.io.source import load, unzipped
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.atomic import PathLike

_ARRAY_READERS = {"npy": arrays.read_npy, "npz": arrays.read_npz, "mtx": arrays.read_market}
_GRAPH_READERS = {"graphml": graphs.read_graphml, "gml": graphs.read_gml}


def read_instance(path: PathLike, format: str | None = None, unweighted: bool = False) -> Tournament:
    """Read a matrix, a graph or ballots from a file, which may be gzipped.

    Parameters
    ----------
    path : path-like
        The file.
    format : str, optional
        "lolib", "matrix", "edges", "dimacs", "ocr", "preflib", "npy", "npz", "mtx", "graphml" or "gml". By default
        the file's ending and content decide, and a file that could be either of two is refused.
    unweighted : bool
        Give every arc the weight 1. Ballots then give one arc for each majority.

    Returns
    -------
    Tournament
        The weights, and the items' labels as the file has them.

    Raises
    ------
    ValueError
        If the file is malformed, ambiguous or too large. The message names the file and, where it can, the line.
    """
    return parse_instance(load(path), path, format, unweighted)


def parse_instance(data: bytes, name: PathLike, format: str | None = None, unweighted: bool = False) -> Tournament:
    """Do as `read_instance` with the bytes of a file called `name`, which need not be on this machine."""
    format = format and checked_format(format)
    with naming(name):
        data = unzipped(data)
        return _parse(data, name, format or detect.by_signature(data) or by_ending(Path(name)), unweighted)


def _parse(data: bytes, name: PathLike, format: str | None, unweighted: bool) -> Tournament:
    if format in _ARRAY_READERS:
        return _matrix(_ARRAY_READERS[format](data), unweighted)
    if format in _GRAPH_READERS:
        return _GRAPH_READERS[format](data, unweighted)
    text = Delimited(data, free_form=True)
    found = format or detect.by_layout(text)
    if found == "preflib":
        return preflib.read(text, unweighted)
    if not text.head:
        raise FileError("the file holds no data.")
    if found == "ocr" or (found == "dimacs" and ocr.recognises(text)):
        return _matrix(ocr.read(text), unweighted)
    if found == "dimacs":
        return dimacs.read(text, unweighted)
    if found in ("lolib", "matrix"):
        return _matrix((lolib if found == "lolib" else matrix).read(text), unweighted)
    tournament = edges.read(text, unweighted, cautious=format is None)
    for note in text.notes:
        warnings.warn(f"{name}: {note}", stacklevel=4)
    return tournament


def _matrix(entries: Tournament, unweighted: bool) -> Tournament:
    """Return a matrix as it was read or, if `unweighted`, with 1 for each entry above 0."""
    if not unweighted:
        return entries
    if not entries.is_sparse:
        return Tournament(entries.to_dense() > 0, entries.labels)
    tail, head, weight = entries.arcs()
    return Tournament.from_arcs(entries.n, tail, head, weight > 0, entries.labels)
