"""Read other libraries' objects without importing those libraries, and a table of arcs by its columns' names."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from itertools import product
from typing import Any

import numpy as np

_SIDES = ("home", "away")
USUAL_ENDS = [
    *(tuple(pair.split("/")) for pair in ("from/to", "source/target", "source/destination", "source/dest")),
    *product(["src"], ["dst", "dest", "tgt"]),
    *product(["winner", "winners", "winning", "victor"], ["loser", "losers", "losing", "beaten", "defeated"]),
]
_OTHER_ENDS = (
    "tail/head start/end origin/destination parent/child before/after first/second higher/lower better/worse "
    "won/lost node1/node2 nodea/nodeb vertex1/vertex2 id1/id2 item1/item2 u/v i/j"
)
_ENDS = [*USUAL_ENDS, *(tuple(pair.split("/")) for pair in _OTHER_ENDS.split()), _SIDES]
_WEIGHTS = ("weight", "weights", "w", "wt", "cost", "value", "count", "n", "capacity", "margin", "score")
_KEY = re.compile(r"id|index|key|no|row|unnamed\d+|edge|match|game|round|week|day|month|season|year|date|timestamp")
_AMOUNT = re.compile(r"(?!\d+[-/]\d+[-/]\d)\W?\d")  # also 50% or 3 kg, which are then refused; not a date
_FILLER = re.compile(r"[\W_]|(?<=.)(node|vertex|team|player|id|name)+$")


def is_from(value: Any, module: str, *classes: str) -> bool:
    """Say whether ``value`` is one of a module's classes. If the module is not loaded, it cannot be."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in classes))


def frame_matrix(table: Any, labels: Iterable[Hashable] | None) -> tuple[Any, Iterable[Hashable] | None]:
    """Return a DataFrame's values, with columns in the order of the rows, and its labels. Pass anything else on."""
    if not is_from(table, "pandas", "DataFrame"):
        return table, labels
    rows, columns = table.index, table.columns
    if len(rows) == len(columns) and not rows.equals(columns):
        if rows.is_unique and columns.is_unique and rows.isin(columns).all():
            table = table[rows]
        elif list(map(str, rows)) != list(map(str, columns)):
            raise ValueError(
                f"The rows and the columns must name the same items, once each; the rows start {list(rows[:3])} and "
                f"the columns {list(columns[:3])}. Set the index, add absent items with .reindex(..., fill_value=0), "
                "or pass .to_numpy() to match them by position. For a table of arcs use Tournament.from_edges."
            )
    return table.to_numpy(), rows if labels is None else labels


def graph_arcs(graph: Any) -> tuple[list[Hashable], tuple[np.ndarray, np.ndarray, list]]:
    """Return a NetworkX digraph's nodes and arcs."""
    if not graph.is_directed():
        raise TypeError("The graph is undirected, so its edges prefer no order. Pass a DiGraph or a MultiDiGraph.")
    return indexed_arcs(graph.edges(data="weight", default=1), graph.nodes)


def indexed_arcs(
    arcs: Iterable[Sequence[Any]], nodes: Iterable[Hashable] = ()
) -> tuple[list[Hashable], tuple[np.ndarray, np.ndarray, list]]:
    """Number ``nodes`` and then the other ends of ``arcs`` as they appear; return the names and the numbered arcs."""
    index = {node: k for k, node in enumerate(nodes)}
    ends, weights = [], []
    for number, arc in enumerate(_rows(arcs)):
        if not _is_row(arc):
            raise ValueError(f"Arc {number} is {arc!r}. Give each arc as (from, to) or (from, to, weight).")
        if any(end is None or end != end for end in arc[:2]):
            raise ValueError(f"Arc {number}, {arc!r}, lacks an end. Name both ends, or remove the arc.")
        ends.append(index.setdefault(arc[0], len(index)))
        ends.append(index.setdefault(arc[1], len(index)))
        weights.append(arc[2] if len(arc) == 3 else 1)
    labels, pairs = list(index), np.array(ends, dtype=np.int32)
    if not all(map(_is_number, set(map(type, weights)))):
        weights = [_weight(value, labels[ends[2 * k]], labels[ends[2 * k + 1]]) for k, value in enumerate(weights)]
    return labels, (pairs[0::2], pairs[1::2], weights)


