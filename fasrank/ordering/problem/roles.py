"""Decide which columns of a table hold each arc's ends and weight: by a closed list of names, never by a guess."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from fasrank.system.numerals import are_numbers

if TYPE_CHECKING:
    import pandas as pd

USUAL_ENDS = [
    ("from", "to"),
    *product(["source"], ["target", "destination", "dest"]),
    *product(["src"], ["dst", "dest", "tgt"]),
    *product(["winner", "winners", "winning", "victor"], ["loser", "losers", "losing", "beaten", "defeated"]),
]
_OTHER_ENDS = (  # words that could also be the labels of items
    "tail/head start/end origin/destination parent/child before/after first/second higher/lower better/worse "
    "won/lost node1/node2 nodea/nodeb vertex1/vertex2 id1/id2 item1/item2 u/v i/j"
)
_ENDS = [*USUAL_ENDS, *(tuple(pair.split("/")) for pair in _OTHER_ENDS.split())]
_WEIGHTS = {"weight", "weights", "w", "wt", "cost", "value", "count", "n", "capacity", "margin", "score"}
_WEIGHTS |= {"games", "wins"}
_KEY = re.compile(r"|id|index|key|no|row|unnamed\d+|edge|match|game|round|week|day|month|season|year|date|timestamp")
_FILLER = re.compile(r"[\W_]|(?<=.)(node|vertex|team|player|id|name)+$")


class Roles(NamedTuple):
    """The positions of the columns that hold the arcs. With no `weight`, each row counts 1."""

    tail: int
    head: int
    weight: int | None


class UnclearColumns(ValueError):
    """A table does not say what these `columns` mean."""

    def __init__(self, message: str, columns: Iterable[Any] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


class UnclearWeight(UnclearColumns):
    """The arcs' ends are known, but not whether one of the `columns` holds their weights."""


def column_roles(frame: pd.DataFrame, unweighted: bool = False) -> Roles:
    """Return the roles that the header gives. Columns that are only numbered are from, to and perhaps weight."""
    names = list(frame.columns)
    if frame.columns.inferred_type in ("integer", "empty"):
        if len(names) not in (2, 3):
            raise UnclearColumns(
                f"There are {len(names)} columns and no header. Keep just from, to and perhaps weight, or name the "
                "columns 'from', 'to' and 'weight'.",
                names,
            )
        return Roles(0, 1, 2 if len(names) == 3 and not unweighted else None)
    words = column_words(names)
    pair = named_ends(words)
    if pair is None:
        raise UnclearColumns(_why_no_ends(names, words), names)
    tail, head = map(words.index, pair)
    others = {k: word for k, word in enumerate(words) if k not in (tail, head)}
    return Roles(tail, head, None if unweighted else _weight_column(frame, others))


def column_words(names: Iterable[Any]) -> list[str]:
    """Return the names of columns without case, punctuation or an ending such as "_id"."""
    return [_FILLER.sub("", str(name).lower()) for name in names]


def named_ends(words: list[str]) -> tuple[str, ...] | None:
    """Return the words that name an arc's tail and head, if there are such."""
    return next((pair for pair in _ENDS if set(pair) <= set(words)), None)


def _why_no_ends(names: list[Any], words: list[str]) -> str:
    if {"home", "away"} <= set(words):
        return (
            "The columns 'home' and 'away' do not say who won. List each match under 'winner' and 'loser', "
            "and leave out draws."
        )
    return (
        f"The columns {_listed(names)} do not say which way the arcs point: an arc needs two columns named 'from' "
        "and 'to', or 'winner' and 'loser'; name any column of weights 'weight'."
    )


def _weight_column(frame: pd.DataFrame, others: dict[int, str]) -> int | None:
    named = [k for k, word in others.items() if word == "weight"] or [k for k in others if others[k] in _WEIGHTS]
    if len(named) == 1:
        return named[0]
    possible = named or [k for k, word in others.items() if not _KEY.fullmatch(word) and _has_amounts(frame.iloc[:, k])]
    if possible:
        names = list(frame.columns[possible])
        raise UnclearWeight(
            f"Which column holds the weights? If one of {_listed(names)} does, name it 'weight'; if none does, "
            "leave them out.",
            names,
        )
    return None


def _has_amounts(column: pd.Series) -> bool:
    """Say whether a column holds a number, or mostly the likes of 50% or 3 kg. Dates are no amounts."""
    cells = column.dropna().drop_duplicates().astype("string[pyarrow]")
    amounts = cells.str.match(r"\W?\d") & ~cells.str.match(r"\d+[-/.]\w+[-/.]\d")
    return bool(are_numbers(cells).any() or 2 * amounts.sum() > (cells != "").sum())


def _listed(names: list[Any]) -> str:
    return ", ".join(map(repr, names[:8])) + (", ..." if len(names) > 8 else "")
