"""Find a table's header among the rows above it, and its totals below, in a text or on a sheet."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fasrank.system.names import squeezed

SEARCHED_ROWS = 100
_TOTALS = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)


class Header(NamedTuple):
    """The likeliest header among some rows: how many wanted names it holds, and its position."""

    matches: int
    row: int


def is_blank(cell: Any) -> bool:
    """Tell whether a cell shows nothing."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def names_totals(cell: str) -> bool:
    """Tell whether a last row that starts with this cell is one of totals."""
    return _TOTALS.fullmatch(cell.strip(" :")) is not None


def find_header(rows: Sequence[Sequence[Any]], wanted: Iterable[str]) -> Header:
    """Return the row with most of the `wanted` names or, failing that, the first that fills most of the width."""
    keys = {squeezed(name) for name in wanted}
    filled, matches, longest = [], [], max(map(len, rows), default=0)
    for row in rows:
        filled.append([cell for cell in row if not is_blank(cell)])
        matches.append(len(keys.intersection(map(squeezed, filled[-1]))) if keys else 0)
        if keys and (matches[-1], len(filled[-1])) == (len(keys), longest):  # no later row can beat it
            break
    if any(matches):
        best = max(range(len(filled)), key=lambda row: (matches[row], len(filled[row])))
        return Header(matches[best], best)
    widest = max(map(len, filled), default=0)
    return Header(0, next((row for row, cells in enumerate(filled) if 2 * len(cells) > widest), 0))


def column_names(cells: Sequence[Any], width: int) -> list[str]:
    """Return a name for each of `width` columns. One without a heading is named as pandas would name it."""
    padded = [*cells, *[None] * (width - len(cells))]
    return [f"Unnamed: {index}" if is_blank(cell) else str(cell).strip() for index, cell in enumerate(padded)]
