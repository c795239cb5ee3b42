"""Edge lists whose lines are not rows of cells: ``a -> b``, and NetworkX's ``a b {'weight': 2}``."""

from __future__ import annotations

import ast
import re
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

from fasrank.io.delimited import Delimited
from fasrank.io.errors import at_line, shown
from fasrank.io.formats.edge_layout import commented_row, comments_below, known_header
from fasrank.io.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

_ATTRIBUTES = re.compile(r"(\S+)\s+(\S+)\s+(\{.*\})")
_OUTSIDE_QUOTES = r'(?=[^"]*(?:"[^"]*"[^"]*)*$)'
_ARROW = re.compile(rf"(<-+>|-+>|=>|→|<-+|←){_OUTSIDE_QUOTES}")
_LABEL = re.compile(r'"((?:[^"]|"")+)"|([^",;\t\[{]+)')
_NUMBER_AT_END = re.compile(r"(.*?[^\s,;:])\s*[\s,;:]\s*([-+]?[\d.]*\d(?:[eE][-+]?\d+)?)")
_LINE_END = re.compile(r"\s*;?(?:\s+#\s.*)?\s*$")
_SAMPLED_LINES = 20


def has_attributes(text: Delimited) -> bool:
    """Say whether the lines end in a dictionary, as ``networkx.write_edgelist`` writes them."""
    return _ATTRIBUTES.fullmatch(next(text.lines(), (0, ""))[1].strip()) is not None


def has_arrows(text: Delimited) -> bool:
    """Say whether most of the first lines have an arrow, under no header of an edge list."""
    lines = [line for _, line in islice(text.lines(), _SAMPLED_LINES)]
    return 2 * sum(_ARROW.search(line) is not None for line in lines) > len(lines) and not known_header(text)


def read(text: Delimited, reading: Reading) -> pd.DataFrame | None:
    """Return the arcs in numbered columns, indexed by line, or None if the text is a plain table."""
    import pandas as pd

    names: list[Any]
    if has_attributes(text):
        rows, pattern = _attribute_rows(text, reading.weight), _ATTRIBUTES
        names = ["from", "to", reading.weight or "weight"]
    elif reading.items is None and has_arrows(text):
        rows, pattern = _arrow_rows(text), _ARROW
        names = [1, 2, 3][: len(rows[0]) - 1]
    else:
        return None
    for line, comment in comments_below(text, rows[0][0]):
        if pattern.search(comment) and comment.split()[0].strip("#%"):
            raise commented_row(line, comment.split()[0])
    frame = pd.DataFrame([row[1:] for row in rows], [row[0] for row in rows], names)
    frame.attrs["top"] = rows[0][0]
    return frame


def _attribute_rows(text: Delimited, weight: str | None) -> list[tuple]:
    rows, found = [], False
    for number, line in text.lines():
        match = _ATTRIBUTES.fullmatch(line.strip())
        try:
            attributes = ast.literal_eval(match[3] if match else "")
            found |= weight in attributes
            rows.append((number, *line.split()[:2], str(attributes.get(weight or "weight", 1))))
        except (ValueError, TypeError, SyntaxError, AttributeError, RecursionError):
            raise at_line(number, f"expected a b {{'weight': 2}}, found {shown(line.strip())}.") from None
    if weight and not found:
        raise ValueError(f"no arc has the attribute {weight!r}. Check its spelling.")
    return rows


def _arrow_rows(text: Delimited) -> list[tuple]:
    """Return the line, the ends and any weight of each arc. ``a -> b -> c`` is two arcs."""
    chains: dict[int, list[str]] = {}
    for number, line in text.lines():
        parts = [part.strip() for part in _ARROW.split(_LINE_END.sub("", line, count=1))]
        if len(parts) == 1 and not chains:
            text.notes.append(f"line {number}, {shown(line)}, is taken for a title.")
        elif len(parts) == 1 or any(arrow.startswith("<") and arrow.endswith(">") for arrow in parts[1::2]):
            raise at_line(number, f"expected 'a -> b', found {shown(line)}. Write one arrow each way for a tie.")
        else:
            chains[number] = parts
    weights, rows = _take_weights(chains), []
    for number, parts in chains.items():
        labels = [_label(part, number) for part in parts[::2]]
        for ends, arrow in zip(pairwise(labels), parts[1::2], strict=True):
            arc = ends[::-1] if arrow.startswith(("<", "←")) else ends
            rows.append((number, *arc, weights[number]) if weights else (number, *arc))
    return rows


def _take_weights(chains: dict[int, list[str]]) -> dict[int, str]:
    """Cut the number off the end of each line, unless the items are named in that way, as in "Team 1 -> Team 2"."""
    starts = {part for parts in chains.values() for part in parts[:-1:2]}
    ends = {line: match for line, parts in chains.items() if (match := _NUMBER_AT_END.fullmatch(parts[-1]))}
    labels = starts | {parts[-1] for line, parts in chains.items() if line not in ends}
    weighted = [line for line, match in ends.items() if match[1] in labels and match[0] not in labels]
    if len(ends) < len(chains):
        if weighted:
            raise at_line(
                weighted[0], "this arc has a weight, and others have none. Give each one, or quote the label."
            )
        return {}
    if not weighted and any(map(_NUMBER_AT_END.fullmatch, starts)):
        return {}
    for line, match in ends.items():
        chains[line][-1] = match[1]
    return {line: match[2] for line, match in ends.items()}


def _label(part: str, line: int) -> str:
    if (match := _LABEL.fullmatch(part)) is None:
        raise at_line(
            line, f"expected one label beside the arrow, found {shown(part)}. If it is one, put it in quotes."
        )
    return match[2] or match[1].replace('""', '"')
