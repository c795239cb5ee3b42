"""Read the files that guide a solve: pairs that must keep their order, and an earlier ranking."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fasrank.io.delimited import Delimited
from fasrank.io.detect import by_signature
from fasrank.io.endings import by_ending, ending
from fasrank.io.errors import FileError, SeveralSheets, UnclearHeader, naming
from fasrank.io.header import find_header
from fasrank.io.instances import parse_instance
from fasrank.io.reading import Reading
from fasrank.io.source import load, unzipped
from fasrank.system.atomic import PathLike
from fasrank.system.numerals import NotANumber, parse_numbers

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("item", "rank")


def read_pairs(path: PathLike, items: str | None = None) -> list[tuple[str, str]]:
    """Return the arcs of an edge list or a graph file, as pairs of labels. A file with no rows has none.

    The header may name the two columns as `items` does those of the instance.
    """
    data = load(path)
    with naming(path):
        data = unzipped(data)
        if not data.strip():
            return []
        format = by_signature(data) or by_ending(Path(path))
        is_graph = format in ("dot", "gml", "graphml")
        if is_graph or not _has_columns(data, items):
            items = None
    try:
        graph = parse_instance(data, path, format if is_graph else "edges", unweighted=True, items=items)
    except UnclearHeader as error:  # its advice has options, which would go to the instance and not to this file
        advice = "Put two columns under the header 'before,after'."
        raise FileError(f"{path}: line {error.line}: the columns do not say which item comes first. {advice}") from None
    rows = zip(*(column.tolist() for column in graph.arcs()), strict=True)
    return [(str(graph.labels[u]), str(graph.labels[v])) for u, v, weight in rows if u != v or weight]


def _has_columns(data: bytes, items: str | None) -> bool:
    names = Reading(items=items).header_names()
    return bool(names) and find_header([row.cells for row in Delimited(data, names, True).head], names).matches > 1


def read_ranking(path: PathLike) -> list[str]:
    """Return the labels in a table with a column "item", sorted by any column "rank"; or else one from each line."""
    table = _binary_table(path)
    with naming(path):
        if table is None:
            text = Delimited(unzipped(load(path)), _COLUMNS)
            header = next((row for row in text.head if "item" in map(str.lower, row.cells)), None)
            if header is None or (len(header.cells) == 1 and header is not text.head[0]):
                return [line.strip() for _, line in text.lines()]
            table = text.table(header.line)
        table = table.rename(columns=lambda name: str(name).lower())
        if "item" not in table:
            raise FileError("there is no column named 'item'. Give a table with the columns item and rank.")
        labels = [str(label) for label in table["item"]]
        if "rank" not in table:
            return labels
        try:
            ranks = parse_numbers([str(rank) for rank in table["rank"]], table.attrs.get("decimal"))
        except NotANumber as error:
            raise FileError(f"the rank of {labels[error.position]!r} is not a number. Correct it.") from None
        return [labels[row] for row in ranks.argsort(kind="stable")]


def _binary_table(path: PathLike) -> "pd.DataFrame | None":
    """Return the cells of a workbook or a Parquet file, and None for any other."""
    from fasrank.io.tables.files import EXCEL, PARQUET, open_table

    try:
        return open_table(path, _COLUMNS, None, None).frame if ending(Path(path)) in EXCEL + PARQUET else None
    except SeveralSheets as error:
        raise FileError(f"{error.reason} Save the ranking in a file of its own.") from None


def label_of(labels: Sequence[Hashable]) -> Callable[[Hashable], Hashable]:
    """Return a function that gives the label that a text spells, or else that text.

    It sees through the ``'`` that keeps a spreadsheet from running a label.
    """
    spelt = {f"'{label}": label for label in labels} | {str(label): label for label in labels}
    return lambda text: spelt.get(str(text), text)
