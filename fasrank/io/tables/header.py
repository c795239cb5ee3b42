"""Find a table's header among the rows above it, and match column names as people vary them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

SEARCHED_ROWS = 100


class Header(NamedTuple):
    """The likeliest header among some rows: how many wanted names it holds, and its position."""

    matches: int
    row: int


def tidy(text: Any) -> str:
    """Return text in one Unicode form, with single spaces and none around it."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("\u200b", "").replace("\ufeff", "").split())


def is_blank(cell: Any) -> bool:
    """Tell whether a cell shows nothing."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(rows: Sequence[Sequence[Any]], wanted: Iterable[str]) -> Header:
    """Return the row with most of the `wanted` names or, failing that, the first that fills most of the width."""
    keys = {_squeezed(name) for name in wanted}
    filled = [[cell for cell in row if not is_blank(cell)] for row in rows]
    matches = [len(keys.intersection(map(_squeezed, cells))) for cells in filled]
    if any(matches):
        best = max(range(len(rows)), key=lambda row: (matches[row], len(filled[row])))
        return Header(matches[best], best)
    widest = max(map(len, filled), default=0)
    return Header(0, next((row for row, cells in enumerate(filled) if 2 * len(cells) > widest), 0))


def column_names(cells: Sequence[Any], width: int) -> list[str]:
    """Return a name for each of `width` columns. One without a heading is named as pandas would name it."""
    padded = [*cells, *[None] * (width - len(cells))]
    return [f"Unnamed: {index}" if is_blank(cell) else str(cell).strip() for index, cell in enumerate(padded)]


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Map each wanted name to its column: spelt exactly, else in another case, else with other word breaks.

    A name that fits no column, or several equally well, is left out.
    """
    found: dict[str, str] = {}
    names, free = list(dict.fromkeys(wanted)), list(dict.fromkeys(present))
    spellings: tuple[Callable[[str], str], ...] = (str, _folded, _squeezed)
    for spell in spellings:
        columns: dict[str, list[str]] = {}
        for column in free:
            columns.setdefault(spell(column), []).append(column)
        for name in names:
            if name not in found and len(columns.get(spell(name), ())) == 1:
                found[name] = columns.pop(spell(name))[0]
        taken = set(found.values())
        free = [column for column in free if column not in taken]
    return found


def _folded(name: Any) -> str:
    return tidy(name).casefold()


def _squeezed(name: Any) -> str:
    return re.sub(r"(?<=.)[ _.-]+(?=.)", "", _folded(name))
