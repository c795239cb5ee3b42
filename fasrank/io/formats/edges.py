"""Edge lists: one arc on each line, as ``from to`` or ``from to weight``, with or without a header."""

import ast
import re
from array import array
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from fasrank.io.formats.edge_layout import Layout, could_be_header, named_layout, plain_layout
from fasrank.io.text import BULK_BYTES, COMMENT_MARKS, SPACE, Row, Text, quoted, shown
from fasrank.io.weights import parse_weights
from fasrank.ordering.problem.tournament import Tournament

_SAMPLED_ITEMS = 1000
_ATTRIBUTES = re.compile(r"(\S+)\s+(\S+)\s+(\{.*\})")

Arcs = tuple[list[str], np.ndarray, np.ndarray | None]


def has_attributes(text: Text) -> bool:
    """Say whether the lines end in a dictionary, as ``networkx.write_edgelist`` writes them."""
    return _ATTRIBUTES.fullmatch(next(text.lines(), (0, ""))[1].strip()) is not None


def read(text: Text, unweighted: bool, cautious: bool = False) -> Tournament:
    """Read an edge list. Labels are text, exactly as typed, and items are numbered as they first appear.

    If `cautious`, a first row that could be either a header or an arc is refused, and otherwise it is an arc.
    """
    if has_attributes(text):
        return _with_attributes(text, unweighted)
    layout = named_layout(text, unweighted)
    if layout is None:
        layout = plain_layout(text, unweighted)
        labels, ends, weights = _arcs(text, layout)
        if (start := _first_arc(text, layout.start, labels)) < layout.start:
            labels, ends, weights = _arcs(text, layout := layout._replace(start=start))
        _report_guesses(text, layout, labels, ends, cautious)
    else:
        labels, ends, weights = _arcs(text, layout)
    if unweighted and layout.width > 2 and (loops := ends[:, 0] == ends[:, 1]).any():
        with suppress(ValueError):  # a loop of weight 0 is no arc: it only names an item
            weights = ~loops | (read(Text(text.data), False).arcs()[2] > 0)
    tournament = Tournament.from_arcs(len(labels), ends[:, 0], ends[:, 1], weights)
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


def _first_arc(text: Text, start: int, labels: Collection[str]) -> int:
    """Return `start`, or an earlier line if what was passed over as a title names items after all."""
    for line, cells in reversed([row for row in text.head if row.line < start]):
        if not any(name in labels for name in cells[:2]):
            break
        start = line
    return start


def _report_guesses(text: Text, layout: Layout, labels: list[str], ends: np.ndarray, cautious: bool) -> None:
    for line, cells in text.head:
        if line < layout.start:
            text.notes.append(f"line {line}, {shown(text.separator.join(cells))}, is taken for a title or a header.")
    line, cells = next(text.rows(layout.start))
    if len(ends) > 1 and ends[1:].min() == 2 and could_be_header(cells, labels[2:_SAMPLED_ITEMS]):
        if cautious:
            raise ValueError(
                f"line {line}, {shown(text.separator.join(cells))}, is ambiguous: no other line has those names, so "
                "it could be a header or an arc. If it is a header, name the columns 'from' and 'to' (or 'winner' "
                "and 'loser'), or put # before it. If it is an arc, give --format edges (in Python, format=)."
            )
        text.notes.append(f"line {line} is taken for an arc. If it is a header, put # before it.")


def _arcs(text: Text, layout: Layout) -> Arcs:
    if len(text.data) > BULK_BYTES and text.head[-1].line >= layout.start:
        from fasrank.io import bulk

        with suppress(bulk.Irregular):
            return bulk.arcs(text, layout.start, layout.width, layout.columns)
    return _by_line(text, layout)


def _by_line(text: Text, layout: Layout) -> Arcs:
    tail, head, weight = layout.columns
    needed = max(tail, head, weight or 0) + 1
    index: dict[str, int] = {}
    ends, lines, weights = array("i"), array("q"), []
    for row in text.rows(layout.start):
        cells = row.cells
        if not (needed <= len(cells) <= layout.width and cells[tail] and cells[head]):
            raise _not_an_arc(row, layout, text.separator)
        ends.append(index.setdefault(cells[tail], len(index)))
        ends.append(index.setdefault(cells[head], len(index)))
        if weight is not None:
            weights.append(cells[weight])
            lines.append(row.line)
    _refuse_commented_arcs(text, [label for label in index if label.startswith(COMMENT_MARKS)])
    _report_lookalikes(text, index)
    values = None if weight is None else parse_weights(weights, lambda k: f"line {lines[k]}", text.separator)
    return list(index), np.array(ends, dtype=np.int32).reshape(-1, 2), values


def _not_an_arc(row: Row, layout: Layout, separator: str) -> ValueError:
    shape = "from, to and weight" if layout.columns[2] is not None else "from and to"
    return ValueError(
        f"line {row.line}: expected {layout.width} cells with {shape}, found {shown(separator.join(row.cells))}. "
        "Complete the line, put a name that holds the separator in double quotes, or put # before a title."
    )


def _report_lookalikes(text: Text, labels: Collection[str]) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        if (other := spellings.setdefault(label.casefold().rstrip("."), label)) != label:
            text.notes.append(f"labels are read as typed, so {shown(other)} and {shown(label)} are different items.")
            return


def _refuse_commented_arcs(text: Text, marked: list[str]) -> None:
    if not marked:
        return
    names = set(marked)
    for number, line in text.lines(comments=True):
        if (first := line.split(None if text.separator == SPACE else text.separator)[0].strip()) in names:
            raise ValueError(
                f"line {number}: this could be a comment or an arc from {shown(first)}. "
                "Put the name in double quotes, or remove the line."
            )


def _with_attributes(text: Text, unweighted: bool) -> Tournament:
    pairs, weights, lines = [], [], []
    for number, line in text.lines():
        try:
            tail, head, attributes = _ATTRIBUTES.findall(line)[0]
            weights.append(str(ast.literal_eval(attributes).get("weight", 1)))
        except (IndexError, ValueError, TypeError, SyntaxError, AttributeError, RecursionError):
            raise ValueError(f"line {number}: expected a b {{'weight': 2}}, found {shown(line.strip())}.") from None
        pairs.append((tail, head))
        lines.append(number)
    values = [1] * len(pairs) if unweighted else parse_weights(weights, lambda k: f"line {lines[k]}").tolist()
    return Tournament.from_edges((*pair, value) for pair, value in zip(pairs, values, strict=True))
