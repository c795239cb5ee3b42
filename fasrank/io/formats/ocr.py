"""PACE 2024's one-sided crossing files: ``p ocr a b m``, then m lines ``top item``.

The tops are numbered 1 to a in their fixed order, and the items a + 1 to a + b.
"""

import re

import numpy as np

from fasrank.io.delimited import COMMENT_MARKS, Delimited
from fasrank.io.errors import at_line, shown
from fasrank.io.formats.dimacs import SAMPLED_CHARACTERS, numbered_items, require_count
from fasrank.io.rows import SPACE
from fasrank.io.source import require_size
from fasrank.io.weights import is_count
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.arrays import first_true

_HEADER = re.compile(r"(?im)^[ \t]*p[ \t]+ocr(?:[ \t]+\S+){3}")  # a DIMACS graph named ocr has two numbers
_PASSED_OVER = (*COMMENT_MARKS, "c", "C")
_MAX_NUMBER = 2**53  # which a float holds exactly


def recognises(text: Delimited) -> bool:
    """Say whether the format's header stands near the start."""
    return _HEADER.search(text.content, 0, SAMPLED_CHARACTERS) is not None


def read(text: Delimited) -> Tournament:
    """Read the edges. With a fifth number in the header, the a + b lines of one number below it are passed over."""
    line, cells = next(
        ((k, line.split()) for k, line in text.lines() if line.lower().split()[:2] == ["p", "ocr"]), (1, [])
    )
    if not (5 <= len(cells) <= 6 and all(map(is_count, cells[2:]))):
        raise at_line(line, "a crossing file starts with 'p ocr a b m', for a tops, b items and m edges.")
    n_tops, n, m = map(int, cells[2:5])
    require_size(f"line {line}", n, m)
    if n_tops + n > _MAX_NUMBER:
        raise at_line(line, "the number of tops is not a possible one. Correct it.")
    text.separator = SPACE
    rows = text.rows(line + 1, _PASSED_OVER)
    listed = n_tops + n if len(cells) == 6 else 0
    if (k := first_true(rows.widths != np.where(np.arange(len(rows)) < listed, 1, 2))) is not None:
        expected = f"one of the {listed:,} single numbers that line {line} announces" if k < listed else "'top item'"
        raise at_line(rows.lines[k], f"expected {expected}, found {shown(' '.join(rows.row(k)))}.")
    edges = rows[listed:]
    ends = [numbered_items(edges, column, n_tops + n, line).astype(np.int64) for column in (0, 1)]
    top, item = np.minimum(*ends), np.maximum(*ends) - n_tops
    if (k := first_true((top >= n_tops) | (item < 0))) is not None:
        sides = f"a top (1 to {n_tops}) to an item ({n_tops + 1} to {n_tops + n})"
        raise at_line(edges.lines[k], f"the edge {shown(' '.join(edges.row(k)))} does not join {sides}.")
    require_count(edges, m, "edges", line)
    return Tournament.from_crossings(n, item, top, range(n_tops + 1, n_tops + n + 1))
