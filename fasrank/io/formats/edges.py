"""Edge lists and tables of matches: one arc or match on each line, with or without a header."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np

from fasrank.io.delimited import COMMENT_MARKS, Delimited
from fasrank.io.errors import UnclearHeader, at_line, shown
from fasrank.io.formats import edge_layout, edge_lines
from fasrank.io.quoting import quoted
from fasrank.io.reading import Reading
from fasrank.io.rows import SPACE, split_line
from fasrank.io.weights import on_lines
from fasrank.ordering.problem.labels import TYPED_LABELS, respelt_pairs
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.names import first_few
from fasrank.system.numerals import are_numbers
from fasrank.system.options import option

if TYPE_CHECKING:
    import pandas as pd

_SAMPLED_ITEMS = 1000  # enough to show a series of names
_SHOWN_PAIRS = 10


def read(text: Delimited, reading: Reading, cautious: bool = False) -> Tournament:
    """Read an edge list. Labels are text, exactly as typed, and items are numbered as they first appear.

    If `cautious`, a first row that could be either a header or an arc is refused, and otherwise it is an arc. So are
    two spellings of one name in a table of results.
    """
    from fasrank.ordering.problem.edge_table import table_arcs
    from fasrank.ordering.problem.roles import Roles, UnclearColumns, lists_results

    given = Roles.named(**reading.columns())
    spelt_out = edge_lines.read(text, reading)
    frame = _table(text, numbered=bool(given.items)) if spelt_out is None else spelt_out
    top = frame.attrs["top"]
    try:
        with on_lines(frame.index):
            labels, (tail, head, weights) = table_arcs(frame, given, reading.unweighted, in_file=True)
    except UnclearColumns as error:
        title = "\nIf the line is a title, put # before it." * (text.separator == SPACE and top not in frame.index)
        raise UnclearHeader(f"line {top}: {error}{title}", top) from None
    plain = spelt_out is None and not reading.columns() and top in frame.index[:1]
    if plain and len(tail) > 1 and min(tail[1:].min(), head[1:].min()) == 2:
        _check_first_arc(text, frame, labels, cautious)
    if plain and cautious and len(labels) > len(tail):
        _refuse_scores(frame)
    _check_labels(text, labels)
    _check_spellings(text, labels, refused=cautious and lists_results(frame, given))
    if reading.unweighted and not reading.columns() and (loops := tail == head).any():
        with suppress(ValueError):  # a loop of weight 0 is no arc: it only names an item
            weights = _paid_arcs(frame, loops)
    tournament = Tournament.from_arcs(len(labels), tail, head, weights)
    tournament.labels = labels  # distinct already, and a check of millions is slow
    return tournament


def write(tournament: Tournament, separator: str, header: bool) -> bytes:
    """Write one arc on each line. An item with no arcs gets a loop of weight 0, which costs nothing and keeps it."""
    import pandas as pd

    from fasrank.ordering.problem.column_content import has_unix_times

    tail, head, weight = tournament.arcs()
    header = header or has_unix_times(pd.Series(weight))
    labels = [quoted(str(label)) for label in tournament.labels]
    lone = np.setdiff1d(np.arange(tournament.n), np.concatenate([tail, head])).tolist()
    rows = [*zip(tail.tolist(), head.tolist(), weight.tolist(), strict=True), *((k, k, 0) for k in lone)]
    lines = [separator.join(["source", "target", "weight"])] if header or not rows else []
    lines += [f"{labels[u]}{separator}{labels[v]}{separator}{paid}" for u, v, paid in rows]
    return "\n".join([*lines, ""]).encode()


def _table(text: Delimited, numbered: bool) -> pd.DataFrame:
    """Return the arcs' cells, under their header or else in numbered columns."""
    if header := edge_layout.named_header(text) or edge_layout.known_header(text):
        frame = edge_layout.table(text, header)
        edge_layout.refuse_stray_header(text, header, frame)
    else:
        rows = edge_layout.rows_from(text, 1)
        titles, headed = edge_layout.skip_titles(text, rows, numbered)
        for line, cells in text.head[:titles]:
            text.notes.append(f"line {line}, {shown(text.separator.join(cells))}, is taken for a title.")
        frame = edge_layout.rows_frame(text, rows[titles:], headed)
    edge_layout.refuse_commented_rows(text, frame)
    return frame


