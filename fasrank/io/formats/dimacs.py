"""DIMACS arc files: ``p name n m``, then ``a from to [weight [transit]]`` with items numbered from 1."""

import re

import numpy as np
import pyarrow.compute as pc

from fasrank.io.delimited import COMMENT_MARKS, Delimited
from fasrank.io.errors import at_line, shown
from fasrank.io.rows import SPACE, CellRows
from fasrank.io.source import require_size
from fasrank.io.weights import is_count, on_lines
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.problem.weight_cells import parse_weights
from fasrank.system.arrays import first_true
from fasrank.system.numerals import NotANumber, flags, parse_numbers

_START = re.compile(r"\s*(?:[c#%].*+\s+)*+(?:.*+\s+)??p(?:[ \t]+\S+)?[ \t]+\d+[ \t]+\d+[ \t]*(?:\n|$)")
_PASSED_OVER = (*COMMENT_MARKS, "c", "n ", "n\t")
SAMPLED_CHARACTERS = 1 << 16


def recognises(text: Delimited) -> bool:
    """Say whether a problem line comes first, with nothing but DIMACS lines under it."""
    start = _START.match(text.content[:SAMPLED_CHARACTERS])
    if start is None:
        return False
    below = [line.split() for line in text.content[start.end() : start.end() + 2000].splitlines()[:-1] if line.strip()]
    if len(start[0].split()) == 3:  # also the arc p -> n with weight m
        return bool(below) and all(cells[0] in "ac" for cells in below)
    return not below or below[0][0] in ("a", "c", "e", "n")


def read(text: Delimited, unweighted: bool) -> Tournament:
    """Read a DIMACS file. Lines that start with ``c`` or ``n``, and each arc's transit time, are passed over."""
    line, cells = next(((k, line.split()) for k, line in text.lines() if line.split()[0] == "p"), (1, []))
    if not (3 <= len(cells) <= 4 and is_count(cells[-2]) and is_count(cells[-1])):
        raise at_line(line, "a DIMACS file starts with 'p name n m', for n items and m arcs.")
    n, m = int(cells[-2]), int(cells[-1])
    require_size(f"line {line}", n, m)
    text.separator = SPACE
    rows = text.rows(line + 1, _PASSED_OVER)
    _require_arcs(rows)
    tail, head = (numbered_items(rows, column, n, line) for column in (1, 2))
    require_count(rows, m, "arcs", line)
    with on_lines(rows.lines):
        weights = None if unweighted or (rows.widths < 4).all() else parse_weights(rows.column(3))
    return Tournament.from_arcs(n, tail, head, weights, range(1, n + 1))


def write(tournament: Tournament) -> bytes:
    """Write the problem line and the arcs."""
    tail, head, weight = tournament.arcs()
    arcs = map("a {} {} {}".format, (tail + 1).tolist(), (head + 1).tolist(), weight.tolist())
    return "\n".join([f"p fas {tournament.n} {len(tail)}", *arcs, ""]).encode()


def _require_arcs(rows: CellRows) -> None:
    misshapen = (rows.widths != rows.widths[:1]) | (rows.widths < 3) | (rows.widths > 5)
    if (k := first_true(misshapen | flags(pc.not_equal(rows.column(0), "a")))) is None:
        return
    if rows.row(k)[0] == "e":
        raise at_line(rows.lines[k], "an edge ('e') has no direction. Write arcs, as 'a from to weight'.")
    like = ", with as many cells as the arcs above" if k else ""
    raise at_line(rows.lines[k], f"expected 'a from to weight'{like}, found {shown(' '.join(rows.row(k)))}.")


def require_count(rows: CellRows, count: int, what: str, header: int) -> None:
    """Refuse a file that has another number of rows than its header says."""
    if len(rows) != count:
        advice = "Is it cut short?" if len(rows) < count else "Correct that line."
        last = rows.lines.max(initial=header)
        raise at_line(last, f"the file ends after {len(rows):,} {what}, and line {header} says {count:,}. {advice}")


def numbered_items(rows: CellRows, column: int, n: int, header: int) -> np.ndarray:
    """Return the items in a column, numbered from 0."""
    try:
        items = parse_numbers(rows.column(column), ".", thousands=False)
        k = first_true((items < 1) | (items > n) | (items != np.floor(items)))
    except NotANumber as error:
        k = error.position
    if k is None:
        return items - 1
    raise at_line(rows.lines[k], f"{shown(rows.row(k)[column])} is not an item. Line {header} numbers them 1 to {n}.")
