"""DIMACS arc files: ``p name n m``, then ``a from to [weight [transit]]`` with items numbered from 1."""

import io
import re
import warnings
from array import array

import numpy as np

from fasrank.io.source import require_size
from fasrank.io.text import Text, is_count, shown
from fasrank.io.weights import are_weights, parse_weights
from fasrank.ordering.problem.tournament import Tournament

_START = re.compile(rb"\s*(?:[c#%][^\r\n]*+\s+)*+(?:.*+\s+)??p(?:[ \t]+\S+)?[ \t]+\d+[ \t]+\d+[ \t]*(?:[\r\n]|$)")
_COMMENT = re.compile(rb"^c[^\r\n]*", re.MULTILINE)
_SAMPLE_BYTES = 1 << 16

Arcs = tuple[np.ndarray, np.ndarray, np.ndarray | None]


def recognises(text: Text) -> bool:
    """Say whether a problem line comes first, with nothing but DIMACS lines under it."""
    start = _START.match(text.data[:_SAMPLE_BYTES])
    if start is None:
        return False
    below = [line.split() for line in text.data[start.end() : start.end() + 2000].splitlines()[:-1] if line.strip()]
    if len(start[0].split()) == 3:  # also the arc p -> n with weight m
        return bool(below) and all(cells[0] in b"ac" for cells in below)
    return not below or below[0][0] in (b"a", b"c", b"e", b"n")


def read(text: Text, unweighted: bool) -> Tournament:
    """Read a DIMACS file. Lines that start with ``c`` or ``n``, and each arc's transit time, are passed over."""
    line, cells = next(((k, line.split()) for k, line in text.lines() if line.split()[0] == "p"), (1, []))
    if not (3 <= len(cells) <= 4 and is_count(cells[-2]) and is_count(cells[-1])):
        raise ValueError(f"line {line}: a DIMACS file starts with 'p name n m', for n items and m arcs.")
    n, m = int(cells[-2]), int(cells[-1])
    require_size(f"line {line}", n, m)
    tail, head, weight = _plain_arcs(text, line + 1, n, m) or _by_line(text, line, n, m, unweighted)
    return Tournament.from_arcs(n, tail - 1, head - 1, None if unweighted else weight, range(1, n + 1))


def write(tournament: Tournament) -> bytes:
    """Write the problem line and the arcs."""
    tail, head, weight = tournament.arcs()
    arcs = map("a {} {} {}".format, (tail + 1).tolist(), (head + 1).tolist(), weight.tolist())
    return "\n".join([f"p fas {tournament.n} {len(tail)}", *arcs, ""]).encode()


def _plain_arcs(text: Text, start: int, n: int, m: int) -> Arcs | None:
    """Return the arcs at full speed if all are as promised, have whole weights and as many cells as the first."""
    first = next((line.split() for _, line in text.lines(start) if line.split()[0] == "a"), [])
    if not 3 <= len(first) <= 5:
        return None
    body = text.data[text.offset(start) :]
    stream = io.BytesIO(_COMMENT.sub(b"", body) if b"c" in body else body)
    try:
        with warnings.catch_warnings(action="error"):  # older NumPy only warns as it cuts 1.5 to 1
            fields = [("kind", "S2"), ("numbers", np.int64, len(first) - 1)]
            rows = np.loadtxt(stream, dtype=fields, comments=None, ndmin=1)
    except (ValueError, Warning):
        return None
    numbers = rows["numbers"]
    if len(rows) != m or (rows["kind"] != b"a").any() or not are_weights(numbers[:, :3]):
        return None
    if numbers[:, :2].min() < 1 or numbers[:, :2].max() > n:
        return None
    return numbers[:, 0], numbers[:, 1], numbers[:, 2] if len(first) > 3 else None


def _by_line(text: Text, header: int, n: int, m: int, unweighted: bool) -> Arcs:
    ends, lines, weights = array("q"), array("q"), []
    width, number = 0, header
    for number, line in text.lines(header + 1):
        kind, *cells = line.split()
        if kind[0] == "c" or kind == "n":
            continue
        if kind == "e":
            raise ValueError(f"line {number}: an edge ('e') has no direction. Write arcs, as 'a from to weight'.")
        width = width or len(cells)
        if kind != "a" or not 2 <= len(cells) <= 4 or len(cells) != width:
            like = ", with as many cells as the arcs above" if lines else ""
            raise ValueError(f"line {number}: expected 'a from to weight'{like}, found {shown(line.strip())}.")
        for name in cells[:2]:
            if not (is_count(name.removeprefix("+")) and 1 <= int(name) <= n):
                raise ValueError(f"line {number}: {shown(name)} is not an item. Line {header} numbers them 1 to {n}.")
            ends.append(int(name))
        weights.append(cells[2] if width > 2 and not unweighted else "1")
        lines.append(number)
    if len(lines) != m:
        advice = "Is it cut short?" if len(lines) < m else "Correct that line."
        raise ValueError(
            f"line {number}: the file ends after {len(lines):,} arcs, and line {header} says {m:,}. {advice}"
        )
    pairs = np.array(ends, dtype=np.int64)
    return pairs[::2], pairs[1::2], parse_weights(weights, lambda k: f"line {lines[k]}")
