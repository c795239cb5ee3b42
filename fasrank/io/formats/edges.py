"""Edge lists: one arc on each line, as ``from to`` or ``from to weight``, with or without a header."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from fasrank.io.delimited import COMMENT_MARKS, Delimited
from fasrank.io.errors import UnclearHeader, at_line, shown
from fasrank.io.formats.edge_layout import could_be_header, known_header, skip_titles
from fasrank.io.header import column_names
from fasrank.io.quoting import quoted
from fasrank.io.rows import SPACE, CellRows, first_true, split_line
from fasrank.io.weights import comma_mark, on_lines
from fasrank.ordering.problem.edge_table import table_arcs
from fasrank.ordering.problem.roles import UnclearColumns, UnclearWeight
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.options import option

if TYPE_CHECKING:
    import pandas as pd

_SAMPLED_ITEMS = 1000  # enough to show a series of names
_COMPARED_ITEMS = 100_000  # labels beyond these were not typed by hand
_ATTRIBUTES = re.compile(r"(\S+)\s+(\S+)\s+(\{.*\})")


def has_attributes(text: Delimited) -> bool:
    """Say whether the lines end in a dictionary, as ``networkx.write_edgelist`` writes them."""
    return _ATTRIBUTES.fullmatch(next(text.lines(), (0, ""))[1].strip()) is not None


def read(text: Delimited, unweighted: bool, cautious: bool = False) -> Tournament:
    """Read an edge list. Labels are text, exactly as typed, and items are numbered as they first appear.

    If `cautious`, a first row that could be either a header or an arc is refused, and otherwise it is an arc.
    """
    attributes = has_attributes(text)
    frame, top = _attribute_table(text) if attributes else _table(text)
    try:
        with on_lines(frame.index):
            labels, (tail, head, weights) = table_arcs(frame, unweighted)
    except UnclearColumns as error:
        advice = " If the line is a title, put # before it." if text.separator == SPACE else ""
        if isinstance(error, UnclearWeight):
            advice = f" To count each row as 1, give {option('unweighted', True)}."
        raise UnclearHeader(f"line {top}: {error}{advice}", top) from None
    if top in frame.index[:1] and not attributes and len(tail) > 1 and min(tail[1:].min(), head[1:].min()) == 2:
        _check_first_arc(text, top, frame.iloc[0].tolist(), labels, cautious)
    _check_labels(text, labels)
    if unweighted and (loops := tail == head).any():
        with suppress(ValueError):  # a loop of weight 0 is no arc: it only names an item
            paid = table_arcs(frame)[1][2]
            weights = None if paid is None else ~loops | (paid > 0)
    tournament = Tournament.from_arcs(len(labels), tail, head, weights)
    tournament.labels = labels  # distinct already, and a check of millions is slow
    return tournament


def write(tournament: Tournament, separator: str, header: bool) -> bytes:
    """Write one arc on each line. An item with no arcs gets a loop of weight 0, which costs nothing and keeps it."""
    tail, head, weight = tournament.arcs()
    labels = [quoted(str(label)) for label in tournament.labels]
    lone = np.setdiff1d(np.arange(tournament.n), np.concatenate([tail, head])).tolist()
    rows = [*zip(tail.tolist(), head.tolist(), weight.tolist(), strict=True), *((k, k, 0) for k in lone)]
    lines = [separator.join(["source", "target", "weight"])] if header or not rows else []
    lines += [f"{labels[u]}{separator}{labels[v]}{separator}{paid}" for u, v, paid in rows]
    return "\n".join([*lines, ""]).encode()


def _table(text: Delimited) -> tuple[pd.DataFrame, int]:
    """Return the arcs' cells, under their header or else in numbered columns, and the line where the table starts."""
    header = known_header(text)
    rows = text.rows(header.line if header else 1)
    titles, headed = (0, True) if header else skip_titles(text, rows)
    for line, cells in text.head[:titles]:
        text.notes.append(f"line {line}, {shown(text.separator.join(cells))}, is taken for a title.")
    names = column_names(rows.row(titles), 0) if headed else range(max(text.width, 2))
    body = rows[titles + headed :]
    _require_width(body, 2 if headed else len(names), len(names), text.separator)
    frame = body.frame(names)
    frame.attrs["decimal"] = comma_mark(text.separator)
    return frame, int(rows.lines[titles])


def _require_width(rows: CellRows, least: int, most: int, separator: str) -> None:
    if (k := first_true((rows.widths < least) | (rows.filled > most))) is not None:
        raise at_line(
            rows.lines[k],
            f"expected {most} cells, found {shown(separator.join(rows.row(k)))}. Complete the line, put a name that "
            "holds the separator in double quotes, or put # before a title.",
        )


def _attribute_table(text: Delimited) -> tuple[pd.DataFrame, int]:
    import pandas as pd

    arcs = {}
    for number, line in text.lines():
        try:
            tail, head, attributes = _ATTRIBUTES.findall(line)[0]
            arcs[number] = tail, head, str(ast.literal_eval(attributes).get("weight", 1))
        except (IndexError, ValueError, TypeError, SyntaxError, AttributeError, RecursionError):
            raise at_line(number, f"expected a b {{'weight': 2}}, found {shown(line.strip())}.") from None
    return pd.DataFrame(list(arcs.values()), list(arcs)), min(arcs)


def _check_first_arc(text: Delimited, line: int, cells: list[str], labels: list[Any], cautious: bool) -> None:
    """Doubt a first arc whose names occur on no other line."""
    if not could_be_header(cells, labels[2:_SAMPLED_ITEMS]):
        return
    if cautious:
        raise at_line(
            line,
            f"{shown(text.separator.join(cells))} is ambiguous: no other line has those names, so it could be a header "
            "or an arc. If it is a header, name the columns 'from' and 'to' (or 'winner' and 'loser'), or put # "
            f"before it. If it is an arc, give {option('format', 'edges')}.",
        )
    text.notes.append(f"line {line} is taken for an arc. If it is a header, put # before it.")


def _check_labels(text: Delimited, labels: list[Any]) -> None:
    """Refuse a comment that starts with an item's label, and note labels that look alike."""
    commented = any(mark in text.content for mark in COMMENT_MARKS)
    if commented and (marked := {label for label in labels if label.startswith(COMMENT_MARKS)}):
        for number, line in text.lines(comments=True):
            if line.lstrip().startswith(COMMENT_MARKS) and (first := split_line(line, text.separator)[0]) in marked:
                advice = "Put the name in double quotes, or remove the line."
                raise at_line(number, f"this could be a comment or an arc from {shown(first)}. {advice}")
    spellings: dict[str, str] = {}
    for label in labels[:_COMPARED_ITEMS]:
        if (other := spellings.setdefault(label.casefold().rstrip("."), label)) != label:
            text.notes.append(f"labels are read as typed, so {shown(other)} and {shown(label)} are different items.")
            return
