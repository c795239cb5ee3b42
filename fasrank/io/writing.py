"""Write an instance in any format that can hold it."""

import gzip
import warnings
from pathlib import Path

from fasrank.io.endings import ENDINGS, ONLY_READ, PROGRAMS, WRITTEN, by_ending, checked_format, ending
from fasrank.io.formats import arrays, dimacs, dot, edges, graphs, lolib, matrix, preflib, programs
from fasrank.io.quoting import is_formula
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.atomic import PathLike, atomic_write
from fasrank.system.memory import require_memory
from fasrank.system.options import option

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " "}
_WRITERS = {
    "lolib": lolib.write,
    "dimacs": dimacs.write,
    "dot": dot.write,
    "preflib": preflib.write,
    "npy": arrays.write_npy,
    "npz": arrays.write_npz,
    "mtx": arrays.write_market,
}
_WITHOUT_LOOPS = ("lolib", "matrix", "npy", "npz", "mtx")
_FIRST_NUMBER = {"lolib": 0, "npy": 0, "dimacs": 1, "mtx": 1, "lp": 0, "mps": 0}  # of the formats that hold no labels


def output_format(path: PathLike, format: str | None) -> str | None:
    """Return the format to write `path` in, or None for a table that can hold either a matrix or a list of arcs."""
    end = ending(Path(path))
    implied = end[1:] if end[1:] in PROGRAMS else by_ending(Path(path))
    chosen = checked_format(format, also=PROGRAMS) if format else implied
    if chosen is None and end not in SEPARATORS:
        names = ", ".join(WRITTEN)
        raise ValueError(f"The name {path} does not tell the format. Give {option('to')} with one of: {names}.")
    if chosen in ONLY_READ:
        raise ValueError(f"Weights cannot be turned into {ONLY_READ[chosen]}. Choose another format.")
    if implied not in (None, chosen):
        raise ValueError(f"The ending {end} stands for {implied}, not {chosen}. Choose another name.")
    if implied == "preflib" and end != ".wmd":
        raise ValueError(f"Weights cannot be turned into the ballots of {end}. PrefLib's format for them is .wmd.")
    return chosen


def write_instance(tournament: Tournament, path: PathLike, format: str | None = None, drop_loops: bool = False) -> None:
    """Write an instance whole or not at all, gzipped if the name ends in ``.gz``.

    Parameters
    ----------
    tournament : Tournament
    path : path-like
    format : str, optional
        As for `fasrank.read_instance`; or "lp" or "mps" for the integer program.
        By default the ending decides; ``.csv``, ``.tsv`` and ``.txt`` hold a graph
        as a list of arcs and anything else as a matrix.
    drop_loops : bool
        Leave out a graph's self-loops, which lowers every cost by their weight. A matrix cannot hold them.
    """
    format = output_format(path, format) or ("edges" if tournament.is_sparse else "matrix")
    if tournament.is_sparse:
        tournament = _checked_loops(tournament, format, drop_loops)
    if format in ("lolib", "matrix"):
        require_memory(40 * tournament.n**2, f"A matrix of {tournament.n:,} items, as text,")
    if format in ("matrix", "edges") and ending(Path(path)) in (".csv", ".tsv"):
        tournament = _without_formulas(tournament)
    data = _encode(tournament, format, ending(Path(path)))
    with atomic_write(path) as scratch:
        scratch.write_bytes(gzip.compress(data, 6, mtime=0) if scratch.suffix.lower() == ".gz" else data)
    first = _FIRST_NUMBER.get(format)
    if first is not None and any(str(label) != str(k) for k, label in enumerate(tournament.labels, first)):
        notice = f"{path} holds no labels: its items are numbered from {first}, in the input's order."
        warnings.warn(notice, stacklevel=2)


def _checked_loops(tournament: Tournament, format: str, drop: bool) -> Tournament:
    tail, head, weight = tournament.arcs()
    loops = tail == head
    if drop:
        return Tournament.from_arcs(tournament.n, tail[~loops], head[~loops], weight[~loops], tournament.labels)
    if format in _WITHOUT_LOOPS and (paid := weight[loops].sum()):
        raise ValueError(
            f"The graph has self-loops of total weight {paid}, which every order pays and a matrix cannot hold. "
            f"Write edges, dimacs, graphml, gml or dot, or give {option('drop_loops', True)}."
        )
    return tournament


def _without_formulas(tournament: Tournament) -> Tournament:
    labels = [f"'{label}" if is_formula(label) else label for label in map(str, tournament.labels)]
    if not (escaped := sum(new != str(old) for new, old in zip(labels, tournament.labels, strict=True))):
        return tournament
    notice = f"{escaped} labels got a ' in front, or a spreadsheet would run them. Write .txt to keep them."
    warnings.warn(notice, stacklevel=3)
    if tournament.is_sparse:
        return Tournament.from_arcs(tournament.n, *tournament.arcs(), labels)
    return Tournament(tournament.to_dense(), labels)


def _encode(tournament: Tournament, format: str, end: str) -> bytes:
    if format in PROGRAMS:
        return programs.write(tournament, format)
    if format == "matrix":
        return matrix.write(tournament, "\t" if end == ".tsv" else ",")
    if format == "edges":
        return edges.write(tournament, SEPARATORS.get(end, " "), header=end not in ENDINGS["edges"])
    return _WRITERS[format](tournament) if format in _WRITERS else graphs.write(tournament, format)
