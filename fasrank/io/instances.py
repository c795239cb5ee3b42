"""Read an instance file of any format."""

import warnings
from pathlib import Path
from typing import Any

from fasrank.io import detect
from fasrank.io.delimited import Delimited
from fasrank.io.endings import by_ending
from fasrank.io.errors import FileError, naming
from fasrank.io.formats import arrays, blt, dimacs, dot, edges, graphs, lolib, matrix, ocr, preflib, score_tables
from fasrank.io.reading import Reading
from fasrank.io.source import load, unzipped
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.atomic import PathLike

_ARRAY_READERS = {"npy": arrays.read_npy, "npz": arrays.read_npz, "mtx": arrays.read_market}
_GRAPH_READERS = {"graphml": graphs.read_graphml, "gml": graphs.read_gml, "dot": dot.read}


def read_instance(
    path: PathLike,
    format: str | None = None,
    unweighted: bool = False,
    items: Any = None,
    weight: Any = None,
    winner: Any = None,
    scores: Any = None,
    draw: Any = None,
    omitted: str | None = None,
) -> Tournament:
    """Read a matrix, a graph, matches, scores or ballots from a file, which may be gzipped.

    Parameters
    ----------
    path : path-like
        The file.
    format : str, optional
        "lolib", "matrix", "edges", "scores", "ranks", "dimacs", "ocr", "preflib", "blt", "npy", "npz", "mtx",
        "graphml", "gml" or "dot". By default the file's ending and content decide; an ambiguous file is refused.
    unweighted : bool
        Give every arc the weight 1. Ballots then give one arc for each majority.
    items, weight, winner, scores, draw : optional
        The columns of a table, as for `Tournament.from_edges`; with no header they are numbered from 1. `weight` also
        names a graph's attribute. In a table of scores or ranks, `items` label a row and `scores` lists the judges.
    omitted : {"last", "ignored"}, optional
        As for `Tournament.from_rankings`.

    Returns
    -------
    Tournament
        The weights, and the items' labels as the file has them.

    Raises
    ------
    ValueError
        If the file is malformed, ambiguous or too large. The message names the file and, where it can, the line.
    """
    columns = {"items": items, "weight": weight, "winner": winner, "scores": scores, "draw": draw}
    return parse_instance(load(path), path, format, unweighted=unweighted, omitted=omitted, **columns)


def parse_instance(data: bytes, name: PathLike, format: str | None = None, **options: Any) -> Tournament:
    """Do as `read_instance` with the bytes of a file called `name`, which need not be on this machine."""
    reading = Reading.checked(format, **options)
    with naming(name):
        data = unzipped(data)
        format = reading.format or detect.by_signature(data) or by_ending(Path(name))
        if format in _ARRAY_READERS:
            reading.refuse_columns(format)
            return _matrix(_ARRAY_READERS[format](data), reading.unweighted)
        if format in _GRAPH_READERS:
            return _GRAPH_READERS[format](data, reading)
        text = Delimited(data, reading.header_names(), free_form=True)
        tournament = _parse_text(text, format, reading)
    for note in text.notes:
        warnings.warn(f"{name}: {note}", stacklevel=3)
    return tournament


def _parse_text(text: Delimited, format: str | None, reading: Reading) -> Tournament:
    found = format or ("edges" if reading.columns() else detect.by_layout(text))
    if found != "preflib" and not text.head:
        raise FileError("the file holds no data.")
    if found == "edges":
        return edges.read(text, reading, cautious=format is None)
    if found in ("scores", "ranks"):
        return score_tables.read(text, reading, found)
    reading.refuse_columns(found)
    if found == "preflib":
        return preflib.read(text, reading)
    if found == "blt":
        return blt.read(text, reading)
    if found == "ocr" or (found == "dimacs" and ocr.recognises(text)):
        return _matrix(ocr.read(text), reading.unweighted)
    if found == "dimacs":
        return dimacs.read(text, reading.unweighted)
    return _matrix((lolib if found == "lolib" else matrix).read(text), reading.unweighted)


def _matrix(entries: Tournament, unweighted: bool) -> Tournament:
    """Return a matrix as it was read or, if `unweighted`, with 1 for each entry above 0."""
    if not unweighted:
        return entries
    if not entries.is_sparse:
        return Tournament(entries.to_dense() > 0, entries.labels)
    tail, head, weight = entries.arcs()
    return Tournament.from_arcs(entries.n, tail, head, weight > 0, entries.labels)