def _paid_arcs(frame: pd.DataFrame, loops: np.ndarray) -> np.ndarray | None:
    """Return True for each row but the loops of weight 0, if the table has weights."""
    from fasrank.ordering.problem.roles import Roles, column_roles
    from fasrank.ordering.problem.row_arcs import row_arcs

    weights = row_arcs(frame, column_roles(frame, Roles())).weights
    return None if weights is None else ~loops | (weights > 0)


def _check_first_arc(text: Delimited, frame: pd.DataFrame, labels: list[Any], cautious: bool) -> None:
    """Doubt a first arc whose names occur on no other line."""
    from fasrank.ordering.problem.readings import advice

    line, cells = frame.attrs["top"], frame.iloc[0].tolist()
    if not edge_layout.could_be_header(cells, labels[2:_SAMPLED_ITEMS]):
        return
    if cautious:
        raise at_line(
            line,
            f"{shown(text.separator.join(cells))} is ambiguous: no other line has those names, so it could be a header "
            f"or an arc. If it is a title, put # before it. If it is an arc, give {option('format', 'edges')}. "
            f"If it is a header: {advice(frame.iloc[1:].set_axis(cells, axis=1), in_file=True)}",
        )
    text.notes.append(f"line {line} is taken for an arc. If it is a header, put # before it.")


def _refuse_scores(frame: pd.DataFrame) -> None:
    """Refuse rows with no header that each have a name of their own and then only numbers, as a leaderboard's do."""
    from fasrank.ordering.problem.score_table import score_readings

    if len(frame) > 2 and are_numbers(frame[2]).all() and not are_numbers(frame[1]).any() and frame[1].is_unique:
        ways = [*score_readings(frame, in_file=True), f"{option('format', 'edges')}  (the numbers name items too)"]
        problem = "each row has a name and then numbers, which may be its scores. Give the one that is true:"
        raise UnclearHeader("\n  ".join([f"line {frame.index[0]}: {problem}", *ways]), int(frame.index[0]))


def _check_labels(text: Delimited, labels: list[Any]) -> None:
    """Refuse a comment that starts with an item's label, and labels that are broken or look the same."""
    commented = any(mark in text.content for mark in COMMENT_MARKS)
    if commented and (marked := {label for label in labels if label.startswith(COMMENT_MARKS)}):
        for number, line in text.lines(comments=True):
            if line.lstrip().startswith(COMMENT_MARKS) and (first := split_line(line, text.separator)[0]) in marked:
                raise edge_layout.commented_row(number, first)
    if not text.content.isascii():
        _refuse_lookalikes(labels[:TYPED_LABELS])
    if '"' in text.content and (broken := next((label for label in labels if "\n" in label), None)):
        raise ValueError(f"the label {shown(broken)} runs over several lines. Close each quote.")


def _check_spellings(text: Delimited, labels: list[Any], refused: bool) -> None:
    """Doubt labels that differ only in letter case. Modules and variables may, but teams and players hardly do."""
    if not (pairs := respelt_pairs(labels)):
        return
    listed = first_few((f"{shown(first)} and {shown(second)}" for first, second in pairs), _SHOWN_PAIRS)
    if refused and any(len(first) > 1 for first, _ in pairs):  # a and A are two symbols
        raise ValueError(
            f"these labels differ only in letter case or a full stop, which would split an item's results: {listed}. "
            f"Spell each item in one way or, if they are different items, give {option('format', 'edges')}."
        )
    text.notes.append(f"labels are read as typed, so {listed} are different items.")


def _refuse_lookalikes(labels: list[str]) -> None:
    """Refuse two labels that no reader could tell apart, since they would split one item in two."""
    looks: dict[str, str] = {}
    for label in labels:
        if (other := looks.setdefault(normalize("NFC", label).replace("\xa0", " "), label)) != label:
            raise ValueError(
                f"{shown(label)} is stored in two ways that look the same, {other!a} and {label!a}. "
                "Replace one with the other."
            )
