"""PrefLib files: ballots (``.soc``, ``.soi``, ``.toc``, ``.toi``) and weighted digraphs (``.wmd``)."""

import re
from typing import NamedTuple

from fasrank.io.delimited import Delimited
from fasrank.io.errors import at_line, shown
from fasrank.io.formats.ballot_lines import distinct_names, read_ballots, unknown_alternative
from fasrank.io.quoting import one_line
from fasrank.io.reading import Reading
from fasrank.io.source import require_size
from fasrank.io.weights import from_votes, is_count, on_lines
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.problem.weight_cells import parse_weights
from fasrank.system.arrays import first_true
from fasrank.system.numerals import text_array

_KEY = re.compile(r"^#\s*(DATA TYPE|NUMBER ALTERNATIVES)\s*:", re.MULTILINE | re.IGNORECASE)
_FIELD = re.compile(r"#([^:]*):(.*)")

Line = tuple[int, str]


class Preamble(NamedTuple):
    """What a file says of itself. `fields` maps a key to its line and value."""

    fields: dict[str, Line]
    body: list[Line]

    def number(self, key: str) -> int | None:
        if key not in self.fields:
            return None
        line, value = self.fields[key]
        if not is_count(value):
            raise at_line(line, f"{key} must be a whole number, not {shown(value)}.")
        return int(value)

    def require(self, key: str, found: int) -> None:
        """Refuse a file that holds another number of something than it says."""
        if self.number(key) not in (None, found):
            line, value = self.fields[key]
            last = self.body[-1][0] if self.body else line
            raise at_line(
                last,
                f"the file ends after {found:,} {key.split()[-1].lower()}, and line {line} says {value}. "
                "Is it cut short?",
            )


def recognises(text: Delimited) -> bool:
    """Say whether the text starts with PrefLib's header."""
    return _KEY.search(text.content, 0, 10_000) is not None


def read(text: Delimited, reading: Reading) -> Tournament:
    """Read ballots or a digraph. Items are labelled with their names, or with their numbers if they have none."""
    header = _header(text)
    line, kind = header.fields.get("DATA TYPE", (1, "wmd" if "NUMBER EDGES" in header.fields else "toi"))
    if kind.lower() not in ("soc", "soi", "toc", "toi", "wmd"):
        raise at_line(line, f"PrefLib's {shown(kind)} data cannot be read. Use soc, soi, toc, toi or wmd.")
    n = header.number("NUMBER ALTERNATIVES")
    if n is None:
        raise at_line(1, "a PrefLib file needs a header line '# NUMBER ALTERNATIVES: n'. Add it.")
    require_size(f"line {header.fields['NUMBER ALTERNATIVES'][0]}", n, len(header.body) + n)
    numbers = range(n) if _counts_from_zero(header, n, kind.lower()) else range(1, n + 1)
    if kind.lower() == "wmd":
        return _digraph(header, numbers, reading.unweighted)
    lines = [number for number, _ in header.body]
    ballots = read_ballots(text_array([line for _, line in header.body]), lines, numbers)
    if kind.lower().endswith("c") and (k := first_true(ballots.lengths() < n)) is not None:
        raise at_line(
            lines[k],
            f"the ballot lists {ballots.lengths()[k]} of the {n} alternatives. Is it cut short? "
            "Ballots that may omit some have the data type soi or toi.",
        )
    header.require("NUMBER VOTERS", int(ballots.votes.sum()))
    return from_votes(ballots.pair_votes(n, reading.omitted), _labels(header, numbers), reading.unweighted)


def write(tournament: Tournament) -> bytes:
    """Write a weighted digraph (``.wmd``)."""
    tail, head, weight = tournament.arcs()
    lines = ["# DATA TYPE: wmd", f"# NUMBER ALTERNATIVES: {tournament.n}", f"# NUMBER EDGES: {len(tail)}"]
    lines += [f"# ALTERNATIVE NAME {k}: {one_line(str(label))}" for k, label in enumerate(tournament.labels, 1)]
    lines += map("{},{},{}".format, (tail + 1).tolist(), (head + 1).tolist(), weight.tolist())
    return "\n".join([*lines, ""]).encode()


def _header(text: Delimited) -> Preamble:
    lines = [(number, line.strip()) for number, line in text.lines(comments=True)]
    if lines and is_count(lines[0][1]):
        return _old_header(lines)
    fields = {}
    for number, line in lines:
        if field := _FIELD.fullmatch(line):
            fields[" ".join(field[1].upper().split())] = number, field[2].strip()
    return Preamble(fields, [(number, line) for number, line in lines if not line.startswith("#")])


def _old_header(lines: list[Line]) -> Preamble:
    """Read the header of ballots from before 2022: n, n lines ``id,name``, then ``voters,votes,orders``."""
    n = int(lines[0][1])
    if len(lines) < n + 2 or len(totals := lines[n + 1][1].split(",")) != 3:
        raise at_line(lines[0][0], f"expected {n:,} names and then 'voters,votes,orders' under this line.")
    fields = {"NUMBER ALTERNATIVES": lines[0], "NUMBER VOTERS": (lines[n + 1][0], totals[1].strip())}
    for number, line in lines[1 : n + 1]:
        item, _, name = line.partition(",")
        fields[f"ALTERNATIVE NAME {item.strip()}"] = number, name.strip()
    return Preamble(fields, lines[n + 2 :])


def _counts_from_zero(header: Preamble, n: int, kind: str) -> bool:
    """Say whether the alternatives are numbered from 0: by their names or, with none at either end, by the body."""
    if "ALTERNATIVE NAME 0" in header.fields or f"ALTERNATIVE NAME {n}" in header.fields:
        return "ALTERNATIVE NAME 0" in header.fields
    zero = re.compile(r"^(\d+\s*,\s*)?0\s*," if kind == "wmd" else r"[:,{]\s*0\b")
    return any(zero.search(line) for _, line in header.body)


def _labels(header: Preamble, numbers: range) -> list[str]:
    return distinct_names([header.fields.get(f"ALTERNATIVE NAME {k}", (0, ""))[1] for k in numbers], numbers)


def _item(name: str, numbers: range, line: int) -> int:
    if not (is_count(name) and int(name) in numbers):
        raise unknown_alternative(line, name, numbers)
    return int(name) - numbers.start


def _digraph(header: Preamble, numbers: range, unweighted: bool) -> Tournament:
    ends, weights = [], []
    for number, line in header.body:
        cells = [cell.strip() for cell in line.split(",")]
        if len(cells) != 3:
            raise at_line(number, f"expected 'from,to,weight', found {shown(line)}.")
        ends += [_item(name, numbers, number) for name in cells[:2]]
        weights.append(cells[2])
    header.require("NUMBER EDGES", len(weights))
    with on_lines([number for number, _ in header.body]):
        values = None if unweighted else parse_weights(weights)
    return Tournament.from_arcs(len(numbers), ends[::2], ends[1::2], values, _labels(header, numbers))
