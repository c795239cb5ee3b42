"""Tables of scores or ranks: a row for each item, and a column for each judge."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fasrank.io.delimited import Delimited
from fasrank.io.errors import UnclearHeader, at_line, shown
from fasrank.io.formats import edge_layout
from fasrank.io.header import names_totals
from fasrank.io.reading import Reading
from fasrank.io.weights import from_votes, on_lines, suits_diagonal
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.arrays import first_true
from fasrank.system.numerals import decimal_marks
from fasrank.system.options import option, options_text

if TYPE_CHECKING:
    import pandas as pd


def read(text: Delimited, reading: Reading, format: str) -> Tournament:
    """Read "scores", of which the highest is best, or "ranks", of which the lowest is. Other text is passed over."""
    from fasrank.ordering.problem.ballots import score_weights
    from fasrank.ordering.problem.column_content import read_scores
    from fasrank.ordering.problem.edge_table import with_distinct_names
    from fasrank.ordering.problem.roles import Roles, UnclearColumns, listed
    from fasrank.ordering.problem.score_table import item_labels, score_readings, score_roles

    frame = with_distinct_names(_table(text, reading, format))
    edge_layout.refuse_commented_rows(text, frame)
    try:
        items, judges = score_roles(frame, Roles.named(**reading.columns()), format)
    except UnclearColumns as error:
        top, ways = frame.attrs["top"], "".join(f"\n  {way}" for way in score_readings(frame, True, format))
        raise UnclearHeader(f"line {top}: {error} Name the columns that you mean:{ways}", top) from None
    labels = item_labels(frame, items)
    if (k := first_true((labels.duplicated() | (labels == "")).to_numpy(dtype=bool))) is not None:
        advice = f"Give each item one row, or name the columns that tell them apart in {option('items')}."
        raise at_line(frame.index[k], f"the label {shown(labels.iloc[k])} is empty or repeated. {advice}")
    if len(labels) > 1 and names_totals(labels.iloc[-1]):
        advice = "Remove it or, if it is an item, move it up."
        raise at_line(frame.index[-1], f"{shown(labels.iloc[-1])} looks like a row of totals. {advice}")
    if reading.scores is None and (others := [name for name in frame.columns if name not in (*items, *judges)]):
        text.notes.append(f"the columns {listed(others)} are not read as {format}.")
    with on_lines(frame.index):
        commas = any("," in decimal_marks(frame[judge]) for judge in judges)
        columns = [read_scores(frame[judge], "," if commas else frame.attrs["decimal"], commas) for judge in judges]
    votes = score_weights(len(frame), ((-values if format == "ranks" else values, given) for values, given in columns))
    return from_votes(votes, labels.tolist(), reading.unweighted)


def _table(text: Delimited, reading: Reading, format: str) -> pd.DataFrame:
    """Return the cells. A first row that has only numbers beside its label could be a header or an item."""
    if header := edge_layout.named_header(text):
        return edge_layout.table(text, header, of_arcs=False)
    first = next((row for row in text.head if len(row.cells) >= max(text.width - 1, 2)), text.head[0])
    if reading.columns() and not text.wanted:
        return edge_layout.table(text, None, first.line)
    if not first.cells[0] or not all(map(suits_diagonal, first.cells[1:])):
        return edge_layout.table(text, first, of_arcs=False)
    as_header, as_item = (options_text({"format": format, "items": name}) for name in (first.cells[0], 1))
    raise at_line(
        first.line,
        f"this row of numbers could be a header or an item. Give the one that is true:\n  {as_header}  (it is a header)"
        f"\n  {as_item}  (it is an item, and there is no header)",
    )
