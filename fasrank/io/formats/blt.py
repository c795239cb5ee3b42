"""BLT, the format of programs that count single transferable votes.

``candidates seats`` comes first, then any withdrawn candidates as ``-2``, ballots such as ``12 3 1=4 2 0`` (cast 12
times, with a tie), a lone ``0``, the candidates' names and a title.
"""

import re

import numpy as np
import pyarrow.compute as pc

from fasrank.io.delimited import Delimited
from fasrank.io.errors import at_line, shown
from fasrank.io.formats.ballot_lines import distinct_names, read_ballots, unknown_alternative
from fasrank.io.reading import Reading
from fasrank.io.source import require_size
from fasrank.io.weights import from_votes
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.arrays import first_true
from fasrank.system.names import first_few
from fasrank.system.numerals import flags, text_array

_START = re.compile(r"\s*\d+[ \t]+\d+[ \t]*\n(?:.*\n){0,2}?\d+(?:[ \t]+[\d=-]+)+[ \t]+0[ \t]*\n")
_END = re.compile(r'\n0\s+"')
_SIZES = re.compile(r"(\d{1,18})\s+\d+")
_WITHDRAWN = re.compile(r"-\d{1,18}(?:\s+-\d{1,18})*")
_BALLOT = r"^\d{1,18}(?:\s+(?:-|[1-9]\d{0,17}(?:=\d{1,18})*))*\s+0$"  # a lone - is a rank that the voter skipped
_AS_PREFLIB = [(r"^(\d+)(.*)\s0$", r"\1:\2"), (r"\s-", ""), (r"\d+(?:=\d+)+", r"{\0}"), (r"(\d|\})[\s=]+", r"\1,")]
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def recognises(text: Delimited) -> bool:
    """Say whether two counts stand above a ballot, and a lone 0 above a name."""
    return _START.match(text.content) is not None and _END.search(text.content) is not None


def read(text: Delimited, reading: Reading) -> Tournament:
    """Read the ballots. Withdrawn candidates are left out, with a note."""
    lines, texts = (list(column) for column in zip(*text.lines(), strict=True))
    rows = pc.utf8_trim_whitespace(pc.replace_substring_regex(text_array(texts), r"^\s*\([^)]*\)|\s#.*", ""))
    if (sizes := _SIZES.fullmatch(rows[0].as_py())) is None:
        raise at_line(lines[0], f"a BLT file starts with the numbers of candidates and seats, not {shown(texts[0])}.")
    if (end := pc.index(rows, "0").as_py()) < 0:
        raise at_line(lines[-1], "the file ends before the lone 0 that closes the ballots. Is it cut short?")
    numbers = range(1, int(sizes[1]) + 1)
    require_size(f"line {lines[0]}", len(numbers), len(lines))
    labels = distinct_names(_names(texts[end + 1 :], len(numbers), lines[-1]), numbers)
    withdrawn, start = set(), 1
    while _WITHDRAWN.fullmatch(row := rows[start].as_py()):
        withdrawn |= {-int(word) for word in row.split()}
        if unknown := withdrawn.difference(numbers):
            raise unknown_alternative(lines[start], str(min(unknown)), numbers)
        start += 1
    ballots, lines = rows[start:end], lines[start:end]
    if (k := first_true(~flags(pc.match_substring_regex(ballots, _BALLOT)))) is not None:
        raise at_line(lines[k], f"expected a ballot such as '12 3 1=4 2 0', found {shown(ballots[k].as_py())}.")
    for pattern, replacement in _AS_PREFLIB:
        ballots = pc.replace_substring_regex(ballots, pattern, replacement)
    votes = read_ballots(ballots, lines, numbers).pair_votes(len(numbers), reading.omitted)
    if withdrawn:
        names = first_few((repr(labels[k - 1]) for k in sorted(withdrawn)), 5)
        text.notes.append(f"the candidates who withdrew are left out: {names}.")
        kept = np.array([k - 1 for k in numbers if k not in withdrawn], np.int64)
        votes, labels = votes[kept][:, kept], [labels[k] for k in kept]
    return from_votes(votes, labels, reading.unweighted)


def _names(texts: list[str], n: int, last_line: int) -> list[str]:
    """Return the n names above the title. Each starts a line, where a party may follow it, or all are in quotes."""
    if len(texts) > n:
        names = [match[1] if (match := _QUOTED.match(text.strip())) else text for text in texts]
    elif len(names := _QUOTED.findall("\n".join(texts))) not in (n, n + 1):
        raise at_line(last_line, f"expected {n:,} names and a title below the ballots. Is the file cut short?")
    return [name.replace('""', '"').strip() for name in names[:n]]