def _rows(arcs: Any) -> Iterable[Any]:
    if is_from(arcs, "pandas", "DataFrame"):
        return _frame_rows(arcs)
    if is_from(arcs, "networkx.classes.reportviews", "OutMultiEdgeView"):
        return arcs()  # without the keys, which would pass for weights
    if isinstance(arcs, dict) or (is_from(arcs, "pandas", "Series") and arcs.index.nlevels == 2):
        return ((*pair, value) if isinstance(pair, tuple) else {pair: value} for pair, value in arcs.items())
    return arcs.tolist() if isinstance(arcs, np.ndarray) else arcs


def _is_row(arc: Any) -> bool:
    listed = type(arc) is tuple or (hasattr(arc, "__len__") and not isinstance(arc, str | bytes | Set | Mapping))
    return listed and len(arc) in (2, 3)


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__")


def _weight(value: Any, tail: Hashable, head: Hashable) -> Any:
    """Return an arc's third value, or the weight in it if it holds NetworkX's attributes."""
    weight = value.get("weight", 1) if isinstance(value, dict) else value
    if not _is_number(weight):
        raise ValueError(f"The weight of the arc {tail!r} -> {head!r} is {weight!r}. Give a real number, at least 0.")
    return weight


def _frame_rows(frame: Any) -> Iterable[tuple]:
    words = column_words(frame.columns)
    pair = named_ends(words)
    if ends := (words.index(pair[0]), words.index(pair[1])) if pair else unnamed_ends(words):
        advice = "or select the two or three columns to use."
        weight = weight_column(words, ends, lambda k: frame.iloc[:, k], advice)
        frame = frame.iloc[:, [*ends] if weight is None else [*ends, weight]]
    return frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)


def column_words(names: Iterable[Any]) -> list[str]:
    """Return the names of columns without case, punctuation or an ending such as "_id"."""
    return [_FILLER.sub("", str(name).lower()) for name in names]


def named_ends(words: list[str]) -> tuple[str, ...] | None:
    """Return the words that name an arc's tail and head, if there are such."""
    return next((pair for pair in _ENDS if set(pair) <= set(words)), None)


def unnamed_ends(words: list[str]) -> tuple[int, int] | None:
    """Return the columns of the ends in a table of three, if the remaining one is known to be no end."""
    if len(words) != 3 or not all(words):
        return None
    if words.count("weight") == 1:
        tail, head = (k for k, word in enumerate(words) if word != "weight")
        return tail, head
    return (0, 1) if _KEY.fullmatch(words[2]) and not _KEY.fullmatch(words[0]) else None


def weight_column(
    words: list[str], ends: tuple[int, int], column: Callable[[int], Iterable[Any]], advice: str
) -> int | None:
    """Return the column of the weights, or None if each row counts 1. Dates and row numbers are never weights."""
    require_direction(words, ends)
    others = [k for k, word in enumerate(words) if word and k not in ends]
    if named := [k for word in _WEIGHTS for k in others if words[k] == word]:
        return named[0]
    possible = [k for k in others if not _KEY.fullmatch(words[k]) and any(map(_AMOUNT.match, map(str, column(k))))]
    if possible and (len(others) > 1 or possible[0] < max(ends)):
        raise ValueError(f"Which column holds the weights? Name it 'weight', {advice}")
    return possible[0] if possible else None


def require_direction(words: list[str], ends: tuple[int, int]) -> None:
    """Refuse a list of fixtures, whose rows would all pass for home wins."""
    if (words[ends[0]], words[ends[1]]) == _SIDES and "weight" not in words:
        raise ValueError(
            "The columns 'home' and 'away' do not say who won. List each match under 'winner' and 'loser', "
            "and leave out draws."
        )
