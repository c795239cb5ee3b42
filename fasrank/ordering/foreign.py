"""Read other libraries' objects without importing those libraries."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np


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
                f"the columns {list(columns[:3])}. Set the index, or pass .to_numpy() to match them by position."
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
    rows: Any = arcs
    if is_from(rows, "pandas", "DataFrame"):
        rows = rows.itertuples(index=False, name=None)
    elif isinstance(rows, np.ndarray):
        rows = rows.tolist()
    index = {node: k for k, node in enumerate(nodes)}
    ends, weights = [], []
    for number, arc in enumerate(rows):
        if isinstance(arc, str) or not hasattr(arc, "__len__") or len(arc) not in (2, 3):
            raise ValueError(f"Arc {number} is {arc!r}. Give each arc as (from, to) or (from, to, weight).")
        if any(end is None or end != end for end in arc[:2]):
            raise ValueError(f"Arc {number}, {arc!r}, lacks an end. Name both ends, or remove the arc.")
        ends.append(index.setdefault(arc[0], len(index)))
        ends.append(index.setdefault(arc[1], len(index)))
        weights.append(arc[2] if len(arc) == 3 else 1)
    pairs = np.array(ends, dtype=np.int32)
    return list(index), (pairs[0::2], pairs[1::2], weights)
